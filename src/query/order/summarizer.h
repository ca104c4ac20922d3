/* `counts` and `hist`, as a consumer of the scan. Each batch is counted as it comes; but bins with no given range wait
 * for the least and greatest element, and are counted in a replay. */
#ifndef SR_QUERY_ORDER_SUMMARIZER_H
#define SR_QUERY_ORDER_SUMMARIZER_H

#include "query/order/summary.h"
#include "query/scan/keeper.h"

typedef struct {
    sr_consumer consumer;
    const sr_order_request *order;
    const sr_request *request;

    sr_summary summary;
    sr_portions waiting; /* for the range */
    sr_edges in_units;   /* of decimals: what their integers are compared with */
    sr_tallier tallier;
    sr_counting counting;
    sr_number least, most; /* of the finite elements so far */
    uint64_t elements;     /* that went to the bins */
    bool skips_nan;
} sr_summarizer;

sr_summarizer sr_summarizer_of(const sr_order_request *order, const sr_request *request, sr_keeper *keeper);
/* The batches between these two make one table. `first` is the first of its arrays, `dtypes` those of their total, and
 * `expected` about how many elements they have. */
bool sr_summarizer_begin(sr_summarizer *self, const char *name, const sr_array *first, sr_dtypes dtypes,
                         uint64_t expected);
bool sr_summarizer_end(sr_summarizer *self, const sr_array *first, sr_sink *sink);
/* It stays ready for use. */
void sr_summarizer_free(sr_summarizer *self);

#endif
