/* Gives the elements of a view whose axes are moved, reversed or repeated, from a reader of them in the base's order.
 *
 * A block is all elements of one index of each of the first axes, those that keep the base's order. Blocks that fit the
 * memory are rearranged there. A larger one is cut along the base's slowest axis into slabs that do fit, and those are
 * interleaved. If that does not help, it is gathered from a spool. */
#ifndef SR_DATA_ARRAY_REORDERER_H
#define SR_DATA_ARRAY_REORDERER_H

#include "data/array/interleaver.h"
#include "data/array/reader.h"
#include "data/array/view.h"

typedef struct {
    uint64_t most_held;                          /* bytes of a block or a slab in memory */
    sr_strided places;                           /* of the elements, from `start` on in what the reader gives */
    uint64_t start, block_elements, block_bytes; /* the last as the reader gives it */
    int slab_axis;                               /* or -1, if a block is not cut */
    int block_axis;                              /* the first of a block */

    uint64_t next, held_end, unevicted; /* elements */
    const char *held;                   /* the window or the spool; NULL for slabs */
    uint64_t held_start;                /* its place in what the reader gives */
    sr_bytes window, piece;
    sr_interleaver slabs;
} sr_reorderer;

/* `counts` are those of the view's axes, and `given` those of the base's; none is 0. False if the order is the same. */
bool sr_reorderer_start(sr_reorderer *reorderer, const sr_view *view, const sr_shape *counts, const sr_strided *given,
                        uint64_t most_held);
/* Instead of from a reader, takes all elements from the parts of a joined array, which the view has on `axis`. Each of
 * `pieces` is that view of one part. */
bool sr_reorderer_take_parts(sr_reorderer *reorderer, const sr_array *whole, sr_array *const *pieces, int axis,
                             sr_selection selection, sr_error *error);
/* There must be as many left. */
bool sr_reorderer_read(sr_reorderer *reorderer, sr_reader *from, void *to, uint64_t count, sr_error *error);
void sr_reorderer_free(sr_reorderer *reorderer);

#endif
