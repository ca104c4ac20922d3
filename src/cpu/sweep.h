/* Adds one stretch of a box to its cells, with vectors across neighbouring elements.
 *
 * A narrow box is folded: `fold` of its rows, which lie end to end, are taken as one wide row. So one loop serves
 * wide columns, narrow columns and plain rows, which are a box of one column. */
#ifndef SR_CPU_SWEEP_H
#define SR_CPU_SWEEP_H

#include "cpu/kernels.h"
#include "cpu/lanes.h"
#include "plan/arrival.h"

enum {
    FOLDED_WIDTH = 2 * LANES, /* two vectors, so that one's additions cover the other's latency */
    MOST_PENALTY = 64,        /* groups that go straight to the slow path when the fast one keeps failing */
    AHEAD_BYTES = 2048
};

/* A run's working memory, on its thread's stack. */
typedef struct {
    const sr_launch *launch;
    const sr_task *task;
    sr_box box;
    bool screen; /* whether NaNs are to be expected */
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

/* The hardware follows a row, but not a sheet's rows from one group to the next. */
SR_INLINE void fetch_ahead(const char *group, uint64_t pitch_bytes, uint64_t width_bytes, uint64_t lane_bytes) {
    if (width_bytes <= 64) {
        for (uint64_t at = 0; lane_bytes == 0 && at < GROUP * pitch_bytes && at < (uint64_t)GROUP * 64; at += 64)
            __builtin_prefetch(group + AHEAD_BYTES + at);
    } else if (lane_bytes % 64 == 0) {
        SR_UNROLL
        for (uint64_t j = 0; j < GROUP; j++)
            __builtin_prefetch(group + (GROUP + j) * pitch_bytes + lane_bytes, 0, 2);
    }
}

SR_INLINE void sweep_as(bench *b, sheet s, sr_dtype dtype, uint32_t needs) {
    uint64_t size = sr_dtype_size(dtype);
    uint32_t penalty = 0, waiting = 0;
    for (uint32_t lane = 0; lane < s.width; lane += LANES)
        lanes_start(&b->state[lane / LANES], needs);
    for (uint64_t row = 0; row < s.rows; row += GROUP) {
        int rows = (int)sr_min(GROUP, s.rows - row);
        const char *group = (const char *)b->task->x + (s.first + row * s.pitch) * size;
        for (uint32_t lane = 0; lane < s.width; lane += LANES) {
            int count = (int)sr_min(LANES, s.width - lane);
            fetch_ahead(group, s.pitch * size, s.width * size, lane * size);
            if (__builtin_expect(!waiting && try_group(b, &s, dtype, needs, row, lane, rows, count), 1)) {
                penalty = 0;
                continue;
            }
            if (waiting) {
                waiting--;
            } else {
                waiting = penalty / 4;
                penalty = (uint32_t)sr_min(2 * penalty + 1, (uint64_t)4 * MOST_PENALTY);
            }
            sheet copy = s;
            add_group_slowly(b, &copy, row, lane, rows, count);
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
        sweep_as(b, s, SR_F32, SR_NEED_SUM);
    else if (dtype == SR_F64 && needs == SR_NEED_SUM)
        sweep_as(b, s, SR_F64, SR_NEED_SUM);
    else if (dtype == SR_F32 && needs == spread)
        sweep_as(b, s, SR_F32, spread);
    else if (dtype == SR_F64 && needs == spread)
        sweep_as(b, s, SR_F64, spread);
    else
        sweep_as(b, s, dtype, needs);
}

/* Positions begin to end - 1, which lie in one stretch. */
SR_INLINE void add_stretch(bench *b, uint64_t begin, uint64_t end) {
    const sr_task *task = b->task;
    uint32_t width = b->box.width, fold = 1;
    if (width == task->columns && (end - begin) >= (uint64_t)GROUP * FOLDED_WIDTH)
        while (width * fold < FOLDED_WIDTH || (width * fold % LANES && width * fold < 16 * LANES))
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
