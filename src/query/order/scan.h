/* Brings the elements of one large cell to the device, a chunk at a time, as often as they are needed. */
#ifndef SR_QUERY_ORDER_SCAN_H
#define SR_QUERY_ORDER_SCAN_H

#include "query/order/cells.h"

/* All of the elements of some inputs, or, if `cells` is set, those of one cell of the one input, which is then open. */
typedef struct {
    sr_worker *worker;
    sr_input *inputs;
    size_t input_count;
    const sr_cells *cells;
    sr_cell_place place;
    sr_form form;

    bool is_resident; /* they were one chunk, which is still on the device */
    const void *chunk;
    uint64_t chunk_count;
} sr_scan;

typedef bool sr_chunk_taker(void *context, const void *on_device, uint64_t count);

/* The scan of all elements of the inputs, in a dtype that orders them all. */
sr_scan sr_scan_of(sr_worker *worker, sr_input *inputs, size_t count);
/* A dtype whose results are of the kind that theirs are. */
sr_dtype sr_scan_result_dtype(const sr_scan *self);

bool sr_scan_chunks(sr_scan *self, sr_chunk_taker *take, void *context);
/* A whole pass, which leaves its totals in the worker. It sets the pass's radix unless that has a size. *seen, unless
 * it is NULL, is raised by the number of elements. */
bool sr_scan_pass(sr_scan *self, sr_pass_kind kind, sr_pass pass, uint64_t *seen);
/* How many elements there are before any is left out, or SR_UNKNOWN. */
uint64_t sr_scan_length(const sr_scan *self);
sr_radix sr_scan_radix(const sr_scan *self);
/* The scan of just one of its inputs, in that one's own dtype. */
sr_scan sr_scan_part(const sr_scan *self, size_t index);

#endif
