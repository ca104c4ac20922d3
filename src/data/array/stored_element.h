/* The value that one stored element stands for, in C11 and CUDA C++. */
#ifndef SR_DATA_ARRAY_STORED_ELEMENT_H
#define SR_DATA_ARRAY_STORED_ELEMENT_H

#include "core/exact/expansion.h"
#include "core/exact/number.h"

/* Marks the missing among packed floats, whose own NaNs are not: an arbitrary number near -10^308. */
#define SR_UNLIKELY_BITS 0xffe5a17ed0c0ffeeU

enum { SR_MOST_FILLS = 16 };

typedef struct {
    sr_dtype stored;
    bool big_endian;

    /* A stored element is missing if it equals a fill, or lies outside the limits. All are values of its dtype. */
    bool nans_are_missing;
    int fill_count;
    sr_number fills[SR_MOST_FILLS];
    sr_number least, most;

    /* If packed, the value is stored * scale + offset as an f64, and missing outside limits of its own. */
    bool is_packed;
    sr_number scale, offset;
    double least_value, most_value;

    /* What a missing element becomes; see sr_decoding_settle. */
    bool has_missing;
    uint64_t missing_bits;
} sr_decoding;

SR_INLINE sr_dtype sr_decoded_dtype(const sr_decoding *decoding) {
    return decoding->is_packed ? SR_F64 : decoding->stored;
}

SR_INLINE bool sr_is_below(sr_number a, sr_number b) {
    return a.high < b.high || (a.high == b.high && a.low < b.low);
}

SR_INLINE bool sr_is_missing(const sr_decoding *decoding, sr_number x) {
    if (x.high != x.high)
        return decoding->nans_are_missing;
    for (int k = 0; k < decoding->fill_count; k++)
        if (x.high == decoding->fills[k].high && x.low == decoding->fills[k].low)
            return true;
    return sr_is_below(x, decoding->least) || sr_is_below(decoding->most, x);
}

/* The nearest double to the sum of finite terms. They are first made into parts that do not overlap, smallest first.
 * Adding those from the top can go wrong only at a tie, which the next part breaks. */
SR_INLINE double sr_round_sum(double *terms, int count) {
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

SR_COLD double sr_unpack_long(sr_number x, sr_number scale, sr_number offset) {
    double terms[10] = {offset.high, offset.low};
    for (int i = 0; i < 4; i++) {
        double a = i & 1 ? x.low : x.high, b = i & 2 ? scale.low : scale.high;
        terms[2 + 2 * i] = a * b;
        terms[3 + 2 * i] = fma(a, b, -(a * b));
    }
    return sr_round_sum(terms, 10);
}

/* Only an integer past 2^53 has a low part. */
SR_INLINE double sr_unpack(const sr_decoding *decoding, sr_number x) {
    double rough = fma(x.high, decoding->scale.high, decoding->offset.high);
    if ((x.low == 0 && decoding->scale.low == 0 && decoding->offset.low == 0) || !(fabs(rough) < SR_INFINITY))
        return rough;
    double exact = sr_unpack_long(x, decoding->scale, decoding->offset);
    return fabs(exact) < SR_INFINITY ? exact + 0.0 : rough;
}

/* From an element in the host's byte order. Where a NaN marks the missing, any does, so NaNs keep their bits. Sets
 * *clashed if a value that is not missing comes out as the mark. */
SR_INLINE uint64_t sr_value_of(const sr_decoding *decoding, uint64_t stored, bool *clashed) {
    sr_number x = sr_load(decoding->stored, &stored, 0);
    bool is_unlikely = decoding->is_packed && decoding->missing_bits == SR_UNLIKELY_BITS;
    double value = decoding->is_packed ? sr_unpack(decoding, x) : 0;
    if ((sr_is_missing(decoding, x) && (x.high == x.high || is_unlikely)) || value < decoding->least_value ||
        value > decoding->most_value)
        return decoding->missing_bits;
    *clashed |= is_unlikely && sr_bits(value) == SR_UNLIKELY_BITS;
    return decoding->is_packed ? sr_bits(value) : stored;
}

#endif
