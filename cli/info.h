/* The command info: a line for each array. */
#ifndef CLI_INFO_H
#define CLI_INFO_H

#include "options.h"

bool list_arrays(const options *parsed, const sr_catalog *catalog, sr_file *to, sr_error *error);

#endif
