/* One pair of diff: how its arrays line up, and all that can differ in them but their numbers. */
#ifndef SR_DATA_CATALOG_DIFF_PAIR_H
#define SR_DATA_CATALOG_DIFF_PAIR_H

#include "data/catalog/broadcast.h"

/* Starts zeroed but for `catalog` and `broadcaster`. */
typedef struct {
    sr_catalog *catalog;
    sr_broadcaster *broadcaster;
    sr_string_table said; /* the titles of coordinates that have had a line; many arrays share one */
} sr_pair_judge;

/* Takes a new line for `catalog->diff.unlike`. NULL passes through, as a failure. */
bool sr_note_unlike(sr_catalog *catalog, char *line, sr_error *error);
/* Notes what differs between an item's array and its y, and turns that to lie as the array does. Sets *has_numbers if
 * they have numbers that are still to be compared. */
bool sr_judge_pair(sr_pair_judge *judge, sr_item *item, bool *has_numbers, sr_error *error);

#endif
