#include "data/formats/table/stored_values.h"

static const int64_t MILLISECONDS_A_DAY = 86400000, JULIAN_DAY_OF_1970 = 2440588;
static const char too_long[] = "a decimal has more digits than its type";

static int64_t signed_at(const uint8_t *from, uint32_t size) {
    uint64_t bits = 0, sign = (uint64_t)1 << (8 * size - 1);
    memcpy(&bits, from, size);
    return (int64_t)((bits ^ sign) - sign);
}

SR_INLINE void resize(uint32_t size, uint32_t stored_size, const uint8_t *from, uint64_t count, char *to) {
    for (uint64_t i = 0; i < count; i++) {
        int64_t value = stored_size == 4 ? signed_at(from + 4 * i, 4) : signed_at(from + 8 * i, 8);
        memcpy(to + i * size, &value, size);
    }
}

/* Each of these is false if 64 bits cannot hold the value. */
static bool read_wide_integer(const uint8_t *from, uint32_t size, int64_t *value) {
    bool fits = true;
    *value = signed_at(from, 8);
    for (uint32_t at = 8; at < size; at += 8)
        fits &= signed_at(from + at, 8) == *value >> 63;
    return fits;
}

static bool read_big_integer(const uint8_t *from, uint32_t size, int64_t *value) {
    uint32_t extra = size > 8 ? size - 8 : 0;
    uint64_t bits = size && from[extra] & 0x80 ? UINT64_MAX : 0;
    bool fits = true;
    for (uint32_t at = 0; at < extra; at++)
        fits &= from[at] == (uint8_t)bits;
    for (uint32_t at = extra; at < size; at++)
        bits = bits << 8 | from[at];
    *value = (int64_t)bits;
    return fits;
}

/* The usual decimal of Parquet, of 1 to 8 bytes. It reads into the slack of a page's memory. */
static void read_short_big_integers(const uint8_t *from, uint32_t size, uint64_t count, int64_t *to) {
    for (uint64_t i = 0; i < count; i++, from += size)
        to[i] = (int64_t)__builtin_bswap64((uint64_t)signed_at(from, 8)) >> (64 - 8 * size);
}

static bool read_int96(const uint8_t *from, int64_t *value) {
    sr_i128 instant =
        (sr_i128)(signed_at(from + 8, 4) - JULIAN_DAY_OF_1970) * MILLISECONDS_A_DAY * 1000000 + signed_at(from, 8);
    *value = (int64_t)instant;
    return instant == *value;
}

static bool add_uuid(sr_page_job *job, const uint8_t *from, uint32_t *element) {
    char text[36], *next = text;
    for (int at = 0; at < 16; at++) {
        if (at >= 4 && at <= 10 && at % 2 == 0)
            *next++ = '-';
        *next++ = "0123456789abcdef"[from[at] >> 4];
        *next++ = "0123456789abcdef"[from[at] & 15];
    }
    return sr_texts_add(&job->output->texts, text, sizeof text, element, job->error);
}

static bool convert_one(sr_page_job *job, sr_stored_type stored, const uint8_t *from, void *to, uint64_t i) {
    sr_texts *texts = &job->output->texts;
    switch (stored.form) {
    case SR_STORED_PLAIN:
        return read_wide_integer(from, stored.size, (int64_t *)to + i) || sr_page_damaged(job, too_long);
    case SR_STORED_BIG_INTEGER:
        return read_big_integer(from, stored.size, (int64_t *)to + i) || sr_page_damaged(job, too_long);
    case SR_STORED_INT96:
        return read_int96(from, (int64_t *)to + i) ||
               SR_FAIL(job->error, "an INT96 timestamp is outside the years 1678 to 2261; write it in microseconds");
    case SR_STORED_MILLISECONDS:
        ((int64_t *)to)[i] = signed_at(from, 8) / MILLISECONDS_A_DAY - (signed_at(from, 8) % MILLISECONDS_A_DAY < 0);
        return true;
    case SR_STORED_UUID:
        return add_uuid(job, from, (uint32_t *)to + i);
    default:
        return sr_page_may_take(job, texts->bytes.size + SR_BYTES_OF(&texts->queries)) &&
               sr_texts_add(texts, from, stored.size, (uint32_t *)to + i, job->error);
    }
}

bool sr_convert_values(sr_page_job *job, sr_stored_type stored, const uint8_t *from, const uint8_t *valid,
                       uint64_t count, void *to) {
    if (sr_is_stored_as_elements(job->column, stored)) {
        if (from != to)
            memcpy(to, from, count * stored.size);
        return true;
    }
    if (stored.form == SR_STORED_PLAIN && stored.size <= 8) {
        SR_BY_SIZE(sr_dtype_size(job->column->type.dtype), resize, stored.size, from, count, to);
        return true;
    }
    if (stored.form == SR_STORED_BIG_INTEGER && stored.size && stored.size <= 8) {
        read_short_big_integers(from, stored.size, count, to);
        return true;
    }
    for (uint64_t i = 0; i < count; i++, from += stored.size)
        if ((!valid || valid[i]) && !convert_one(job, stored, from, to, i))
            return false;
    return true;
}
