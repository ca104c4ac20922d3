/* Carries out a command line. */
#ifndef CLI_COMMANDS_H
#define CLI_COMMANDS_H

#include "options.h"

/* Sets *non_finite if --check-finite found something. */
bool run_command(options *parsed, bool *non_finite, sr_error *error);

#endif
