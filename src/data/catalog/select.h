/* Which arrays of an input are wanted, and for what. */
#ifndef SR_DATA_CATALOG_SELECT_H
#define SR_DATA_CATALOG_SELECT_H

#include "data/catalog/broadcast.h"
#include "data/catalog/operands.h"
#include "data/catalog/passed_over.h"

typedef struct {
    sr_array *array;
    const sr_name *number; /* the pattern that chose it, if only as a column's number; or NULL */
} sr_chosen;

typedef struct {
    sr_catalog *catalog;
    const sr_inputs *inputs;
    sr_operands operands;
    sr_broadcaster broadcaster;
    sr_patterns selected, excluded;
    sr_passed_over passed_over;
    bool has_text, has_numbers; /* among the arrays that have been chosen */
    bool has_opaque;            /* an array has taken the layout's dtype for its opaque elements */
    sr_array *not_opaque;       /* the first that could not */

    /* The input in hand. */
    const char *path, *pick; /* FILE, and NAME or NULL */
    bool is_reference;       /* the second of a diff, which gives no operands */
    sr_listing *listing;
    sr_names picks; /* all that will be picked from the listing */
    SR_VECTOR(sr_chosen) chosen;
} sr_chooser;

/* Fills the listing. A NULL file stands for the layout alone. If the pick is a group, it becomes NULL. */
bool sr_list_input(sr_chooser *chooser, sr_source *file, sr_error *error);
/* Fills `chosen` from the listing, and sets the operands that it holds. */
bool sr_choose_arrays(sr_chooser *chooser, sr_error *error);
/* After the last input: a dtype that is meant for opaque elements must have met some. */
bool sr_check_named_dtype(const sr_chooser *chooser, sr_error *error);

#endif
