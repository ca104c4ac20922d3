#include "core/state/cell_table.h"

#include "core/ops/finish.h"
#include "core/ops/stored_cell.h"

static uint32_t unpack(const sr_cell_table *table, uint64_t at, sr_cell *cell) {
    sr_cell_start(cell, SR_ACC_ALL);
    return sr_cell_unpack(cell, table->spec->accumulators, sr_cell_table_at(table, at), false);
}

bool sr_cell_table_grow(sr_cell_table *table, uint64_t count, sr_error *error) {
    sr_cell empty;
    sr_cell_start(&empty, SR_ACC_ALL);
    if (!SR_RESERVE(&table->cells, sr_times(count, table->spec->cell_words), error))
        return false;
    for (; table->count < count; table->count++)
        sr_cell_pack(&empty, table->spec->accumulators, SR_NO_HANDLE, sr_cell_table_at(table, table->count));
    return true;
}

/* The pool always has room for the one cell that a merge can take. */
bool sr_cell_table_merge(sr_cell_table *table, uint64_t at, const uint64_t *state, const sr_pool *pool,
                         sr_error *error) {
    uint32_t accumulators = table->spec->accumulators;
    if (!SR_RESERVE(&table->pool, (table->spills + (size_t)2) * sr_superacc_words(accumulators, SR_SUMS), error))
        return false;
    sr_cell cell;
    sr_pool own = sr_cell_table_pool(table);
    uint32_t handle = unpack(table, at, &cell);
    sr_cell_merge_stored(&cell, accumulators, state, pool, (sr_spill){&own, &handle});
    sr_cell_store(&cell, accumulators, &handle, sr_cell_table_at(table, at));
    return true;
}

sr_pool sr_cell_table_pool(sr_cell_table *table) {
    return (sr_pool){table->pool.at, &table->spills, table->spills + 1, table->spec->accumulators};
}

void sr_cell_table_finish(sr_cell_table *table, uint64_t first, uint64_t count, uint8_t *results, uint64_t capacity) {
    const sr_spec *spec = table->spec;
    sr_pool pool = sr_cell_table_pool(table);
    for (uint64_t i = 0; i < count; i++) {
        sr_cell cell;
        uint32_t handle = unpack(table, first + i, &cell);
        sr_cell_finish(&cell, spec->accumulators, spec, (sr_spill){&pool, &handle}, results, capacity, i);
    }
}

void sr_cell_table_free(sr_cell_table *table) {
    SR_FREE(&table->cells);
    SR_FREE(&table->pool);
    table->spills = 0;
    table->count = 0;
}
