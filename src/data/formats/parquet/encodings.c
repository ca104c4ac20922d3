#include "data/formats/parquet/encodings.h"

#include "data/array/chunk_filters.h"
#include "data/codec/packed.h"
#include "data/formats/table/dictionary.h"
#include "data/formats/table/stored_values.h"

static bool check_data(const sr_page_job *job, const sr_encoded_values *values) {
    return !values->data.failed || sr_page_damaged(job, "the values of a page do not fit their encoding");
}

static bool convert(sr_page_job *job, const sr_encoded_values *values, const uint8_t *plain, void *elements) {
    return check_data(job, values) &&
           sr_convert_values(job, values->layout->stored, plain, NULL, values->count, elements);
}

/* Value `index`, which has a length of its own. */
static bool convert_bytes(sr_page_job *job, sr_encoded_values *values, const uint8_t *bytes, uint32_t length,
                          void *elements, uint64_t index) {
    const sr_stored_type stored = values->layout->stored;
    values->data.failed |= stored.size && stored.size != length;
    return check_data(job, values) &&
           sr_convert_values(job, (sr_stored_type){stored.form, length}, bytes, NULL, 1,
                             (char *)elements + index * sr_dtype_size(job->column->type.dtype));
}

static bool decode_bools(sr_page_job *job, sr_encoded_values *values, void *elements) {
    uint8_t *bools = sr_page_scratch(job, SR_SCRATCH_PLAIN, values->count);
    if (!bools)
        return false;
    if (values->encoding == SR_RLE) {
        values->data = sr_take_sized(&values->data);
        sr_unpack_runs_to_bytes(&values->data, 1, bools, values->count);
    } else {
        const uint8_t *bits = sr_take_bytes(&values->data, sr_divide_up(values->count, 8));
        sr_expand_bits(bools, bits, 0, bits ? values->count : 0);
    }
    memcpy(elements, bools, values->count);
    return check_data(job, values);
}

static bool decode_plain(sr_page_job *job, sr_encoded_values *values, void *elements) {
    if (values->layout->physical == SR_PARQUET_BOOLEAN)
        return decode_bools(job, values, elements);
    if (values->layout->physical != SR_PARQUET_BYTE_ARRAY)
        return convert(job, values, sr_take_bytes(&values->data, values->count * values->layout->stored.size),
                       elements);
    for (uint64_t i = 0; i < values->count; i++) {
        sr_thrift bytes = sr_take_sized(&values->data);
        if (!convert_bytes(job, values, bytes.next, (uint32_t)(bytes.end - bytes.next), elements, i))
            return false;
    }
    return true;
}

static bool decode_indices(sr_page_job *job, sr_encoded_values *values, void *elements) {
    const sr_dictionary *dictionary = values->dictionary;
    uint32_t *indices = sr_page_scratch(job, SR_SCRATCH_PLAIN, values->count * sizeof *indices);
    const uint8_t *width = sr_take_bytes(&values->data, 1);
    if (!indices)
        return false;
    if (!dictionary || !width || *width > 32)
        return sr_page_damaged(job, "a page lacks its dictionary or its indices");
    sr_unpack_runs(&values->data, *width, indices, values->count);
    return check_data(job, values) &&
           sr_dictionary_look_up(job, dictionary, dictionary->elements.size / sr_dtype_size(job->column->type.dtype),
                                 indices, values->count, elements);
}

/* Integers that each add a packed number and the block's least difference to the one before, modulo 2^64. */
typedef struct {
    uint64_t last, least;
    char *to;
} delta_sum;

SR_INLINE void add_deltas(uint32_t size, delta_sum *sum, const uint8_t *packed, unsigned width, uint64_t count) {
    const uint64_t mask = width == 64 ? UINT64_MAX : sr_low_bits(UINT64_MAX, width), least = sum->least;
    uint64_t last = sum->last;
    char *to = sum->to;
    for (uint64_t bit = 0; count--; bit += width, to += size) {
        uint64_t bits = sr_little_word(packed + bit / 8) >> bit % 8;
        if (SR_RARELY(width > 57))
            bits |= (uint64_t)packed[bit / 8 + 8] << 1 << (63 - bit % 8);
        last += least + (bits & mask);
        memcpy(to, &last, size);
    }
    *sum = (delta_sum){last, least, to};
}

/* Takes `count` integers, which is not 0, and writes them in `size` bytes each. */
static void take_deltas(sr_thrift *in, uint32_t size, void *to, uint64_t count) {
    const uint64_t block = sr_take_varint(in), miniblocks = sr_take_varint(in), stated = sr_take_varint(in);
    const uint64_t miniblock = miniblocks ? block / miniblocks : 0;
    delta_sum sum = {(uint64_t)sr_take_zigzag(in), .to = (char *)to + size};
    in->failed |= stated != count || !miniblock || miniblock % 8 || block > INT32_MAX;
    memcpy(to, &sum.last, size);
    for (uint64_t left = count - 1, part; left && !in->failed;) {
        sum.least = (uint64_t)sr_take_zigzag(in);
        const uint8_t *widths = sr_take_bytes(in, miniblocks);
        for (uint64_t i = 0; left && i < miniblocks && !in->failed; i++, left -= part) {
            part = sr_min(left, miniblock);
            in->failed |= widths[i] > 64;
            const uint8_t *packed = sr_take_bytes(in, sr_divide_up(part * widths[i], 8));
            if (packed)
                SR_BY_SIZE(size, add_deltas, &sum, packed, widths[i], part);
            uint64_t padding = miniblock * widths[i] / 8 - sr_divide_up(part * widths[i], 8);
            sr_take_bytes(in, sr_min(padding, (uint64_t)(in->end - in->next)));
        }
    }
}

/* Where the values go before they are converted. */
static uint8_t *room_for_plain(sr_page_job *job, const sr_encoded_values *values, void *elements) {
    const sr_stored_type stored = values->layout->stored;
    return sr_is_stored_as_elements(job->column, stored)
               ? elements
               : sr_page_scratch(job, SR_SCRATCH_PLAIN, values->count * stored.size);
}

static bool decode_deltas(sr_page_job *job, sr_encoded_values *values, void *elements) {
    uint8_t *plain = room_for_plain(job, values, elements);
    if (plain)
        take_deltas(&values->data, values->layout->stored.size, plain, values->count);
    return plain && convert(job, values, plain, elements);
}

static bool decode_split(sr_page_job *job, sr_encoded_values *values, void *elements) {
    const uint32_t size = values->layout->stored.size;
    const uint64_t bytes = values->count * size;
    sr_filter_job planes = {values->data.next, bytes, room_for_plain(job, values, elements), bytes, size};
    values->data.failed |= (uint64_t)(values->data.end - values->data.next) != bytes;
    if (planes.to && !values->data.failed)
        sr_filter_named("shuffle")->undo(&planes);
    return planes.to && convert(job, values, planes.to, elements);
}

/* All the lengths come first. With DELTA_BYTE_ARRAY, before those come the lengths of what each value shares with the
 * start of the one before. */
static bool decode_delta_bytes(sr_page_job *job, sr_encoded_values *values, void *elements) {
    const bool has_prefixes = values->encoding == SR_DELTA_BYTE_ARRAY;
    const uint64_t count = values->count;
    uint32_t *lengths = sr_page_scratch(job, SR_SCRATCH_LENGTHS, 2 * count * sizeof *lengths), length = 0;
    uint8_t *whole = sr_page_scratch(job, SR_SCRATCH_LAST_TEXT, (uint64_t)(values->data.end - values->data.next));
    if (!lengths || !whole)
        return false;
    if (has_prefixes)
        take_deltas(&values->data, sizeof *lengths, lengths + count, count);
    take_deltas(&values->data, sizeof *lengths, lengths, count);
    for (uint64_t i = 0; i < count && !values->data.failed; i++) {
        const uint32_t shared = has_prefixes ? lengths[count + i] : 0;
        values->data.failed |= shared > length;
        const uint8_t *rest = sr_take_bytes(&values->data, lengths[i]);
        length = shared + lengths[i];
        if (rest && !convert_bytes(job, values, (uint8_t *)memcpy(whole + shared, rest, lengths[i]) - shared, length,
                                   elements, i))
            return false;
    }
    return check_data(job, values);
}

enum {
    OF_BOOLS = 1 << SR_PARQUET_BOOLEAN,
    OF_INTEGERS = 1 << SR_PARQUET_INT32 | 1 << SR_PARQUET_INT64,
    OF_FLOATS = 1 << SR_PARQUET_FLOAT | 1 << SR_PARQUET_DOUBLE,
    OF_BYTE_ARRAYS = 1 << SR_PARQUET_BYTE_ARRAY,
    OF_FIXED_BYTES = 1 << SR_PARQUET_FIXED_BYTES,
    OF_ALL = 0xff
};

static const struct {
    bool (*decode)(sr_page_job *job, sr_encoded_values *values, void *elements);
    unsigned types;
} table[] = {
    [SR_PLAIN] = {decode_plain, OF_ALL},
    [SR_PLAIN_DICTIONARY] = {decode_indices, OF_ALL},
    [SR_RLE] = {decode_bools, OF_BOOLS},
    [SR_DELTA_BINARY_PACKED] = {decode_deltas, OF_INTEGERS},
    [SR_DELTA_LENGTH_BYTE_ARRAY] = {decode_delta_bytes, OF_BYTE_ARRAYS},
    [SR_DELTA_BYTE_ARRAY] = {decode_delta_bytes, OF_BYTE_ARRAYS | OF_FIXED_BYTES},
    [SR_RLE_DICTIONARY] = {decode_indices, OF_ALL},
    [SR_BYTE_STREAM_SPLIT] = {decode_split, OF_INTEGERS | OF_FLOATS | OF_FIXED_BYTES},
};

bool sr_decode_values(sr_page_job *job, sr_encoded_values *values, void *elements) {
    const uint64_t encoding = values->encoding;
    if (encoding >= sizeof table / sizeof *table || !(table[encoding].types >> values->layout->physical & 1))
        return SR_FAIL(job->error,
                       "a page has encoding %u, which is not read for its type; write it again with another",
                       (unsigned)encoding);
    return !values->count || table[encoding].decode(job, values, elements);
}
