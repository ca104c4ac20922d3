/* Arrays that would be reduced if they could be, and what is said of them. */
#ifndef SR_DATA_CATALOG_PASSED_OVER_H
#define SR_DATA_CATALOG_PASSED_OVER_H

#include "data/catalog/item.h"

/* Starts zeroed. */
typedef struct {
    sr_arrays not_numbers, unreadable, lacking;
    const char *lacked;                    /* an axis that the first of `lacking` lacks */
    bool has_coordinates, has_other_kinds; /* these are passed over in silence; the latter for --only */
} sr_passed_over;

/* Whether any array of numbers was. */
static inline bool sr_passed_over_numbers(const sr_passed_over *passed) {
    return passed->unreadable.count || passed->lacking.count;
}

/* Why an array that is marked so cannot be read. */
const char *sr_why_unreadable(const sr_array *array);
/* Forgets those that --only would not have kept. */
void sr_passed_over_narrow(sr_passed_over *passed, const sr_choices *choices);
/* For inputs that are joined name by name: keeps only the first array of each name. */
bool sr_passed_over_join(sr_passed_over *passed, sr_error *error);
/* Gives the notices. */
bool sr_passed_over_say(const sr_passed_over *passed, sr_error *error);
/* The error for inputs that leave nothing. `has_members` is that of the last one's format, and `takes_text` the choice.
 */
bool sr_passed_over_refuse(const sr_passed_over *passed, const char *where, bool is_one_input, bool has_members,
                           bool takes_text, sr_error *error);
void sr_passed_over_free(sr_passed_over *passed);

#endif
