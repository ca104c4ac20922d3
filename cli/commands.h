/* Carries out a command line. */
#ifndef CLI_COMMANDS_H
#define CLI_COMMANDS_H

#include "options.h"

/* *found is set if --check-finite or diff found something. */
bool run_command(options *parsed, bool *found, sr_error *error);

#endif
