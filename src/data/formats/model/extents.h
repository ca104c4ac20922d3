/* Tensors that a header places in the data behind it, as those of safetensors and GGUF do. */
#ifndef SR_DATA_FORMATS_MODEL_EXTENTS_H
#define SR_DATA_FORMATS_MODEL_EXTENTS_H

#include "data/array/store.h"

typedef struct {
    sr_array *array;
    uint64_t begin, end; /* in the data; below 2^63 */
    size_t number;
} sr_extent;

/* Starts zeroed, but for its store and source. */
typedef struct {
    sr_store *store;
    sr_source *source;
    SR_VECTOR(sr_extent) list;
    sr_string_table names;
} sr_extents;

typedef enum { SR_GAPS_ALLOWED, SR_NO_GAPS } sr_gaps;

/* With a new array, or NULL and a message that lacks the file's name. It is good until the next is added. */
sr_extent *sr_extents_add(sr_extents *extents, const char *name, sr_error *error);
/* Gives the arrays, which are the newest in the store, their offsets and the order of their data. With no gaps, nothing
 * may follow the last either. */
bool sr_extents_place(sr_extents *extents, uint64_t data_start, sr_gaps gaps, sr_error *error);
void sr_extents_free(sr_extents *extents);

#endif
