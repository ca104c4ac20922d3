/* Loads a block of the rows of groups as tiles, and keeps only those that are ordinary numbers and take part. The
 * others are counted, or added the plain way. It goes in the order of sr_add_filtered. */
#ifndef SR_CORE_CPU_SCATTER_ROWS_H
#define SR_CORE_CPU_SCATTER_ROWS_H

#include "base/tuning.h"
#include "core/cpu/lane_sums.h"
#include "core/cpu/mask.h"
#include "core/cpu/scatter.h"

enum {
    BLOCK_ROWS = SR_SCATTER_ROWS,
    BLOCK_PLACES = (BLOCK_ROWS + TILE_WIDTH - 1) / TILE_WIDTH * TILE_WIDTH,
    NEIGHBOURS = 16 /* groups that go to one thread, so that two rarely share a cache line */
};

/* The tiles' last rows are filled up with the first element. */
typedef struct {
    tile x, weights;
    const sr_scatter_part *part;
    const sr_spec *spec;
    const sr_filter *filter; /* that of a basic cell has only its missing value */
    int top, least;          /* the range that a factor may have */

    uint32_t count, first;
    bool is_listed; /* or else the rows follow each other from `first` on */
    const uint32_t *groups;
    uint32_t row[BLOCK_PLACES], listed_groups[BLOCK_PLACES];
    uint8_t admitted[BLOCK_PLACES], passes[BLOCK_PLACES];
    uint64_t gathered[BLOCK_PLACES];
} row_block;

SR_INLINE uint32_t row_at(const row_block *b, uint32_t i) {
    return b->is_listed ? b->row[i] : b->first + i;
}

SR_INLINE uint64_t *cell_at(const row_block *b, uint32_t i) {
    return b->part->cells + (uint64_t)b->groups[i] * b->spec->cell_words;
}

SR_INLINE double *doubles_of(tile *t) {
    return (double *)t->row;
}

/* Takes the part's rows from `row` on until the block is full, and gives the next. */
SR_INLINE uint32_t list_rows(row_block *b, uint32_t row) {
    const uint32_t *groups = b->part->sort->groups, end = b->part->end, share = b->part->share;
    const uint64_t shares = b->part->shares;
    b->first = row;
    b->is_listed = shares > 1;
    b->groups = b->is_listed ? b->listed_groups : groups + row;
    if (!b->is_listed)
        return row + (b->count = (uint32_t)sr_min(BLOCK_ROWS, end - row));
    uint32_t count = 0;
    for (; row < end && count < BLOCK_ROWS; row++) {
        b->row[count] = row;
        count += (groups[row] / NEIGHBOURS * 0x9e3779b9U * shares) >> 32 == share;
    }
    for (uint32_t i = 0; i < count; i++)
        b->listed_groups[i] = groups[b->row[i]];
    b->count = count;
    return row;
}

/* As tile_load, from an array with an element for each row, or else from the operand. */
SR_COLD bool load_rows(row_block *b, tile *t, sr_dtype dtype, const char *array, const sr_broadcast *operand) {
    const size_t size = sr_dtype_size(dtype);
    const uint32_t rows = (uint32_t)sr_divide_up(b->count, TILE_WIDTH);
    lookahead ahead = {(uintptr_t)array + b->first * size + PAGE, TILE_WIDTH * size};
    if (!operand && !b->is_listed && b->count % TILE_WIDTH == 0) {
        for (size_t at = CACHE_LINE; size == 8 && at < b->count * size; at += (size_t)2 * CACHE_LINE)
            look_ahead(&(lookahead){ahead.at + at, 0});
        return tile_load(t, dtype, array + b->first * size, TILE_WIDTH, rows, &ahead);
    }
    SR_UNROLL
    for (size_t constant = 1; constant <= 8; constant *= 2) {
        for (uint32_t i = 0; size == constant && i < rows * TILE_WIDTH; i++) {
            const uint64_t row = row_at(b, i < b->count ? i : 0),
                           at = operand ? sr_broadcast_offset(operand, row) : row;
            memcpy((char *)b->gathered + i * constant, array + at * constant, constant);
        }
    }
    return tile_load(t, dtype, b->gathered, TILE_WIDTH, rows, &ahead);
}

SR_INLINE bool load_weights(row_block *b) {
    const sr_broadcast *weights = &b->filter->weights;
    if (weights->rank == 1 && weights->dims->stride == 1)
        return load_rows(b, &b->weights, weights->dtype,
                         (const char *)weights->data + weights->first * sr_dtype_size(weights->dtype), NULL);
    return load_rows(b, &b->weights, weights->dtype, weights->data, weights);
}

/* Tests the conditions that admit, or the others. */
SR_INLINE void test_rows(const row_block *b, bool admitting, uint8_t *passes) {
    const void *x = b->part->launch->tasks->x;
    for (uint32_t k = 0; k < b->filter->condition_count; k++) {
        const sr_broadcast *test = &b->filter->conditions[k];
        if (test->admits != admitting)
            continue;
        if (!b->is_listed)
            sr_cpu_test(test, x, b->spec->dtype, b->first, b->count, passes);
        for (uint32_t i = 0; b->is_listed && i < b->count; i++)
            passes[i] &= sr_passes(test, test->data ? sr_load_broadcast(test, b->row[i])
                                                    : sr_load_any(b->spec->dtype, x, b->row[i]));
    }
}

/* True if all rows pass. */
SR_INLINE bool apply_conditions(row_block *b) {
    memset(b->admitted, 1, b->count);
    test_rows(b, true, b->admitted);
    memcpy(b->passes, b->admitted, b->count);
    test_rows(b, false, b->passes);
    return !memchr(b->passes, 0, b->count);
}

SR_INLINE bool is_missing(const sr_missing *missing, double x) {
    return sr_is_missing(missing, sr_number_of(x));
}

/* Whether a tile has only numbers within the range, none of them missing, and if asked all above 0. */
SR_COLD bool is_ordinary(const row_block *b, const tile *t, const sr_missing *missing, bool positive) {
    const vector *x = (const vector *)t->row;
    const uint32_t count = t->rows * ACROSS;
    mask odd = {0};
    for (uint32_t k = 0; k <= missing->listed_count; k++) {
        const double value = k ? missing->listed[k - 1].high : missing->own.high;
        for (uint32_t i = 0; !isnan(value) && i < count; i++)
            odd |= x[i] == value;
    }
    for (uint32_t i = 0; positive && i < count; i++)
        odd |= x[i] <= 0;
    return t->range.top <= b->top && t->range.least >= b->least && !any(odd);
}

/* The sizes of factors: 0, or between these. An integer that may have been rounded is outside. */
typedef struct {
    double least, most;
} bounds;

SR_INLINE bounds bounds_of(const row_block *b, sr_dtype dtype) {
    return (bounds){b->least > -1023 ? power_of_two(b->least) : 0, sr_is_float(dtype) ? power_of_two(b->top) : 0x1p53};
}

SR_INLINE bool is_within(bounds of, double x) {
    return fabs(x) < of.most && (fabs(x) > of.least || x == 0);
}

SR_INLINE void count_in(uint64_t *cell, const sr_stored_layout *layout, int counter) {
    cell[layout->counter[counter]] += layout->counter[counter] != 0;
}

/* A row whose element is missing or outside the bounds, or whose weight is. */
SR_COLD void add_odd_row(const row_block *b, uint32_t i, double x, bool has_ordinary_weight) {
    const sr_spec *spec = b->spec;
    const sr_missing *missing = &b->filter->x;
    const bool is_full = sr_needs_full_cell(spec), is_exact = sr_is_float(spec->dtype) || fabs(x) < 0x1p53;
    const bool is_absent = is_missing(missing, x) ? is_full || spec->skip_nan : isnan(x) && spec->skip_nan;
    uint64_t *cell = cell_at(b, i);
    if (!is_absent || !is_exact || !has_ordinary_weight || !b->passes[i]) {
        (is_full ? sr_scatter_row : sr_scatter_basic_row)(b->part->launch, cell, row_at(b, i));
        return;
    }
    count_in(cell, &b->part->layout, SR_ELEMENTS);
    count_in(cell, &b->part->layout, SR_NANS);
    if (!spec->skip_nan)
        count_in(cell, &b->part->layout, SR_LEFT_OUT);
    *cell |= b->filter->condition_count ? SR_ADMITTED : 0;
    *cell |= is_full && spec->flags_missing && sr_is_own_missing(missing, sr_number_of(x)) ? SR_SAW_MISSING : 0;
}

/* Each has its group's number, and above that whether it was admitted. */
SR_INLINE void count_left_out(const row_block *b, const uint64_t *left, uint32_t count) {
    const sr_stored_layout layout = b->part->layout;
    const uint64_t admission = b->filter->condition_count ? SR_ADMITTED : 0;
    for (uint32_t i = 0; i < count; i++) {
        uint64_t *cell = b->part->cells + (left[i] & UINT32_MAX) * b->spec->cell_words;
        count_in(cell, &layout, SR_ELEMENTS);
        count_in(cell, &layout, SR_LEFT_OUT);
        *cell |= (left[i] >> 32) * admission;
    }
}

/* Finds the range of the elements that were kept. */
SR_INLINE void close_up(const row_block *b, tile *t, sr_dtype dtype) {
    t->rows = (uint32_t)sr_divide_up(b->count, TILE_WIDTH);
    for (uint32_t i = b->count; i < t->rows * TILE_WIDTH; i++)
        doubles_of(t)[i] = doubles_of(t)[0];
    tile_drop_nans(t, sr_is_integer(dtype));
}

/* Whether a row is left out cannot be foreseen, so nothing branches on it. */
SR_INLINE void sift_rows_as(row_block *b, bool is_weighted, bool checks) {
    const sr_missing missing = b->filter->x, missing_weights = b->filter->weights.missing;
    const bounds of_x = bounds_of(b, b->spec->dtype), of_weights = bounds_of(b, b->filter->weights.dtype);
    double *x = doubles_of(&b->x), *w = doubles_of(&b->weights);
    const uint32_t *groups = b->groups;
    uint32_t kept = 0, left = 0;
    for (uint32_t i = 0, count = b->count; i < count; i++) {
        const double weight = is_weighted ? w[i] : 1;
        const bool has_weight = !is_weighted || !checks ||
                                (weight >= 0 && is_within(of_weights, weight) && !is_missing(&missing_weights, weight));
        if (checks && SR_RARELY(!has_weight || !is_within(of_x, x[i]) || is_missing(&missing, x[i]))) {
            add_odd_row(b, i, x[i], has_weight && weight != 0);
            continue;
        }
        const uint32_t takes_part = b->passes[i] & (weight != 0), group = groups[i];
        b->gathered[left] = (uint64_t)b->admitted[i] << 32 | group;
        b->row[kept] = row_at(b, i);
        b->listed_groups[kept] = group;
        x[kept] = x[i];
        if (is_weighted)
            w[kept] = weight;
        kept += takes_part;
        left += !takes_part;
    }
    count_left_out(b, b->gathered, left);
    b->count = kept;
}

/* With `checks`, the tiles may not be ordinary. */
SR_COLD void sift_rows(row_block *b, bool checks) {
    if (b->filter->weights.data)
        sift_rows_as(b, true, true);
    else if (checks)
        sift_rows_as(b, false, true);
    else
        sift_rows_as(b, false, false);
    b->is_listed = true;
    b->groups = b->listed_groups;
    close_up(b, &b->x, b->spec->dtype);
    if (b->filter->weights.data)
        close_up(b, &b->weights, b->filter->weights.dtype);
}

SR_INLINE void load_block(row_block *b) {
    const sr_broadcast *weights = &b->filter->weights;
    bool is_plain = load_rows(b, &b->x, b->spec->dtype, b->part->launch->tasks->x, NULL) &&
                    is_ordinary(b, &b->x, &b->filter->x, false);
    if (weights->data)
        is_plain &= load_weights(b) && is_ordinary(b, &b->weights, &weights->missing, true);
    if (!apply_conditions(b) || !is_plain)
        sift_rows(b, !is_plain);
    for (uint32_t i = 0; sr_needs_full_cell(b->spec) && b->spec->absolute && i < b->x.rows * ACROSS; i++)
        ((vector *)b->x.row)[i] = size_of(((vector *)b->x.row)[i]);
}

#endif
