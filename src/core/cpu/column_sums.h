/* Plain sums down many columns of f32 or f64, in the order of memory. Each lane has two or three levels, as in
 * lane_sums.h. They are chosen for the rows before, and stand only if the range that the pass finds allows them. */
#ifndef SR_CORE_CPU_COLUMN_SUMS_H
#define SR_CORE_CPU_COLUMN_SUMS_H

#include "core/cpu/dense.h"
#include "core/cpu/one_pass_sum.h"

enum {
    LEAST_STREAMED_WIDTH = 64,
    LEAST_STREAMED_ROWS = 64,
    BAND_K = 8,       /* a band has 2^BAND_K rows */
    ROWS_AT_ONCE = 4, /* that are added to the levels in registers */
    MOST_DEPTH = 3,
    HEADROOM = 2, /* binades */
    COLUMN_CHUNK = 2 * LANES
};

typedef struct {
    vector level[SR_CPU_BOX_WIDTH / LANES][MOST_DEPTH];
    double bias[MOST_DEPTH];
    int top, depth;
} column_levels;

SR_INLINE bool has_column_sums(const sr_dense_sheet *s) {
    const sr_spec *spec = &s->launch->spec;
    return sr_is_plain_sum(spec) && (spec->dtype == SR_F32 || spec->dtype == SR_F64) &&
           s->width >= LEAST_STREAMED_WIDTH && s->rows >= LEAST_STREAMED_ROWS;
}

SR_INLINE bool levels_hold(const column_levels *c, range r) {
    return r.top <= c->top && c->top - (c->depth - 1) * (52 - BAND_K) + BAND_K - r.unit <= 53;
}

/* False if none suit the range. The last level has no bias. */
SR_INLINE bool choose_levels(column_levels *c, range r) {
    c->top = r.top + HEADROOM;
    c->depth = 2;
    c->depth += !levels_hold(c, r);
    if (c->top < LEAST_TOP || c->top > MOST_TOP || !levels_hold(c, r))
        return false;
    for (int i = 0; i < c->depth; i++)
        c->bias[i] = i + 1 < c->depth ? 3 * power_of_two(c->top - i * (52 - BAND_K) + BAND_K) : 0;
    return true;
}

SR_INLINE void add_column_chunk(vector to[2][MOST_DEPTH], sr_dtype dtype, int depth, const char *from, size_t pitch,
                                sizes *seen) {
    SR_UNROLL
    for (size_t half = 0; half < 2; half++) {
        vector level[MOST_DEPTH] = {to[half][0], to[half][1], to[half][2]};
        SR_UNROLL
        for (size_t row = 0; row < ROWS_AT_ONCE; row++) {
            const char *at = from + row * pitch + half * LANES * sr_dtype_size(dtype);
            vector x = dtype == SR_F32 ? from_floats(at) : load_longs(dtype, at);
            if (dtype == SR_F64)
                note_doubles(seen, x);
            if (half == 0) {
                look_ahead(&(lookahead){(uintptr_t)at + ROWS_AT_ONCE * pitch, 0});
                if (dtype == SR_F32)
                    note_floats(seen, load_words(dtype, at));
            }
            SR_UNROLL
            for (int i = 0; i + 1 < depth; i++) {
                const vector next = level[i] + x;
                x = subtract(x, subtract(next, level[i]));
                level[i] = next;
            }
            level[depth - 1] += x;
        }
        SR_UNROLL
        for (int i = 0; i < depth; i++)
            to[half][i] = level[i];
    }
}

SR_INLINE range add_band_as(column_levels *c, const sr_dense_sheet *s, sr_dtype dtype, int depth, uint64_t row,
                            uint64_t end) {
    const size_t size = sr_dtype_size(dtype), pitch = s->pitch * size;
    const uint32_t width = s->width;
    sizes seen = {{0}, {0}};
    for (const char *x = s->x; row < end; row += ROWS_AT_ONCE)
        for (uint32_t lane = 0; lane < width; lane += COLUMN_CHUNK)
            add_column_chunk(&c->level[lane / LANES], dtype, depth,
                             x + row * pitch + chunk_start(width, COLUMN_CHUNK, lane) * size, pitch, &seen);
    return range_of(seen, dtype, precision_of(dtype), false);
}

/* Starts the levels, adds whole sets of ROWS_AT_ONCE to them, and gives their range. */
SR_COLD range add_column_band(column_levels *c, const sr_dense_sheet *s, uint64_t row, uint64_t end) {
    for (uint64_t part = 0; part < sr_round_up(s->width, COLUMN_CHUNK) / LANES; part++)
        for (int i = 0; i < MOST_DEPTH; i++)
            c->level[part][i] = splat(c->bias[i]);
    if (s->launch->spec.dtype == SR_F32)
        return c->depth == 2 ? add_band_as(c, s, SR_F32, 2, row, end) : add_band_as(c, s, SR_F32, 3, row, end);
    return c->depth == 2 ? add_band_as(c, s, SR_F64, 2, row, end) : add_band_as(c, s, SR_F64, 3, row, end);
}

SR_INLINE void drain_column_levels(const column_levels *c, const sr_dense_sheet *s) {
    for (uint32_t lane = 0; lane < s->width; lane++) {
        const uint32_t place = place_of_lane(s->width, COLUMN_CHUNK, lane);
        for (int i = 0; i < c->depth; i++)
            sr_cell_add_term(&s->cells[s->column[lane]], SR_SUM, c->level[place / LANES][i][place % LANES] - c->bias[i],
                             spill_of_lane(s, lane));
    }
}

/* Gives how many rows it added. The first few are read once more, to choose the levels. */
SR_COLD uint64_t add_column_sums(const sr_dense_sheet *s) {
    const uint64_t rows = s->rows - s->rows % ROWS_AT_ONCE;
    column_levels c;
    c.depth = 2;
    memset(c.bias, 0, sizeof c.bias);
    range found = add_column_band(&c, s, 0, ROWS_AT_ONCE);
    uint64_t row = 0;
    while (row < rows && choose_levels(&c, found)) {
        for (uint64_t end; row < rows; row = end) {
            end = sr_min(rows, row + (1 << BAND_K));
            found = add_column_band(&c, s, row, end);
            if (!levels_hold(&c, found))
                break;
            drain_column_levels(&c, s);
        }
    }
    return row;
}

#endif
