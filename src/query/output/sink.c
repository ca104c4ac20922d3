#include "query/output/sink.h"

void sr_table_set_ops(sr_table *table, const sr_request *request, const sr_spec *spec) {
    table->origin.spec = spec;
    table->columns = (int)spec->ops;
    for (uint32_t k = 0; k < spec->ops; k++) {
        const sr_op *op = request->ops[k];
        bool is_unsigned = sr_op_is_unsigned(op, spec);
        sr_dtype type = spec->finish[k].type, integer = is_unsigned ? SR_U64 : SR_I64;
        table->column[k] =
            sr_column_scaled((sr_column){op->name, type, type == SR_I192 ? integer : type, 0}, sr_op_scale(op, spec));
    }
}

sr_block sr_block_of(const sr_spec *spec, const void *results, uint64_t capacity, uint64_t cells) {
    sr_block block = {.cells = cells, .states = spec->partial ? results : NULL};
    for (uint32_t k = 0; k < spec->ops && !spec->partial; k++)
        block.column[k] = (const uint8_t *)results + spec->before[k] * capacity;
    return block;
}

uint64_t sr_block_rows(const sr_table *table, const sr_block *block) {
    return block->cells && !table->key_place ? block->cells / sr_shape_product(&table->shape, ~1U) : block->bare_rows;
}

bool sr_write_cells(sr_sink *sink, sr_cell_table *cells, uint64_t first, uint64_t count, sr_error *error) {
    const sr_spec *spec = cells->spec;
    uint64_t capacity = sr_round_up(count, 4);
    uint8_t *results = sr_new(spec->partial ? 0 : capacity, spec->result_bytes, error);
    if (!results)
        return false;
    if (!spec->partial)
        sr_cell_table_finish(cells, first, count, results, capacity);
    sr_block block =
        sr_block_of(spec, spec->partial ? (void *)sr_cell_table_at(cells, first) : results, capacity, count);
    block.pool = sr_cell_table_pool(cells);
    bool written = count == 0 || sink->write(sink, &block, error);
    free(results);
    return written;
}
