/* What `counts` or `hist` finds in an array or a total, and its table. */
#ifndef SR_QUERY_ORDER_SUMMARY_H
#define SR_QUERY_ORDER_SUMMARY_H

#include "core/select/tally.h"
#include "query/order/request.h"
#include "query/output/sink.h"

/* Starts zeroed but for the first two. */
typedef struct {
    const char *name;
    bool is_hist;
    sr_dtype dtype;                /* SR_F64, SR_I64 or SR_U64, as for a total */
    const sr_string_table *labels; /* if set, the values are numbers of these texts */
    sr_tally tally;                /* hist has only its NaNs, which are 0 if they are skipped */
    sr_edges edges;                /* none, or one more than `bins` */
    sr_words bins;
    uint64_t outside;
    sr_scale scale; /* of the values */
} sr_summary;

/* A histogram is written as one block. */
bool sr_summary_write(const sr_summary *self, sr_sink *sink, sr_error *error);
void sr_summary_free(sr_summary *self);

#endif
