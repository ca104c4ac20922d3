#include "query/output/transpose.h"

#include "base/tuning.h"

static bool begin(sr_sink *sink, const sr_table *table, sr_error *error) {
    (void)error;
    ((sr_transposer *)sink)->table = *table;
    return true;
}

bool sr_spool_block(sr_spool *columns, const sr_table *table, const sr_block *block, sr_error *error) {
    for (int k = 0; block->cells && k < table->columns; k++)
        if (!sr_spool_write(&columns[k], block->column[k], block->cells * sr_dtype_size(table->column[k].type), error))
            return false;
    return true;
}

static bool gather_column(sr_spool *column, sr_strided view, uint32_t size, uint64_t first, uint64_t count, void *to,
                          sr_error *error) {
    const char *from = sr_spool_map(column, error);
    view.element_size = size;
    for (int axis = 0; axis < view.shape.rank; axis++)
        view.stride[axis] *= size;
    if (from)
        sr_strided_gather(&view, from + sr_strided_place(&view, first), first, count, to);
    return from != NULL;
}

bool sr_write_spooled(sr_sink *sink, const sr_table *table, sr_spool *columns, const sr_strided *order,
                      const void *keys, sr_error *error) {
    sr_i192 *room = sr_new((size_t)table->columns * SR_TRANSPOSE_CELLS, sizeof *room, error);
    uint64_t cells = sr_shape_elements(&order->shape);
    bool written = room != NULL;
    for (uint64_t first = 0; written && first < cells; first += SR_TRANSPOSE_CELLS) {
        sr_block block = {.cells = sr_min(SR_TRANSPOSE_CELLS, cells - first), .keys = keys};
        for (int k = 0; written && k < table->columns; k++) {
            sr_i192 *to = room + (size_t)k * SR_TRANSPOSE_CELLS;
            block.column[k] = to;
            written =
                gather_column(&columns[k], *order, sr_dtype_size(table->column[k].type), first, block.cells, to, error);
        }
        written = written && sink->write(sink, &block, error);
    }
    free(room);
    return written;
}

static bool keep(sr_sink *sink, const sr_block *block, sr_error *error) {
    sr_transposer *self = (sr_transposer *)sink;
    return sr_spool_block(self->column, &self->table, block, error);
}

static bool end(sr_sink *sink, sr_error *error) {
    sr_transposer *self = (sr_transposer *)sink;
    sr_shape *shape = &self->table.shape;
    int unknown = sr_shape_unknown_axis(shape);
    if (unknown >= 0)
        shape->length[unknown] = self->column[0].size / sr_dtype_size(self->table.column[0].type) /
                                 sr_shape_product(shape, ~(1U << unknown));
    sr_strided order = sr_strided_dense(shape, 1, true);
    bool written = self->next->begin(self->next, &self->table, error) &&
                   sr_write_spooled(self->next, &self->table, self->column, &order, NULL, error) &&
                   self->next->end(self->next, error);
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
