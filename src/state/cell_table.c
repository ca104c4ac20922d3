#include "state/cell_table.h"

#include "ops/finish.h"
#include "ops/stored_cell.h"

static uint64_t *words_of(const sr_tally *tally, uint64_t at) {
    return (uint64_t *)tally->cells.data + at * tally->rules->cell_words;
}

static sr_pool pool_of(sr_tally *tally) {
    return (sr_pool){tally->pool.data, &tally->spills, tally->spills + 1, tally->rules->needs};
}

static uint32_t unpack(const sr_tally *tally, uint64_t at, sr_cell *cell) {
    sr_cell_start(cell, SR_NEED_ALL);
    return sr_cell_unpack(cell, tally->rules->needs, words_of(tally, at), false);
}

bool sr_tally_grow(sr_tally *tally, uint64_t count, sr_error *error) {
    sr_cell empty;
    sr_cell_start(&empty, SR_NEED_ALL);
    if (!sr_bytes_reserve(&tally->cells, sr_times(count, tally->rules->cell_words * sizeof(uint64_t)), error))
        return false;
    for (; tally->count < count; tally->count++)
        sr_cell_pack(&empty, tally->rules->needs, SR_NO_HANDLE, words_of(tally, tally->count));
    return true;
}

/* The pool always has room for the one cell that a merge can take. */
bool sr_tally_merge(sr_tally *tally, uint64_t at, const uint64_t *state, const sr_pool *pool, sr_error *error) {
    uint32_t needs = tally->rules->needs;
    if (!sr_bytes_reserve(&tally->pool, (tally->spills + (size_t)2) * sr_wide_words(needs, SR_SUMS) * sizeof(uint64_t),
                          error))
        return false;
    sr_cell cell;
    sr_pool own = pool_of(tally);
    uint32_t handle = unpack(tally, at, &cell);
    sr_cell_merge_stored(&cell, needs, state, pool, (sr_spill){&own, &handle});
    sr_cell_store(&cell, needs, &handle, words_of(tally, at));
    return true;
}

bool sr_tally_write(sr_tally *tally, uint64_t first, uint64_t count, const void *keys, sr_sink *sink, sr_error *error) {
    const sr_rules *rules = tally->rules;
    uint64_t capacity = sr_round_up(count, 4);
    sr_pool pool = pool_of(tally);
    uint8_t *results = sr_new(rules->partial ? 0 : capacity, rules->result_bytes, error);
    if (!results)
        return false;
    for (uint64_t i = 0; i < count && !rules->partial; i++) {
        sr_cell cell;
        uint32_t handle = unpack(tally, first + i, &cell);
        sr_cell_finish(&cell, rules->needs, rules, (sr_spill){&pool, &handle}, results, capacity, i);
    }
    sr_block block = sr_block_of(rules, rules->partial ? (void *)words_of(tally, first) : results, capacity, count);
    block.keys = keys;
    block.pool = pool;
    bool written = count == 0 || sink->write(sink, &block, error);
    free(results);
    return written;
}

void sr_tally_free(sr_tally *tally) {
    sr_bytes_free(&tally->cells);
    sr_bytes_free(&tally->pool);
    tally->spills = 0;
    tally->count = 0;
}
