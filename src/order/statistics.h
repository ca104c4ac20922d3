/* The table of a command with ops of order. */
#ifndef SR_ORDER_STATISTICS_H
#define SR_ORDER_STATISTICS_H

#include "order/request.h"
#include "order/scan.h"
#include "output/sink.h"

/* For the scan's one input, or for the total of them all, which is called `name`. */
bool sr_write_statistics(const sr_order_request *order, sr_scan *scan, const char *name, sr_sink *sink);

#endif
