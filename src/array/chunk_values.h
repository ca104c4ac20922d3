/* From the elements that a file stores to the values that they stand for: byte order, missing values and packing. */
#ifndef SR_ARRAY_CHUNK_VALUES_H
#define SR_ARRAY_CHUNK_VALUES_H

#include "base/error.h"
#include "exact/number.h"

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

/* Nothing is missing, and nothing packed. */
sr_decoding sr_decoding_of(sr_dtype stored, bool big_endian);
/* Chooses the one value that stands for all missing elements. It is a NaN only if no other NaN can be read. */
void sr_decoding_settle(sr_decoding *decoding);

static inline sr_dtype sr_decoded_dtype(const sr_decoding *decoding) {
    return decoding->is_packed ? SR_F64 : decoding->stored;
}

static inline bool sr_is_below(sr_number a, sr_number b) {
    return a.high < b.high || (a.high == b.high && a.low < b.low);
}

/* An element's low `size` bytes in a file's byte order, or back. */
static inline uint64_t sr_as_stored(uint64_t bits, uint32_t size, bool big_endian) {
    return big_endian ? __builtin_bswap64(bits) >> (64 - 8 * size) : bits;
}

/* A number as an element of `dtype`, in its low bytes. A float is rounded. False if the dtype cannot hold it. */
bool sr_element_of(sr_number number, sr_dtype dtype, uint64_t *bits);

/* On all threads. Both places are aligned. False if a value that is not missing came out as `missing_bits`, which takes
 * packed floats that were made for it. */
bool sr_convert(const sr_decoding *decoding, const void *from, void *to, uint64_t count);

#endif
