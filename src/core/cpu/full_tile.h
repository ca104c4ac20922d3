/* Adds one tile's worth of a box to full cells. */
#ifndef SR_CORE_CPU_FULL_TILE_H
#define SR_CORE_CPU_FULL_TILE_H

#include "core/cpu/filter_tile.h"

enum { GAP_ACCUMULATORS = SR_ACC_MAX_GAP | SR_ACC_DIFFERING | SR_ACC_MAX_STEPS | SR_ACC_GAP_SQUARES };

SR_INLINE tile *tile_of_factor(workspace *b, int sum, int which) {
    sr_factor factor = sr_factor_of(sum, which);
    return factor == SR_Y ? &b->y : factor == SR_WEIGHT ? &b->weights : &b->x;
}

/* Splits the product of two tiles into its rounded value, in a tile that the job leaves free, and its
 * error, in the spare one. Gives the former. */
SR_COLD const tile *split_products(workspace *b, const tile_view *w, const tile *first, const tile *second,
                                   bool *has_errors) {
    const vector *x = (const vector *)first->row, *y = (const vector *)second->row;
    const uint32_t accumulators = b->launch->spec.accumulators;
    tile *rounded = accumulators & SR_ACC_PAIR_W ? &b->lower[0] : accumulators & SR_ACC_WEIGHTED ? &b->y : &b->weights;
    vector *product = vectors_of(rounded), *error = vectors_of(&b->spare);
    sizes products = {{0}, {0}}, errors = products;
    int bits = first->range.bits + second->range.bits;
    for (uint32_t i = 0, end = w->rows * ACROSS; i < end; i++) {
        note_doubles(&products, product[i] = x[i] * y[i]);
        note_doubles(&errors, error[i] = multiply_subtract(x[i], y[i], product[i]));
    }
    rounded->rows = b->spare.rows = w->rows;
    rounded->range = range_of(products, SR_F64, smaller_int(bits, 53), false);
    b->spare.range = range_of(errors, SR_F64, 53, false);
    b->spare.range.unit = larger_int(b->spare.range.unit, first->range.unit + second->range.unit);
    *has_errors = bits > 53;
    return rounded;
}

#define CHECK_FOUR_FACTORS(name, tag, a, b, c, d, ...)                                                                 \
    static_assert((d) == SR_ONE || ((a) == (c) && (b) == (d)),                                                         \
                  "a tile takes four factors only as a square, unlike " #name);
SR_SUM_TABLE(CHECK_FOUR_FACTORS)

/* Of three factors; or of four, and then the square of the first two's product. */
SR_COLD void take_long_products(workspace *b, tile_view *w, int sum, const tile *first, const tile *second,
                                const tile *third) {
    bool has_errors;
    const tile *left[] = {split_products(b, w, first, second, &has_errors), &b->spare};
    const bool is_square = sr_factor_count(sum) == 4;
    for (int i = 0; i <= has_errors; i++)
        for (int k = is_square ? i : 0; k <= (is_square && has_errors); k++)
            take_products(b, w, sum, left[i], is_square ? left[k] : third, is_square && i != k);
}

/* `sums` has no sum of gaps. */
SR_COLD void take_sums(workspace *b, tile_view *w, uint32_t sums) {
    for (; sums; sums &= sums - 1) {
        int sum = __builtin_ctz(sums);
        if (sr_factor_count(sum) > 2) {
            take_long_products(b, w, sum, tile_of_factor(b, sum, 0), tile_of_factor(b, sum, 1),
                               tile_of_factor(b, sum, 2));
        } else if (sr_factor_count(sum) == 2) {
            take_products(b, w, sum, tile_of_factor(b, sum, 0), tile_of_factor(b, sum, 1), false);
        } else {
            sum_values(&b->levels, tile_of_factor(b, sum, 0), sr_has_sum(SR_ACC_ABSOLUTE, sum),
                       k_for(elements_of_a_cell(b, w)), &w->ahead);
            take_levels(b, w, sum);
        }
    }
}

/* What is known of a tile's gaps, which are rounded into the spare tile. */
typedef struct {
    bool any, exact;
} gaps;

SR_INLINE gaps find_gaps(workspace *b) {
    const vector *x = vectors_of(&b->x), *y = vectors_of(&b->y);
    const uint32_t end = b->x.rows * ACROSS;
    vector *gap = vectors_of(&b->spare), rest;
    mask unequal = {0}, rounded = {0};
    sizes seen = {{0}, {0}};
    for (uint32_t i = 0; i < end; i++)
        unequal |= (mask)(gap[i] = size_of(x[i] - y[i]));
    b->spare.rows = b->x.rows;
    if (!any(unequal))
        return (gaps){false, true};
    for (uint32_t i = 0; i < end; i++) {
        note_doubles(&seen, two_sum(x[i], -y[i], &rest));
        rounded |= (mask)rest;
    }
    range *r = &b->spare.range;
    *r = range_of(seen, SR_F64, 53, false);
    r->unit = larger_int(r->unit, smaller_int(b->x.range.unit, b->y.range.unit));
    r->bits = smaller_int(53, r->top - r->unit);
    return (gaps){true, !any(rounded & INT64_MAX)};
}

SR_INLINE sr_gap gap_at(const workspace *b, uint32_t row, uint32_t lane) {
    return sr_gap_of(sr_number_of(b->x.row[row].lane[lane]), sr_number_of(b->y.row[row].lane[lane]));
}

/* As offer_extremes. Rounding keeps the order of gaps, so the largest is among those that round to the peak. */
SR_COLD void offer_gaps(workspace *b, tile_view *w, gaps found) {
    const sr_extreme *only = b->box.width == 1 ? &b->cell[0].extreme[SR_MAX_GAP] : NULL;
    if (!found.any && only && only->rank != SR_RANK_EMPTY && only->index < index_of(b, w, 0, 0))
        return;
    tile_row peaks = found.any ? tile_peaks(&b->spare, INT64_MAX, 0, &w->ahead) : (tile_row){0};
    const double least = only ? highest_of(&peaks) : 0;
    for (uint32_t lane = 0; lane < w->lanes; lane++) {
        sr_cell *cell = &b->cell[w->column[lane]];
        const sr_extreme *best = &cell->extreme[SR_MAX_GAP];
        int64_t rank = sr_gap_rank((sr_gap){.high = peaks.lane[lane]});
        if (peaks.lane[lane] < least || rank < best->rank ||
            (found.exact && rank == best->rank && best->low >= 0 && best->index < index_of(b, w, 0, lane)))
            continue;
        for (uint32_t row = 0; row < w->rows; row++) {
            if (b->spare.row[row].lane[lane] != peaks.lane[lane] || !is_taken(b, row, lane))
                continue;
            sr_cell_offer_gap(cell, rank, gap_at(b, row, lane).low, 0, index_of(b, w, row, lane));
            if (found.exact)
                break;
        }
    }
}

/* The least normal number of a dtype whose steps a tile can count, or else 0. */
SR_INLINE double least_normal(sr_dtype dtype) {
    static const double of[SR_DTYPES] = {
        [SR_F64] = DBL_MIN,   [SR_F32] = FLT_MIN,    [SR_BF16] = FLT_MIN,      [SR_F16] = 0x1p-14,
        [SR_F8E4M3] = 0x1p-6, [SR_F8E5M2] = 0x1p-14, [SR_F8E4M3FNUZ] = 0x1p-7, [SR_F8E5M2FNUZ] = 0x1p-15};
    return of[dtype];
}

/* The steps from 0, with a sign. Adding the least normal number gives a subnormal one the spacing of its dtype. */
SR_INLINE ulongs steps_from_zero(vector x, double normal, int precision) {
    mask small = size_of(x) < normal, negative = x < 0;
    ulongs bits = (ulongs)(size_of(x) + (vector)((mask)splat(normal) & small)) - sr_bits(normal);
    ulongs steps = (bits >> (53 - precision)) + ((ulongs)~small & (uint64_t)1 << (precision - 1));
    return (steps ^ (ulongs)negative) - (ulongs)negative;
}

/* Raises each lane's most steps to those of its pairs. Between integers, they are the gaps. */
SR_COLD void raise_steps(workspace *b, tile_counts *so_far) {
    const sr_dtype dtype = b->launch->spec.dtype;
    if (sr_is_integer(dtype)) {
        tile_row peaks = tile_peaks(&b->spare, INT64_MAX, 0, &(lookahead){(uintptr_t)b, 0});
        for (uint32_t lane = 0; lane < TILE_WIDTH; lane++)
            so_far->lane[lane] = sr_max(so_far->lane[lane], (uint64_t)peaks.lane[lane]);
        return;
    }
    const double normal = least_normal(dtype);
    const int precision = precision_of(dtype);
    const vector *x = vectors_of(&b->x), *y = vectors_of(&b->y);
    tile_counts most = *so_far;
    for (uint32_t row = 0, end = b->x.rows; row < end; row++, x += ACROSS, y += ACROSS) {
        SR_UNROLL
        for (int i = 0; i < ACROSS; i++) {
            ulongs falls = (ulongs)(x[i] < y[i]);
            ulongs steps = steps_from_zero(x[i], normal, precision) - steps_from_zero(y[i], normal, precision);
            steps = (steps ^ falls) - falls;
            most.part[i] = pick_counts(steps > (ulongs)most.part[i], (mask)steps, most.part[i]);
        }
    }
    *so_far = most;
}

SR_INLINE void offer_steps(workspace *b, const tile_view *w) {
    tile_counts most = {0};
    raise_steps(b, &most);
    for (uint32_t lane = 0; lane < w->lanes; lane++)
        sr_cell_offer_steps(&b->cell[w->column[lane]], sr_load(SR_U64, most.lane, lane));
}

/* Each lane of vector `i` of the tile that is `doubtful` becomes whether it differs. */
SR_COLD mask settle_doubts(const workspace *b, uint32_t i, mask doubtful) {
    const sr_spec *spec = &b->launch->spec;
    for (uint32_t k = 0, row = i / ACROSS, lane = i % ACROSS * LANES; k < LANES; k++, lane++)
        if (doubtful[k] &&
            sr_is_close(gap_at(b, row, lane), sr_number_of(fabs(b->y.row[row].lane[lane])), spec->atol, spec->rtol))
            doubtful[k] = 0;
    return doubtful;
}

SR_COLD tile_counts count_differing(workspace *b, gaps found) {
    const double atol = b->launch->spec.atol, rtol = b->launch->spec.rtol;
    const bool bitwise = b->launch->spec.bitwise, plain = rtol == 0 && (atol == 0 || found.exact);
    const vector *x = vectors_of(&b->x), *y = vectors_of(&b->y), *gap = vectors_of(&b->spare);
    tile_counts differing = {0};
    for (uint32_t first = 0, end = b->x.rows * ACROSS; first < end; first += ACROSS) {
        SR_UNROLL
        for (uint32_t k = 0, i = first; k < ACROSS; k++, i++) {
            if (bitwise || plain) {
                differing.part[k] -= bitwise ? (mask)x[i] != (mask)y[i] : gap[i] > atol;
                continue;
            }
            vector bound = atol + rtol * size_of(y[i]);
            mask sure = (size_of(gap[i] - bound) > bound * SR_MARGIN + SR_LEAST_MARGIN) | (gap[i] == 0);
            differing.part[k] -= (gap[i] > bound) & sure;
            if (SR_RARELY(any(~sure)))
                differing.part[k] -= settle_doubts(b, i, ~sure);
        }
    }
    return differing;
}

/* If the gaps were rounded, the sum is that of x^2 + y^2 - 2 x y. It takes the spare tile. */
SR_COLD void take_gap_squares(workspace *b, tile_view *w, gaps found) {
    if (found.exact && can_add(b->spare.range, true)) {
        take_products(b, w, SR_GAP_SQUARES, &b->spare, &b->spare, false);
        return;
    }
    vector *doubled = vectors_of(&b->spare);
    for (uint32_t i = 0; i < w->rows * ACROSS; i++)
        doubled[i] = -2 * vectors_of(&b->y)[i];
    range r = b->y.range;
    b->spare.range = (range){r.top + 1, r.least + 1, r.unit + 1, r.bits};
    take_products(b, w, SR_GAP_SQUARES, &b->x, &b->x, false);
    take_products(b, w, SR_GAP_SQUARES, &b->y, &b->y, false);
    take_products(b, w, SR_GAP_SQUARES, &b->x, &b->spare, false);
}

SR_INLINE void take_gaps(workspace *b, tile_view *w) {
    const sr_spec *spec = &b->launch->spec;
    gaps found = find_gaps(b);
    if (spec->accumulators & SR_ACC_MAX_GAP)
        offer_gaps(b, w, found);
    if (spec->accumulators & SR_ACC_DIFFERING && (found.any || spec->bitwise)) {
        tile_counts differing = count_differing(b, found);
        add_counts(b, w, SR_DIFFERING, &differing);
    }
    if (spec->accumulators & SR_ACC_MAX_STEPS && found.any)
        offer_steps(b, w);
    if (spec->accumulators & SR_ACC_GAP_SQUARES && found.any)
        take_gap_squares(b, w, found);
}

SR_INLINE void take_pairs(workspace *b, tile_view *w) {
    const sr_spec *spec = &b->launch->spec;
    const sr_missing *missing = &b->task->filter->y;
    if (drops_pairs(b) && (has_missing_values(missing) || b->y.range.top == NOT_FINITE)) {
        drop_absent(b, w, &b->y, missing, spec->skip_nan, false);
        clear_others(b, &b->x, spec->dtype, false);
    }
    if (b->filtered)
        clear_others(b, &b->y, spec->y_dtype, false);
    if (b->filtered && spec->accumulators & SR_ACC_PAIR_W)
        clear_others(b, &b->weights, spec->weight_dtype, false);
    if (spec->accumulators & SR_ACC_PAIRS) {
        tile_counts pairs = count_taken(b, w);
        add_counts(b, w, SR_PAIRS, &pairs);
    }
    take_sums(b, w, spec->accumulators & SR_ACC_PAIRED & SR_ACC_SUMS & ~(uint32_t)SR_ACC_GAP_SQUARES);
    if (spec->accumulators & GAP_ACCUMULATORS)
        take_gaps(b, w);
}

SR_INLINE void take_elements(workspace *b, tile_view *w) {
    const sr_spec *spec = &b->launch->spec;
    uint32_t own = spec->accumulators & ~(uint32_t)SR_ACC_PAIRED;
    for (uint32_t i = 0; spec->absolute && i < w->rows * ACROSS; i++)
        vectors_of(&b->x)[i] = size_of(vectors_of(&b->x)[i]);
    if (b->filtered && own & SR_ACC_EXTREMES)
        clear_others(b, &b->x, spec->dtype, true);
    for (int k = 0; k < SR_BASIC_ROWS; k++)
        if (sr_has_extreme(own, k))
            offer_extremes(b, w, k, false);
    if (b->filtered)
        clear_others(b, &b->x, spec->dtype, false);
    if (b->filtered && own & SR_ACC_WEIGHTED)
        clear_others(b, &b->weights, spec->weight_dtype, false);
    if (own & SR_ACC_INFS_NONZEROS) {
        tile_counts nonzeros = tile_nonzeros(&b->x);
        add_counts(b, w, SR_NONZEROS, &nonzeros);
    }
    take_sums(b, w, own & SR_ACC_SUMS);
}

/* The steps between integers are their gaps, which must then be exact. */
SR_INLINE bool can_count_steps(const workspace *b) {
    sr_dtype dtype = b->launch->spec.dtype;
    return sr_is_integer(dtype) ? b->x.range.top < 53 && b->y.range.top < 53 : least_normal(dtype) != 0;
}

SR_INLINE bool load_tiles(workspace *b, const tile_view *w) {
    const sr_spec *spec = &b->launch->spec;
    const sr_broadcast *weights = &b->task->filter->weights;
    if (!load_beside(b, w, &b->x, spec->dtype, b->task->x, SR_PAIR_SAME))
        return false;
    if (weights->data && !load_broadcast(b, w, &b->weights, weights))
        return false;
    if (spec->accumulators & SR_ACC_PAIRED && !load_beside(b, w, &b->y, spec->y_dtype, b->task->y, b->launch->pairing))
        return false;
    return !(spec->accumulators & SR_ACC_MAX_STEPS) || can_count_steps(b);
}

/* False if it added nothing. Only loading looks ahead. */
SR_INLINE bool take_full_tile(workspace *b, tile_view *w) {
    b->filtered = false;
    if (!load_tiles(b, w) || !filter_tile(b, w))
        return false;
    w->ahead = (lookahead){(uintptr_t)b, 0};
    take_elements(b, w);
    if (b->launch->spec.accumulators & SR_ACC_PAIRED)
        take_pairs(b, w);
    return true;
}

#endif
