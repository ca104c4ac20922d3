/* Which elements of an input make each cell, in the order in which the engine lists cells. */
#ifndef SR_QUERY_ORDER_CELLS_H
#define SR_QUERY_ORDER_CELLS_H

#include "query/order/input.h"

/* An input that is not cut is one segment of one row. */
typedef struct {
    const sr_input *input;
    uint64_t count, segments, row_cells, row_positions, row_elements;
    uint64_t rows, every;
    const uint64_t *cuts; /* without `every`: where each segment starts, and the last one ends */
    uint64_t *order;      /* of groups: the rows, sorted by key; `cuts` count these */
    sr_dim kept[SR_MOST_AXES], reduced[SR_MOST_AXES];
    uint32_t kept_rank, reduced_rank;
    bool are_contiguous; /* each is one stretch of elements, and follows the one before */
    uint64_t neighbours; /* or each is a column of a matrix that is so wide; or else 0 */

    sr_spool cut_spool;
    size_t order_mapped; /* its bytes, if it is a temporary file */
} sr_cells;

typedef struct {
    uint64_t length;
    uint64_t start;     /* its first element; in a group, within a row */
    uint64_t first_row; /* in `order` */
} sr_cell_place;

bool sr_cuts_rows(const sr_request *request, const sr_item *item);

/* Unsound offsets and keys give some cells within the array; it is the engine that refuses them. */
bool sr_cells_find(sr_cells *self, const sr_input *input, sr_worker *worker);
void sr_cells_free(sr_cells *self);

sr_cell_place sr_cells_place(const sr_cells *self, uint64_t cell);
/* As sr_input_pick, for `count` of a cell's positions from `first` on. */
uint64_t sr_cells_pick(const sr_cells *self, const sr_cell_place *place, const sr_form *form, uint64_t first,
                       uint64_t count, void *to);

#endif
