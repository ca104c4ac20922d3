/* Reduces the items of a catalog on a backend, and hands the results to a sink. */
#ifndef SR_QUERY_REDUCE_H
#define SR_QUERY_REDUCE_H

#include "data/catalog/catalog.h"
#include "query/order/request.h"
#include "query/output/sink.h"
#include "query/schedule.h"

/* Writes a table for each item, or one for each total. It neither finishes nor closes the sink. */
bool sr_reduce(const sr_order_request *order, const sr_request *request, const sr_catalog *catalog,
               const sr_schedule *schedule, sr_backend *backend, sr_sink *sink, sr_outcome *outcome, sr_error *error);

#endif
