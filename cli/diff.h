/* The command diff: the pairs of a catalog go through six ops, and those that differ are shown. */
#ifndef CLI_DIFF_H
#define CLI_DIFF_H

#include "options.h"

void add_diff_ops(sr_request *request);

/* Keeps the rows that are to be shown, and writes them when it is finished. It sets *differs if any pair does. */
sr_sink *open_diff_sink(const options *parsed, size_t pairs, bool *differs, sr_error *error);

#endif
