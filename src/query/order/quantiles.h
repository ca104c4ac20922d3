/* Percentiles and `distinct`, as a consumer of the scan. It keeps the batches of open cells, selects in cells as they
 * close, and puts its columns among those of the other ops. */
#ifndef SR_QUERY_ORDER_QUANTILES_H
#define SR_QUERY_ORDER_QUANTILES_H

#include "core/select/large_cell.h"
#include "query/order/request.h"
#include "query/scan/keeper.h"

typedef struct {
    sr_consumer consumer;
    const sr_order_request *order;
    const sr_request *request;   /* as the user gave it */
    SR_VECTOR(sr_portions) open; /* for each piece and member */
    sr_words results;
    const char *with_nan; /* the title of the first array in which a NaN made a percentile nan, or NULL */
} sr_quantile_finder;

sr_quantile_finder sr_quantile_finder_of(const sr_order_request *order, const sr_request *request, sr_keeper *keeper);
/* A total's one cell stays open. This closes it, and adds to its block. The spec is the total's. */
bool sr_close_total_quantiles(sr_quantile_finder *self, const sr_spec *spec, const char *title, sr_block *block);
void sr_quantile_finder_free(sr_quantile_finder *self);

/* Follows a failure of the selector, and is false. */
bool sr_fail_selecting(const sr_selector *selector, const char *title);

#endif
