#include "array/chunk_values.h"

#include "base/memory.h"
#include "base/thread_pool.h"
#include "base/tuning.h"
#include "exact/round.h"

/* For packed floats, whose own NaNs are not missing: an arbitrary number near -10^308. */
static const uint64_t unlikely_bits = 0xffe5a17ed0c0ffeeU;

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

static bool is_missing(const sr_decoding *decoding, sr_number x) {
    if (isnan(x.high))
        return decoding->nans_are_missing;
    for (int k = 0; k < decoding->fill_count; k++)
        if (x.high == decoding->fills[k].high && x.low == decoding->fills[k].low)
            return true;
    return sr_is_below(x, decoding->least) || sr_is_below(decoding->most, x);
}

/* If limits leave anything out, they leave out an end of the dtype's range: a finite one, if that will do. */
static bool find_outlier(const sr_decoding *decoding, uint64_t *bits) {
    sr_dtype dtype = decoding->stored;
    uint64_t sign = (uint64_t)1 << (8 * sr_dtype_size(dtype) - 1);
    uint64_t infinity = sr_is_float(dtype) ? sr_infinity_bits(false, dtype) : sign;
    uint64_t ends[] = {infinity - 1, sign | (infinity - 1), infinity, sign | infinity, 0};
    for (size_t i = 0; i < sizeof ends / sizeof *ends; i++) {
        *bits = dtype == SR_BOOL ? ends[i] != 0 : ends[i];
        if (is_missing(decoding, sr_load(dtype, bits, 0)))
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
                            decoding->least_value > -SR_INFINITY || decoding->most_value < SR_INFINITY;
    if (decoding->is_packed)
        bits = is_float && (!decoding->nans_are_missing || decoding->scale.high == 0) ? unlikely_bits
                                                                                      : sr_nan_bits(SR_F64);
    decoding->missing_bits = decoding->has_missing ? bits : 0;
}

/* The nearest double to the sum of finite terms. They are first made into parts that do not overlap, smallest first.
 * Adding those from the top can go wrong only at a tie, which the next part breaks. */
static double round_sum(double *terms, int count) {
    int parts = 0;
    for (int i = 0; i < count; i++) {
        double carry = terms[i], rest;
        int kept = 0;
        for (int k = 0; k < parts; k++) {
            carry = sr_two_sum(carry, terms[k], &rest);
            if (rest != 0)
                terms[kept++] = rest;
        }
        terms[kept] = carry;
        parts = kept + 1;
    }
    double sum = terms[--parts], rest = 0;
    while (parts > 0 && rest == 0)
        sum = sr_two_sum(sum, terms[--parts], &rest);
    bool leans = parts > 0 && (rest < 0) == (terms[parts - 1] < 0);
    return leans && (sum + 2 * rest) - sum == 2 * rest ? sum + 2 * rest : sum;
}

/* Only an integer past 2^53 has a low part. */
static double unpack(const sr_decoding *decoding, sr_number x) {
    sr_number scale = decoding->scale, offset = decoding->offset;
    double rough = fma(x.high, scale.high, offset.high);
    if ((x.low == 0 && scale.low == 0 && offset.low == 0) || !isfinite(rough))
        return rough;
    double terms[10] = {offset.high, offset.low};
    for (int i = 0; i < 4; i++) {
        double a = i & 1 ? x.low : x.high, b = i & 2 ? scale.low : scale.high;
        terms[2 + 2 * i] = a * b;
        terms[3 + 2 * i] = fma(a, b, -(a * b));
    }
    double exact = round_sum(terms, 10);
    return isfinite(exact) ? exact + 0.0 : rough;
}

static void copy_in_order(const sr_decoding *decoding, const void *from, void *to, uint64_t count) {
    uint32_t size = sr_dtype_size(decoding->stored), swapped = decoding->big_endian ? size : 0;
    if (!swapped)
        memcpy(to, from, count * size);
    for (uint64_t i = 0; swapped == 2 && i < count; i++)
        ((uint16_t *)to)[i] = __builtin_bswap16(((const uint16_t *)from)[i]);
    for (uint64_t i = 0; swapped == 4 && i < count; i++)
        ((uint32_t *)to)[i] = __builtin_bswap32(((const uint32_t *)from)[i]);
    for (uint64_t i = 0; swapped == 8 && i < count; i++)
        ((uint64_t *)to)[i] = __builtin_bswap64(((const uint64_t *)from)[i]);
    for (uint64_t i = 0; decoding->stored == SR_BOOL && i < count; i++)
        ((uint8_t *)to)[i] = ((const uint8_t *)from)[i] != 0;
}

static bool unpack_each(const sr_decoding *decoding, const void *from, double *to, uint64_t count) {
    bool distinct = true;
    for (uint64_t i = 0; i < count; i++) {
        sr_number x = sr_load(decoding->stored, from, i);
        double value = unpack(decoding, x);
        bool missing = is_missing(decoding, x) || value < decoding->least_value || value > decoding->most_value;
        distinct &= missing || sr_bits(value) != unlikely_bits || decoding->missing_bits != unlikely_bits;
        to[i] = missing ? sr_double(decoding->missing_bits) : value;
    }
    return distinct;
}

typedef float floats __attribute__((vector_size(16), aligned(4)));
typedef double doubles __attribute__((vector_size(16), aligned(8)));
typedef int32_t float_mask __attribute__((vector_size(16)));
typedef int64_t double_mask __attribute__((vector_size(16)));

/* These two give how many elements they did. */
static uint64_t mark_floats(const sr_decoding *decoding, floats *at, uint64_t count) {
    float least = (float)decoding->least.high, most = (float)decoding->most.high, fills[SR_MOST_FILLS];
    int32_t nans = -(int32_t)decoding->nans_are_missing, bits = (int32_t)decoding->missing_bits;
    int fill_count = decoding->fill_count;
    for (int k = 0; k < fill_count; k++)
        fills[k] = (float)decoding->fills[k].high;
    for (uint64_t i = 0; i < count / 4; i++) {
        floats x = at[i];
        float_mask missing = (x < least) | (x > most) | ((x != x) & nans);
        for (int k = 0; k < fill_count; k++)
            missing |= x == fills[k];
        at[i] = (floats)(((float_mask)x & ~missing) | (missing & bits));
    }
    return count - count % 4;
}

static uint64_t mark_doubles(const sr_decoding *decoding, doubles *at, uint64_t count) {
    double least = decoding->least.high, most = decoding->most.high;
    int64_t nans = -(int64_t)decoding->nans_are_missing, bits = (int64_t)decoding->missing_bits;
    for (uint64_t i = 0; i < count / 2; i++) {
        doubles x = at[i];
        double_mask missing = (x < least) | (x > most) | ((x != x) & nans);
        for (int k = 0; k < decoding->fill_count; k++)
            missing |= x == decoding->fills[k].high;
        at[i] = (doubles)(((double_mask)x & ~missing) | (missing & bits));
    }
    return count - count % 2;
}

/* One fill stands for itself, unless it is a float's zero, which has two signs. */
static bool needs_marks(const sr_decoding *decoding) {
    return decoding->has_missing &&
           (decoding->fill_count != 1 || decoding->nans_are_missing || decoding->least.high > -SR_INFINITY ||
            decoding->most.high < SR_INFINITY || (sr_is_float(decoding->stored) && decoding->fills[0].high == 0));
}

static void mark(const sr_decoding *decoding, void *at, uint64_t count) {
    uint32_t size = sr_dtype_size(decoding->stored);
    uint64_t done = decoding->stored == SR_F32   ? mark_floats(decoding, at, count)
                    : decoding->stored == SR_F64 ? mark_doubles(decoding, at, count)
                                                 : 0;
    for (; done < count; done++)
        if (is_missing(decoding, sr_load(decoding->stored, at, done)))
            memcpy((char *)at + done * size, &decoding->missing_bits, size);
}

/* In steps that stay in the first cache. */
static bool compute(const sr_decoding *decoding, const char *from, char *to, uint64_t count) {
    enum { STEP = 1024 };
    uint64_t ordered[STEP] = {0}, size = sr_dtype_size(decoding->stored);
    bool distinct = true;
    if (!decoding->is_packed && !needs_marks(decoding)) {
        copy_in_order(decoding, from, to, count);
        return true;
    }
    for (uint64_t first = 0; first < count; first += STEP) {
        uint64_t step = sr_min(STEP, count - first);
        copy_in_order(decoding, from + first * size, decoding->is_packed ? (char *)ordered : to + first * size, step);
        if (decoding->is_packed)
            distinct &= unpack_each(decoding, ordered, (double *)to + first, step);
        else
            mark(decoding, to + first * size, step);
    }
    return distinct;
}

SR_INLINE void look_up_each(const char *table, const void *from, char *to, uint64_t count, uint32_t size,
                            uint32_t value_size) {
    SR_UNROLL
    for (uint64_t i = 0; i < count; i++)
        memcpy(to + i * value_size, table + sr_bits_at(from, size, i) * value_size, value_size);
}

static void look_up(const sr_converter *converter, const void *from, void *to, uint64_t count) {
    bool is_byte = sr_dtype_size(converter->decoding->stored) == 1;
    if (converter->decoding->is_packed && is_byte)
        look_up_each(converter->table, from, to, count, 1, 8);
    else if (converter->decoding->is_packed)
        look_up_each(converter->table, from, to, count, 2, 8);
    else if (is_byte)
        look_up_each(converter->table, from, to, count, 1, 1);
    else
        look_up_each(converter->table, from, to, count, 2, 2);
}

bool sr_converter_start(sr_converter *converter, const sr_decoding *decoding, uint64_t elements, sr_error *error) {
    uint32_t size = sr_dtype_size(decoding->stored);
    uint64_t patterns = size == 1 ? 1 << 8 : 1 << 16;
    *converter = (sr_converter){decoding, NULL};
    if (size > 2 || elements < patterns || !(decoding->is_packed || needs_marks(decoding)))
        return true;
    char *stored = sr_new(patterns, size, error);
    char *table = stored ? sr_new(patterns, sr_dtype_size(sr_decoded_dtype(decoding)), error) : NULL;
    for (uint64_t bits = 0; table && bits < patterns; bits++)
        memcpy(stored + bits * size, &bits, size);
    bool started = table != NULL;
    if (table && compute(decoding, stored, table, patterns))
        converter->table = table;
    else
        free(table);
    free(stored);
    return started;
}

typedef struct {
    const sr_converter *converter;
    const char *from;
    char *to;
    uint64_t count;
    bool clashed;
} conversion;

static void convert_piece(void *context, uint64_t piece) {
    conversion *job = context;
    const sr_decoding *decoding = job->converter->decoding;
    uint64_t first = piece * SR_CONVERT_PIECE, count = sr_min(SR_CONVERT_PIECE, job->count - first);
    const char *from = job->from + first * sr_dtype_size(decoding->stored);
    char *to = job->to + first * sr_dtype_size(sr_decoded_dtype(decoding));
    if (job->converter->table)
        look_up(job->converter, from, to, count);
    else if (!compute(decoding, from, to, count))
        __atomic_store_n(&job->clashed, true, __ATOMIC_RELAXED);
}

bool sr_convert(const sr_converter *converter, const void *from, void *to, uint64_t count) {
    conversion job = {converter, from, to, count, false};
    sr_parallel(sr_divide_up(count, SR_CONVERT_PIECE), convert_piece, &job);
    return !job.clashed;
}

void sr_converter_free(sr_converter *converter) {
    free(converter->table);
    converter->table = NULL;
}
