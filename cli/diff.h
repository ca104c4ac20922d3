/* The command diff: the pairs of a catalog go through six ops, and those that differ are shown. */
#ifndef CLI_DIFF_H
#define CLI_DIFF_H

#include "options.h"

void add_diff_ops(sr_request *request);

/* Whether pairs that are equal can be shown, or can change a row or the status. */
bool needs_equal_pairs(const options *parsed);

/* Keeps the rows that are to be shown, and writes them when it is finished. It sets *differs if any pair does, or
 * with --fail-if, if any fails. */
sr_sink *open_diff_sink(const options *parsed, const sr_catalog *catalog, bool *differs, sr_error *error);

#endif
