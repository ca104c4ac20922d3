#include "output/transpose.h"

#include "array/strided.h"
#include "base/tuning.h"

static bool begin(sr_sink *sink, const sr_table *table, sr_error *error) {
    (void)error;
    ((sr_transposer *)sink)->table = *table;
    return true;
}

static bool keep(sr_sink *sink, const sr_block *block, sr_error *error) {
    sr_transposer *self = (sr_transposer *)sink;
    for (int k = 0; k < self->table.columns; k++)
        if (!sr_spool_write(&self->column[k], block->column[k],
                            block->cells * sr_dtype_size(self->table.column[k].type), error))
            return false;
    return true;
}

static bool pass_on(sr_transposer *self, sr_i192 *room, sr_error *error) {
    const sr_table *table = &self->table;
    uint64_t cells = sr_shape_elements(&table->shape);
    for (uint64_t first = 0; first < cells; first += SR_TRANSPOSE_CELLS) {
        sr_block block = {.cells = sr_min(SR_TRANSPOSE_CELLS, cells - first)};
        for (int k = 0; k < table->columns; k++) {
            sr_strided view = sr_strided_dense(&table->shape, sr_dtype_size(table->column[k].type), true);
            const char *from = sr_spool_map(&self->column[k], error);
            if (!from)
                return false;
            block.column[k] = room + (size_t)k * SR_TRANSPOSE_CELLS;
            sr_strided_gather(&view, from + sr_strided_place(&view, first), first, block.cells,
                              room + (size_t)k * SR_TRANSPOSE_CELLS);
        }
        if (!self->next->write(self->next, &block, error))
            return false;
    }
    return true;
}

static bool end(sr_sink *sink, sr_error *error) {
    sr_transposer *self = (sr_transposer *)sink;
    sr_shape *shape = &self->table.shape;
    int unknown = sr_shape_unknown_axis(shape);
    if (unknown >= 0)
        shape->length[unknown] = self->column[0].size / sr_dtype_size(self->table.column[0].type) /
                                 sr_shape_product(shape, ~(1U << unknown));
    sr_i192 *room = sr_new((size_t)self->table.columns * SR_TRANSPOSE_CELLS, sizeof *room, error);
    bool written = room && self->next->begin(self->next, &self->table, error) && pass_on(self, room, error) &&
                   self->next->end(self->next, error);
    free(room);
    sr_transposer_free(self);
    return written;
}

void sr_transposer_start(sr_transposer *transposer, sr_sink *next) {
    *transposer = (sr_transposer){.sink = {.begin = begin, .write = keep, .end = end}, .next = next};
}

void sr_transposer_free(sr_transposer *transposer) {
    for (int k = 0; k < SR_MOST_OPS; k++)
        sr_spool_free(&transposer->column[k]);
}
