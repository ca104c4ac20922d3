/* What --group may need beyond one operand: several keys, or rows to count where there are no numbers. */
#ifndef SR_DATA_CATALOG_GROUPING_H
#define SR_DATA_CATALOG_GROUPING_H

#include "data/catalog/operands.h"

/* Starts zeroed but for `operands`. */
typedef struct {
    sr_operands *operands;
    SR_VECTOR(sr_item) inputs; /* for each, an item with its operands and no array */
    sr_arrays keys;            /* of each input in turn */
    bool stands_in;
} sr_grouping;

/* Comes while the operands are those of this input. */
bool sr_grouping_note_input(sr_grouping *grouping, const char *path, sr_error *error);
/* Gives each input of an empty catalog one item, whose array is its first key for now. */
bool sr_grouping_stand_in(sr_grouping *grouping, sr_input_items *inputs, sr_error *error);
/* Gives the items their several keys as one, which already goes with the whole if the inputs are to be joined. */
bool sr_grouping_combine(sr_grouping *grouping, const sr_input_items *inputs, bool joins, sr_error *error);
/* After any joining, gives the items that stand in their rows. */
bool sr_grouping_give_rows(const sr_grouping *grouping, sr_error *error);
void sr_grouping_free(sr_grouping *grouping);

#endif
