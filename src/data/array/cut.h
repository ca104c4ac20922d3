/* What cuts an array's axis 0 into cells, as far as the output shows it. */
#ifndef SR_DATA_ARRAY_CUT_H
#define SR_DATA_ARRAY_CUT_H

#include "data/array/array.h"
#include "data/array/time_parts.h"

typedef struct {
    const char *name;  /* the part's, else the array's own; or NULL */
    sr_time_part part; /* if it is that of a time */
    bool is_of_axis;   /* it is the coordinate of the axis that it cuts, or a part of that */
} sr_cut_key;

typedef struct sr_cut {
    int key_count;
    sr_cut_key keys[SR_MOST_PARTS];
    bool has_streaks;  /* of its one key, and not groups */
    uint64_t every;    /* or 0 */
    sr_array *offsets; /* if the axis is time and they can be read again; else NULL */
    sr_array *covered; /* with no elements: the named axes that keys have made one; or NULL */
} sr_cut;

/* Whether its cells are periods of the axis, should that be time. */
static inline bool sr_cuts_periods(const sr_cut *cut) {
    return cut && (cut->every || cut->offsets ||
                   (cut->key_count == 1 && cut->keys->is_of_axis && sr_time_part_is_period(cut->keys->part)));
}

#endif
