/* The merge command. */
#ifndef CLI_MERGE_H
#define CLI_MERGE_H

#include "options.h"

/* Joins the states in parsed->inputs.paths, and writes the output. *non_finite is set only under --check-finite. */
bool run_merge(options *parsed, bool *non_finite, sr_error *error);

#endif
