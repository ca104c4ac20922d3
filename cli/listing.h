/* The commands that describe work and do none: info and plan. Neither commits the file. */
#ifndef CLI_LISTING_H
#define CLI_LISTING_H

#include "options.h"

bool list_arrays(const options *parsed, const sr_catalog *catalog, sr_file *to, sr_error *error);
bool list_runs(const options *parsed, const sr_catalog *catalog, sr_backend *device, sr_file *to, sr_outcome *outcome,
               sr_error *error);

#endif
