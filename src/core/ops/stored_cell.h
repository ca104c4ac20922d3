/* A cell in memory, as slots and carried state hold it: one word of flags and handle, then only what is needed. */
#ifndef SR_CORE_OPS_STORED_CELL_H
#define SR_CORE_OPS_STORED_CELL_H

#include "core/ops/cell.h"

SR_INLINE uint32_t sr_cell_words(uint32_t accumulators) {
    uint32_t words = 1;
    SR_EACH_ROW
    for (int k = 0; k < SR_SUMS; k++)
        if (sr_has_sum(accumulators, k))
            words += SR_TERMS;
    SR_EACH_ROW
    for (int k = 0; k < SR_EXTREMES; k++)
        if (sr_has_extreme(accumulators, k))
            words += 3;
    SR_UNROLL
    for (int k = 0; k < SR_COUNTERS; k++)
        if (sr_has_counter(accumulators, k))
            words++;
    return words;
}

SR_INLINE void sr_cell_pack(const sr_cell *cell, uint32_t accumulators, uint32_t handle, uint64_t *words) {
    *words++ = (uint64_t)handle << 32 | cell->flags;
    SR_EACH_ROW
    for (int k = 0; k < SR_SUMS; k++)
        if (sr_has_sum(accumulators, k)) {
            SR_UNROLL
            for (int t = 0; t < SR_TERMS; t++)
                *words++ = sr_bits(cell->sum[k].term[t]);
        }
    SR_EACH_ROW
    for (int k = 0; k < SR_EXTREMES; k++)
        if (sr_has_extreme(accumulators, k)) {
            *words++ = (uint64_t)cell->extreme[k].rank;
            *words++ = sr_bits(cell->extreme[k].low);
            *words++ = (uint64_t)cell->extreme[k].index;
        }
    SR_UNROLL
    for (int k = 0; k < SR_COUNTERS; k++)
        if (sr_has_counter(accumulators, k))
            *words++ = cell->count[k];
}

SR_INLINE uint64_t sr_next_word(const uint64_t **words, bool fresh) {
    const uint64_t *word = (*words)++;
    return fresh ? sr_load_fresh(word) : *word;
}

/* Fills the needed parts of a started cell, and returns the handle. `fresh`: another run may have written it. */
SR_INLINE uint32_t sr_cell_unpack(sr_cell *cell, uint32_t accumulators, const uint64_t *words, bool fresh) {
    uint64_t first = sr_next_word(&words, fresh);
    cell->flags = (uint32_t)first;
    SR_EACH_ROW
    for (int k = 0; k < SR_SUMS; k++)
        if (sr_has_sum(accumulators, k)) {
            SR_UNROLL
            for (int t = 0; t < SR_TERMS; t++)
                cell->sum[k].term[t] = sr_double(sr_next_word(&words, fresh));
        }
    SR_EACH_ROW
    for (int k = 0; k < SR_EXTREMES; k++)
        if (sr_has_extreme(accumulators, k)) {
            cell->extreme[k].rank = (int64_t)sr_next_word(&words, fresh);
            cell->extreme[k].low = sr_double(sr_next_word(&words, fresh));
            cell->extreme[k].index = (int64_t)sr_next_word(&words, fresh);
        }
    SR_UNROLL
    for (int k = 0; k < SR_COUNTERS; k++)
        if (sr_has_counter(accumulators, k))
            cell->count[k] = sr_next_word(&words, fresh);
    return (uint32_t)(first >> 32);
}

/* Stores a cell. If it spilled, its superaccumulators go with it. */
SR_INLINE void sr_cell_store(const sr_cell *cell, uint32_t accumulators, uint32_t *handle, uint64_t *words) {
    uint32_t given = SR_NO_HANDLE;
    if (SR_RARELY(cell->flags & SR_SPILLED)) {
        given = *handle;
        *handle = SR_NO_HANDLE;
    }
    sr_cell_pack(cell, accumulators, given, words);
}

/* Merges a stored cell, whose handle belongs to `pool`, and leaves it as it was. */
SR_INLINE void sr_cell_merge_stored(sr_cell *cell, uint32_t accumulators, const uint64_t *words, const sr_pool *pool,
                                    sr_spill spill) {
    sr_cell other;
    sr_cell_prepare(&other, accumulators);
    uint32_t handle = sr_cell_unpack(&other, accumulators, words, true);
    sr_cell_merge(cell, &other, accumulators, spill);
    if (SR_RARELY(handle != SR_NO_HANDLE))
        sr_spill_merge(spill, pool, handle);
}

#endif
