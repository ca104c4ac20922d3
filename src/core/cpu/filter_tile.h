/* Decides which elements of a tile take part in a job of full cells, in the order of sr_add_filtered. Those that are
 * left out or skipped are counted, and those that no tile can take are added one at a time. Both then leave `taken`. */
#ifndef SR_CORE_CPU_FILTER_TILE_H
#define SR_CORE_CPU_FILTER_TILE_H

#include "core/cpu/add_tile.h"

/* The sizes that a tile's sums can take, as in a range. Three or four factors leave room for the rounding errors of
 * two. */
typedef struct {
    int top, least;
} limits;

SR_INLINE limits limits_of(uint32_t accumulators) {
    if (accumulators & SR_ACC_TRIPLES)
        return (limits){200, -150};
    return accumulators & SR_ACC_PRODUCTS ? (limits){MOST_TOP / 2, LEAST_FACTOR} : (limits){MOST_TOP, -1075};
}

SR_INLINE bool is_within(range r, limits most) {
    return r.top <= most.top && r.least >= most.least;
}

/* A tile's vectors, end to end. */
SR_INLINE vector *vectors_of(tile *t) {
    return (vector *)t->row;
}

/* Asks for what follows a tile of an array that lies as x does, while that tile is loaded. */
SR_INLINE lookahead ahead_in(const workspace *b, const tile_view *w, const void *array, sr_dtype dtype) {
    uint64_t size = sr_dtype_size(dtype);
    uint64_t element = (w->ahead.at - (uintptr_t)b->task->x) >> __builtin_ctz(sr_dtype_size(b->launch->spec.dtype));
    return (lookahead){(uintptr_t)array + element * size, TILE_WIDTH * size};
}

SR_INLINE bool load_beside(workspace *b, const tile_view *w, tile *t, sr_dtype dtype, const void *array,
                           sr_pairing pairing) {
    tile_view own = *w;
    own.ahead = pairing == SR_PAIR_SAME ? ahead_in(b, w, array, dtype) : (lookahead){(uintptr_t)b, 0};
    return load(b, &own, t, dtype, array, pairing);
}

/* Copies the operand's elements for `count` neighbours of x, from `at` on. */
SR_INLINE void copy_broadcast(char *to, const sr_broadcast *operand, uint64_t at, uint64_t count, size_t size) {
    const sr_dim inner = operand->dims[0];
    for (uint64_t part; count; count -= part, at += part) {
        const char *from = (const char *)operand->data + sr_broadcast_offset(operand, at) * size;
        uint64_t place = operand->first + at;
        part = operand->rank == 1 ? count
                                  : sr_min(count, inner.length - place + sr_divide(place, inner.length) * inner.length);
        for (uint64_t i = 0; i < part; i++, to += size)
            memcpy(to, from + i * inner.stride * size, size);
    }
}

SR_INLINE void gather_broadcast(workspace *b, const tile_view *w, const sr_broadcast *operand, size_t size) {
    char *to = (char *)b->gathered;
    if (lies_in_place(w) && w->pitch == TILE_WIDTH) {
        copy_broadcast(to, operand, w->first, (uint64_t)w->rows * TILE_WIDTH, size);
        return;
    }
    memset(to, 0, w->lanes < TILE_WIDTH ? size * TILE_WIDTH * w->rows : 0);
    for (uint32_t row = 0; row < w->rows; row++, to += TILE_WIDTH * size) {
        if (lies_in_place(w))
            copy_broadcast(to, operand, w->first + row * w->pitch, TILE_WIDTH, size);
        for (uint32_t lane = 0; !lies_in_place(w) && lane < w->lanes; lane++)
            memcpy(to + lane * size,
                   (const char *)operand->data +
                       sr_broadcast_offset(operand, partner_of(b, w, row, lane, SR_PAIR_SAME)) * size,
                   size);
    }
}

/* The tile is read in place if it lies along one stretch of the operand, or if all its rows have the same one. */
SR_COLD bool load_broadcast(workspace *b, const tile_view *w, tile *t, const sr_broadcast *operand) {
    const sr_dim inner = operand->dims[0];
    size_t size = sr_dtype_size(operand->dtype);
    lookahead none = {(uintptr_t)b, 0};
    if (operand->rank == 1 && inner.stride)
        return load_beside(b, w, t, operand->dtype, (const char *)operand->data + operand->first * size, SR_PAIR_SAME);
    if (inner.stride && lies_in_place(w)) {
        const char *from = (const char *)operand->data + sr_broadcast_offset(operand, w->first) * size;
        uint64_t room = inner.length - (operand->first + w->first) % inner.length;
        if (room >= (w->rows - 1) * w->pitch + TILE_WIDTH)
            return tile_load(t, operand->dtype, from, w->pitch, w->rows, &none);
        if (room >= TILE_WIDTH && operand->rank == 2 && w->pitch % inner.length == 0)
            return tile_load(t, operand->dtype, from, 0, w->rows, &none);
    }
    SR_UNROLL
    for (size_t constant = 1; constant <= 8; constant *= 2)
        if (size == constant)
            gather_broadcast(b, w, operand, constant);
    return tile_load(t, operand->dtype, b->gathered, TILE_WIDTH, w->rows, &none);
}

SR_INLINE bool has_missing_values(const sr_missing *missing) {
    return missing->listed_count || !isnan(missing->own.high);
}

/* A missing value with a low part is at least 2^53, so it matches nothing in a tile of integers. */
SR_INLINE mask equals_missing(const sr_missing *missing, vector x) {
    mask found = x == missing->own.high;
    for (uint32_t i = 0; i < missing->listed_count; i++)
        found |= x == missing->listed[i].high;
    return found;
}

/* Until this is called, every element is taken and the masks mean nothing. */
SR_INLINE mask *start_filtering(workspace *b, const tile_view *w) {
    if (b->filtered)
        return b->taken;
    tile_counts used = {0};
    for (uint32_t lane = 0; lane < w->lanes; lane++)
        used.lane[lane] = UINT64_MAX;
    for (uint32_t i = 0; i < w->rows * ACROSS; i++)
        b->taken[i] = used.part[i % ACROSS];
    b->filtered = true;
    return b->taken;
}

SR_INLINE bool is_taken(const workspace *b, uint32_t row, uint32_t lane) {
    return !b->filtered || b->taken[row * ACROSS + lane / LANES][lane % LANES];
}

SR_INLINE tile_counts count_taken(const workspace *b, const tile_view *w) {
    tile_counts taken = {0};
    for (uint32_t row = 0; b->filtered && row < w->rows; row++) {
        SR_UNROLL
        for (uint32_t i = 0; i < ACROSS; i++)
            taken.part[i] -= b->taken[row * ACROSS + i];
    }
    for (uint32_t i = 0; !b->filtered && i < ACROSS; i++)
        taken.part[i] += w->rows;
    return taken;
}

SR_INLINE void add_counts(workspace *b, const tile_view *w, int counter, const tile_counts *counts) {
    uint64_t total = 0;
    for (uint32_t lane = 0; b->box.width == 1 && lane < w->lanes; lane++)
        total += counts->lane[lane];
    b->cell[0].count[counter] += total;
    for (uint32_t lane = 0; b->box.width > 1 && lane < w->lanes; lane++)
        b->cell[w->column[lane]].count[counter] += counts->lane[lane];
}

SR_INLINE void flag_lanes(workspace *b, const tile_view *w, const tile_counts *counts, uint32_t flags) {
    for (uint32_t lane = 0; lane < w->lanes; lane++)
        b->cell[w->column[lane]].flags |= counts->lane[lane] ? flags : 0;
}

SR_COLD void keep_passing(workspace *b, const tile_view *w, tile *values, const sr_broadcast *test) {
    const double bound = test->value.high, low = test->value.low;
    const mask below = all_if(test->accepts & SR_BELOW), above = all_if(test->accepts & SR_ABOVE);
    const mask same = low > 0 ? below : low < 0 ? above : all_if(test->accepts & SR_SAME);
    const sr_missing missing = test->missing;
    const vector *x = vectors_of(values);
    mask *taken = start_filtering(b, w);
    const int64_t kept_bits = test->is_absolute ? INT64_MAX : -1;
    for (uint32_t i = 0, end = w->rows * ACROSS; i < end; i++) {
        const vector own = (vector)((mask)x[i] & kept_bits);
        taken[i] &= (((own < bound) & below) | ((own == bound) & same) | ((own > bound) & above)) &
                    ~equals_missing(&missing, x[i]);
    }
}

/* Applies the conditions that admit, or the others. False if one has integers that a tile cannot hold. */
SR_INLINE bool apply_conditions(workspace *b, const tile_view *w, bool admitting) {
    const sr_filter *filter = b->task->filter;
    for (uint32_t i = 0; i < filter->condition_count; i++) {
        const sr_broadcast *test = &filter->conditions[i];
        if (test->admits != admitting)
            continue;
        if (test->data && !load_broadcast(b, w, &b->spare, test))
            return false;
        keep_passing(b, w, test->data ? &b->spare : &b->x, test);
    }
    return true;
}

/* Drops what is missing, and NaNs and zeros if asked, and says how many that were. */
SR_COLD tile_counts drop_absent(workspace *b, const tile_view *w, tile *values, const sr_missing *given, bool nans,
                                bool zeros) {
    const sr_missing missing = *given;
    const mask if_nan = all_if(nans || missing.own_nans), if_zero = all_if(zeros);
    const vector *x = vectors_of(values);
    mask *taken = start_filtering(b, w);
    tile_counts dropped = {0};
    for (uint32_t row = 0, end = w->rows; row < end; row++, x += ACROSS, taken += ACROSS) {
        SR_UNROLL
        for (int i = 0; i < ACROSS; i++) {
            mask absent = equals_missing(&missing, x[i]) | ((x[i] != x[i]) & if_nan) | ((x[i] == 0) & if_zero);
            dropped.part[i] -= absent & taken[i];
            taken[i] &= ~absent;
        }
    }
    return dropped;
}

/* Adds one at a time the elements whose values are outside the limits, or negative if that is odd. NaNs are outside,
 * unless they are spared. */
SR_COLD void take_odd(workspace *b, const tile_view *w, tile *values, bool negatives, bool spares_nans) {
    const limits most = limits_of(b->launch->spec.accumulators);
    const double largest = power_of_two(most.top), smallest = most.least > -1023 ? power_of_two(most.least) : 0;
    const mask if_negative = all_if(negatives), if_nan = all_if(spares_nans);
    const vector *x = vectors_of(values);
    mask *taken = start_filtering(b, w);
    for (uint32_t i = 0, end = w->rows * ACROSS; i < end; i++) {
        vector size = size_of(x[i]);
        mask usual = ((size < largest) & ((size > smallest) | (size == 0))) | ((x[i] != x[i]) & if_nan);
        mask odd = taken[i] & (~usual | ((x[i] < 0) & if_negative));
        if (!SR_RARELY(any(odd)))
            continue;
        taken[i] &= ~odd;
        for (uint32_t k = 0, lane = i % ACROSS * LANES; k < LANES; k++, lane++)
            if (odd[k])
                add_each(b, w->column[lane], place_of(w, i / ACROSS, lane), place_of(w, i / ACROSS, lane) + 1, 1);
    }
}

SR_INLINE bool is_usual(const workspace *b, const tile *t) {
    return is_within(t->range, limits_of(b->launch->spec.accumulators));
}

SR_INLINE bool is_all_positive(tile *t) {
    const vector *x = vectors_of(t);
    mask others = {0};
    for (uint32_t i = 0, end = t->rows * ACROSS; i < end; i++)
        others |= (mask)x[i] | (mask)((ulongs)x[i] - 1);
    return !any(others & INT64_MIN);
}

SR_INLINE void filter_weights(workspace *b, const tile_view *w) {
    const sr_missing *missing = &b->task->filter->weights.missing;
    if (is_usual(b, &b->weights) && !has_missing_values(missing) && is_all_positive(&b->weights))
        return;
    tile_counts dropped = drop_absent(b, w, &b->weights, missing, b->launch->spec.skip_nan, true);
    add_counts(b, w, SR_LEFT_OUT, &dropped);
    take_odd(b, w, &b->weights, true, false);
}

/* Makes the values that are not taken 0 or NaN. The range is then that of the others. */
SR_COLD void clear_others(workspace *b, tile *t, sr_dtype dtype, bool to_nan) {
    const mask *taken = b->taken, filler = all_if(to_nan);
    vector *x = vectors_of(t);
    sizes seen = {{0}, {0}};
    for (uint32_t i = 0, end = t->rows * ACROSS; i < end; i++) {
        vector kept = (vector)((mask)x[i] & taken[i]);
        note_doubles(&seen, kept);
        x[i] = (vector)((mask)kept | (filler & ~taken[i]));
    }
    t->range = range_of(seen, SR_F64, t->range.bits, sr_is_integer(dtype));
}

SR_COLD void missing_to_nans(tile *t, const sr_missing *given) {
    const sr_missing missing = *given;
    vector *x = vectors_of(t);
    mask found = {0};
    for (uint32_t i = 0, end = t->rows * ACROSS; i < end; i++) {
        mask absent = equals_missing(&missing, x[i]);
        x[i] = (vector)((mask)x[i] | absent);
        found |= absent;
    }
    t->range.top = any(found) ? NOT_FINITE : t->range.top;
}

/* Where nothing else is asked, two NaNs are counted and then stand as two zeros, or are skipped. */
SR_COLD void take_paired_nans(workspace *b, const tile_view *w) {
    const sr_spec *spec = &b->launch->spec;
    const mask skips = all_if(spec->skip_nan);
    vector *x = vectors_of(&b->x), *y = vectors_of(&b->y);
    mask *taken = start_filtering(b, w);
    tile_counts nans = {0};
    for (uint32_t i = 0, end = w->rows * ACROSS; i < end; i++) {
        mask both = (x[i] != x[i]) & (y[i] != y[i]) & taken[i];
        nans.part[i % ACROSS] -= both;
        x[i] = (vector)((mask)x[i] & ~both);
        y[i] = (vector)((mask)y[i] & ~both);
        taken[i] &= ~(both & skips);
    }
    add_counts(b, w, SR_NANS, &nans);
    flag_lanes(b, w, &nans, spec->skip_nan ? 0 : SR_SAW_NAN | SR_SAW_ODD_PAIR);
}

/* For diff, whose missing values are NaNs, and which wants to hear of a NaN on one side. */
SR_INLINE void filter_compared(workspace *b, const tile_view *w) {
    const sr_spec *spec = &b->launch->spec;
    const uint32_t takes_zeros = (SR_ACC_COMPARING & ~SR_ACC_PAIRS) | SR_ACC_COUNT | SR_ACC_FULL;
    if (has_missing_values(&b->task->filter->x))
        missing_to_nans(&b->x, &b->task->filter->x);
    if (has_missing_values(&b->task->filter->y))
        missing_to_nans(&b->y, &b->task->filter->y);
    if (b->x.range.top == NOT_FINITE && !spec->bitwise && !(spec->accumulators & ~takes_zeros))
        take_paired_nans(b, w);
}

/* How many of the elements that are taken so far are missing by their file's own attributes. */
SR_COLD tile_counts count_own_missing(workspace *b, const tile_view *w) {
    const sr_missing *missing = &b->task->filter->x;
    const double own = missing->own.high;
    const mask if_nan = all_if(missing->own_nans), if_unfiltered = all_if(!b->filtered);
    const vector *x = vectors_of(&b->x);
    tile_counts found = {0};
    for (uint32_t i = 0, end = w->rows * ACROSS; i < end; i++)
        found.part[i % ACROSS] -= ((x[i] == own) | ((x[i] != x[i]) & if_nan)) & (b->taken[i] | if_unfiltered);
    return found;
}

SR_INLINE void filter_elements(workspace *b, const tile_view *w) {
    const sr_spec *spec = &b->launch->spec;
    const sr_missing *missing = &b->task->filter->x;
    bool drops_nans = (spec->skip_nan || missing->own_nans) && b->x.range.top == NOT_FINITE;
    if (spec->missing_is_nan) {
        filter_compared(b, w);
    } else if (drops_nans || has_missing_values(missing)) {
        if (spec->flags_missing) {
            const tile_counts own = count_own_missing(b, w);
            flag_lanes(b, w, &own, SR_SAW_MISSING);
        }
        tile_counts dropped = drop_absent(b, w, &b->x, missing, spec->skip_nan, false);
        add_counts(b, w, SR_NANS, &dropped);
        if (!spec->skip_nan)
            add_counts(b, w, SR_LEFT_OUT, &dropped);
    }
    if (!is_usual(b, &b->x))
        take_odd(b, w, &b->x, false, false);
}

/* Whether a missing y, or a NaN that is skipped, just drops its pair. In diff such pairs are added one at a time. */
SR_INLINE bool drops_pairs(const workspace *b) {
    return !b->launch->spec.missing_is_nan;
}

SR_INLINE void filter_partners(workspace *b, const tile_view *w) {
    bool spares_nans = drops_pairs(b) && (b->launch->spec.skip_nan || b->task->filter->y.own_nans);
    if (!is_usual(b, &b->y))
        take_odd(b, w, &b->y, false, spares_nans);
}

/* By the conditions, and by the weights, which are loaded. This and the next are false if the tile cannot be taken, and
 * then nothing has been added. */
SR_INLINE bool filter_by_operands(workspace *b, const tile_view *w) {
    const sr_filter *filter = b->task->filter;
    if (filter->condition_count) {
        if (!apply_conditions(b, w, true))
            return false;
        tile_counts counts = count_taken(b, w);
        flag_lanes(b, w, &counts, SR_ADMITTED);
        if (!apply_conditions(b, w, false))
            return false;
        counts = count_taken(b, w);
        for (int i = 0; i < ACROSS; i++)
            counts.part[i] = w->rows - counts.part[i];
        add_counts(b, w, SR_LEFT_OUT, &counts);
    }
    if (filter->weights.data)
        filter_weights(b, w);
    return true;
}

/* Filters x and what goes with it, which are loaded. */
SR_INLINE bool filter_tile(workspace *b, const tile_view *w) {
    if (!filter_by_operands(b, w))
        return false;
    filter_elements(b, w);
    if (b->launch->spec.accumulators & SR_ACC_PAIRED)
        filter_partners(b, w);
    return true;
}

#endif
