#include "data/array/chunk_values.h"

#include "base/memory.h"
#include "base/tuning.h"
#include "core/exact/round.h"
#include "data/io/threads.h"

sr_decoding sr_decoding_of(sr_dtype stored, bool big_endian) {
    return (sr_decoding){.stored = stored,
                         .big_endian = big_endian && sr_dtype_size(stored) > 1,
                         .least = {-SR_INFINITY, 0},
                         .most = {SR_INFINITY, 0},
                         .scale = {1, 0},
                         .least_value = -SR_INFINITY,
                         .most_value = SR_INFINITY};
}

bool sr_element_of(sr_number number, sr_dtype dtype, uint64_t *bits) {
    if (sr_is_float(dtype)) {
        *bits = isnan(number.high)   ? sr_nan_bits(dtype)
                : isinf(number.high) ? sr_infinity_bits(number.high < 0, dtype)
                : number.low == 0    ? sr_narrow(number.high, dtype)
                                     : sr_round_pair(number.high, number.low, dtype);
        return !isfinite(number.high) || isfinite(sr_load(dtype, bits, 0).high);
    }
    if (!(fabs(number.high) <= 0x1p64) || number.high != trunc(number.high))
        return false;
    sr_i128 value = sr_number_to_integer(number),
            span = (sr_i128)1 << (dtype == SR_BOOL ? 1 : 8 * sr_dtype_size(dtype));
    *bits = (uint64_t)value & (uint64_t)(span - 1);
    return sr_is_unsigned(dtype) ? value >= 0 && value < span : value >= -span / 2 && value < span / 2;
}

static bool has_limits(const sr_decoding *decoding) {
    return decoding->least.high > -SR_INFINITY || decoding->most.high < SR_INFINITY;
}

static bool has_value_limits(const sr_decoding *decoding) {
    return decoding->least_value > -SR_INFINITY || decoding->most_value < SR_INFINITY;
}

/* If limits leave anything out, they leave out an end of the dtype's range: a finite one, if that will do. */
static bool find_outlier(const sr_decoding *decoding, uint64_t *bits) {
    sr_dtype dtype = decoding->stored;
    uint64_t sign = (uint64_t)1 << (8 * sr_dtype_size(dtype) - 1);
    uint64_t infinity = sr_is_float(dtype) ? sr_infinity_bits(false, dtype) : sign;
    uint64_t ends[] = {infinity - 1, sign | (infinity - 1), infinity, sign | infinity, 0};
    for (size_t i = 0; i < sizeof ends / sizeof *ends; i++) {
        *bits = dtype == SR_BOOL ? ends[i] != 0 : ends[i];
        if (sr_is_missing(decoding, sr_load(dtype, bits, 0)))
            return true;
    }
    return false;
}

void sr_decoding_settle(sr_decoding *decoding) {
    bool is_float = sr_is_float(decoding->stored);
    uint64_t bits = 0;
    if (decoding->nans_are_missing)
        bits = sr_nan_bits(decoding->stored);
    decoding->has_missing = decoding->nans_are_missing ||
                            (decoding->fill_count ? sr_element_of(decoding->fills[0], decoding->stored, &bits)
                                                  : find_outlier(decoding, &bits)) ||
                            has_value_limits(decoding);
    if (decoding->is_packed)
        bits = is_float && (!decoding->nans_are_missing || decoding->scale.high == 0) ? SR_UNLIKELY_BITS
                                                                                      : sr_nan_bits(SR_F64);
    decoding->missing_bits = decoding->has_missing ? bits : 0;
}

/* Elements are converted in steps of this many: a loop of a fixed length is vectorized, and stays in the first cache.
 */
enum { STEP = 256 };

SR_INLINE void put_in_order(const sr_decoding *decoding, const void *restrict from, void *restrict to) {
    uint32_t size = sr_dtype_size(decoding->stored), swapped = decoding->big_endian ? size : 0;
    if (decoding->stored == SR_BOOL)
        for (int i = 0; i < STEP; i++)
            ((uint8_t *)to)[i] = ((const uint8_t *)from)[i] != 0;
    else if (swapped == 2)
        for (int i = 0; i < STEP; i++)
            ((uint16_t *)to)[i] = __builtin_bswap16(((const uint16_t *)from)[i]);
    else if (swapped == 4)
        for (int i = 0; i < STEP; i++)
            ((uint32_t *)to)[i] = __builtin_bswap32(((const uint32_t *)from)[i]);
    else if (swapped == 8)
        for (int i = 0; i < STEP; i++)
            ((uint64_t *)to)[i] = __builtin_bswap64(((const uint64_t *)from)[i]);
    else
        memcpy(to, from, (size_t)STEP * size);
}

static bool convert_each(const sr_decoding *decoding, const void *from, char *to) {
    uint32_t size = sr_dtype_size(sr_decoded_dtype(decoding));
    bool clashed = false;
    for (size_t i = 0; i < STEP; i++) {
        uint64_t bits = sr_value_of(decoding, sr_bits_at(from, sr_dtype_size(decoding->stored), i), &clashed);
        memcpy(to + i * size, &bits, size);
    }
    return !clashed;
}

SR_INLINE void widen_as(sr_dtype dtype, const void *restrict from, double *restrict to) {
    for (size_t i = 0; i < STEP; i++)
        to[i] = sr_load(dtype, from, i).high;
}

/* The usual dtypes get loops of their own. */
SR_INLINE void widen(sr_dtype dtype, const void *from, double *to) {
    if (dtype == SR_F32)
        widen_as(SR_F32, from, to);
    else if (dtype == SR_F64)
        widen_as(SR_F64, from, to);
    else if (dtype == SR_I8)
        widen_as(SR_I8, from, to);
    else if (dtype == SR_U8)
        widen_as(SR_U8, from, to);
    else if (dtype == SR_I16)
        widen_as(SR_I16, from, to);
    else if (dtype == SR_U16)
        widen_as(SR_U16, from, to);
    else if (dtype == SR_I32)
        widen_as(SR_I32, from, to);
    else
        widen_as(dtype, from, to);
}

SR_INLINE void unpack_step(const sr_decoding *decoding, const double *restrict x, double *restrict to) {
    double scale = decoding->scale.high, offset = decoding->offset.high;
    SR_UNROLL
    for (int i = 0; i < STEP; i++)
        to[i] = fma(x[i], scale, offset);
}

/* Where x equals `least`, or for a range lies outside it. A NaN does neither. */
SR_INLINE void mark_as(uint32_t size, uint64_t marker, const double *restrict x, void *restrict to, bool is_range,
                       double least, double most) {
    for (size_t i = 0; i < STEP; i++) {
        bool missing = is_range ? (x[i] < least) | (x[i] > most) : x[i] == least;
        if (size == 1)
            ((uint8_t *)to)[i] = missing ? (uint8_t)marker : ((uint8_t *)to)[i];
        else if (size == 2)
            ((uint16_t *)to)[i] = missing ? (uint16_t)marker : ((uint16_t *)to)[i];
        else if (size == 4)
            ((uint32_t *)to)[i] = missing ? (uint32_t)marker : ((uint32_t *)to)[i];
        else
            ((uint64_t *)to)[i] = missing ? marker : ((uint64_t *)to)[i];
    }
}

SR_INLINE void mark(uint32_t size, const sr_decoding *decoding, const double *x, void *to) {
    for (int k = 0; k < decoding->fill_count; k++)
        mark_as(size, decoding->missing_bits, x, to, false, decoding->fills[k].high, 0);
    if (has_limits(decoding))
        mark_as(size, decoding->missing_bits, x, to, true, decoding->least.high, decoding->most.high);
}

SR_INLINE bool clashes(const double *values) {
    uint64_t found = 0;
    for (int i = 0; i < STEP; i++)
        found |= values[i] == sr_double(SR_UNLIKELY_BITS) ? UINT64_MAX : 0;
    return found;
}

/* Whether doubles hold all that is computed with, and NaNs can stay as they are. */
static bool suits_doubles(const sr_decoding *decoding) {
    bool is_long = decoding->stored == SR_I64 || decoding->stored == SR_U64;
    return !is_long && decoding->scale.low == 0 && decoding->offset.low == 0 &&
           !(decoding->nans_are_missing && decoding->missing_bits == SR_UNLIKELY_BITS);
}

/* A lone fill stands for itself, unless it is a float's zero, which has two signs. So do NaNs. */
static bool needs_marks(const sr_decoding *decoding) {
    bool has_zeros = decoding->fill_count && sr_is_float(decoding->stored) && decoding->fills[0].high == 0;
    int standing = decoding->is_packed || decoding->nans_are_missing ? 0 : 1;
    return decoding->has_missing && (has_limits(decoding) || has_zeros || decoding->fill_count > standing);
}

typedef struct {
    const sr_decoding *decoding;
    bool marks, in_doubles;
    const char *from;
    char *to;
    uint64_t count;
    bool clashed;
} conversion;

SR_INLINE bool convert_step(const conversion *job, const char *from, char *to) {
    const sr_decoding *decoding = job->decoding;
    uint64_t room[STEP];
    double x[STEP];
    void *ordered = decoding->is_packed || (job->marks && !job->in_doubles) ? (void *)room : to;
    put_in_order(decoding, from, ordered);
    if (!decoding->is_packed && !job->marks)
        return true;
    if (!job->in_doubles)
        return convert_each(decoding, ordered, to);
    widen(decoding->stored, ordered, x);
    if (decoding->is_packed)
        unpack_step(decoding, x, (double *)to);
    if (decoding->is_packed && decoding->missing_bits == SR_UNLIKELY_BITS && clashes((double *)to))
        return convert_each(decoding, ordered, to);
    uint32_t size = sr_dtype_size(sr_decoded_dtype(decoding));
    if (size == 1)
        mark(1, decoding, x, to);
    else if (size == 2)
        mark(2, decoding, x, to);
    else if (size == 4)
        mark(4, decoding, x, to);
    else
        mark(8, decoding, x, to);
    if (has_value_limits(decoding)) {
        memcpy(x, to, sizeof x);
        mark_as(8, decoding->missing_bits, x, to, true, decoding->least_value, decoding->most_value);
    }
    return true;
}

/* Both sides are larger than a core's cache, and a step's passes would wait for them in turn. */
SR_INLINE void prefetch_step(const char *at, size_t size) {
    enum { STEPS_AHEAD = 2, LINE = 64 };
    for (size_t byte = 0; byte < STEP * size; byte += LINE)
        __builtin_prefetch(at + STEPS_AHEAD * size * STEP + byte);
}

/* The last step is filled up with copies of its first element. */
SR_INLINE void convert_steps(conversion *job, uint64_t piece) {
    size_t from_size = sr_dtype_size(job->decoding->stored), to_size = sr_dtype_size(sr_decoded_dtype(job->decoding));
    uint64_t end = sr_min((piece + 1) * SR_CONVERT_PIECE, job->count), last_from[STEP], last_to[STEP];
    for (uint64_t first = piece * SR_CONVERT_PIECE; first < end; first += STEP) {
        const char *from = job->from + first * from_size;
        char *to = job->to + first * to_size;
        prefetch_step(from, from_size);
        prefetch_step(to, to_size);
        bool is_short = end - first < STEP;
        for (uint64_t i = 0; is_short && i < STEP; i++)
            memcpy((char *)last_from + i * from_size, from + (i < end - first ? i : 0) * from_size, from_size);
        if (!convert_step(job, is_short ? (char *)last_from : from, is_short ? (char *)last_to : to))
            __atomic_store_n(&job->clashed, true, __ATOMIC_RELAXED);
        if (is_short)
            memcpy(to, last_to, (end - first) * to_size);
    }
}

#ifdef __x86_64__
__attribute__((target("avx2,fma"))) static void convert_with_avx2(conversion *job, uint64_t piece) {
    convert_steps(job, piece);
}
#endif

static void convert_piece(void *job, uint64_t piece) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
        convert_with_avx2(job, piece);
        return;
    }
#endif
    convert_steps(job, piece);
}

bool sr_needs_converting(const sr_decoding *decoding) {
    return needs_marks(decoding) || decoding->is_packed || decoding->big_endian || decoding->stored == SR_BOOL;
}

bool sr_convert(const sr_decoding *decoding, const void *from, void *to, uint64_t count) {
    conversion job = {decoding, needs_marks(decoding), suits_doubles(decoding), from, to, count, false};
    if (sr_needs_converting(decoding))
        sr_parallel(sr_divide_up(count, SR_CONVERT_PIECE), convert_piece, &job);
    else
        sr_parallel_copy(to, from, count * sr_dtype_size(decoding->stored));
    return !job.clashed;
}
