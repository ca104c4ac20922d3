/* Cells, between their form in memory and the one in a state. The latter holds just what can still change a result, so
 * it does not depend on the order of the work. */
#ifndef SR_CORE_STATE_CELLS_H
#define SR_CORE_STATE_CELLS_H

#include "core/ops/stored_cell.h"
#include "core/state/header.h"

enum {
    SR_MOST_CELL_BYTES =
        (SR_SUMS + SR_EXTREMES + 2) * SR_MOST_EXACT_BYTES + (SR_COUNTERS + SR_EXTREMES) * SR_MOST_COUNT_BYTES
};

/* Which fields the cells of an array have, and what bounds them. */
typedef struct {
    uint32_t accumulators;
    uint32_t indexed; /* a bit for each extreme whose index is kept */
    sr_dtype dtype, y_dtype, weight_dtype;
    bool skip_nan, absolute, marks_empty;
    uint64_t extras;    /* texts that end each cell, and are passed over */
    uint64_t positions; /* every index is below this */
} sr_cell_form;

/* Whether a cell's flags must tell that no element took part, since its sums may then be missing. */
static inline bool sr_marks_empty_cells(const sr_request *request) {
    return sr_is_full_job(request) && sr_request_has_plain_sum(request);
}

sr_cell_form sr_cell_form_of(const sr_state_job *job, const sr_array_header *header);

/* `handle` is the cell's, in `pool`. */
uint8_t *sr_encode_cell(uint8_t *to, const sr_cell_form *form, const sr_cell *cell, const sr_pool *pool,
                        uint32_t handle);

/* A cell that was read, with room for its superaccumulators. It must stay in place. */
typedef struct {
    sr_cell cell;
    sr_pool pool;
    uint32_t handle, spills;
    uint64_t superacc[2 * SR_SUMS * SR_PRODUCT_DIGITS]; /* the dump and one cell */
} sr_loaded_cell;

/* Reads a cell of `elements` elements. It requires values that so many elements of the dtype could give, which keeps
 * every merge of such cells within the range of the arithmetic. */
bool sr_get_cell(sr_wire_reader *in, const sr_cell_form *form, uint64_t elements, sr_loaded_cell *loaded);

/* The key of a group, as its element's bits; a text is left in the reader. Then the elements of each of its cells. */
uint64_t sr_get_key(sr_wire_reader *in, const sr_array_header *header, uint64_t *elements);

/* Reads past the cells and keys of an array, and also requires that each cell's sums agree with each other. */
void sr_check_cells(sr_wire_reader *in, const sr_state_job *job, const sr_array_header *head);

#endif
