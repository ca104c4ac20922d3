/* An item is an array that is to be reduced, with its operands. A catalog lists them. */
#ifndef SR_CATALOG_ITEM_H
#define SR_CATALOG_ITEM_H

#include "array/store.h"

typedef enum { SR_WITH, SR_GATHER, SR_OFFSETS, SR_KEYS, SR_GROUP, SR_OPERANDS } sr_operand;
extern const char *const sr_operand_flags[SR_OPERANDS];

/* Items can be read in order, each at the same time as its operands, which are NULL if not given. */
typedef struct {
    char *name; /* as the output shows it */
    sr_array *array, *operand[SR_OPERANDS];
} sr_item;

/* Starts zeroed, and owns all that its items point to. */
typedef struct {
    sr_item *items;
    size_t count;
    SR_VECTOR(sr_item) item_list; /* `items`, then those that --concat has joined to them */
    sr_store store;
    sr_string_table labels; /* of all text keys */
} sr_catalog;

#endif
