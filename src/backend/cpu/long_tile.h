/* A tile of 64-bit integers that doubles cannot hold. Sums take their halves as two tiles, and extremes compare them as
 * they are. */
#ifndef SR_BACKEND_CPU_LONG_TILE_H
#define SR_BACKEND_CPU_LONG_TILE_H

#include "backend/cpu/add_tile.h"

/* Rows that lie `pitch` elements apart. */
typedef struct {
    const uint64_t *first;
    uint64_t pitch;
    bool is_signed;
} longs;

SR_INLINE ulongs longs_at(longs x, uint32_t row, int i, bool absolute) {
    ulongs bits;
    memcpy(&bits, x.first + row * x.pitch + (size_t)i * LANES, sizeof bits);
    ulongs negative = absolute && x.is_signed ? (ulongs)((mask)bits < 0) : (ulongs){0};
    return (bits ^ negative) - negative;
}

/* The upper halves go to x, in their place, and the lower ones to y: see load_longs. */
SR_INLINE void split_longs(workspace *b, tile_view *w, longs x, bool absolute) {
    const double offset = x.is_signed && !absolute ? 0x1p84 + 0x1p63 : 0x1p84;
    lookahead ahead = w->ahead;
    for (uint32_t row = 0, end = w->rows; row < end; row++) {
        look_ahead(&ahead);
        SR_UNROLL
        for (int i = 0; i < ACROSS; i++) {
            ulongs bits = longs_at(x, row, i, absolute);
            b->x.row[row].part[i] = (vector)(bits >> 32 ^ sr_bits(offset)) - offset;
            b->y.row[row].part[i] = (vector)((bits & UINT32_MAX) | sr_bits(0x1p52)) - 0x1p52;
        }
    }
    w->ahead = ahead;
    b->x.rows = b->y.rows = w->rows;
    b->x.range = (range){64, 32, 32, 32};
    b->y.range = (range){32, 0, 0, 32};
}

SR_COLD void sum_longs(workspace *b, tile_view *w, longs x, int sum) {
    const int k = k_for(elements_of_a_cell(b, w));
    const bool squares = sr_has_sum(SR_ACC_PRODUCTS, sum);
    split_longs(b, w, x, sr_has_sum(SR_ACC_ABSOLUTE, sum));
    for (int half = 0; half < 2; half++) {
        const tile *own = half ? &b->y : &b->x;
        if (squares)
            sum_products(&b->levels, own, own, k, &w->ahead);
        else
            sum_values(&b->levels, own, false, k, &w->ahead);
        take_levels(b, w, sum);
    }
    if (!squares)
        return;
    sum_products(&b->levels, &b->x, &b->y, k, &w->ahead);
    for (int level = 0; level < b->levels.count; level++)
        for (int i = 0; i < ACROSS; i++)
            b->levels.level[level].part[i] *= 2;
    take_levels(b, w, sum);
}

SR_COLD void offer_longs(workspace *b, tile_view *w, longs x, int extreme) {
    const bool absolute = sr_has_extreme(SR_ACC_ABSOLUTE, extreme);
    const uint64_t flip =
        (x.is_signed && !absolute ? 0 : 1ULL << 63) ^ (sr_has_extreme(SR_ACC_MINIMA, extreme) ? UINT64_MAX : 0);
    tile_counts peaks, rows = {0};
    lookahead ahead = w->ahead;
    for (int i = 0; i < ACROSS; i++)
        peaks.part[i] = (mask)(longs_at(x, 0, i, absolute) ^ flip);
    for (uint32_t row = 1, end = w->rows; row < end; row++) {
        look_ahead(&ahead);
        SR_UNROLL
        for (int i = 0; i < ACROSS; i++) {
            mask key = (mask)(longs_at(x, row, i, absolute) ^ flip), wins = key > peaks.part[i];
            peaks.part[i] ^= (peaks.part[i] ^ key) & wins;
            rows.part[i] ^= (rows.part[i] ^ row) & wins;
        }
    }
    w->ahead = ahead;
    for (uint32_t lane = 0; lane < w->lanes; lane++) {
        sr_number value = sr_load(x.is_signed ? SR_I64 : SR_U64, x.first, rows.lane[lane] * x.pitch + lane);
        sr_cell_offer(&b->cell[w->column[lane]], extreme, value, index_of(b, w, (uint32_t)rows.lane[lane], lane));
    }
}

/* False if it added nothing. */
SR_INLINE bool take_longs(workspace *b, tile_view *w) {
    const sr_spec *spec = &b->launch->spec;
    if ((spec->dtype != SR_I64 && spec->dtype != SR_U64) || spec->accumulators & SR_ACC_PAIRED ||
        !isnan(spec->missing.high))
        return false;
    longs x = {(const uint64_t *)b->task->x + w->first, w->pitch, spec->dtype == SR_I64};
    if (!lies_in_place(w)) {
        gather(b, w, b->task->x, sizeof(uint64_t), SR_PAIR_SAME);
        x = (longs){b->gathered, TILE_WIDTH, x.is_signed};
    }
    for (int k = 0; k < SR_EXTREMES; k++)
        if (sr_has_extreme(spec->accumulators, k))
            offer_longs(b, w, x, k);
    for (int k = 0; k < SR_SUMS; k++)
        if (sr_has_sum(spec->accumulators, k))
            sum_longs(b, w, x, k);
    for (uint32_t lane = 0; spec->accumulators & SR_ACC_INFS_NONZEROS && lane < w->lanes; lane++)
        for (uint32_t row = 0; row < w->rows; row++)
            b->cell[w->column[lane]].count[SR_NONZEROS] += x.first[row * x.pitch + lane] != 0;
    return b->has_longs = true;
}

#endif
