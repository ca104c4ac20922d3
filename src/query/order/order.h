/* The way into the order layer. */
#ifndef SR_QUERY_ORDER_ORDER_H
#define SR_QUERY_ORDER_ORDER_H

#include "query/order/request.h"
#include "query/scan/engine.h"

/* As sr_reduce, which it is for SR_NO_ORDER. */
bool sr_order_reduce(const sr_order_request *order, const sr_request *request, const sr_catalog *catalog,
                     const sr_schedule *schedule, sr_backend *backend, sr_sink *sink, sr_outcome *outcome,
                     sr_error *error);

#endif
