/* The sink of `counts` and `hist`. */
#ifndef CLI_COUNTS_AND_HIST_H
#define CLI_COUNTS_AND_HIST_H

#include "options.h"

sr_sink *open_summary_sink(const sr_order_request *order, const options *parsed, const sr_catalog *catalog,
                           sr_error *error);

#endif
