/* The table of a command with ops of order. */
#ifndef SR_QUERY_ORDER_STATISTICS_H
#define SR_QUERY_ORDER_STATISTICS_H

#include "query/order/request.h"
#include "query/order/scan.h"
#include "query/output/sink.h"

/* For the scan's one input, or for the total of them all, which is called `name`. */
bool sr_write_statistics(const sr_order_request *order, sr_scan *scan, const char *name, sr_sink *sink);

#endif
