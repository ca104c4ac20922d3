/* Arrays made of others without copying: sliced, with axes moved, reversed or added, or joined along axis 0. */
#ifndef SR_DATA_ARRAY_VIEW_H
#define SR_DATA_ARRAY_VIEW_H

#include "data/array/store.h"

enum { SR_NEW_AXIS = -1 };

/* An axis of the base that is not in `from` has a count of 1. Along a new axis, the elements repeat. */
typedef struct {
    sr_slice slice; /* of the base */
    sr_shape shape;
    int from[SR_MOST_AXES]; /* the base's axis, or SR_NEW_AXIS */
    uint32_t reversed;      /* a bit for each axis that gives what the slice takes from last to first */
} sr_view;

sr_view sr_view_of_slice(const sr_slice *slice);
/* All of an array of that shape, as it is. */
sr_view sr_view_whole(const sr_shape *shape);
/* The same with one axis moved to another place. */
sr_view sr_view_moving(const sr_shape *shape, int axis, int place);
/* One whose `rank` axes are all new and 1 long, until the caller puts the base's among them. */
sr_view sr_view_across(const sr_shape *shape, int rank);
/* Gives `base` itself if the view changes nothing. Axis names, coordinates and companions go along. Only a base that
 * lies at strides in a source may have an unknown length, which the view must take whole, and reverse nothing. */
sr_array *sr_view_apply(sr_store *store, sr_array *base, const sr_view *view, sr_error *error);

/* The parts have one type, and agree in all lengths but the first. One part is given back as it is. */
sr_array *sr_join_arrays(sr_store *store, sr_array *const *parts, size_t count, sr_error *error);

/* For view.c: makes `array` read a view of a base of any kind, through the base's own readers. That of a joined base
 * takes all of it. */
bool sr_read_through_view(sr_store *store, sr_array *array, sr_array *base, const sr_view *view, sr_error *error);
/* For view.c: if `array` was made so, turns a view of it into one of its base, and is true. */
bool sr_view_to_base(const sr_array *array, sr_view *view);

#endif
