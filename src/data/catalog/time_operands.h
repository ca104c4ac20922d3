/* Operands that are a part of a time, as :time.month is, and conditions that compare a time with a date. */
#ifndef SR_DATA_CATALOG_TIME_OPERANDS_H
#define SR_DATA_CATALOG_TIME_OPERANDS_H

#include "data/catalog/slot.h"

/* Notes the part that the slot's argument may end in. That of a file's name is taken at once, if only the name without
 * it is a file's. */
bool sr_slot_note_part(sr_catalog *catalog, sr_slot *slot, sr_error *error);
/* The slot's part of the array, or its standing to the date of `condition`, which may be NULL; else the array itself.
 * It sets the slot's `compared`. The array holds numbers or labels. */
sr_array *sr_time_operand(sr_store *store, const sr_inputs *inputs, sr_slot *slot, const sr_condition *condition,
                          sr_array *array, sr_error *error);
/* Notes the units of an operand that is a time and counts as its numbers. With `must_agree`, it refuses other units
 * than the slot had before. */
bool sr_slot_note_units(sr_catalog *catalog, sr_slot *slot, const sr_array *array, bool must_agree, sr_error *error);

#endif
