/* -h, --help and --version. */
#ifndef CLI_HELP_H
#define CLI_HELP_H

#include "options.h"

/* For --help. That of a reduction has every option, and that of another command its own. */
bool print_help(command asked, sr_error *error);
/* For -h: one screen, with only the commonest options. */
bool print_short_help(command asked, sr_error *error);
bool print_version(sr_error *error);

#endif
