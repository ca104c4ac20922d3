/* An array whose elements can be read again and in any order: mapped where they lie, or else spooled. */
#ifndef SR_QUERY_ORDER_HELD_H
#define SR_QUERY_ORDER_HELD_H

#include "data/array/reader.h"
#include "data/io/spool.h"

/* Starts zeroed, and stays in place. */
typedef struct {
    sr_array *array;
    sr_reader *reader;
    const char *data; /* dense, in C order */
    sr_shape shape;   /* with every length known */
    bool is_spooled;
    sr_spool spool;
    sr_array *stand_in; /* which reads the spool */
} sr_held;

/* Arrays of one source are all opened before any is filled, so that it stays open for them. Opening an array again
 * after a rest costs no second spool. */
bool sr_held_open(sr_held *self, sr_array *array, sr_selection selection, sr_error *error);
bool sr_held_fill(sr_held *self, sr_error *error);
/* Closes its file. */
void sr_held_rest(sr_held *self);
void sr_held_free(sr_held *self);
/* An array of the same elements that can be read now. */
sr_array *sr_held_array(sr_held *self);
/* Says that `count` elements were read, so that their pages need not count as this process's memory. */
void sr_held_evict(const sr_held *self, uint64_t first, uint64_t count);

#endif
