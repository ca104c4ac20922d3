/* The command plan: a line for each run that `device` would have. Nothing is reduced. */
#ifndef CLI_PLAN_H
#define CLI_PLAN_H

#include "options.h"

bool list_runs(const options *parsed, const sr_catalog *catalog, sr_backend *device, sr_file *to, sr_outcome *outcome,
               sr_error *error);

#endif
