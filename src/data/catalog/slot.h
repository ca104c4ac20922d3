/* One SRC of the command line, and the array that it names. */
#ifndef SR_DATA_CATALOG_SLOT_H
#define SR_DATA_CATALOG_SLOT_H

#include "data/array/cut.h"
#include "data/catalog/item.h"
#include "data/formats/format.h"

typedef struct {
    const char *argument; /* FILE, FILE:NAME or :NAME; NULL if it is not given */
    sr_column_use use;
    sr_array *array; /* for a :NAME, that of the input in hand */

    /* If the argument ends as a part of a time does: which, and what comes before that. */
    sr_time_part part;
    const char *time;
    bool takes_part;        /* no array has the whole name */
    const char *compared;   /* for a condition on a time: the number that `array` is compared with */
    const char *time_units; /* in the first input, if `array` is a time that counts as its numbers */
    sr_cut_key key;
} sr_slot;

/* What names the array that is read. */
static inline const char *sr_slot_source(const sr_slot *slot) {
    return slot->takes_part ? slot->time : slot->argument;
}

static inline sr_column_use sr_slot_use(const sr_slot *slot) {
    return slot->takes_part ? SR_COLUMN_KEYS : slot->use;
}

#endif
