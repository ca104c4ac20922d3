/* What `counts` and `hist` share: their sinks, and the merging of their states. */
#ifndef CLI_COUNTS_AND_HIST_H
#define CLI_COUNTS_AND_HIST_H

#include "options.h"
#include "order/summary_state.h"

sr_sink *open_summary_sink(const sr_order_request *order, const options *parsed, const sr_catalog *catalog,
                           sr_error *error);
bool write_merged_summaries(const options *parsed, sr_summary_merger *merger);

#endif
