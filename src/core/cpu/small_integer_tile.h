/* A tile of integers of one or two bytes. They stay integers, in 32-bit lanes, where nothing overflows or rounds. */
#ifndef SR_CORE_CPU_SMALL_INTEGER_TILE_H
#define SR_CORE_CPU_SMALL_INTEGER_TILE_H

#include "core/cpu/add_tile.h"

enum { WORDS_ACROSS = ACROSS / 2 };

typedef union {
    ints part[WORDS_ACROSS];
    int32_t lane[TILE_WIDTH];
} word_row;

SR_INLINE void load_small_as(word_row *rows, tile_view *w, sr_dtype dtype, const char *from, uint64_t pitch) {
    const size_t size = sr_dtype_size(dtype);
    lookahead ahead = {w->ahead.at, TILE_WIDTH * size};
    for (word_row *row = rows, *end = row + w->rows; row < end; row++, from += pitch * size) {
        look_ahead(&ahead);
        SR_UNROLL
        for (size_t i = 0; i < WORDS_ACROSS; i++)
            row->part[i] = (ints)load_words(dtype, from + i * 2 * LANES * size);
    }
}

SR_INLINE ints word_at(const word_row *row, int i, bool absolute) {
    return absolute ? (row->part[i] ^ row->part[i] >> 31) - (row->part[i] >> 31) : row->part[i];
}

/* A key is a value, made positive, above a count of rows that falls. The largest then names the first row too. */
SR_INLINE void offer_small(workspace *b, const tile_view *w, const word_row *rows, int extreme, bool absolute) {
    const int32_t flip = sr_has_extreme(SR_ACC_MINIMA, extreme) ? -1 : 0, bias = 1 << 17;
    word_row keys = {0};
    ints tail = (ints){0} + (bias + 1) * TILE_ROWS;
    for (const word_row *row = rows, *end = row + w->rows; row < end; row++) {
        tail -= 1;
        SR_UNROLL
        for (int i = 0; i < WORDS_ACROSS; i++)
            keys.part[i] =
                (ints)larger_uints((uints)keys.part[i], (uints)((word_at(row, i, absolute) ^ flip) * TILE_ROWS + tail));
    }
    int32_t least = 0; /* where all lanes are of one cell, only the highest can win */
    for (uint32_t lane = 0; b->box.width == 1 && lane < w->lanes; lane++)
        least = larger_int(least, keys.lane[lane]);
    for (uint32_t lane = 0; lane < w->lanes; lane++) {
        if (keys.lane[lane] < least)
            continue;
        double value = (keys.lane[lane] / TILE_ROWS - bias) ^ flip;
        int64_t rank = sr_rank(value) ^ flip;
        sr_extreme *best = &b->cell[w->column[lane]].extreme[extreme];
        if (rank >= best->rank)
            sr_extreme_offer(best, rank, 0, index_of(b, w, (uint32_t)~keys.lane[lane] % TILE_ROWS, lane));
    }
}

/* A square is summed as two halves, which a double then joins. */
SR_INLINE void sum_small(workspace *b, const tile_view *w, const word_row *rows, int sum) {
    word_row low = {0}, high = {0};
    for (const word_row *row = rows, *end = row + w->rows; row < end; row++) {
        SR_UNROLL
        for (int i = 0; i < WORDS_ACROSS; i++) {
            uints x = (uints)word_at(row, i, sum == SR_ASUM);
            low.part[i] += (ints)(sum == SR_SQUARES ? x * x & 0xffff : x);
            high.part[i] += (ints)(sum == SR_SQUARES ? x * x >> 16 : (uints){0});
        }
    }
    b->levels.count = 1;
    SR_UNROLL
    for (size_t i = 0; i < ACROSS; i++)
        b->levels.level->part[i] = from_ints(low.lane + i * LANES) + from_ints(high.lane + i * LANES) * 0x1p16;
    take_levels(b, w, sum);
}

SR_INLINE void count_small(workspace *b, const tile_view *w, const word_row *rows) {
    word_row nonzeros = {0};
    for (const word_row *row = rows, *end = row + w->rows; row < end; row++) {
        SR_UNROLL
        for (int i = 0; i < WORDS_ACROSS; i++)
            nonzeros.part[i] -= row->part[i] != 0;
    }
    for (uint32_t lane = 0; lane < w->lanes; lane++)
        b->cell[w->column[lane]].count[SR_NONZEROS] += (uint32_t)nonzeros.lane[lane];
}

SR_INLINE bool has_small_integers(const sr_spec *spec) {
    return sr_is_integer(spec->dtype) && sr_dtype_size(spec->dtype) <= 2 && !(spec->accumulators & SR_ACC_PAIRED) &&
           isnan(spec->missing.high);
}

SR_COLD void take_small_integers(workspace *b, tile_view *w) {
    const sr_spec *spec = &b->launch->spec;
    const size_t size = sr_dtype_size(spec->dtype);
    const bool in_place = lies_in_place(w);
    word_row *rows = (word_row *)b->x.row;
    if (!in_place)
        gather(b, w, b->task->x, size, SR_PAIR_SAME);
    const char *from = in_place ? (const char *)b->task->x + w->first * size : (const char *)b->gathered;
    SR_UNROLL
    for (sr_dtype constant = SR_I8; constant <= SR_BOOL; constant++)
        if (sr_dtype_size(constant) <= 2 && spec->dtype == constant)
            load_small_as(rows, w, constant, from, in_place ? w->pitch : TILE_WIDTH);
    SR_UNROLL
    for (int k = 0; k < SR_EXTREMES; k++)
        if (sr_has_extreme(spec->accumulators, k))
            offer_small(b, w, rows, k, sr_has_extreme(SR_ACC_ABSOLUTE, k));
    SR_UNROLL
    for (int k = 0; k <= SR_SQUARES; k++)
        if (sr_has_sum(spec->accumulators, k))
            sum_small(b, w, rows, k);
    if (spec->accumulators & SR_ACC_INFS_NONZEROS)
        count_small(b, w, rows);
}

#endif
