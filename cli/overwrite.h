/* Keeps a command from writing over what it reads. */
#ifndef CLI_OVERWRITE_H
#define CLI_OVERWRITE_H

#include "options.h"

/* Fails if -o or --profile names a file that the catalog has opened, or a layout, by any path. */
bool check_overwriting(const options *parsed, const sr_catalog *catalog, sr_error *error);

#endif
