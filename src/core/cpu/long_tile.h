/* A tile of 64-bit integers that doubles cannot hold. Sums take their halves as two tiles, and extremes compare them as
 * they are. */
#ifndef SR_CORE_CPU_LONG_TILE_H
#define SR_CORE_CPU_LONG_TILE_H

#include "core/cpu/add_tile.h"

#if SR_FULL_CELL
#include "core/cpu/full_tile.h"
#endif

/* Rows that lie `pitch` elements apart. */
typedef struct {
    const uint64_t *first;
    uint64_t pitch;
    bool is_signed, absolute;
} longs;

typedef struct {
    longs of[SR_GAP + 1]; /* for each sr_factor that is made of x and y */
    uint64_t y[TILE_ROWS * TILE_WIDTH], gaps[TILE_ROWS * TILE_WIDTH];
} long_factors;

SR_INLINE ulongs longs_at(longs x, uint32_t row, int i) {
    ulongs bits;
    memcpy(&bits, x.first + row * x.pitch + (size_t)i * LANES, sizeof bits);
    ulongs negative = x.absolute && x.is_signed ? (ulongs)((mask)bits < 0) : (ulongs){0};
    return (bits ^ negative) - negative;
}

SR_INLINE sr_number long_at(longs x, uint64_t row, uint32_t lane) {
    sr_number value = sr_load(x.is_signed ? SR_I64 : SR_U64, x.first, row * x.pitch + lane);
    return x.absolute && value.high < 0 ? (sr_number){-value.high, 0 - value.low} : value;
}

/* What makes them compare as signed integers. */
SR_INLINE uint64_t bias_of(longs x) {
    return x.is_signed && !x.absolute ? 0 : 1ULL << 63;
}

SR_INLINE mask taken_at(const workspace *b, uint32_t row, int i) {
#if SR_FULL_CELL
    if (b->filtered)
        return b->taken[row * ACROSS + (uint32_t)i];
#endif
    (void)b, (void)row, (void)i;
    return (mask){0} - 1;
}

/* Tiles that add up to a factor. */
typedef struct {
    const tile *at[2];
    int count;
} halves;

/* The upper halves keep their place value: see load_longs. */
SR_COLD halves split_longs(const workspace *b, tile_view *w, longs x, tile *upper, tile *lower) {
    const double offset = bias_of(x) ? 0x1p84 : 0x1p84 + 0x1p63;
    lookahead ahead = w->ahead;
    for (uint32_t row = 0, end = w->rows; row < end; row++) {
        look_ahead(&ahead);
        SR_UNROLL
        for (int i = 0; i < ACROSS; i++) {
            ulongs bits = longs_at(x, row, i) & (ulongs)taken_at(b, row, i);
            upper->row[row].part[i] = (vector)(bits >> 32 ^ sr_bits(offset)) - offset;
            lower->row[row].part[i] = (vector)((bits & UINT32_MAX) | sr_bits(0x1p52)) - 0x1p52;
        }
    }
    w->ahead = ahead;
    upper->rows = lower->rows = w->rows;
    upper->range = (range){64, 32, 32, 32};
    lower->range = (range){32, 0, 0, 32};
    return (halves){{upper, lower}, 2};
}

/* A weight is only ever the first factor, and a third is the same as the second. */
SR_COLD void sum_longs(workspace *b, tile_view *w, const longs *of, int sum) {
    const sr_factor left = sr_factor_of(sum, 0), right = sr_factor_of(sum, 1);
#if SR_FULL_CELL
    const halves first = left == SR_WEIGHT ? (halves){{&b->weights}, 1} : split_longs(b, w, of[left], &b->y, b->lower);
#else
    const halves first = split_longs(b, w, of[left], &b->y, b->lower);
#endif
    for (int i = 0; right == SR_ONE && i < first.count; i++) {
        sum_values(&b->levels, first.at[i], false, k_for(elements_of_a_cell(b, w)), &w->ahead);
        take_levels(b, w, sum);
    }
    if (right == SR_ONE)
        return;
    const halves second = right == left ? first : split_longs(b, w, of[right], &b->x, b->lower + 1);
    for (int i = 0; i < first.count; i++) {
        for (int j = right == left ? i : 0; j < second.count; j++) {
#if SR_FULL_CELL
            for (int k = 0; sr_factor_count(sum) == 3 && k < second.count; k++)
                take_long_products(b, w, sum, first.at[i], second.at[j], second.at[k]);
#endif
            if (sr_factor_count(sum) == 2)
                take_products(b, w, sum, first.at[i], second.at[j], right == left && i != j);
        }
    }
}

/* Each lane's first row that has its largest or least; UINT64_MAX if none is taken. */
SR_COLD tile_counts find_peak_rows(const workspace *b, tile_view *w, longs x, bool least) {
    const uint64_t flip = bias_of(x) ^ (least ? UINT64_MAX : 0);
    tile_counts peaks = {0}, rows;
    lookahead ahead = w->ahead;
    memset(&rows, 0xff, sizeof rows);
    for (uint32_t row = 0, end = w->rows; row < end; row++) {
        look_ahead(&ahead);
        SR_UNROLL
        for (int i = 0; i < ACROSS; i++) {
            mask key = (mask)(longs_at(x, row, i) ^ flip);
            mask wins = ((key > peaks.part[i]) | (rows.part[i] < 0)) & taken_at(b, row, i);
            peaks.part[i] = pick_counts(wins, key, peaks.part[i]);
            rows.part[i] = pick_counts(wins, (mask){0} + row, rows.part[i]);
        }
    }
    w->ahead = ahead;
    return rows;
}

SR_INLINE void offer_longs(workspace *b, tile_view *w, const longs *of, int extreme) {
    const longs x = of[sr_has_extreme(SR_ACC_ABSOLUTE, extreme) ? SR_ABS_X : SR_X];
    const tile_counts rows = find_peak_rows(b, w, x, sr_has_extreme(SR_ACC_MINIMA, extreme));
    for (uint32_t lane = 0; lane < w->lanes; lane++)
        if (rows.lane[lane] != UINT64_MAX)
            sr_cell_offer(&b->cell[w->column[lane]], extreme, long_at(x, rows.lane[lane], lane),
                          index_of(b, w, (uint32_t)rows.lane[lane], lane));
}

SR_INLINE void count_nonzero_longs(workspace *b, const tile_view *w, longs x, int counter) {
    tile_counts nonzeros = {0};
    for (uint32_t row = 0; row < w->rows; row++)
        for (int i = 0; i < ACROSS; i++)
            nonzeros.part[i] -= (longs_at(x, row, i) != 0) & taken_at(b, row, i);
    for (uint32_t lane = 0; lane < w->lanes; lane++)
        b->cell[w->column[lane]].count[counter] += nonzeros.lane[lane];
}

#if SR_FULL_CELL
SR_INLINE void count_differing_longs(workspace *b, const tile_view *w, const longs *of) {
    const sr_spec *spec = &b->launch->spec;
    longs sizes_of_y = of[SR_Y];
    sizes_of_y.absolute = true;
    if (spec->bitwise || (spec->atol == 0 && spec->rtol == 0)) {
        count_nonzero_longs(b, w, of[SR_GAP], SR_DIFFERING);
        return;
    }
    for (uint32_t lane = 0; lane < w->lanes; lane++) {
        for (uint32_t row = 0; row < w->rows; row++) {
            sr_number gap = long_at(of[SR_GAP], row, lane);
            b->cell[w->column[lane]].count[SR_DIFFERING] +=
                is_taken(b, row, lane) && !sr_is_close((sr_gap){gap.high, gap.low, 0, false},
                                                       long_at(sizes_of_y, row, lane), spec->atol, spec->rtol);
        }
    }
}

/* The steps between integers are their gaps. */
SR_INLINE void offer_long_gaps(workspace *b, tile_view *w, const longs *of) {
    const uint32_t accumulators = b->launch->spec.accumulators;
    const tile_counts rows = find_peak_rows(b, w, of[SR_GAP], false);
    for (uint32_t lane = 0; lane < w->lanes; lane++) {
        const uint64_t row = rows.lane[lane];
        if (row == UINT64_MAX)
            continue;
        sr_cell *cell = &b->cell[w->column[lane]];
        sr_gap gap = sr_gap_of(long_at(of[SR_X], row, lane), long_at(of[SR_Y], row, lane));
        if (accumulators & SR_ACC_MAX_GAP)
            sr_cell_offer_gap(cell, sr_gap_rank(gap), gap.low, gap.tail, index_of(b, w, (uint32_t)row, lane));
        if (accumulators & SR_ACC_MAX_STEPS)
            sr_cell_offer_steps(cell, (sr_number){gap.high, gap.low});
    }
}

SR_COLD void compare_longs(workspace *b, tile_view *w, long_factors *factors) {
    const uint32_t accumulators = b->launch->spec.accumulators;
    const longs *of = factors->of;
    for (uint32_t row = 0; row < w->rows; row++) {
        for (int i = 0; i < ACROSS; i++) {
            ulongs x = longs_at(of[SR_X], row, i), y = longs_at(of[SR_Y], row, i);
            ulongs falls = (ulongs)((mask)(x ^ bias_of(of[SR_X])) < (mask)(y ^ bias_of(of[SR_X])));
            ulongs gap = ((x - y) ^ falls) - falls;
            memcpy(factors->gaps + (size_t)row * TILE_WIDTH + (size_t)i * LANES, &gap, sizeof gap);
        }
    }
    factors->of[SR_GAP] = (longs){factors->gaps, TILE_WIDTH, false, false};
    if (accumulators & SR_ACC_PAIRS) {
        tile_counts pairs = count_taken(b, w);
        add_counts(b, w, SR_PAIRS, &pairs);
    }
    if (accumulators & SR_ACC_DIFFERING)
        count_differing_longs(b, w, of);
    if (accumulators & (SR_ACC_MAX_GAP | SR_ACC_MAX_STEPS))
        offer_long_gaps(b, w, of);
}

/* False if it added nothing. Only a tile of doubles can be tested for missing values, or by a condition. */
SR_INLINE bool filter_longs(workspace *b, const tile_view *w) {
    const sr_spec *spec = &b->launch->spec;
    const sr_filter *filter = b->task->filter;
    bool can = !(spec->accumulators & SR_ACC_POWERS) && !has_missing_values(&filter->x) &&
               !(spec->accumulators & SR_ACC_PAIRED && (spec->absolute || has_missing_values(&filter->y)));
    for (uint32_t i = 0; i < filter->condition_count; i++)
        can &= filter->conditions[i].data != NULL;
    b->filtered = false;
    if (!can || (filter->weights.data && !load_broadcast(b, w, &b->weights, &filter->weights)) ||
        !filter_by_operands(b, w))
        return false;
    if (b->filtered && filter->weights.data)
        clear_others(b, &b->weights, spec->weight_dtype, false);
    return true;
}
#else
SR_INLINE bool filter_longs(const workspace *b, const tile_view *w) {
    (void)w;
    return isnan(b->launch->spec.missing.high);
}
#endif

/* They are read in place, or else from `gathered`. */
SR_INLINE longs find_longs(workspace *b, const tile_view *w, const uint64_t *array, sr_pairing pairing) {
    const bool is_signed = b->launch->spec.dtype == SR_I64;
    if (pairing == SR_PAIR_SAME && lies_in_place(w))
        return (longs){array + w->first, w->pitch, is_signed, false};
    gather(b, w, array, sizeof *array, pairing);
    return (longs){b->gathered, TILE_WIDTH, is_signed, false};
}

/* False if it added nothing. */
SR_COLD bool take_longs(workspace *b, tile_view *w) {
    const sr_spec *spec = &b->launch->spec;
    const bool paired = spec->accumulators & SR_ACC_PAIRED;
    b->has_longs = (spec->dtype == SR_I64 || spec->dtype == SR_U64) && (!paired || spec->y_dtype == spec->dtype) &&
                   filter_longs(b, w);
    if (!b->has_longs)
        return false;
    long_factors factors;
    longs *of = factors.of;
    if (paired) {
        of[SR_Y] = find_longs(b, w, b->task->y, b->launch->pairing);
        if (of[SR_Y].first == b->gathered)
            of[SR_Y].first = memcpy(factors.y, b->gathered, sizeof(tile_row) * w->rows);
    }
    of[SR_X] = of[SR_ABS_X] = find_longs(b, w, b->task->x, SR_PAIR_SAME);
    of[SR_X].absolute = SR_FULL_CELL && spec->absolute;
    of[SR_ABS_X].absolute = true;
#if SR_FULL_CELL
    if (spec->accumulators & SR_ACC_COMPARING)
        compare_longs(b, w, &factors);
#endif
    for (int k = 0; k < SR_BASIC_ROWS; k++)
        if (sr_has_extreme(spec->accumulators, k))
            offer_longs(b, w, of, k);
    for (int k = 0; k < SR_SUMS; k++)
        if (sr_has_sum(spec->accumulators, k))
            sum_longs(b, w, of, k);
    if (spec->accumulators & SR_ACC_INFS_NONZEROS)
        count_nonzero_longs(b, w, of[SR_X], SR_NONZEROS);
    return true;
}

#endif
