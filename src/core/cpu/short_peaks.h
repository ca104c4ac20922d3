/* The extremes of short cells, one in each of the lanes of native_lanes.h. */
#ifndef SR_CORE_CPU_SHORT_PEAKS_H
#define SR_CORE_CPU_SHORT_PEAKS_H

#include "core/cpu/native_lanes.h"
#include "core/ops/finish.h"

enum { TRANSPOSED_BYTES = 32 << 10 };

SR_INLINE void transpose_as(char *to, lines in, size_t size) {
    for (uint32_t lane = 0; lane < in.lanes; lane++) {
        const char *from = in.x + lane * in.rows * size;
        look_ahead(&(lookahead){(uintptr_t)from + PAGE, 0});
#pragma GCC unroll 4
        for (uint64_t row = 0; row < in.rows; row++)
            memcpy(to + row * in.pitch + lane * size, from + row * size, size);
    }
}

/* Those of 2 * LANES lanes. A float's key, as it is held, is its rank: see sr_rank. */
SR_INLINE void load_float_peaks(vector x[2], const char *keys, const sr_radix *radix, sr_dtype dtype, size_t lane) {
    if (dtype == SR_F64) {
        SR_UNROLL
        for (size_t half = 0; half < 2; half++) {
            const mask ranks = (mask)load_longs(SR_F64, keys + (lane + half * LANES) * sizeof(double));
            x[half] = (vector)(ranks ^ ((ranks < 0) & INT64_MAX));
        }
    } else if (dtype == SR_F32) {
        const ints ranks = (ints)load_words(SR_F32, keys + lane * sizeof(float)),
                   bits = ranks ^ (ranks >> 31 & INT32_MAX);
        x[0] = from_floats(&bits);
        x[1] = from_floats((const float *)&bits + LANES);
    } else {
        for (uint32_t i = 0; i < 2 * LANES; i++)
            ((double *)x)[i] = sr_value_of(radix, key_of_peak(keys, radix, (uint32_t)lane + i)).high;
    }
}

/* Both ends must be finite, whichever is wanted, since a NaN may be at either. */
SR_INLINE void write_float_peaks(sr_short_groups *cells, uint32_t op, const char *keys, const char *others,
                                 const sr_radix *radix, sr_dtype dtype) {
    void *to = results_of_op(cells, op);
    const bool is_wide = cells->spec->finish[op].type == SR_F64;
    for (size_t lane = 0, end = (size_t)cells->groups * TILE_WIDTH; lane < end; lane += (size_t)2 * LANES) {
        vector x[2], other[2];
        mask finite = all_if(true);
        load_float_peaks(x, keys, radix, dtype, lane);
        load_float_peaks(other, others, radix, dtype, lane);
        SR_UNROLL
        for (size_t half = 0; half < 2; half++) {
            typedef float narrow __attribute__((vector_size(LANES * sizeof(float))));
            const narrow rounded = __builtin_convertvector(x[half], narrow);
            finite &= (size_of(x[half]) < SR_INFINITY) & (size_of(other[half]) < SR_INFINITY);
            if (is_wide)
                memcpy((double *)to + lane + half * LANES, &x[half], sizeof *x);
            else
                memcpy((float *)to + lane + half * LANES, &rounded, sizeof rounded);
        }
        if (SR_RARELY(any(~finite)))
            cells->wrong |= (uint64_t)1 << lane / TILE_WIDTH;
    }
}

SR_INLINE void write_integer_peaks(sr_i192 *to, const char *keys, sr_radix radix, uint32_t count) {
    for (uint32_t lane = 0; lane < count; lane++) {
        const uint64_t key = key_of_peak(keys, &radix, lane);
        to[lane] = sr_i192_of(radix.dtype == SR_BOOL ? key != 0 : (sr_i128)key - radix.bias);
    }
}

SR_COLD void put_peaks(sr_short_groups *cells, lines in, bool absolute) {
    const sr_dtype dtype = cells->spec->dtype;
    const sr_radix radix = sr_radix_of(dtype, absolute);
    peaks found;
    find_native_peaks(&found, &radix, in);
    for (uint32_t k = 0; k < cells->spec->ops; k++) {
        const sr_finish op = cells->spec->finish[k];
        if (op.kind != SR_OF_EXTREME || sr_has_extreme(SR_ACC_ABSOLUTE, op.source) != absolute)
            continue;
        const bool is_minimum = sr_has_extreme(SR_ACC_MINIMA, op.source);
        const char *keys = is_minimum ? found.least : found.most, *others = is_minimum ? found.most : found.least;
        if (dtype == SR_F64)
            write_float_peaks(cells, k, keys, others, &radix, SR_F64);
        else if (dtype == SR_F32)
            write_float_peaks(cells, k, keys, others, &radix, SR_F32);
        else if (sr_is_float(dtype))
            write_float_peaks(cells, k, keys, others, &radix, dtype);
        else
            write_integer_peaks(results_of_op(cells, k), keys, radix, in.lanes);
    }
}

/* The lanes are whole cache lines. Cells that are rows are first copied into columns. */
void DENSE(sr_find_short_peaks)(sr_short_groups *cells) {
    const sr_task *task = cells->task;
    const uint32_t size = sr_dtype_size(cells->spec->dtype), accumulators = cells->spec->accumulators;
    const uint64_t room = task->columns > 1 ? UINT64_MAX : TRANSPOSED_BYTES / (task->length * size * TILE_WIDTH);
    cells->groups = (uint32_t)sr_min(cells->groups, room);
    cells->groups -= cells->groups % (uint32_t)sr_divide_up(CACHE_LINE / TILE_WIDTH, size);
    const uint32_t lanes = cells->groups * TILE_WIDTH;
    lines in = {cells->x, task->length, task->columns * size, lanes, size, (uint64_t)lanes * size};
    if (lanes == 0)
        return;
    _Alignas(CACHE_LINE) char transposed[TRANSPOSED_BYTES + SR_SHORT_CELL * CACHE_LINE];
    if (task->columns == 1) {
        in.pitch =
            ((uint64_t)lanes * size) | CACHE_LINE; /* an odd count of lines, so that a column spreads over the cache */
        SR_UNROLL
        for (size_t constant = 1; constant <= 8; constant *= 2)
            if (size == constant)
                transpose_as(transposed, in, constant);
        in.x = transposed;
    }
    if (accumulators & SR_ACC_EXTREMES & SR_ACC_ABSOLUTE)
        put_peaks(cells, in, true);
    if (accumulators & SR_ACC_EXTREMES & ~(uint32_t)SR_ACC_ABSOLUTE)
        put_peaks(cells, in, false);
}

#endif
