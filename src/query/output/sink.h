/* Where results go: a table for each array, in blocks of cells. */
#ifndef SR_QUERY_OUTPUT_SINK_H
#define SR_QUERY_OUTPUT_SINK_H

#include "base/string_table.h"
#include "core/ops/request.h"
#include "core/state/cell_table.h"
#include "core/types/shape.h"

typedef struct {
    const char *heading; /* the op; for rle: value, start, length */
    sr_dtype type;       /* as a block holds it: any real dtype, or SR_I192 */
    sr_dtype stored;     /* in binary forms: SR_F64, SR_F32, SR_F16, SR_BF16, SR_I64 or SR_U64 */
    uint8_t places; /* of decimals, whose integers count units of the last place; `stored` is then their rounding */
} sr_column;

/* For elements of the input, such as keys. */
static inline sr_column sr_column_of_elements(const char *heading, sr_dtype dtype) {
    return (sr_column){heading, dtype, sr_is_float(dtype) ? SR_F64 : sr_is_unsigned(dtype) ? SR_U64 : SR_I64, 0};
}

/* Integers that count units of a decimal place are shown as decimals. */
static inline sr_column sr_column_scaled(sr_column column, sr_scale scale) {
    return scale.is_decimal && !sr_is_float(column.type)
               ? (sr_column){column.heading, column.type, SR_F64, (uint8_t)scale.places}
               : column;
}

/* What a table's cells were reduced from. A state file records it. */
typedef struct {
    const sr_spec *spec;
    sr_shape shape;               /* of the whole array, not the shard; its slowest axis may be SR_UNKNOWN */
    uint32_t reduced;             /* a bit for each axis */
    const struct sr_array *array; /* for its name, axes and coordinates; NULL for a total or a merge */
} sr_origin;

typedef struct {
    const char *name;
    sr_shape shape;                /* of its cells, which come in C order; length[0] may be SR_UNKNOWN */
    sr_dtype key_dtype;            /* of the key that each index of axis 0 has, or SR_NO_DTYPE */
    const sr_string_table *labels; /* if set, keys are SR_U32 numbers of these texts */
    int columns;
    sr_column column[SR_MOST_OPS];
    sr_origin origin;
    const char *key_heading; /* a constant; NULL for "key" */
    /* Set only on the way to a form of output, if the keys are for this axis instead of axis 0. Its first block is then
     * bare, with all the keys, and every later block has all of them too. */
    int key_place;
    /* If set, each line ends with a field `at`: indices with commas between, after "NAME:" if `at_is_named`. */
    const char *at;
    bool at_is_named;
} sr_table;

/* In a table with keys, a block has whole indices of axis 0, and one key for each of them. */
typedef struct {
    uint64_t cells;
    uint64_t bare_rows; /* instead of cells, if another axis of the table is empty: its indices of axis 0 */
    const void *keys;
    const void *column[SR_MOST_OPS];
    /* Instead of columns, if the spec says `partial`: stored cells (core/ops/stored_cell.h), and the pool of their
     * handles.
     */
    const uint64_t *states;
    sr_pool pool;
} sr_block;

/* How many indices of the keys' axis a block brings. */
uint64_t sr_block_rows(const sr_table *table, const sr_block *block);

/* Sets a table's columns, and the spec of its origin, which was made of the request. */
void sr_table_set_ops(sr_table *table, const sr_request *request, const sr_spec *spec);

/* Cells 0 to `cells` - 1 of what a launch or sr_cell_finish wrote, with room for `capacity`. */
sr_block sr_block_of(const sr_spec *spec, const void *results, uint64_t capacity, uint64_t cells);

/* Each table is `begin`, any number of `write`, and `end`. A table stays in place until its end. */
typedef struct sr_sink sr_sink;
struct sr_sink {
    bool (*begin)(sr_sink *self, const sr_table *table, sr_error *error);
    bool (*write)(sr_sink *self, const sr_block *block, sr_error *error);
    bool (*end)(sr_sink *self, sr_error *error);
    /* After the last table. Only this makes a file appear. */
    bool (*finish)(sr_sink *self, sr_error *error);
    void (*close)(sr_sink *self);
};

/* Writes `count` cells from `first` on as one block, finished or not as their spec says. Once only. */
bool sr_write_cells(sr_sink *sink, sr_cell_table *cells, uint64_t first, uint64_t count, sr_error *error);

#endif
