#include "data/formats/table/page_job.h"

#include <inttypes.h>

bool sr_page_damaged(const sr_page_job *job, const char *what) {
    return SR_FAIL(job->error, "it is damaged (%s); fetch or write it again", what);
}

bool sr_page_may_take(const sr_page_job *job, uint64_t bytes) {
    return bytes <= job->column->table->most_page_bytes ||
           SR_FAIL(job->error,
                   "decoding it takes %" PRIu64 " bytes at once, more than --memory allows; raise that, or write the "
                   "table in smaller pages or batches",
                   bytes);
}

void *sr_page_scratch(sr_page_job *job, int which, uint64_t bytes) {
    sr_bytes *scratch = &job->scratch[which];
    return sr_page_may_take(job, bytes) && sr_bytes_reserve(scratch, bytes + SR_SCRATCH_SLACK, job->error)
               ? scratch->data
               : NULL;
}

bool sr_page_fetch(const sr_page_job *job, sr_source *source, uint64_t offset, void *to, uint64_t size) {
    size_t got;
    return sr_source_read(source, offset, to, size, &got, job->error) &&
           (got == size || sr_page_damaged(job, "it runs past the end"));
}

void sr_page_job_free(sr_page_job *job) {
    for (int which = 0; which < SR_SCRATCHES; which++)
        sr_bytes_free(&job->scratch[which]);
}

bool sr_lists_fit(const sr_paged_column *column, const sr_list_lengths *lists) {
    if (lists->is_ragged || column->length == SR_UNKNOWN)
        return !lists->is_ragged;
    return (!lists->has_length || lists->length == column->length) && (!lists->has_nulls || column->has_null_lists) &&
           lists->open <= column->length;
}

void *sr_page_room(sr_page_job *job, uint64_t count) {
    sr_bytes *elements = &job->output->elements;
    uint64_t bytes = sr_times(count, sr_dtype_size(job->column->dtype));
    if (!job->output->is_borrowed)
        return sr_page_may_take(job, bytes) ? sr_bytes_extend(elements, bytes, job->error) : NULL;
    if (bytes > elements->capacity - elements->size && !sr_page_damaged(job, "it has more values than it states"))
        return NULL;
    elements->size += bytes;
    return elements->data + elements->size - bytes;
}

/* False only if no element of 4 or 8 bytes has the mark's low word, which vectors find out quickly. */
static bool may_hold_mark(const char *elements, uint64_t bytes, uint32_t low) {
    typedef uint32_t words __attribute__((vector_size(16), aligned(4)));
    words found = {0};
    uint64_t at = 0;
    SR_UNROLL
    for (; at + sizeof found <= bytes; at += sizeof found)
        found |= (words)(*(const words *)(elements + at) == low);
    for (; at < bytes; at += sizeof low)
        found[0] |= *(const uint32_t *)(elements + at) == low;
    return found[0] | found[1] | found[2] | found[3];
}

SR_INLINE bool holds_mark(uint32_t size, const void *elements, const uint8_t *valid, uint64_t count, uint64_t mark) {
    if (size >= 4 && !may_hold_mark(elements, count * size, (uint32_t)mark))
        return false;
    for (uint64_t i = 0; i < count; i++)
        if (SR_RARELY(sr_bits_at(elements, size, i) == mark) && (!valid || valid[i]))
            return true;
    return false;
}

SR_INLINE void mark_nulls(uint32_t size, char *elements, const uint8_t *valid, uint64_t count, uint64_t mark) {
    SR_UNROLL
    for (uint64_t i = 0; i < count; i++) {
        uint64_t bits = ((sr_bits_at(elements, size, i) ^ mark) & -(uint64_t)valid[i]) ^ mark;
        memcpy(elements + i * size, &bits, size);
    }
}

SR_INLINE void note_values(uint32_t size, const sr_paged_column *column, const void *elements, const uint8_t *valid,
                           uint64_t count) {
    uint8_t *seen = column->seen;
    for (uint64_t i = 0, mark = column->mark; i < count; i++) {
        uint64_t choice = sr_bits_at(elements, size, i) ^ mark;
        if (choice < SR_MARK_CHOICES && !__atomic_load_n(&seen[choice], __ATOMIC_RELAXED) && (!valid || valid[i]))
            __atomic_store_n(&seen[choice], 1, __ATOMIC_RELAXED);
    }
}

/* In place, from the end, to twice the size. */
SR_INLINE void widen_integers(uint32_t size, char *elements, uint64_t count, bool is_signed) {
    const uint64_t sign = (uint64_t)is_signed << (8 * size - 1);
    SR_UNROLL
    for (uint64_t left = size < 8 ? count : 0; left > 0; left--) {
        uint64_t bits = (sr_bits_at(elements, size, left - 1) ^ sign) - sign;
        memcpy(elements + (left - 1) * 2 * size, &bits, size < 8 ? 2 * size : size);
    }
}

static void widen(sr_dtype dtype, void *elements, uint64_t count) {
    for (uint64_t i = count; dtype == SR_F16 && i-- > 0;)
        ((float *)elements)[i] = (float)sr_from_f16(((const uint16_t *)elements)[i]);
    if (dtype != SR_F16 && dtype != SR_BOOL)
        SR_BY_SIZE(sr_dtype_size(dtype), widen_integers, elements, count, !sr_is_unsigned(dtype));
}

void sr_page_finish(sr_page_job *job, void *elements, const uint8_t *valid, uint64_t count) {
    const sr_paged_column *column = job->column;
    sr_page_findings *found = &job->output->found;
    uint32_t size = sr_dtype_size(column->dtype);
    found->has_null |= valid && memchr(valid, 0, count);
    if (column->dtype != sr_page_dtype(column))
        widen(sr_page_dtype(column), elements, count);
    if (column->seen)
        SR_BY_SIZE(size, note_values, column, elements, valid, count);
    if (column->has_nulls && column->dtype == sr_page_dtype(column) && column->type.holds == SR_HOLDS_NUMBERS)
        found->has_mark |= SR_BY_SIZE(size, holds_mark, elements, valid, count, column->mark);
    if (valid)
        SR_BY_SIZE(size, mark_nulls, elements, valid, count, column->mark);
}

bool sr_page_put_rows(sr_page_job *job, const uint8_t *valid, uint64_t count) {
    void *elements = sr_page_room(job, count);
    if (elements)
        sr_page_finish(job, memset(elements, 0, count), valid, count);
    return elements != NULL;
}

void sr_expand_bits(uint8_t *to, const uint8_t *bits, unsigned skipped, uint64_t count) {
    const uint64_t ones = 0x0101010101010101;
    for (uint64_t i = 0; i < count; i += 8, bits++) {
        uint64_t eight = (unsigned)(bits[0] | bits[1] << 8) >> skipped & 0xff;
        uint64_t bytes = ((eight * ones & 0x8040201008040201) + 0x7f * ones) >> 7 & ones;
        memcpy(to + i, &bytes, sizeof bytes);
    }
}
