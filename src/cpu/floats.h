/* Sums and squares of f32 with plain additions, in blocks whose exponent range proves that these lose nothing. */
#ifndef SR_CPU_FLOATS_H
#define SR_CPU_FLOATS_H

#include "cpu/vector.h"

/* Take up to 2^6 floats under 2^(e+1), none with an exponent below e - 22, so that all are multiples of 2^(e-45).
 * Their sum is under 2^(e+7): 52 bits. Their squares are added to a bias of 2^(2e+9), which they cannot double, so each
 * addition's error is exact and at most 2^(2e-44). The errors are multiples of 2^(2e-90), and add up in 52 bits too. */
enum { MOST_FLOAT_ROWS = 64, FLOAT_RANGE = 22 };

typedef uint32_t uints __attribute__((vector_size(LANES * 8)));
typedef int32_t ints __attribute__((vector_size(LANES * 8)));

SR_INLINE uints larger(uints a, uints b) {
#if LANES == 8
    return (uints)_mm512_max_epu32((__m512i)a, (__m512i)b);
#elif LANES == 4
    return (uints)_mm256_max_epu32((__m256i)a, (__m256i)b);
#else
    return (uints)pick((mask)(a > b), (mask)a, (mask)b);
#endif
}

/* For 2 * LANES columns. False if the range of any is too wide, or has a NaN or an infinity. Otherwise `scale` gets
 * each column's 2^e. */
SR_INLINE bool floats_are_close(const float *x, uint64_t pitch, int rows, float scale[2 * LANES]) {
    uints top = (uints){0} + (1U << 23), bottom = {0};
    SR_UNROLL
    for (int j = 0; j < rows; j++, x += pitch) {
        uints size;
        memcpy(&size, x, sizeof size);
        size &= INT32_MAX;
        top = larger(top, size);
        bottom = larger(bottom, -size); /* the smallest size that is not 0, negated */
    }
    ints high = (ints)(top >> 23), low = (ints)(~bottom >> 23);
    top &= 0xffU << 23;
    memcpy(scale, &top, sizeof top);
    return !any((mask)((high - low > FLOAT_RANGE) | (high == 0xff)));
}

/* For LANES columns and an even number of rows. Two chains of additions cover each other's latency. As many bytes
 * are asked for from `ahead` on, a line at a time, so that memory is never idle. */
SR_INLINE void add_close_floats(const float *x, uint64_t pitch, int rows, const float *scale, const char *ahead,
                                bool with_squares, vector *sum, vector squares[2]) {
    vector bias = from_floats(scale) * from_floats(scale) * 512, zero = splat(0);
    vector plain[2] = {zero, zero}, high[2] = {bias, bias}, low[2] = {zero, zero};
    SR_UNROLL
    for (int j = 0; j < rows; j += 2) {
        if (j * LANES % 16 == 0)
            __builtin_prefetch(ahead + (size_t)j * LANES * sizeof *x, 0, 2);
        SR_UNROLL
        for (int chain = 0; chain < 2; chain++, x += pitch) {
            vector value = from_floats(x);
            plain[chain] += value;
            if (with_squares) {
                vector square = value * value, next = high[chain] + square;
                low[chain] += subtract(square, next - high[chain]);
                high[chain] = next;
            }
        }
    }
    *sum = plain[0] + plain[1];
    squares[0] = (high[0] - bias) + (high[1] - bias);
    squares[1] = low[0] + low[1];
}

#endif
