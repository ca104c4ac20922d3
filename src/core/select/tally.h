/* How often each different value comes. */
#ifndef SR_CORE_SELECT_TALLY_H
#define SR_CORE_SELECT_TALLY_H

#include "core/select/elements.h"
#include "core/select/key_counts.h"

typedef struct {
    sr_number value;
    uint64_t count;
} sr_counted;

/* Starts zeroed. */
typedef struct {
    SR_VECTOR(sr_counted) values;
    uint64_t distinct, nans; /* the former leaves out NaN */
} sr_tally;

/* Starts zeroed but for the first two. */
typedef struct {
    sr_selector *selector;
    bool lists; /* the values are wanted, and not just how many they are */

    uint64_t nans;
    struct {
        sr_radix radix;
        sr_key_counts keys;
    } of[SR_DTYPES];
    sr_dtype dtype;       /* of the last chunk */
    uint64_t values;      /* that the last merge left, of all dtypes */
    uint64_t until_merge; /* keys that may be listed before the next */
    sr_counting counting;
} sr_tallier;

/* It fails as soon as the values outgrow the selector's memory. */
bool sr_tallier_add(sr_tallier *self, sr_elements *elements);
/* Listed values come rising. */
bool sr_tallier_end(sr_tallier *self, sr_tally *tally);
void sr_tallier_free(sr_tallier *self);

/* Sorts values that were appended, and joins those that are equal. */
void sr_tally_sort(sr_tally *tally);

#endif
