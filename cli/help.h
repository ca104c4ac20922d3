/* --help and --version. */
#ifndef CLI_HELP_H
#define CLI_HELP_H

#include "base/error.h"

bool print_help(sr_error *error);
bool print_version(sr_error *error);

#endif
