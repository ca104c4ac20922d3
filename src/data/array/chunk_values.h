/* From the elements that a file stores to the values that they stand for: byte order, missing values and packing. */
#ifndef SR_DATA_ARRAY_CHUNK_VALUES_H
#define SR_DATA_ARRAY_CHUNK_VALUES_H

#include "base/error.h"
#include "data/array/stored_element.h"

/* Nothing is missing, and nothing packed. */
sr_decoding sr_decoding_of(sr_dtype stored, bool big_endian);
/* Chooses the one value that stands for all missing elements. It is a NaN only if no other NaN can be read. */
void sr_decoding_settle(sr_decoding *decoding);

/* An element's low `size` bytes in a file's byte order, or back. */
static inline uint64_t sr_as_stored(uint64_t bits, uint32_t size, bool big_endian) {
    return big_endian ? __builtin_bswap64(bits) >> (64 - 8 * size) : bits;
}

/* A number as an element of `dtype`, in its low bytes. A float is rounded. False if the dtype cannot hold it. */
bool sr_element_of(sr_number number, sr_dtype dtype, uint64_t *bits);

/* False if the stored elements are the values already. */
bool sr_needs_converting(const sr_decoding *decoding);
/* On all threads. Both places are aligned. False if a value that is not missing came out as `missing_bits`, which takes
 * packed floats that were made for it. */
bool sr_convert(const sr_decoding *decoding, const void *from, void *to, uint64_t count);

#endif
