/* Reads the command line. */
#ifndef CLI_PARSE_H
#define CLI_PARSE_H

#include "options.h"

/* `parsed` starts zeroed, and must stay in place. */
bool parse_options(options *parsed, int argc, char **argv, sr_error *error);
void free_options(options *parsed);

#endif
