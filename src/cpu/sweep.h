/* Adds one stretch of a box to its cells, with vectors across neighbouring elements.
 *
 * A narrow box is folded: `fold` of its rows, which lie end to end, are taken as one wide row. So one loop serves
 * wide columns, narrow columns and plain rows, which are a box of one column. */
#ifndef SR_CPU_SWEEP_H
#define SR_CPU_SWEEP_H

#include "cpu/floats.h"
#include "cpu/kernels.h"
#include "cpu/lanes.h"
#include "plan/arrival.h"

enum {
    FOLDED_WIDTH = 2 * LANES, /* two vectors, so that one's additions cover the other's latency */
    MOST_PENALTY = 64,        /* groups that go straight to the slow path when the fast one keeps failing */
    AHEAD_BYTES = 4096
};

/* A run's working memory, on its thread's stack. */
typedef struct {
    const sr_launch *launch;
    const sr_task *task;
    sr_box box;
    bool screen; /* whether NaNs are to be expected */
    uint32_t penalty, waiting;
    lanes state[SR_CPU_BOX_WIDTH / LANES];
    sr_cell cell[SR_CPU_BOX_WIDTH];
    uint32_t handle[SR_CPU_BOX_WIDTH];
} bench;

/* Wide row r starts at element `first` + r * `pitch`, and at position `position` + r * `fold`. */
typedef struct {
    uint64_t first, pitch, position, rows;
    uint32_t width, fold;
} sheet;

SR_INLINE sr_spill spill_of(bench *b, uint32_t column) {
    return (sr_spill){&b->launch->pool, &b->handle[column]};
}

/* The plain way: every `step`th place of one column. */
SR_INLINE void add_each(bench *b, uint32_t needs, uint32_t column, uint64_t place, uint64_t end, uint64_t step) {
    for (; place < end; place += step)
        sr_add_element(b->launch, b->task, &b->cell[column], needs, b->box.base + column,
                       sr_position_at(b->task, place), spill_of(b, column));
}

SR_COLD void add_slowly(bench *b, uint32_t column, uint64_t place, uint64_t end, uint64_t step) {
    uint32_t needs = b->launch->rules.needs;
    if (needs == SR_NEED_SUM)
        add_each(b, SR_NEED_SUM, column, place, end, step);
    else
        add_each(b, needs, column, place, end, step);
    b->screen |= b->cell[column].flags & SR_SAW_NAN;
}

SR_INLINE bool convert(double *to, sr_dtype dtype, const void *array, uint64_t at, uint64_t pitch, int rows,
                       int count) {
    bool exact = true;
    for (int j = 0; j < rows; j++, at += pitch, to += LANES) {
        for (int lane = 0; lane < count; lane++) {
            sr_number number = sr_load(dtype, array, at + (uint64_t)lane);
            to[lane] = number.high;
            exact &= number.low == 0;
        }
    }
    return exact;
}

/* Any dtype, and the ragged edges of a sheet, filled up with zeros. False if a 64-bit integer is no double. */
SR_COLD bool load_any(vector x[GROUP], sr_dtype dtype, const void *array, uint64_t at, uint64_t pitch, int rows,
                      int count) {
    double *to = (double *)x;
    if (rows < GROUP || count < LANES) {
        memset(x, 0, GROUP * sizeof *x);
        return convert(to, dtype, array, at, pitch, rows, count);
    }
    switch (dtype) {
    case SR_F16:
        return convert(to, SR_F16, array, at, pitch, GROUP, LANES);
    case SR_BF16:
        return convert(to, SR_BF16, array, at, pitch, GROUP, LANES);
    case SR_I8:
        return convert(to, SR_I8, array, at, pitch, GROUP, LANES);
    case SR_U8:
        return convert(to, SR_U8, array, at, pitch, GROUP, LANES);
    case SR_I16:
        return convert(to, SR_I16, array, at, pitch, GROUP, LANES);
    case SR_U16:
        return convert(to, SR_U16, array, at, pitch, GROUP, LANES);
    case SR_I32:
        return convert(to, SR_I32, array, at, pitch, GROUP, LANES);
    case SR_I64:
        return convert(to, SR_I64, array, at, pitch, GROUP, LANES);
    default:
        return convert(to, dtype, array, at, pitch, GROUP, LANES);
    }
}

SR_INLINE bool load_group(vector x[GROUP], sr_dtype dtype, const void *array, uint64_t at, uint64_t pitch, int rows,
                          int count) {
    if (rows < GROUP || count < LANES || (dtype != SR_F32 && dtype != SR_F64)) {
        vector loaded[GROUP]; /* so that x itself can stay in registers */
        bool exact = load_any(loaded, dtype, array, at, pitch, rows, count);
        SR_UNROLL
        for (int j = 0; j < GROUP; j++)
            x[j] = loaded[j];
        return exact;
    }
    SR_UNROLL
    for (int j = 0; j < GROUP; j++, at += pitch)
        x[j] = dtype == SR_F32 ? from_floats((const float *)array + at) : from_doubles((const double *)array + at);
    return true;
}

/* The y of a group whose elements are not laid out as those of x are. */
SR_COLD bool load_partners(vector y[GROUP], const bench *b, const sheet *s, uint64_t row, uint32_t first_lane, int rows,
                           int count) {
    bool exact = true;
    memset(y, 0, GROUP * sizeof *y);
    for (int lane = 0; lane < count; lane++) {
        uint64_t across = first_lane + (uint64_t)lane, fold = s->fold > 1 ? across / b->box.width : 0;
        for (int j = 0; j < rows; j++) {
            uint64_t r = row + (uint64_t)j, at = s->position + r * s->fold + fold;
            if (b->launch->pairing == SR_PAIR_GATHER)
                at = b->task->gather[s->first + r * s->pitch + across];
            sr_number number = sr_load(b->launch->rules.y_dtype, b->task->y, at);
            y[j][lane] = number.high;
            exact &= number.low == 0;
        }
    }
    return exact;
}

SR_INLINE bool try_group(bench *b, const sheet *s, sr_dtype dtype, uint32_t needs, uint64_t row, uint32_t first_lane,
                         int rows, int count) {
    const sr_rules *rules = &b->launch->rules;
    uint64_t across = row * s->pitch + first_lane;
    vector x[GROUP], y[GROUP];
    if (!load_group(x, dtype, b->task->x, s->first + across, s->pitch, rows, count))
        return false;
    if (!(needs & SR_NEED_DOT)) {
        memcpy(y, x, sizeof y);
    } else {
        sr_pairing pairing = b->launch->pairing;
        bool alike = pairing == SR_PAIR_SAME || (pairing == SR_PAIR_VECTOR && b->task->columns == 1);
        uint64_t first = pairing == SR_PAIR_SAME ? s->first : s->position;
        if (alike ? !load_group(y, rules->y_dtype, b->task->y, first + across, s->pitch, rows, count)
                  : !load_partners(y, b, s, row, first_lane, rows, count))
            return false;
    }
    bool narrow = sr_is_narrow(dtype) && (!(needs & SR_NEED_DOT) || sr_is_narrow(rules->y_dtype));
    return lanes_add(&b->state[first_lane / LANES], needs, rules, x, y, rows, b->screen, narrow,
                     (int64_t)(s->position + row * s->fold), s->fold);
}

SR_COLD void add_group_slowly(bench *b, const sheet *s, uint64_t row, uint32_t first_lane, int rows, int count) {
    for (uint32_t lane = first_lane; lane < first_lane + (uint32_t)count; lane++) {
        uint64_t position = s->position + row * s->fold + lane / b->box.width;
        add_slowly(b, lane % b->box.width, position, position + (uint64_t)rows * s->fold, s->fold);
    }
}

/* What to ask for while `rows` rows are read from `lane` on, in a sheet whose rows lie end to end. */
SR_INLINE const char *ahead_of(const bench *b, const sheet *s, uint64_t size, uint64_t row, uint64_t rows,
                               uint64_t lane) {
    return (const char *)b->task->x + (s->first + row * s->pitch + lane * rows) * size +
           sr_max(AHEAD_BYTES, rows * s->pitch * size);
}

/* Before `rows` rows of `count` lanes are read, asks for as much of what comes later: in the order of memory if the
 * sheet's rows lie end to end, else the same lanes of the next rows. */
SR_INLINE void fetch_ahead(const bench *b, const sheet *s, uint64_t size, uint64_t row, uint64_t rows, uint64_t lane,
                           uint64_t count) {
    const char *first = (const char *)b->task->x + (s->first + row * s->pitch) * size;
    uint64_t pitch = s->pitch * size;
    if (s->pitch == s->width) {
        first = ahead_of(b, s, size, row, rows, lane);
        SR_UNROLL
        for (uint64_t at = 0; at < rows * count * size; at += 64)
            __builtin_prefetch(first + at, 0, 2);
    } else if (lane * size % 64 == 0) {
        SR_UNROLL
        for (uint64_t j = rows; j < 2 * rows; j++)
            __builtin_prefetch(first + j * pitch + lane * size, 0, 2);
    }
}

/* One vector of lanes, for up to GROUP rows. */
SR_INLINE void sweep_group(bench *b, const sheet *s, sr_dtype dtype, uint32_t needs, uint64_t row, uint32_t lane) {
    int rows = (int)sr_min(GROUP, s->rows - row), count = (int)sr_min(LANES, s->width - lane);
    if (__builtin_expect(!b->waiting && try_group(b, s, dtype, needs, row, lane, rows, count), 1)) {
        b->penalty = 0;
        return;
    }
    if (b->waiting) {
        b->waiting--;
    } else {
        b->waiting = b->penalty / 4;
        b->penalty = (uint32_t)sr_min(2 * b->penalty + 1, (uint64_t)4 * MOST_PENALTY);
    }
    sheet copy = *s;
    add_group_slowly(b, &copy, row, lane, rows, count);
}

SR_COLD void add_leftovers(bench *b, int sum, uint32_t first_lane, const vector *left) {
    for (uint32_t lane = 0; lane < LANES; lane++) {
        uint32_t column = (first_lane + lane) % b->box.width;
        sr_cell_add_finite(&b->cell[column], sum, (*left)[lane], spill_of(b, column));
    }
}

/* For values far from overflow. */
SR_INLINE void add_vector(bench *b, int sum, uint32_t lane, vector x) {
    vector *term = b->state[lane / LANES].sum[sum];
    SR_UNROLL
    for (int level = 0; level < LEVELS; level++) {
        term[level] = two_sum(term[level], x, &x);
        if (!any((mask)size_of(x)))
            return;
    }
    vector left = x;
    add_leftovers(b, sum, lane, &left);
}

/* Two vectors of lanes of f32. False if it added nothing. */
SR_INLINE bool try_floats(bench *b, const sheet *s, uint32_t needs, uint64_t row, int rows, uint32_t lane) {
    const float *x = (const float *)b->task->x + s->first + row * s->pitch + lane;
    const char *ahead = s->pitch == s->width ? ahead_of(b, s, sizeof *x, row, (uint64_t)rows, lane) : (const char *)x;
    float scale[2 * LANES];
    if (lane + 2 * LANES > s->width || !floats_are_close(x, s->pitch, rows, scale))
        return false;
    for (uint32_t half = 0; half < 2 * LANES; half += LANES) {
        vector sum, squares[2];
        add_close_floats(x + half, s->pitch, rows, scale + half, ahead + half * (size_t)rows * sizeof *x,
                         needs & SR_NEED_SQUARES, &sum, squares);
        if (needs & SR_NEED_SUM)
            add_vector(b, SR_SUM, lane + half, sum);
        for (int i = 0; needs & SR_NEED_SQUARES && i < 2; i++)
            add_vector(b, SR_SQUARES, lane + half, squares[i]);
    }
    return true;
}

/* Takes the sheet in blocks of `rows` rows from `row` on, and gives the first row that is left. */
SR_INLINE uint64_t sweep_floats(bench *b, const sheet *s, uint32_t needs, uint64_t row, int rows) {
    for (uint64_t end = row + (uint64_t)rows; end <= s->rows; row = end, end += (uint64_t)rows) {
        for (uint32_t lane = 0; lane < s->width; lane += 2 * LANES) {
            if (s->pitch != s->width)
                fetch_ahead(b, s, sizeof(float), row, (uint64_t)rows, lane, (uint64_t)2 * LANES);
            if (__builtin_expect(try_floats(b, s, needs, row, rows, lane), 1))
                continue;
            for (uint64_t group = row; group < end; group += GROUP)
                for (uint32_t half = lane; half < lane + 2 * LANES && half < s->width; half += LANES)
                    sweep_group(b, s, SR_F32, needs, group, half);
        }
    }
    return row;
}

/* Rows that lie far apart share a cache set, so few of them can be read twice. */
SR_INLINE void sweep_as(bench *b, sheet s, sr_dtype dtype, uint32_t needs, bool floats) {
    uint64_t row = 0;
    b->penalty = b->waiting = 0;
    for (uint32_t lane = 0; lane < s.width; lane += LANES)
        lanes_start(&b->state[lane / LANES], needs);
    if (floats && isnan(b->launch->rules.missing.high)) {
        if (s.pitch == FOLDED_WIDTH && s.width == FOLDED_WIDTH) {
            sheet narrow = {s.first, FOLDED_WIDTH, s.position, s.rows, FOLDED_WIDTH, s.fold};
            row = sweep_floats(b, &narrow, needs, row, MOST_FLOAT_ROWS);
        }
        row = sweep_floats(b, &s, needs, row, GROUP);
    }
    for (; row < s.rows; row += GROUP) {
        for (uint32_t lane = 0; lane < s.width; lane += LANES) {
            fetch_ahead(b, &s, sr_dtype_size(dtype), row, GROUP, lane, LANES);
            sweep_group(b, &s, dtype, needs, row, lane);
        }
    }
    for (uint32_t lane = 0, column = 0, fold = 0; lane < s.width; lane++) {
        lanes_drain(&b->state[lane / LANES], (int)(lane % LANES), &b->cell[column], needs, &b->launch->rules,
                    (int64_t)(b->task->first_index + fold), spill_of(b, column));
        if (++column == b->box.width) {
            column = 0;
            fold++;
        }
    }
}

/* The commonest jobs get a loop of their own. */
SR_COLD void sweep(bench *b, sheet s) {
    const uint32_t spread = SR_NEED_SUM | SR_NEED_SQUARES;
    sr_dtype dtype = b->launch->rules.dtype;
    uint32_t needs = b->launch->rules.needs & ~(uint32_t)SR_NEED_COUNT;
    if (dtype == SR_F32 && needs == SR_NEED_SUM)
        sweep_as(b, s, SR_F32, SR_NEED_SUM, true);
    else if (dtype == SR_F64 && needs == SR_NEED_SUM)
        sweep_as(b, s, SR_F64, SR_NEED_SUM, false);
    else if (dtype == SR_F32 && needs == spread)
        sweep_as(b, s, SR_F32, spread, true);
    else if (dtype == SR_F32 && needs == SR_NEED_SQUARES)
        sweep_as(b, s, SR_F32, SR_NEED_SQUARES, true);
    else if (dtype == SR_F64 && needs == spread)
        sweep_as(b, s, SR_F64, spread, false);
    else
        sweep_as(b, s, dtype, needs, false);
}

/* Positions begin to end - 1, which lie in one stretch. */
SR_INLINE void add_stretch(bench *b, uint64_t begin, uint64_t end) {
    const sr_task *task = b->task;
    uint32_t width = b->box.width, fold = 1;
    if (width == task->columns && (end - begin) >= (uint64_t)GROUP * FOLDED_WIDTH)
        while (width * fold < FOLDED_WIDTH || (width * fold % FOLDED_WIDTH && width * fold < 16 * LANES))
            fold++;
    else if (width == task->columns && width < LANES)
        fold = LANES / width;
    uint64_t rows = (end - begin) / fold;
    /* A missing value that is no double would match the wrong elements. */
    if (!task->order && rows >= GROUP / 2 && b->launch->rules.missing.low == 0) {
        sweep(b, (sheet){b->box.base + sr_position_offset(task, begin), task->columns * fold, begin, rows, width * fold,
                         fold});
        begin += rows * fold;
    }
    for (uint32_t column = 0; begin < end && column < width; column++)
        add_slowly(b, column, begin, end, 1);
}

#endif
