/* What the command line gives as SRC: operands, weights and conditions. Each has a slot of an item, and
 * after those come the keys of --group from its second on. */
#ifndef SR_DATA_CATALOG_OPERANDS_H
#define SR_DATA_CATALOG_OPERANDS_H

#include "data/catalog/naming.h"
#include "data/catalog/slot.h"

/* Weights that are worked out from an array's own grid. */
typedef enum { SR_GIVEN_WEIGHTS, SR_AREA_WEIGHTS, SR_DURATION_WEIGHTS } sr_weight_kind;

/* Starts zeroed. */
typedef struct {
    sr_catalog *catalog;
    const sr_inputs *inputs;
    sr_slot *slot;
    size_t count, item_slots;
    /* A --group :NAME that has been split, until the first input shows whether it has that NAME. */
    const char *whole_group;
    bool *is_own; /* for each slot: whether it is a :NAME */
    sr_condition *conditions;
    sr_weight_kind weight_kind; /* unless they are given, their slot is empty */
    sr_listing references;      /* of a --with file of several arrays */
    sr_renames renames;         /* for those, and for the inputs */
    bool pairs_by_name;
    sr_patterns paired; /* if it has any: the name of every x matches one */
} sr_operands;

bool sr_operands_start(sr_operands *operands, sr_catalog *catalog, const sr_inputs *inputs, sr_error *error);
/* Takes a slot's array from a file of its own: the picked one, or its only one. */
bool sr_operands_open(sr_operands *operands, size_t slot, sr_source *file, const char *pick, sr_error *error);
/* Improves the error for a file that is not there. */
void sr_operands_explain_absent(const sr_operands *operands, size_t slot, sr_error *error);
/* Whether the slot is that of a condition whose value may be a year. */
bool sr_operands_test_year(const sr_operands *operands, size_t slot);
sr_time_grain sr_operands_grain(const sr_operands *self, size_t slot);
/* Undoes the split of --group, or of a time and its part, if a table's header has the whole name. */
void sr_operands_see_header(sr_operands *operands, const char *const *names, size_t count);
/* Takes each :NAME from an input. */
bool sr_operands_find_own(sr_operands *operands, sr_listing *input, sr_error *error);
/* Gives the item the arrays that the slots now have. */
bool sr_operands_give(const sr_operands *operands, sr_item *item, sr_error *error);
/* Gives the item the y of its own name, if `pairs_by_name`. */
bool sr_operands_pair(sr_operands *operands, sr_item *item, sr_error *error);
/* Tells the catalog of each condition on a text. */
bool sr_operands_note_texts(const sr_operands *operands, sr_error *error);
void sr_operands_free(sr_operands *operands);

#endif
