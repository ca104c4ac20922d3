/* Arrays whose elements are stretches of another's, in the same order. */
#ifndef SR_DATA_ARRAY_STRETCHES_H
#define SR_DATA_ARRAY_STRETCHES_H

#include "data/array/store.h"

/* Neighbouring indices of one axis. */
typedef struct {
    uint64_t first, count;
    uint64_t before; /* the counts of the earlier stretches */
} sr_index_stretch;

/* They rise, and there is one at least. */
typedef struct {
    const sr_index_stretch *at; /* they outlive the arrays that are made with them */
    size_t count;
} sr_index_stretches;

/* The base with just these indices of one axis. Axis names, coordinates and companions go along. */
sr_array *sr_array_at_indices(sr_store *store, sr_array *base, int axis, sr_index_stretches indices, sr_error *error);
/* All of the base's elements in C order, in another shape, whose axes have no names. No length is unknown. */
sr_array *sr_array_reshaped(sr_store *store, sr_array *base, const sr_shape *shape, sr_error *error);

#endif
