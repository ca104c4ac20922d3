/* Order statistics, counts of values and histograms: what is asked. */
#ifndef SR_QUERY_ORDER_REQUEST_H
#define SR_QUERY_ORDER_REQUEST_H

#include "core/ops/request.h"
#include "core/select/percentile.h"
#include "query/order/edges.h"

typedef enum { SR_NO_ORDER, SR_ORDER_OPS, SR_ORDER_COUNTS, SR_ORDER_HIST } sr_order_kind;

enum { SR_MOST_BINS = 1 << 24, SR_ORDER_NAME = 32 };

/* A percentile, at `top` / `bottom` of the way through a sorted cell; or `distinct`, if `bottom` is 0. */
typedef struct {
    char name[SR_ORDER_NAME];
    uint64_t top, bottom;
    int column; /* among all of the command's ops */
} sr_order_op;

/* Starts zeroed. The ops that are not of order stay in the request. */
typedef struct {
    sr_order_kind kind;
    int op_count;
    sr_order_op ops[SR_MOST_OPS];
    const char *method, *range, *edges; /* as the user spelt them, or NULL */
    uint32_t bins;                      /* 0 if it was not given */
} sr_order_request;

/* Whether the `length` bytes are meant as one of its ops, well spelt or not. */
bool sr_is_order_op(const char *word, size_t length);
bool sr_order_add(sr_order_request *order, const char *word, size_t length, int column, sr_error *error);
/* Refuses bad values, and options that do not go with it. */
bool sr_order_check(const sr_order_request *order, const sr_request *request, sr_error *error);
sr_method sr_order_method(const sr_order_request *order);
/* Of each table. */
int sr_order_columns(const sr_order_request *order, const sr_request *request);

/* Whether the edges are known before any element is. */
static inline bool sr_order_has_edges(const sr_order_request *order) {
    return order->edges || order->range;
}

/* Those that --edges or --range give. */
bool sr_order_edges(const sr_order_request *order, sr_edges *edges, sr_error *error);
uint32_t sr_order_bins(const sr_order_request *order);

#endif
