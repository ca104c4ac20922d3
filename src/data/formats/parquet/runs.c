#include "data/formats/parquet/runs.h"

#include "data/codec/packed.h"
#include "data/formats/table/page_job.h"

sr_thrift sr_take_sized(sr_thrift *in) {
    const uint8_t *length = sr_take_bytes(in, 4), *bytes = length ? sr_take_bytes(in, sr_little(length, 4)) : NULL;
    return (sr_thrift){bytes, bytes ? in->next : NULL, !bytes};
}

typedef struct {
    uint64_t count;
    const uint8_t *packed; /* or NULL, and all are `value` */
    uint32_t value;
} run;

/* Of at most `most` values. The last run need not have the bytes of those that only pad it. */
static run take_run(sr_thrift *in, unsigned width, uint64_t most) {
    uint64_t header = sr_take_varint(in);
    run next = {.count = sr_min(most, header & 1 ? sr_times(header >> 1, 8) : header >> 1)};
    const uint8_t *bytes = sr_take_bytes(in, sr_divide_up(header & 1 ? next.count * width : width, 8));
    if (!bytes)
        return (run){0};
    next.packed = header & 1 ? bytes : NULL;
    next.value = header & 1 ? 0 : (uint32_t)sr_little(bytes, (int)sr_divide_up(width, 8));
    return next;
}

/* Eight values take `width` bytes, so with a constant width every shift is a constant. */
SR_INLINE void unpack_at_width(unsigned width, const uint8_t *from, uint32_t *to, uint64_t count) {
    for (uint64_t done = 0; done < count; done += 8, from += width) {
        SR_UNROLL
        for (unsigned i = 0; i < 8; i++)
            to[done + i] = (uint32_t)sr_low_bits(sr_little_word(from + i * width / 8) >> i * width % 8, width);
    }
}

static void unpack(unsigned width, const uint8_t *from, uint32_t *to, uint64_t count) {
    SR_UNROLL
    for (unsigned constant = 1; constant <= 16; constant++)
        if (width == constant)
            unpack_at_width(constant, from, to, count);
    if (width == 0 || width > 16)
        unpack_at_width(width, from, to, count);
}

void sr_unpack_runs(sr_thrift *in, unsigned width, uint32_t *to, uint64_t count) {
    for (run next; count && !in->failed; to += next.count, count -= next.count) {
        next = take_run(in, width, count);
        if (next.packed)
            unpack(width, next.packed, to, next.count);
        for (uint64_t i = 0; !next.packed && i < next.count; i++)
            to[i] = next.value;
    }
}

static void unpack_to_bytes(unsigned width, const uint8_t *from, uint8_t *to, uint64_t count) {
    for (uint64_t done = 0; done < count; done += 8, from += width) {
        uint64_t word = sr_little_word(from);
        for (unsigned i = 0; i < 8; i++, word >>= width)
            to[done + i] = (uint8_t)sr_low_bits(word, width);
    }
}

void sr_unpack_runs_to_bytes(sr_thrift *in, unsigned width, uint8_t *to, uint64_t count) {
    for (run next; count && !in->failed; to += next.count, count -= next.count) {
        next = take_run(in, width, count);
        in->failed |= next.value >> width != 0;
        if (!next.packed)
            memset(to, (int)next.value, next.count);
        else if (width == 1)
            sr_expand_bits(to, next.packed, 0, next.count);
        else
            unpack_to_bytes(width, next.packed, to, next.count);
    }
}

bool sr_is_one_run(sr_thrift in, uint8_t value, uint64_t count) {
    run first = take_run(&in, 8, count);
    return !first.packed && first.count == count && first.value == value;
}
