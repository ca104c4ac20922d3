/* From the inputs that were named to the arrays that are to be reduced, each with its operands. */
#ifndef SR_CATALOG_CATALOG_H
#define SR_CATALOG_CATALOG_H

#include "array/store.h"
#include "codec/compression.h"

typedef enum { SR_FROM_AUTO, SR_FROM_RAW, SR_FROM_NPY, SR_FROM_NPZ, SR_FROM_SAFETENSORS, SR_FROM_TEXT } sr_input_format;
typedef enum { SR_GUESS, SR_YES, SR_NO } sr_choice;

typedef struct {
    const char *const *paths; /* FILE, FILE:NAME or - */
    size_t path_count;        /* 0: one array with no elements to read, of the layout's shape, for planning */
    const sr_layout *layout;
    const char *with, *gather;
    const char *const *patterns; /* of --select */
    size_t pattern_count;
    sr_input_format format;
    sr_compression compression;
    const char *separator;
    uint64_t skip_lines;
    sr_choice header;
    uint64_t memory; /* --memory, of which decoders take a part */
    bool concat;
    bool always_file; /* name arrays as if there were several inputs */
    bool listing;     /* for `info`: keep arrays that are not numbers */
} sr_inputs;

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
    sr_bytes item_list;
    sr_store store;
    sr_string_table labels; /* of all text keys */
} sr_catalog;

/* Gives at least one item. */
bool sr_catalog_open(sr_catalog *catalog, const sr_inputs *inputs, sr_error *error);
void sr_catalog_free(sr_catalog *catalog);

#endif
