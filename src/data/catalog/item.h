/* An item is an array that is to be reduced, with its operands. A catalog lists them. */
#ifndef SR_DATA_CATALOG_ITEM_H
#define SR_DATA_CATALOG_ITEM_H

#include "data/array/store.h"

typedef enum { SR_WITH, SR_GATHER, SR_OFFSETS, SR_KEYS, SR_GROUP, SR_OPERANDS } sr_operand;
extern const char *const sr_operand_flags[SR_OPERANDS];

typedef enum { SR_EQUAL, SR_UNEQUAL, SR_LESS, SR_AT_MOST, SR_GREATER, SR_AT_LEAST } sr_comparison;

/* Of --where. A bare SRC is SRC != 0. */
typedef struct {
    sr_array *array; /* of numbers; NULL for the element itself */
    sr_comparison comparison;
    const char *value;  /* a decimal number, an infinity or nan, as sr_element_parse reads one */
    bool is_absolute;   /* of the element itself: |x| is compared */
    bool heeds_missing; /* --missing reaches it */
} sr_condition;

/* Items can be read in order, each at the same time as its operands, which are NULL if not given. All are as --slice
 * leaves them. Weights and conditions are broadcast: they have the array's rank, and each length is the array's or 1.
 * Only that of axis 0 may be unknown, on either side, and then both must turn out to be the same. */
typedef struct {
    char *name; /* as the output shows it */
    sr_array *array, *operand[SR_OPERANDS];
    uint32_t reduced;     /* a bit for each axis, a cut's axis 0 among them; see `cut_axis` in array.h */
    int key_axis;         /* that its keys cut; 0 by the time that the engine sees it */
    uint32_t key_axes;    /* until then, a bit for each axis of keys that have several, and are broadcast; else 0 */
    sr_array *covered;    /* once those are made one: as in sr_cut */
    bool hides_join_axis; /* the axis on which inputs are joined is among them, not first */
    sr_array *weights;
    bool weights_heed_missing;
    sr_condition *conditions;
    size_t condition_count;
    /* With --rollup, the name of the total that it goes into. Those of one total are neighbours, and share the pointer.
     */
    const char *total;
    bool shares_rows;      /* it is read side by side with the item before it, whose shape, axes and operands it has */
    bool total_lacks_ulps; /* in diff: a pair of its total has two dtypes */
} sr_item;

/* All of an item's other arrays, in one row: its operands, its weights, and that of each condition. */
enum { SR_WEIGHTS_SLOT = SR_OPERANDS, SR_CONDITION_SLOT };

static inline size_t sr_item_slots(const sr_item *item) {
    return SR_CONDITION_SLOT + item->condition_count;
}

/* Whether it has weights, or a condition on another array. */
static inline bool sr_item_broadcasts(const sr_item *item) {
    for (size_t i = 0; i < item->condition_count; i++)
        if (item->conditions[i].array)
            return true;
    return item->weights != NULL;
}

sr_array **sr_item_slot(sr_item *item, size_t slot);
const char *sr_slot_flag(size_t slot);
/* Fails if the slot is that of --with or --gather, and its array has another shape than the item's. */
bool sr_check_paired_shape(const sr_item *item, size_t slot, sr_error *error);

/* An input, which gave items `first` to `end` - 1 of the catalog. */
typedef struct {
    const char *file;
    size_t first, end;
    bool is_picked;
    bool is_narrowed; /* patterns chose among its arrays */
} sr_input_items;

/* What the command line says of the arrays and elements that take part, beyond sr_inputs. */
typedef struct {
    const char *const *excluded, *const *conditions; /* of --exclude and --where, as written */
    size_t excluded_count, condition_count;
    const char *const *kinds; /* of --only, as written */
    size_t kind_count;
    const char *const *renames, *const *transposed; /* of --rename and --transpose, as written */
    size_t rename_count, transposed_count;
    const char *slice, *sel, *weights, *rollup;
    bool stack;
    bool no_align;        /* axes pair by position, whatever their names and coordinates */
    bool total;           /* arrays share cells, by --total or --rollup */
    bool one_by_one;      /* no arrays are read side by side */
    bool writes_state;    /* --partial */
    bool gives_positions; /* as argmin does */
    bool skips_nan;       /* --skip-nan */
    bool checks_finite;   /* --check-finite */
    bool counts_rows;     /* with --group: if no array of numbers is left, the rows stand for one */
    bool takes_text;      /* text that is asked for by name is an item, with labels */
    bool diff;            /* there are two inputs, and the arrays of the second are the y of the first */
    bool only_counts;     /* no result depends on the size of an element */

    const char *comparing_op; /* the first op that reads x - y, or NULL */
} sr_choices;

/* What a condition compares its source with. */
typedef struct {
    const char *source, *text;
} sr_sought_text;

/* Starts zeroed but for `choices`, and owns all that its items point to. */
typedef struct {
    sr_choices choices;
    size_t totals; /* with --rollup, or --total in diff: how many there are */
    sr_item *items;
    size_t count;
    const sr_array *unreadable; /* the first array of numbers that had to be passed over, or NULL */
    bool non_finite;            /* --check-finite found a NaN or an infinity among a checkpoint's plain numbers */
    sr_i128 duration_unit;      /* of --weights duration, in attoseconds; else 0 */
    SR_VECTOR(const char *) time_units; /* of the operands that are times, and count as their numbers */
    struct {
        size_t pairs;                   /* also those whose shapes differ */
        SR_VECTOR(const char *) unlike; /* a line for each array that has no pair, or one of another shape */
    } diff;
    SR_VECTOR(sr_item) item_list; /* holds `items` */
    SR_VECTOR(sr_sought_text) sought;
    SR_VECTOR(sr_item) described; /* for `describe`: the items, and among them those that cannot be reduced */
    sr_store store;
    sr_string_table labels; /* of all text keys */
} sr_catalog;

/* As sr_new, but the catalog frees it. */
void *sr_catalog_new(sr_catalog *catalog, size_t count, size_t size, sr_error *error);
/* Takes a new string, or frees it and gives NULL. NULL passes through. */
char *sr_catalog_text(sr_catalog *catalog, char *text, sr_error *error);

#endif
