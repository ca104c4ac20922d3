/* Adds one thread's part of the rows of groups, a block at a time. The including file sets LANES, and names the
 * function with SCATTER.
 *
 * A sum is made of strands: the elements, or their rounded products and the errors of those. Where groups have many
 * rows each, a strand is added in fixed point. With addends of size up to 2^top, adding 3 * 2^top leaves their count of
 * units of 2^(top-51) in the low bits, and likewise the rest's count of 2^(top-103). Both counts are at most 2^51 in
 * size, so two words hold the sum of fewer than 2^12. What is left after that goes to the stored cell, as all does
 * otherwise. */
#include "base/memory.h"
#include "core/cpu/scatter_rows.h"

enum {
    ROWS_A_FIXED_GROUP = SR_TUNED(8, 2), /* that pay for moving its words to its cell */
    FULL_WORDS = SR_TUNED(2048, 30),     /* addends, after whose block they are moved */
    MOST_STRANDS = 11,
    HEADROOM = 3,    /* binades above a factor's top */
    MOST_SLACK = 16, /* and the most, before they are lowered */
    MOST_SCALES = 8, /* of a part, since each moves the words of all groups */
    LEAST_STRAND_TOP = -900,
    MANY_CELL_BYTES = 256 << 10
};
static_assert(FULL_WORDS + BLOCK_ROWS <= 1 << 12, "the words cannot overflow");

typedef int64_t two_words __attribute__((vector_size(16)));
typedef vector block_values[BLOCK_PLACES / LANES];

typedef struct {
    row_block rows;
    block_values products[2][2], sizes_of_x, rests;

    /* For each group, its count of rows and then the words of each strand. NULL if there is no fixed point. */
    two_words *words;
    uint32_t strands, scales;
    bool is_fixed; /* the present block is */
    int x_top, weight_top;
    struct {
        int sum, top;
    } strand[MOST_STRANDS];
    two_words *of_row[BLOCK_PLACES], counts[BLOCK_PLACES];
} adder;

SR_INLINE void count_rows(const adder *a, uint64_t *cell, uint64_t count) {
    const uint32_t word = a->rows.part->layout.counter[SR_ELEMENTS];
    cell[word] += word ? count : 0;
    *cell |= a->rows.filter->condition_count ? SR_ADMITTED : 0;
}

SR_COLD void move_words(const adder *a, uint64_t group) {
    const sr_scatter_part *part = a->rows.part;
    uint64_t *cell = part->cells + group * a->rows.spec->cell_words;
    two_words *words = a->words + group * (a->strands + 1);
    count_rows(a, cell, (uint64_t)words[0][0]);
    words[0] = (two_words){0, 0};
    for (uint32_t k = 0; k < a->strands; k++) {
        const int sum = a->strand[k].sum;
        for (int i = 0; i < 2; i++) {
            const int64_t count = words[k + 1][i], low = count & UINT32_MAX;
            const double unit = power_of_two(a->strand[k].top - 51 - 52 * i);
            if (count != low)
                add_to_stored(part->launch, cell, part->layout.sum[sum], sum, (double)(count - low) * unit);
            if (low)
                add_to_stored(part->launch, cell, part->layout.sum[sum], sum, (double)low * unit);
        }
        words[k + 1] = (two_words){0, 0};
    }
}

SR_INLINE void move_all_words(const adder *a) {
    for (uint64_t group = 0; a->scales && group < a->rows.part->sort->count; group++)
        if (a->words[group * (a->strands + 1)][0])
            move_words(a, group);
}

SR_INLINE void add_to_cells(const adder *a, int sum, const vector *values) {
    const row_block *b = &a->rows;
    const uint32_t word = b->part->layout.sum[sum];
    for (uint32_t i = 0, count = b->count; i < count; i++)
        if (((const double *)values)[i] != 0)
            add_to_stored(b->part->launch, cell_at(b, i), word, sum, ((const double *)values)[i]);
}

SR_COLD void add_strand(adder *a, uint32_t number, int sum, const vector *values, int top) {
    if (!a->is_fixed) {
        add_to_cells(a, sum, values);
        return;
    }
    a->strand[number].sum = sum;
    a->strand[number].top = top = larger_int(top, LEAST_STRAND_TOP);
    const vector bias = splat(3 * power_of_two(top)), low_bias = bias * 0x1p-52;
    mask any_value = {0}, any_rest = {0};
    for (uint32_t i = 0, end = a->rows.x.rows * ACROSS; i < end; i++) {
        const vector x = values[i], high = x + bias, rest = subtract(x, high - bias), low = rest + low_bias;
        const mask high_count = (mask)high - (mask)bias, low_count = (mask)low - (mask)low_bias;
        any_value |= (mask)x;
        any_rest |= (mask)(a->rests[i] = subtract(rest, low - low_bias));
        interleave(&a->counts[(size_t)i * LANES], high_count, low_count);
    }
#pragma GCC unroll 4
    for (uint32_t i = 0, count = any(any_value & INT64_MAX) ? a->rows.count : 0; i < count; i++)
        a->of_row[i][number + 1] += a->counts[i];
    if (any(any_rest & INT64_MAX))
        add_to_cells(a, sum, a->rests);
}

/* A product of some of a sum's factors, or an error of one. */
typedef struct {
    const vector *values;
    int factors, top, bits;
} partial_product;

SR_INLINE partial_product factor_of(const adder *a, int sum, int which) {
    const sr_factor factor = sr_factor_of(sum, which);
    const row_block *b = &a->rows;
    if (factor == SR_WEIGHT)
        return (partial_product){(const vector *)b->weights.row, 1, a->weight_top,
                                 precision_of(b->filter->weights.dtype)};
    return (partial_product){factor == SR_X ? (const vector *)b->x.row : a->sizes_of_x, 1, a->x_top,
                             precision_of(b->spec->dtype)};
}

/* Adds its strands from `number` on, and gives the number after them. With no rows, it only counts them. */
static uint32_t add_strands(adder *a, uint32_t number, int sum, partial_product left) {
    if (left.factors == sr_factor_count(sum)) {
        add_strand(a, number, sum, left.values, left.top);
        return number + 1;
    }
    const partial_product right = factor_of(a, sum, left.factors);
    vector *rounded = a->products[left.factors - 1][0], *errors = a->products[left.factors - 1][1];
    for (uint32_t i = 0, end = a->rows.x.rows * ACROSS; i < end; i++) {
        rounded[i] = left.values[i] * right.values[i];
        errors[i] = multiply_subtract(left.values[i], right.values[i], rounded[i]);
    }
    const int top = left.top + right.top, bits = left.bits + right.bits;
    number = add_strands(a, number, sum, (partial_product){rounded, left.factors + 1, top, smaller_int(bits, 53)});
    return bits > 53 ? add_strands(a, number, sum, (partial_product){errors, left.factors + 1, top - 53, 53}) : number;
}

/* Gives how many strands they have. */
SR_COLD uint32_t add_sums(adder *a) {
    const uint32_t accumulators = a->rows.spec->accumulators;
    uint32_t strands = 0;
    for (uint32_t i = 0; accumulators & SR_ACC_ASUM && i < a->rows.x.rows * ACROSS; i++)
        a->sizes_of_x[i] = size_of(((const vector *)a->rows.x.row)[i]);
    for (uint32_t sums = accumulators & SR_ACC_SUMS; sums; sums &= sums - 1)
        strands = add_strands(a, strands, __builtin_ctz(sums), factor_of(a, __builtin_ctz(sums), 0));
    return strands;
}

/* False if the block is too large for the last scale that the part may have. */
SR_INLINE bool fit_scale(adder *a) {
    const int x_top = a->rows.x.range.top, weight_top = a->rows.filter->weights.data ? a->rows.weights.range.top : 0;
    const bool fits = a->scales && x_top <= a->x_top && weight_top <= a->weight_top;
    const bool is_slack = a->x_top - x_top > MOST_SLACK || a->weight_top - weight_top > MOST_SLACK;
    if (a->scales == MOST_SCALES || (fits && (!is_slack || a->scales >= MOST_SCALES / 2)))
        return fits;
    move_all_words(a);
    a->scales++;
    a->x_top = x_top + HEADROOM;
    a->weight_top = weight_top + HEADROOM;
    return true;
}

SR_INLINE void add_in_fixed_point(adder *a) {
    const uint32_t *groups = a->rows.groups;
    const uint64_t stride = a->strands + 1;
    two_words *words = a->words;
    uint32_t full[BLOCK_ROWS], full_count = 0;
#pragma GCC unroll 4
    for (uint32_t i = 0, count = a->rows.count; i < count; i++)
        if (SR_RARELY(++*(int64_t *)(a->of_row[i] = words + groups[i] * stride) == FULL_WORDS))
            full[full_count++] = groups[i];
    add_sums(a);
    while (full_count)
        move_words(a, full[--full_count]);
}

SR_INLINE void look_at_cells(const row_block *b) {
    const uint64_t bytes = b->spec->cell_words * sizeof(uint64_t);
    for (uint32_t i = 0; b->part->sort->count * bytes > MANY_CELL_BYTES && i < b->count; i++) {
        for (uint64_t at = 0; at < bytes; at += CACHE_LINE)
            __builtin_prefetch((const char *)cell_at(b, i) + at, 1, 2);
        __builtin_prefetch((const char *)cell_at(b, i) + bytes - 1, 1, 2);
    }
}

SR_INLINE void offer_to_extreme(row_block *b, int extreme) {
    const uint64_t first_index = b->part->launch->tasks->first_index, words = b->spec->cell_words;
    const uint32_t *groups = b->groups;
    uint64_t *cells = b->part->cells + b->part->layout.extreme[extreme];
    for (uint32_t i = 0, count = b->count; i < count; i++) {
        const double x = sr_has_extreme(SR_ACC_ABSOLUTE, extreme) ? fabs(doubles_of(&b->x)[i]) : doubles_of(&b->x)[i];
        const int64_t rank = sr_rank(sr_has_extreme(SR_ACC_MINIMA, extreme) ? -x : x);
        sr_extreme *best = (sr_extreme *)(cells + groups[i] * words);
        if (SR_RARELY(rank >= best->rank))
            sr_extreme_offer(best, rank, 0, (int64_t)(first_index + row_at(b, i)));
    }
}

SR_INLINE void add_block(adder *a) {
    row_block *b = &a->rows;
    const sr_stored_layout *layout = &b->part->layout;
    a->is_fixed = a->words && fit_scale(a);
    if (a->is_fixed) {
        add_in_fixed_point(a);
    } else {
        look_at_cells(b);
        for (uint32_t i = 0; i < b->count; i++)
            count_rows(a, cell_at(b, i), 1);
        add_sums(a);
    }
    SR_UNROLL
    for (int k = 0; k < SR_BASIC_ROWS; k++)
        if (layout->extreme[k])
            offer_to_extreme(b, k);
    for (uint32_t i = 0; layout->counter[SR_NONZEROS] && i < b->count; i++)
        cell_at(b, i)[layout->counter[SR_NONZEROS]] += doubles_of(&b->x)[i] != 0;
}

/* Products of factors within these limits, and their errors, are exact. With their headroom they stay under
 * 2^MOST_TOP, and so 2^12 of them under SR_LARGEST_ADDEND. */
SR_INLINE void limit_factors(row_block *b) {
    const int factors = b->spec->accumulators & SR_ACC_TRIPLES ? 3 : b->spec->accumulators & SR_ACC_PRODUCTS ? 2 : 1;
    b->top = MOST_TOP / factors - HEADROOM - 1;
    b->least = factors > 1 ? -800 / factors : -1075;
}

uint64_t SCATTER(const sr_scatter_part *part) {
    const sr_spec *spec = &part->launch->spec;
    const sr_filter basic = {.x.own = spec->missing};
    if (part->first == part->end)
        return 0;
    adder a;
    a.rows.part = part;
    a.rows.spec = spec;
    a.rows.filter = sr_needs_full_cell(spec) ? part->launch->tasks->filter : &basic;
    limit_factors(&a.rows);
    a.is_fixed = false;
    a.rows.count = a.rows.x.rows = a.scales = 0;
    a.x_top = a.weight_top = 0;
    a.strands = add_sums(&a);
    const bool has_many_rows = part->shares == 1 && part->end - part->first >= part->sort->count * ROWS_A_FIXED_GROUP;
    a.words = has_many_rows ? calloc(part->sort->count, (a.strands + 1) * sizeof *a.words) : NULL;
    uint64_t elements = 0;
    for (uint32_t row = part->first; row < part->end;) {
        row = list_rows(&a.rows, row);
        elements += a.rows.count;
        if (a.rows.count)
            load_block(&a.rows);
        if (a.rows.count)
            add_block(&a);
    }
    move_all_words(&a);
    free(a.words);
    return elements;
}
