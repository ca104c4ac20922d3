/* Sums of f64 that span hundreds of binades, as likelihoods do. A tile would take a pass for each 42 of them.
 *
 * Each lane has a bin for every 32 binades. The elements of a bin are under 2^top, and multiples of 2^(top-84). Each is
 * cut at 2^(top-42), and the two parts are added to two doubles, where 2^11 of them lose nothing. Then the bins go to
 * the cell's superaccumulator. Squares, which may lie outside the range of doubles, go straight there as integers. */
#ifndef SR_CORE_CPU_WIDE_SUMS_H
#define SR_CORE_CPU_WIDE_SUMS_H

#include "core/cpu/dense.h"
#include "core/cpu/lane_sums.h"

enum {
    WIDE_RANGE = 128,   /* binades, past which bins are quicker than levels */
    LEAST_BINNED = 128, /* elements of a cell that pay for emptying them */
    BIN_SHIFT = 57,     /* of a double's size */
    BINS = 64,          /* the last could overflow, and its elements are added one at a time */
    BIN_ADDENDS = 1 << 11,
    STRIP = 64, /* lanes whose bins stay in the first-level cache */
    STRIP_BYTES_AHEAD = 4096
};

typedef double two_doubles __attribute__((vector_size(16)));
typedef two_doubles strip_bins[BINS][STRIP];

/* Some neighbouring lanes of some rows. */
typedef struct {
    const double *x;
    uint64_t rows, pitch;
    uint32_t first_lane, lanes;
} strip;

/* By its first two rows. */
SR_INLINE bool has_wide_sums(const sr_dense_sheet *s) {
    const sr_spec *spec = &s->launch->spec;
    if (spec->dtype != SR_F64 || !(spec->accumulators & SR_ACC_SUMS) || s->rows < 2 ||
        s->rows * (s->is_one_cell ? s->width : 1) < LEAST_BINNED)
        return false;
    sizes seen = {{0}, {0}};
    for (uint64_t row = 0; row < 2; row++) {
        for (uint32_t lane = 0; lane + LANES <= sr_min(s->width, TILE_WIDTH); lane += LANES) {
            const vector x = load_longs(SR_F64, s->x + (row * s->pitch + lane) * sizeof(double));
            note_doubles(&seen, (vector)((mask)x & (size_of(x) < SR_INFINITY)));
        }
    }
    const range r = range_of(seen, SR_F64, 53, false);
    return r.top - r.least > WIDE_RANGE || !can_add(r, spec->accumulators & SR_ACC_SQUARES);
}

SR_INLINE void look_down_strip(const strip *t, const double *row) {
    const uintptr_t later = (uintptr_t)row + (STRIP_BYTES_AHEAD / sizeof *row / t->lanes) * t->pitch * sizeof *row;
    for (uint32_t at = 0; at < t->lanes * sizeof *row; at += CACHE_LINE)
        __builtin_prefetch((const void *)(later + at)); // NOLINT(performance-no-int-to-ptr): it may be past the input
}

/* `to` is the place of the first lane in bin 0. Adding 1.5 * 2^(top+10) rounds to a multiple of 2^(top-42). */
SR_INLINE void add_to_bins(two_doubles *to, const double *from, int64_t kept_bits, uints *highest) {
    const vector x = (vector)((mask)load_longs(SR_F64, (const char *)from) & kept_bits);
    const ulongs bin = (ulongs)x & (uint64_t)(BINS - 1) << BIN_SHIFT;
    const vector bias = (vector)(bin + ((uint64_t)(2 * 42 + 1) << 51)), high = (x + bias) - bias, low = x - high;
    two_doubles parts[LANES];
    interleave(parts, (mask)high, (mask)low);
    *highest = larger_uints(*highest, (uints)bin);
    SR_UNROLL
    for (int i = 0; i < LANES; i++) {
        uint16_t top_bits;
        memcpy(&top_bits, (const char *)(from + i) + 6, sizeof top_bits);
        to[(size_t)(top_bits >> (BIN_SHIFT - 48) & (BINS - 1)) * STRIP + (size_t)i] += parts[i];
    }
}

/* The lanes of one cell share LANES places. True if the last bin was used. */
SR_COLD bool fill_bins(strip_bins bins, strip t, bool absolute, bool is_one_cell) {
    const int64_t kept_bits = absolute ? INT64_MAX : -1;
    const uint32_t whole = t.lanes - t.lanes % LANES, places = is_one_cell ? 0 : UINT32_MAX;
    uints highest = {0};
    for (uint64_t row = 0; row < t.rows; row++) {
        const double *x = t.x + row * t.pitch;
        look_down_strip(&t, x);
        for (uint32_t lane = 0; lane < whole; lane += LANES)
            add_to_bins(&bins[0][lane & places], x + lane, kept_bits, &highest);
        if (SR_RARELY(whole < t.lanes)) {
            double padded[LANES] = {0};
            for (uint32_t lane = whole; lane < t.lanes; lane++)
                padded[lane - whole] = x[lane];
            add_to_bins(&bins[0][whole & places], padded, kept_bits, &highest);
        }
    }
    return any((mask)((ulongs)highest >> BIN_SHIFT == BINS - 1));
}

SR_INLINE void add_bin(two_doubles bin, uint64_t *words) {
    SR_UNROLL
    for (int part = 0; part < 2; part++) {
        int32_t digit[3];
        uint64_t *word = words + sr_digits_of(bin[part], 0, SR_SUM_POINT, digit);
        SR_UNROLL
        for (int i = 0; i < 3; i++)
            word[i] += (uint64_t)(int64_t)digit[i];
    }
}

/* `words` are the superaccumulators of the lanes. A bin that is not empty has had an element, so this makes at most two
 * additions for each. */
SR_INLINE void empty_bins(strip_bins bins, uint64_t *const *words, uint32_t lanes, bool is_one_cell) {
    for (int bin = 0; bin < BINS - 1; bin++) {
        for (int place = 1; is_one_cell && place < LANES; place++) {
            bins[bin][0] += bins[bin][place];
            bins[bin][place] = (two_doubles){0, 0};
        }
        for (uint32_t lane = 0; lane < (is_one_cell ? 1 : lanes); lane++) {
            if (!((sr_bits(bins[bin][lane][0]) | sr_bits(bins[bin][lane][1])) << 1))
                continue;
            add_bin(bins[bin][lane], words[lane]);
            bins[bin][lane] = (two_doubles){0, 0};
        }
    }
}

/* This and the next are false if they passed over an element that is not finite. */
SR_COLD bool add_last_bin(const sr_dense_sheet *s, strip t, int sum) {
    bool is_finite = true;
    for (uint64_t row = 0; row < t.rows; row++) {
        for (uint32_t lane = 0; lane < t.lanes; lane++) {
            const double x = t.x[row * t.pitch + lane];
            if (!SR_RARELY(sr_bits(fabs(x)) >> BIN_SHIFT == BINS - 1))
                continue;
            is_finite &= sr_is_finite(x);
            if (sr_is_finite(x))
                sr_spill_add(spill_of_lane(s, t.first_lane + lane), sum, sum == SR_ASUM ? fabs(x) : x, 0);
        }
    }
    return is_finite;
}

/* A square is 106 bits, from at most bit 25 of a word on. So the fifth word takes under 2^27, as of two additions. */
SR_COLD bool add_wide_squares(strip t, uint64_t *const *words) {
    bool is_finite = true;
    for (uint64_t row = 0; row < t.rows; row++) {
        const double *x = t.x + row * t.pitch;
        look_down_strip(&t, x);
        for (uint32_t lane = 0; lane < t.lanes; lane++) {
            if (SR_RARELY(!sr_is_finite(x[lane]))) {
                is_finite = false;
                continue;
            }
            int exponent;
            const uint64_t mantissa = sr_mantissa(x[lane], &exponent);
            const uint32_t bit = (uint32_t)(2 * exponent + SR_PRODUCT_POINT * SR_DIGIT_BITS),
                           shift = bit % SR_DIGIT_BITS;
            const sr_u128 square = (sr_u128)mantissa * mantissa;
            const uint64_t low = (uint64_t)square << shift, high = (uint64_t)(square >> 52) << shift;
            const uint64_t middle = high | ((uint64_t)square & (((uint64_t)1 << 52) - 1)) >> (52 - shift);
            uint64_t *word = words[lane] + bit / SR_DIGIT_BITS;
            word[0] += low & SR_DIGIT_MASK;
            word[1] += low >> SR_DIGIT_BITS & SR_DIGIT_MASK;
            word[2] += middle & SR_DIGIT_MASK;
            word[3] += middle >> SR_DIGIT_BITS & SR_DIGIT_MASK;
            word[4] += (uint64_t)(square >> 52) >> (52 - shift);
        }
    }
    return is_finite;
}

SR_INLINE bool add_strip(const sr_dense_sheet *s, strip_bins bins, strip t, int sum) {
    uint64_t *words[STRIP];
    const sr_pool *pool = &s->launch->pool;
    for (uint32_t lane = 0; lane < t.lanes; lane++)
        words[lane] = s->is_one_cell && lane ? words[0]
                                             : sr_superacc_of(pool, *spill_of_lane(s, t.first_lane + lane).handle, sum);
    if (sum == SR_SQUARES)
        return add_wide_squares(t, words);
    const bool has_last = fill_bins(bins, t, sum == SR_ASUM, s->is_one_cell);
    empty_bins(bins, words, t.lanes, s->is_one_cell);
    return !has_last || add_last_bin(s, t, sum);
}

/* False if the pool ran out. The launch will then be run again, and what is added now would be lost. */
SR_INLINE bool open_superaccumulators(const sr_dense_sheet *s) {
    bool has_room = true;
    for (uint32_t lane = 0; lane < (s->is_one_cell ? 1 : s->width); lane++) {
        has_room &= sr_spill_open(spill_of_lane(s, lane)) != SR_DUMP;
        s->cells[s->column[lane]].flags |= SR_SPILLED;
    }
    return has_room;
}

/* Adds the finite elements to every sum. False if there were others. */
SR_COLD bool add_wide_sums(const sr_dense_sheet *s) {
    if (!open_superaccumulators(s))
        return true;
    _Alignas(CACHE_LINE) strip_bins bins;
    const uint64_t band = s->is_one_cell ? BIN_ADDENDS / sr_min(STRIP, s->width) : BIN_ADDENDS;
    const uint64_t places = s->is_one_cell ? LANES : sr_min(STRIP, sr_round_up(s->width, LANES));
    for (int bin = 0; bin < BINS; bin++)
        for (uint64_t place = 0; place < places; place += LANES)
            memset(&bins[bin][place], 0, LANES * sizeof **bins);
    bool is_finite = true;
    for (uint64_t row = 0; row < s->rows; row += band) {
        for (uint32_t lane = 0; lane < s->width; lane += STRIP) {
            const strip t = {(const double *)s->x + row * s->pitch + lane, sr_min(band, s->rows - row), s->pitch, lane,
                             (uint32_t)sr_min(STRIP, s->width - lane)};
            for (int sum = 0; sum <= SR_SQUARES; sum++)
                if (sr_has_sum(s->launch->spec.accumulators, sum))
                    is_finite &= add_strip(s, bins, t, sum);
        }
    }
    return is_finite;
}

#endif
