/* An item as the order layer reads it: held with all of its operands, and less the elements that are left out. */
#ifndef SR_QUERY_ORDER_INPUT_H
#define SR_QUERY_ORDER_INPUT_H

#include "core/select/worker.h"
#include "query/order/held.h"

typedef struct {
    sr_broadcast broadcast;
    sr_dim dims[SR_MOST_AXES];
} sr_test;

/* Starts zeroed but for the first two, and stays in place. */
typedef struct {
    const sr_item *item;
    bool streams; /* x is read once, from x.reader, and is not held */

    sr_held x, **slots; /* as sr_item_slot numbers them; NULL where the item has no array */
    sr_missing missing;
    sr_test *tests;           /* for each condition, while it is open */
    sr_condition *conditions; /* of its stand-in */
    const char *data;         /* the elements of x from `first` on */
    uint64_t first;
} sr_input;

/* What elements become on their way to a step. */
typedef struct {
    sr_dtype dtype; /* theirs, or a wider one; f64 takes the high part of an integer that it cannot hold */
    /* If set, it takes the low parts instead, of just those elements that have this high part after --abs. */
    bool refines, absolute;
    double high;
} sr_form;

/* The dtype in which the steps take elements of this one. */
static inline sr_dtype sr_step_dtype(sr_dtype dtype) {
    return sr_is_float(dtype) && sr_dtype_size(dtype) == 1 ? SR_F32 : dtype;
}

/* May come again after a rest. */
bool sr_input_open(sr_input *self, sr_worker *worker);
void sr_input_rest(sr_input *self);
void sr_input_free(sr_input *self);
/* The item, with arrays that can be read now. It lasts as long as the input. */
sr_item sr_input_item(sr_input *self);

/* Whether all of its elements take part just as they are. */
bool sr_input_is_plain(const sr_input *self, const sr_form *form);
/* Copies those that take part of `count` elements, which are `stride` apart from number `at` on. Gives how many. */
uint64_t sr_input_pick(const sr_input *self, const sr_form *form, uint64_t at, uint64_t stride, uint64_t count,
                       void *to);
/* Whether the row that starts with element `at` gets its key listed. */
bool sr_input_admits(const sr_input *self, uint64_t at);

#endif
