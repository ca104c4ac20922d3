/* Extremes with no indices, and counts of integers that are not 0, in lanes as wide as the elements. The loops are over
 * one cache line, in a form that compilers turn into vector code. */
#ifndef SR_CORE_CPU_NATIVE_LANES_H
#define SR_CORE_CPU_NATIVE_LANES_H

#include "base/memory.h"
#include "base/tuning.h"
#include "core/cpu/dense.h"
#include "core/cpu/tile.h"
#include "core/select/radix_key.h"

enum {
    LEAST_NATIVE_ROWS = 32,
    FIRST_SLICE = SR_TUNED(16 << 10, 1), /* elements; each later one is longer, and a NaN undoes only its own */
    MOST_SLICE_ROWS = 1 << 24,
    LINES = SR_CPU_BOX_WIDTH * sizeof(uint64_t) / CACHE_LINE,
    LINES_AT_ONCE = 64, /* and so the most rows, whose count a byte must hold */
    LEAST_ROWS_AT_ONCE = 8
};

/* The least and greatest radix keys of each lane, with the top bit flipped, as they compare when signed. */
typedef struct {
    _Alignas(CACHE_LINE) char least[LINES * CACHE_LINE], most[LINES * CACHE_LINE];
} peaks;

/* Rows of `lanes` that are `pitch` bytes apart. Each may be several of the sheet's, which then lie end to end. */
typedef struct {
    const char *x;
    uint64_t rows, pitch;
    uint32_t lanes, size;
    uint64_t next; /* the byte that will be read after them */
} lines;

SR_INLINE bool has_native_lanes(const sr_dense_sheet *s) {
    const sr_spec *spec = &s->launch->spec;
    const uint32_t size = sr_dtype_size(spec->dtype);
    uint32_t taken = SR_ACC_COUNT | (s->keeps_indices ? 0 : SR_ACC_EXTREMES);
    taken |= (sr_is_integer(spec->dtype) ? SR_ACC_INFS_NONZEROS : 0) | (spec->dtype == SR_BOOL ? SR_ACC_SUMS : 0);
    return !(spec->accumulators & ~taken) && !(sr_is_float(spec->dtype) && size == 1) &&
           !(spec->dtype == SR_F64 && s->is_one_cell) && s->rows >= LEAST_NATIVE_ROWS &&
           (s->width * size >= CACHE_LINE || s->pitch == s->width);
}

/* As sr_radix_key. */
#define NATIVE_LOOPS(bits)                                                                                             \
    SR_INLINE void find_peaks_##bits(char *least, char *most, const sr_radix *radix, lines in, uintptr_t ahead) {      \
        enum { COUNT = CACHE_LINE * 8 / (bits) };                                                                      \
        const uint##bits##_t flip = (uint##bits##_t)radix->flip, carry = (uint##bits##_t)radix->carry;                 \
        const uint##bits##_t bias = (uint##bits##_t)(radix->bias ^ radix->sign);                                       \
        int##bits##_t low[COUNT], high[COUNT];                                                                         \
        memcpy(low, least, CACHE_LINE);                                                                                \
        memcpy(high, most, CACHE_LINE);                                                                                \
        for (uint64_t row = 0; row < in.rows; row++) {                                                                 \
            const int##bits##_t *x = (const int##bits##_t *)(in.x + row * in.pitch);                                   \
            look_ahead(&(lookahead){(uintptr_t)x + ahead, 0});                                                         \
            for (int i = 0; i < COUNT; i++) {                                                                          \
                const uint##bits##_t own = (uint##bits##_t)x[i], negative = x[i] < 0 ? UINT##bits##_MAX : 0;           \
                const int##bits##_t key = (int##bits##_t)(((own ^ (negative & flip)) + (negative & carry)) ^ bias);    \
                low[i] = (int##bits##_t)(key < low[i] ? key : low[i]);                                                 \
                high[i] = (int##bits##_t)(key > high[i] ? key : high[i]);                                              \
            }                                                                                                          \
        }                                                                                                              \
        memcpy(least, low, CACHE_LINE);                                                                                \
        memcpy(most, high, CACHE_LINE);                                                                                \
    }                                                                                                                  \
    SR_INLINE void count_zeros_##bits(uint32_t *restrict zeros, lines in, uintptr_t ahead) {                           \
        enum { COUNT = CACHE_LINE * 8 / (bits) };                                                                      \
        uint##bits##_t found[COUNT] = {0};                                                                             \
        for (uint64_t row = 0; row < in.rows; row++) {                                                                 \
            const uint##bits##_t *x = (const uint##bits##_t *)(in.x + row * in.pitch);                                 \
            look_ahead(&(lookahead){(uintptr_t)x + ahead, 0});                                                         \
            for (int i = 0; i < COUNT; i++)                                                                            \
                found[i] = (uint##bits##_t)(found[i] + (x[i] == 0));                                                   \
        }                                                                                                              \
        for (int i = 0; i < COUNT; i++)                                                                                \
            zeros[i] += (uint32_t)found[i];                                                                            \
    }
NATIVE_LOOPS(8)
NATIVE_LOOPS(16)
NATIVE_LOOPS(32)
NATIVE_LOOPS(64)
#define FOR_SIZE(size, name, ...)                                                                                      \
    ((size) == 1   ? name##_8(__VA_ARGS__)                                                                             \
     : (size) == 2 ? name##_16(__VA_ARGS__)                                                                            \
     : (size) == 4 ? name##_32(__VA_ARGS__)                                                                            \
                   : name##_64(__VA_ARGS__))

/* Into the peaks if there is a radix, and else into the counts of zeros. */
SR_COLD void scan_lines(lines in, const sr_radix *radix, peaks *found, uint32_t *zeros) {
    const uint32_t chunk = CACHE_LINE / in.size, bytes = in.lanes * in.size;
    const uint64_t step = sr_max(LEAST_ROWS_AT_ONCE, LINES_AT_ONCE * CACHE_LINE / bytes);
    for (uint64_t row = 0; row < in.rows; row += step) {
        const uintptr_t ahead = row + step < in.rows ? step * in.pitch : in.next - row * in.pitch;
        for (uint32_t at = 0; at < bytes; at += CACHE_LINE) {
            const lines line = {in.x + row * in.pitch + chunk_start(bytes, CACHE_LINE, at), sr_min(step, in.rows - row),
                                in.pitch, chunk, .size = in.size};
            if (radix)
                FOR_SIZE(in.size, find_peaks, found->least + at, found->most + at, radix, line, ahead);
            else
                FOR_SIZE(in.size, count_zeros, zeros + (size_t)at / CACHE_LINE * chunk, line, ahead);
        }
    }
}

SR_INLINE void find_native_peaks(peaks *found, const sr_radix *radix, lines in) {
    const uint32_t bytes = (uint32_t)sr_round_up((uint64_t)in.lanes * in.size, CACHE_LINE);
    const uint64_t signs = UINT64_MAX / (2 * radix->sign - 1) * radix->sign, others = ~signs;
    for (uint32_t at = 0; at < bytes; at += sizeof signs) {
        memcpy(found->least + at, &others, sizeof others);
        memcpy(found->most + at, &signs, sizeof signs);
    }
    scan_lines(in, radix, found, NULL);
}

SR_INLINE uint64_t key_of_peak(const char *from, const sr_radix *radix, uint32_t place) {
    return sr_bits_at(from, radix->size, place) ^ radix->sign;
}

SR_INLINE void offer_keys(const sr_dense_sheet *s, const sr_radix *radix, uint32_t lane, uint64_t least,
                          uint64_t most) {
    const sr_spec *spec = &s->launch->spec;
    SR_UNROLL
    for (int k = 0; k < SR_EXTREMES; k++) {
        if (!sr_has_extreme(spec->accumulators, k) || sr_has_extreme(SR_ACC_ABSOLUTE, k) != radix->absolute)
            continue;
        const uint64_t key = sr_has_extreme(SR_ACC_MINIMA, k) ? least : most;
        sr_cell_offer(&s->cells[s->column[lane]], k, sr_value_of(radix, spec->dtype == SR_BOOL ? key != 0 : key), 0);
    }
}

/* False at a NaN or an infinity. What was offered before does no harm, since the elements may be offered again. */
SR_COLD bool offer_native_peaks(const sr_dense_sheet *s, lines in, bool absolute) {
    const sr_radix radix = sr_radix_of(s->launch->spec.dtype, absolute);
    peaks found;
    find_native_peaks(&found, &radix, in);
    const uint32_t cells = s->is_one_cell ? 1 : s->width;
    for (uint32_t first = 0; first < cells; first++) {
        uint64_t least = UINT64_MAX, most = 0;
        for (uint32_t lane = first; lane < in.lanes; lane += cells) {
            const uint32_t place =
                place_of_lane(in.lanes * in.size, CACHE_LINE, lane * in.size) >> __builtin_ctz(in.size);
            least = sr_min(least, key_of_peak(found.least, &radix, place));
            most = sr_max(most, key_of_peak(found.most, &radix, place));
        }
        if (!sr_is_finite(sr_value_of(&radix, least).high) || !sr_is_finite(sr_value_of(&radix, most).high))
            return false;
        offer_keys(s, &radix, first, least, most);
    }
    return true;
}

/* Of bools, that is also each of their sums. */
SR_COLD void count_native_nonzeros(const sr_dense_sheet *s, lines in) {
    uint32_t zeros[SR_CPU_BOX_WIDTH];
    memset(zeros, 0, sr_round_up(in.lanes, CACHE_LINE) * sizeof *zeros);
    scan_lines(in, NULL, NULL, zeros);
    const uint32_t cells = s->is_one_cell ? 1 : s->width;
    for (uint32_t first = 0; first < cells; first++) {
        sr_cell *cell = &s->cells[s->column[first]];
        uint64_t nonzeros = 0;
        for (uint32_t lane = first; lane < in.lanes; lane += cells)
            nonzeros += in.rows -
                        zeros[place_of_lane(in.lanes * in.size, CACHE_LINE, lane * in.size) >> __builtin_ctz(in.size)];
        cell->count[SR_NONZEROS] += nonzeros;
        for (int sum = 0; sum <= SR_SQUARES; sum++)
            if (sr_has_sum(s->launch->spec.accumulators, sum))
                sr_cell_add_term(cell, sum, (double)nonzeros, spill_of_lane(s, first));
    }
}

/* Gives how many rows it added. */
SR_COLD uint64_t add_native_lanes(const sr_dense_sheet *s) {
    const sr_spec *spec = &s->launch->spec;
    const uint32_t size = sr_dtype_size(spec->dtype), extremes = spec->accumulators & SR_ACC_EXTREMES;
    const uint32_t fold = (uint32_t)sr_divide_up(CACHE_LINE, (uint64_t)s->width * size);
    const bool is_float = sr_is_float(spec->dtype);
    const uint64_t rows = s->rows / fold;
    uint64_t row = 0, slice = is_float ? sr_max(LEAST_NATIVE_ROWS, FIRST_SLICE / s->width) : MOST_SLICE_ROWS;
    while (row < rows) {
        const uint64_t pitch = fold * s->pitch * size, count = sr_min(slice, rows - row);
        const lines in = {s->x + row * pitch, count, pitch, fold * s->width, size, count * pitch};
        if ((extremes & SR_ACC_ABSOLUTE && !offer_native_peaks(s, in, true)) ||
            ((extremes & ~(uint32_t)SR_ACC_ABSOLUTE || (is_float && !extremes)) && !offer_native_peaks(s, in, false)))
            break;
        if (spec->accumulators & (SR_ACC_INFS_NONZEROS | SR_ACC_SUMS))
            count_native_nonzeros(s, in);
        row += in.rows;
        slice = sr_min(MOST_SLICE_ROWS, 32 * slice);
    }
    return row * fold;
}

#endif
