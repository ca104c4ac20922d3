#include "query/output/key_place.h"

#include "data/array/view.h"
#include "query/output/transpose.h"

typedef struct {
    sr_sink sink, *next;
    sr_table table;
    int place; /* of its keys; if 0, nothing else is kept */
    uint64_t rows;
    sr_spool keys, columns[SR_MOST_OPS];
} placer;

/* The axes that stood before the cut one now follow it. */
static int place_of_keys(const sr_table *table) {
    const sr_array *array = table->key_dtype ? table->origin.array : NULL;
    return array ? __builtin_popcount(~table->origin.reduced >> 1 & sr_first_axes(array->cut_axis)) : 0;
}

static bool begin(sr_sink *sink, const sr_table *table, sr_error *error) {
    placer *self = (placer *)sink;
    self->place = place_of_keys(table);
    if (!self->place)
        return self->next->begin(self->next, table, error);
    self->table = *table;
    self->rows = 0;
    return true;
}

static bool write_block(sr_sink *sink, const sr_block *block, sr_error *error) {
    placer *self = (placer *)sink;
    const sr_table *table = &self->table;
    if (!self->place)
        return self->next->write(self->next, block, error);
    uint64_t rows = sr_block_rows(table, block);
    self->rows += rows;
    return (!rows || sr_spool_write(&self->keys, block->keys, rows * sr_dtype_size(table->key_dtype), error)) &&
           sr_spool_block(self->columns, table, block, error);
}

static void free_spools(placer *self) {
    sr_spool_free(&self->keys);
    for (int k = 0; k < SR_MOST_OPS; k++)
        sr_spool_free(&self->columns[k]);
}

static bool pass_on(placer *self, sr_error *error) {
    sr_table *table = &self->table;
    table->shape.length[0] = self->rows;
    sr_view moved = sr_view_moving(&table->shape, 0, self->place);
    sr_strided given = sr_strided_dense(&table->shape, 1, false), order = {moved.shape, .element_size = 1};
    for (int axis = 0; axis < moved.shape.rank; axis++)
        order.stride[axis] = given.stride[moved.from[axis]];
    table->shape = moved.shape;
    table->key_place = self->place;
    sr_block keys = {.bare_rows = self->rows, .keys = sr_spool_map(&self->keys, error)};
    return keys.keys && self->next->begin(self->next, table, error) && self->next->write(self->next, &keys, error) &&
           sr_write_spooled(self->next, table, self->columns, &order, keys.keys, error);
}

static bool end(sr_sink *sink, sr_error *error) {
    placer *self = (placer *)sink;
    bool ended = (!self->place || pass_on(self, error)) && self->next->end(self->next, error);
    free_spools(self);
    return ended;
}

static bool finish(sr_sink *sink, sr_error *error) {
    sr_sink *next = ((placer *)sink)->next;
    return next->finish(next, error);
}

static void close_placer(sr_sink *sink) {
    placer *self = (placer *)sink;
    self->next->close(self->next);
    free_spools(self);
    free(self);
}

sr_sink *sr_placing_keys(sr_sink *next, sr_error *error) {
    placer *self = sr_new(1, sizeof *self, error);
    if (!self) {
        next->close(next);
        return NULL;
    }
    *self = (placer){{begin, write_block, end, finish, close_placer}, .next = next};
    return &self->sink;
}
