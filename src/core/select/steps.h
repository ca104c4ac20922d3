/* What selection asks of a device. Each is the argument of a kernel, and of its twin in host_steps.h. */
#ifndef SR_CORE_SELECT_STEPS_H
#define SR_CORE_SELECT_STEPS_H

#include "core/ops/cell.h"
#include "core/plan/line.h"
#include "core/select/percentile.h"
#include "core/select/radix_key.h"

enum {
    SR_MOST_WINDOWS = 128,  /* two neighbours for each op */
    SR_SHARED_SLOTS = 8192, /* up to which a block counts in shared memory */
    SR_PASS_TILE = 1 << 14, /* elements that are worth a block */
    SR_CELLS_A_TILE = 8     /* a warp each */
};

/* A pass over fewer than 2^31 elements, which adds to `counts`. Those are `slots` counters and one of NaNs, once for
 * each of the host's `shares`. An element that has no slot is not counted.
 *
 * find_extremes has two words instead: it raises them to the greatest complement of a number's key, and the greatest
 * key. */
typedef struct {
    sr_radix radix;
    const void *x;
    uint64_t count, *counts;
    uint32_t slots, shares;

    /* For count_digits: windows of keys, rising and apart. Each has `digits` slots, of 2^shift keys each. If there
     * are several, each starts at a multiple of its size, which is a power of two. */
    const uint64_t *lows;
    uint32_t windows, digits, shift;

    /* For count_bins: `slots` + 1 edges that never fall. (x - edges[0]) * scale is a guess at the bin. */
    const double *edges;
    double scale;
} sr_pass;

#define SR_NO_SLOT UINT32_MAX

/* `lows` is a copy of the pass's, or those themselves. */
SR_INLINE uint32_t sr_digit_slot(const sr_pass *pass, const uint64_t *lows, uint64_t key) {
    uint32_t window = 0;
    for (uint32_t left = pass->windows; left > 1; left -= left / 2)
        window += key >= lows[window + left / 2] ? left / 2 : 0;
    uint64_t digit = (key - lows[window]) >> pass->shift;
    return key >= lows[window] && digit < pass->digits ? window * pass->digits + (uint32_t)digit : SR_NO_SLOT;
}

SR_INLINE bool sr_reaches(sr_number x, double edge) {
    return x.high > edge || (x.high == edge && x.low >= 0);
}

SR_INLINE uint32_t sr_search_bin(const double *edges, uint32_t bins, sr_number x) {
    if (x.high != x.high)
        return bins;
    if (!sr_reaches(x, edges[0]) || x.high > edges[bins] || (x.high == edges[bins] && x.low > 0))
        return SR_NO_SLOT;
    uint32_t bin = 0;
    SR_ROLLED
    for (uint32_t left = bins; left > 1; left -= left / 2)
        bin += sr_reaches(x, edges[bin + left / 2]) ? left / 2 : 0;
    return bin;
}

/* Whether x lies in the guessed bin, and on neither of its edges unless that is clear from its high part. */
SR_INLINE bool sr_is_in_bin(const double *edges, uint32_t bin, sr_number x) {
    return x.high >= edges[bin] && x.high < edges[bin + 1] && x.low >= 0;
}

typedef struct {
    uint32_t start, length;
} sr_span;

/* For select_cells: the records of cells, each a span of x. */
typedef struct {
    sr_radix radix;
    const void *x;
    const sr_span *spans;
    const sr_quantile *quantiles;
    uint64_t *records;
    /* On the host, `longest` words for each share. On a GPU, for distinct, two zeroed uint32_t for each element. */
    void *scratch;
    uint32_t cells, quantile_count, record_words, shares, longest;
    bool skip_nan;
} sr_selecting;

/* What one task holds of some cells, numbered from 0. Its offsets and order have been made. */
typedef struct {
    sr_task task;
    const uint8_t *mask; /* for each element, whether it takes part; NULL if all do */
    sr_dtype dtype;
    bool is_mapped, mask_is_mapped; /* it lies in a file, so its pages may be dropped once they have been read */
    const int64_t *host_offsets;    /* a copy of the task's that the host can read */
} sr_portion;

/* What elements become on their way to a step. */
typedef struct {
    sr_dtype dtype; /* theirs, or a wider one; f64 takes the high part of an integer that it cannot hold */
    /* If set, it takes the low parts instead, of just those elements that have this high part after |x|. */
    bool refines, absolute;
    double high;
} sr_form;

/* Gives the bits of x in a form of f32, f64 or 64-bit integers. False if it has no part in a refinement. */
SR_INLINE bool sr_convert(const sr_form *form, sr_number x, uint64_t *bits) {
    if (form->refines) {
        x = form->absolute ? sr_size_of(x) : x;
        *bits = sr_bits(x.low + 0.0);
        return x.high == form->high;
    }
    *bits = form->dtype == SR_F64   ? sr_bits(x.high)
            : form->dtype == SR_F32 ? sr_float_bits((float)x.high)
                                    : (uint64_t)sr_number_to_integer(x);
    return true;
}

/* For gather: appends the elements that take part to a span of `to` for each cell, in any order. A span must have room
 * for all of its cell's. Of each portion it takes `count` positions or fewer, from position `first` of the cell on.
 *
 * If `pieces` is 0, a thread or warp takes a whole cell. Otherwise there is one cell, and they take one of so many
 * pieces of a portion, each of SR_GATHERED_PIECE positions. */
typedef struct {
    const sr_portion *portions;
    uint32_t portion_count, cells, pieces;
    uint64_t first_cell, first, count;
    sr_form form;
    sr_span *spans;
    void *to;
    uint32_t turn; /* on the host: the cells that a thread takes at a time */
} sr_gathering;

enum { SR_GATHERED_PIECE = 4096 };

/* The positions that piece `piece` takes of a cell's box. */
SR_INLINE sr_box sr_gathered_box(const sr_gathering *job, const sr_task *task, uint64_t cell, uint32_t piece) {
    sr_box box = sr_box_of_cell(task, cell);
    uint64_t start = job->first + (uint64_t)piece * SR_GATHERED_PIECE;
    box.end = box.begin + sr_min(box.end - box.begin, job->first + job->count);
    box.begin = sr_min(box.begin + start, box.end);
    box.end = job->pieces ? sr_min(box.begin + SR_GATHERED_PIECE, box.end) : box.end;
    return box;
}

/* For hash_values and then list_values, on a GPU only. `table` is zeroed, and has 4 * `count` + 2 words. Its last two
 * become the number of NaNs, and that of the pairs in `list`: a key, and how often it came. */
typedef struct {
    sr_radix radix;
    const void *x;
    uint32_t count, *table;
    uint64_t *list;
} sr_hashing;

#endif
