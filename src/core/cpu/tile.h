/* A tile: up to 64 rows of 16 elements, as doubles, with bounds on their exponents. It stays in the first-level cache
 * while each accumulator takes a pass over it, so only loading depends on the dtype, and no loop on the set of ops. */
#ifndef SR_CORE_CPU_TILE_H
#define SR_CORE_CPU_TILE_H

#include "core/cpu/simd.h"

enum { TILE_WIDTH = 16, TILE_ROWS = 64, ACROSS = TILE_WIDTH / LANES, NOT_FINITE = 1025 };

typedef union {
    vector part[ACROSS];
    double lane[TILE_WIDTH];
} tile_row;

typedef union {
    mask part[ACROSS];
    uint64_t lane[TILE_WIDTH];
} tile_counts;

/* Each element is 0, or a multiple of 2^unit with at most `bits` significant bits and 2^least <= |x| < 2^top.
 * With a NaN or an infinity among them, top is NOT_FINITE. */
typedef struct {
    int top, least, unit, bits;
} range;

/* A load waits for a recent store whose address has the same low 12 bits. Passes write behind where they read, so
 * that does not happen if all arrays start a page, as a mapped file nearly does. */
enum { PAGE = 4096, CACHE_LINE = 64 };

typedef struct {
    _Alignas(PAGE) tile_row row[TILE_ROWS];
    uint32_t rows;
    range range;
} tile;

/* Every pass asks for a little of the input to come at each row, so that memory is never idle. */
typedef struct {
    uintptr_t at, step;
} lookahead;

SR_INLINE void look_ahead(lookahead *ahead) {
    __builtin_prefetch((const void *)ahead->at, 0, 2); // NOLINT(performance-no-int-to-ptr): it may be past the input
    ahead->at += ahead->step;
}

SR_INLINE int larger_int(int a, int b) {
    return a > b ? a : b;
}

SR_INLINE int smaller_int(int a, int b) {
    return a < b ? a : b;
}

/* The largest size so far, and the largest negated size, which is that of the smallest but 0. Of a double, only the
 * upper word counts. */
typedef struct {
    uints most, negated;
} sizes;

SR_INLINE void note_doubles(sizes *seen, vector x) {
    mask size = (mask)size_of(x);
    seen->most = larger_uints(seen->most, (uints)size);
    seen->negated = larger_uints(seen->negated, (uints)-size);
}

SR_INLINE void note_floats(sizes *seen, uints x) {
    uints size = x & INT32_MAX;
    seen->most = larger_uints(seen->most, size);
    seen->negated = larger_uints(seen->negated, -size);
}

/* `format` is what was noted, SR_F32 or SR_F64. The complement of a negated size is one less than the size, so a power
 * of two counts as of the binade below. */
SR_INLINE range range_of(sizes seen, sr_dtype format, int bits, bool whole) {
    const bool wide = format == SR_F64;
    const int shift = wide ? 20 : 23, bias = wide ? 1023 : 127, smallest = wide ? -1074 : -149;
    uint32_t most = 0, negated = 0;
    for (int i = 0; i < 2 * LANES; i++) {
        uint32_t counts = wide && i % 2 == 0 ? 0 : UINT32_MAX;
        most = (seen.most[i] & counts) > most ? seen.most[i] & counts : most;
        negated = (seen.negated[i] & counts) > negated ? seen.negated[i] & counts : negated;
    }
    if (negated == 0)
        return (range){0, 0, 0, bits};
    int high = (int)(most >> shift), low = (int)(~negated >> shift), least = low ? low - bias : smallest;
    return (range){high > 2 * bias ? NOT_FINITE : high - bias + 1, least,
                   larger_int(least - bits + 1, whole ? 0 : smallest), bits};
}

SR_INLINE int precision_of(sr_dtype dtype) {
    switch (dtype) {
    case SR_F32:
        return 24;
    case SR_F16:
        return 11;
    case SR_BF16:
        return 8;
    case SR_F8E4M3:
    case SR_F8E4M3FNUZ:
        return 4;
    case SR_F8E5M2:
    case SR_F8E5M2FNUZ:
        return 3;
    case SR_F8E8M0:
        return 1;
    default:
        return smaller_int(8 * (int)sr_dtype_size(dtype), 53);
    }
}

/* As sr_from_f16. Nothing here is subnormal, which would be slow. */
SR_INLINE floats floats_of_f16(uints bits) {
    ints size = (ints)(bits & 0x7fff);
    uints normal = (((uints)size << 13) + (112U << 23)) | ((uints)(size >= 0x7c00) & 0xffU << 23);
    uints small = (uints)(__builtin_convertvector(size, floats) * 0x1p-24F);
    return (floats)(pick(size < 0x400, small, normal) | (bits & 0x8000) << 16);
}

/* As sr_from_fnuz. */
SR_INLINE floats floats_of_fnuz(uints bits, int fraction_bits) {
    const uint32_t bias = 64U >> fraction_bits;
    ints size = (ints)(bits & 0x7f);
    uints normal = ((uints)size << (23 - fraction_bits)) + ((127 - bias) << 23);
    float unit = sr_float((128 - bias - (uint32_t)fraction_bits) << 23);
    uints small = (uints)(__builtin_convertvector(size, floats) * unit);
    return (floats)(pick(size < 1 << fraction_bits, small, normal) | (bits & 0x80) << 24 | (uints)(bits == 0x80));
}

/* 2 * LANES elements of up to 4 bytes, as f32 or i32. A u32 comes out 2^31 too small. */
SR_INLINE uints load_words(sr_dtype dtype, const char *from) {
    uints bits;
    if (sr_dtype_size(dtype) == 4)
        memcpy(&bits, from, sizeof bits);
    else
        bits = widen(from, sr_dtype_size(dtype));
    switch (dtype) {
    case SR_F16:
        return (uints)floats_of_f16(bits);
    case SR_BF16:
        return bits << 16;
    case SR_F8E4M3:
        return (uints)(floats_of_f16((bits & 0x80) << 8 | (bits & 0x7f) << 7) * 256) | (uints)((bits & 0x7f) == 0x7f);
    case SR_F8E5M2:
        return (uints)floats_of_f16(bits << 8);
    case SR_F8E4M3FNUZ:
        return (uints)floats_of_fnuz(bits, 3);
    case SR_F8E5M2FNUZ:
        return (uints)floats_of_fnuz(bits, 2);
    case SR_F8E8M0: /* the first code is half of the least normal f32, and the last is NaN */
        return bits << 23 | ((uints)((bits == 0) | (bits == 0xff)) & 1U << 22);
    case SR_I8:
        return (bits ^ 0x80) - 0x80;
    case SR_I16:
        return (bits ^ 0x8000) - 0x8000;
    case SR_U32:
        return bits ^ 1U << 31;
    case SR_BOOL:
        return (uints)(bits != 0) & 1;
    default:
        return bits;
    }
}

/* LANES elements of 8 bytes. An integer's halves are written into the fractions of 2^84 and 2^52, and its only
 * rounding is in their sum. */
SR_INLINE vector load_longs(sr_dtype dtype, const char *from) {
    ulongs bits;
    memcpy(&bits, from, sizeof bits);
    if (dtype == SR_F64)
        return (vector)bits;
    double offset = dtype == SR_I64 ? 0x1p84 + 0x1p63 : 0x1p84;
    return ((vector)(bits >> 32 ^ sr_bits(offset)) - (offset + 0x1p52)) +
           (vector)((bits & UINT32_MAX) | sr_bits(0x1p52));
}

SR_INLINE void load_as(tile *t, sr_dtype dtype, const char *from, uint64_t pitch, lookahead *shared) {
    const size_t size = sr_dtype_size(dtype);
    const int bits = precision_of(dtype);
    lookahead ahead = *shared;
    sizes seen = {{0}, {0}};
    for (tile_row *row = t->row, *end = row + t->rows; row < end; row++, from += pitch * size) {
        look_ahead(&ahead);
        SR_UNROLL
        for (size_t i = 0; i < ACROSS; i++) {
            const char *at = from + i * LANES * size;
            if (size == 8) {
                note_doubles(&seen, row->part[i] = load_longs(dtype, at));
            } else if (i % 2 == 0) {
                uints words = load_words(dtype, at);
                if (sr_is_float(dtype))
                    note_floats(&seen, words);
                SR_UNROLL
                for (size_t half = 0; half < 2; half++) {
                    const char *word = (dtype == SR_F32 ? at : (const char *)&words) + half * LANES * 4;
                    vector x = sr_is_float(dtype) ? from_floats(word) : from_ints(word);
                    row->part[i + half] = dtype == SR_U32 ? x + 0x1p31 : x;
                }
            }
        }
    }
    *shared = ahead;
    if (size == 8 || sr_is_float(dtype))
        t->range = range_of(seen, size == 8 ? SR_F64 : SR_F32, bits, sr_is_integer(dtype));
    else
        t->range = (range){bits, 0, 0, bits};
}

/* Loads rows that lie `pitch` elements apart. False if an integer may have been rounded. */
SR_COLD bool tile_load(tile *t, sr_dtype dtype, const void *from, uint64_t pitch, uint32_t rows, lookahead *ahead) {
    t->rows = rows;
#pragma GCC unroll 32
    for (sr_dtype constant = SR_F64; constant <= SR_BOOL; constant++)
        if (dtype == constant)
            load_as(t, constant, from, pitch, ahead);
    return sr_is_float(dtype) || t->range.top <= 53;
}

/* Turns the elements that equal `missing` into NaNs. */
SR_INLINE void tile_mark(tile *t, double missing) {
    for (tile_row *row = t->row, *end = row + t->rows; row < end; row++) {
        SR_UNROLL
        for (int i = 0; i < ACROSS; i++)
            row->part[i] = (vector)((mask)row->part[i] | (row->part[i] == missing));
    }
}

/* Turns NaNs into zeros, counts them, and finds the range of what is left. */
SR_COLD tile_counts tile_drop_nans(tile *t, bool whole) {
    mask count[ACROSS] = {0};
    sizes seen = {{0}, {0}};
    for (tile_row *row = t->row, *end = row + t->rows; row < end; row++) {
        SR_UNROLL
        for (int i = 0; i < ACROSS; i++) {
            mask nan = row->part[i] != row->part[i];
            count[i] -= nan;
            note_doubles(&seen, row->part[i] = (vector)((mask)row->part[i] & ~nan));
        }
    }
    t->range = range_of(seen, SR_F64, t->range.bits, whole);
    tile_counts nans;
    SR_UNROLL
    for (int i = 0; i < ACROSS; i++)
        nans.part[i] = count[i];
    return nans;
}

SR_INLINE tile_counts tile_nonzeros(const tile *t) {
    tile_counts nonzeros = {0};
    for (const tile_row *row = t->row, *end = row + t->rows; row < end; row++) {
        SR_UNROLL
        for (int i = 0; i < ACROSS; i++)
            nonzeros.part[i] -= row->part[i] != 0;
    }
    return nonzeros;
}

/* Each lane's largest (bits & keep) ^ flip, with -0 below +0 and NaNs left out; -inf if there is none. */
SR_INLINE tile_row tile_peaks(const tile *t, int64_t keep, int64_t flip, lookahead *shared) {
    lookahead ahead = *shared;
    vector peak[ACROSS];
    mask plus_zero[ACROSS] = {0};
    SR_UNROLL
    for (int i = 0; i < ACROSS; i++)
        peak[i] = splat(-SR_INFINITY);
    for (const tile_row *row = t->row, *end = row + t->rows; row < end; row++) {
        look_ahead(&ahead);
        SR_UNROLL
        for (int i = 0; i < ACROSS; i++) {
            mask bits = ((mask)row->part[i] & keep) ^ flip;
            peak[i] = larger((vector)bits, peak[i]);
            plus_zero[i] |= bits == 0;
        }
    }
    *shared = ahead;
    tile_row peaks;
    SR_UNROLL
    for (int i = 0; i < ACROSS; i++)
        peaks.part[i] = (vector)(((mask)peak[i] | ((peak[i] == 0) & INT64_MIN)) & ~(plus_zero[i] & INT64_MIN));
    return peaks;
}

/* Of a row with no NaN. A zero may have either sign. */
SR_INLINE double highest_of(const tile_row *row) {
    vector part = row->part[0];
    SR_UNROLL
    for (int i = 1; i < ACROSS; i++)
        part = larger(part, row->part[i]);
    double highest = part[0];
    SR_UNROLL
    for (int lane = 1; lane < LANES; lane++)
        highest = part[lane] > highest ? part[lane] : highest;
    return highest;
}

/* A bit for each. */
SR_INLINE uint32_t lanes_equal_to(const tile_row *row, double x) {
    uint32_t lanes = 0;
    SR_UNROLL
    for (int i = 0; i < ACROSS; i++)
        lanes |= bits_of(row->part[i] == x) << i * LANES;
    return lanes;
}

#endif
