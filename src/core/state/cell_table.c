#include "core/state/cell_table.h"

#include "core/ops/finish.h"
#include "core/ops/stored_cell.h"

static uint64_t *words_of(const sr_cell_table *table, uint64_t at) {
    return table->cells.at + at * table->spec->cell_words;
}

static sr_pool pool_of(sr_cell_table *table) {
    return (sr_pool){table->pool.at, &table->spills, table->spills + 1, table->spec->accumulators};
}

static uint32_t unpack(const sr_cell_table *table, uint64_t at, sr_cell *cell) {
    sr_cell_start(cell, SR_ACC_ALL);
    return sr_cell_unpack(cell, table->spec->accumulators, words_of(table, at), false);
}

bool sr_cell_table_grow(sr_cell_table *table, uint64_t count, sr_error *error) {
    sr_cell empty;
    sr_cell_start(&empty, SR_ACC_ALL);
    if (!SR_RESERVE(&table->cells, sr_times(count, table->spec->cell_words), error))
        return false;
    for (; table->count < count; table->count++)
        sr_cell_pack(&empty, table->spec->accumulators, SR_NO_HANDLE, words_of(table, table->count));
    return true;
}

/* The pool always has room for the one cell that a merge can take. */
bool sr_cell_table_merge(sr_cell_table *table, uint64_t at, const uint64_t *state, const sr_pool *pool,
                         sr_error *error) {
    uint32_t accumulators = table->spec->accumulators;
    if (!SR_RESERVE(&table->pool, (table->spills + (size_t)2) * sr_superacc_words(accumulators, SR_SUMS), error))
        return false;
    sr_cell cell;
    sr_pool own = pool_of(table);
    uint32_t handle = unpack(table, at, &cell);
    sr_cell_merge_stored(&cell, accumulators, state, pool, (sr_spill){&own, &handle});
    sr_cell_store(&cell, accumulators, &handle, words_of(table, at));
    return true;
}

bool sr_cell_table_write(sr_cell_table *table, uint64_t first, uint64_t count, const void *keys, sr_sink *sink,
                         sr_error *error) {
    const sr_spec *spec = table->spec;
    uint64_t capacity = sr_round_up(count, 4);
    sr_pool pool = pool_of(table);
    uint8_t *results = sr_new(spec->partial ? 0 : capacity, spec->result_bytes, error);
    if (!results)
        return false;
    for (uint64_t i = 0; i < count && !spec->partial; i++) {
        sr_cell cell;
        uint32_t handle = unpack(table, first + i, &cell);
        sr_cell_finish(&cell, spec->accumulators, spec, (sr_spill){&pool, &handle}, results, capacity, i);
    }
    sr_block block = sr_block_of(spec, spec->partial ? (void *)words_of(table, first) : results, capacity, count);
    block.keys = keys;
    block.pool = pool;
    bool written = count == 0 || sink->write(sink, &block, error);
    free(results);
    return written;
}

void sr_cell_table_free(sr_cell_table *table) {
    SR_FREE(&table->cells);
    SR_FREE(&table->pool);
    table->spills = 0;
    table->count = 0;
}
