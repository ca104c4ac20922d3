#include "data/array/chunks.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/tuning.h"

static void free_chunks(void *own) {
    sr_chunks *chunks = own;
    if (chunks->kind->free)
        chunks->kind->free(chunks);
    free(chunks->as_written);
    free(chunks->fill_text);
    free(chunks->refusal);
    free(chunks->remark);
    free(chunks);
}

void *sr_chunks_new(sr_array *array, const sr_chunks_kind *kind, size_t size, uint64_t memory, sr_error *error) {
    sr_chunks *chunks = sr_new(1, size, error);
    if (!chunks)
        return NULL;
    *chunks = (sr_chunks){kind, array->shape, .memory = memory};
    memcpy(chunks->extent, array->shape.length, sizeof chunks->extent);
    array->own = chunks;
    array->free_own = free_chunks;
    return chunks;
}

sr_chunks *sr_chunks_of(const sr_array *array) {
    return array->free_own == free_chunks ? array->own : NULL;
}

void sr_chunks_set_dense(sr_chunks *chunks, const sr_shape *shape, uint64_t item_size) {
    chunks->chunk = (sr_strided){*shape, .element_size = sr_dtype_size(chunks->decoding.stored)};
    chunks->bytes = item_size;
    for (int axis = shape->rank - 1; axis >= 0; axis--) {
        chunks->chunk.stride[axis] = chunks->bytes;
        chunks->bytes = sr_times(chunks->bytes, shape->length[axis]);
    }
}

void sr_chunks_set_flat(sr_chunks *chunks, const sr_shape *shape, uint64_t item_size, uint64_t row_stride) {
    sr_strided *chunk = &chunks->chunk;
    sr_chunks_set_dense(chunks, shape, item_size);
    if (row_stride)
        chunk->stride[0] = row_stride;
    chunks->bytes = item_size;
    bool whole = true;
    for (int axis = chunk->shape.rank - 1; axis >= 0; axis--) {
        uint64_t length = chunk->shape.length[axis], fitting = SR_FLAT_CHUNK / sr_max(1, chunk->stride[axis]);
        /* Records that hold mostly other arrays are read one by one, once that is cheaper than reading them all. */
        bool sparse = chunk->stride[axis] / 2 > chunks->bytes + 4096;
        chunk->shape.length[axis] = whole && !sparse ? sr_max(1, sr_min(length, fitting)) : 1;
        chunks->bytes += (chunk->shape.length[axis] - 1) * chunk->stride[axis];
        whole &= chunk->shape.length[axis] == length;
    }
}

bool sr_chunks_refuse(sr_chunks *chunks, sr_error *error, const char *format, ...) {
    char text[sizeof error->message / 2];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    return chunks->refusal || (chunks->refusal = sr_format(error, "%s", text));
}

bool sr_chunks_add_filter(sr_chunks *chunks, const sr_filter *filter, uint32_t element_size, sr_error *error) {
    if (chunks->filter_count == SR_MOST_FILTERS)
        return sr_chunks_refuse(chunks, error, "it is past the limit of %d filters", SR_MOST_FILTERS);
    chunks->filters[chunks->filter_count].filter = filter;
    chunks->filters[chunks->filter_count++].element_size = element_size;
    return true;
}

bool sr_chunks_set_filters_aside(sr_chunks *chunks, uint64_t bytes, sr_error *error) {
    if (!(chunks->as_written = sr_new(1, sizeof *chunks, error)))
        return false;
    *chunks->as_written = (sr_chunks){.shape.rank = chunks->chunk.shape.rank,
                                      .chunk = chunks->chunk,
                                      .bytes = bytes,
                                      .filter_count = chunks->filter_count,
                                      .memory = chunks->memory};
    memcpy(chunks->as_written->extent, chunks->extent, sizeof chunks->extent);
    memcpy(chunks->as_written->filters, chunks->filters, sizeof chunks->filters);
    chunks->filter_count = 0;
    chunks->library_bytes = bytes;
    return true;
}

/* A bit for each filter that is still to be undone. */
static uint32_t filters_of(const sr_raw_chunk *raw) {
    return ~raw->skipped & ((1U << raw->chunks->filter_count) - 1);
}

static bool fail_size(uint64_t size, uint64_t bytes, sr_error *error) {
    return SR_FAIL(error, "it has %" PRIu64 " bytes, where its elements take %" PRIu64 "; fetch or write it again",
                   size, bytes);
}

bool sr_raw_chunk_reserve(sr_raw_chunk *raw, uint64_t size, sr_error *error) {
    uint64_t bytes = raw->chunks->bytes;
    if (filters_of(raw) ? size > sr_most_encoded(bytes) : size != bytes)
        return fail_size(size, bytes, error);
    raw->size = size;
    if (raw->target && !filters_of(raw))
        raw->data = raw->target;
    else if (sr_bytes_reserve(raw->buffer, size, error))
        raw->data = (uint8_t *)raw->buffer->data;
    return raw->data != NULL;
}

/* A chunk at the end is read only as far as it has elements. */
bool sr_fetch_flat(sr_source *source, uint64_t begin, const uint64_t *place, sr_raw_chunk *raw, sr_error *error) {
    const sr_chunks *chunks = raw->chunks;
    uint64_t size = chunks->bytes;
    for (int axis = 0; axis < chunks->shape.rank; axis++) {
        uint64_t length = chunks->chunk.shape.length[axis], first = place[axis] * length;
        begin += first * chunks->chunk.stride[axis];
        size -= (length - sr_min(length, chunks->extent[axis] - first)) * chunks->chunk.stride[axis];
    }
    size_t got;
    if (!sr_raw_chunk_reserve(raw, chunks->bytes, error) ||
        !sr_source_read(source, begin, raw->data, size, &got, error))
        return false;
    return got == size || fail_size(got, size, error);
}

bool sr_raw_chunk_undo(sr_raw_chunk *raw, int first, sr_bytes *spare, sr_error *error) {
    const sr_chunks *chunks = raw->chunks;
    for (uint32_t left = filters_of(raw); left >> first;) {
        int k = sr_bit_length(left) - 1;
        left ^= 1U << k;
        raw->skipped |= 1U << k;
        const sr_filter *filter = chunks->filters[k].filter;
        sr_filter_job job = {raw->data, raw->size, raw->data, 0, chunks->filters[k].element_size};
        if (!filter->is_checksum) {
            sr_bytes *other = raw->data == (uint8_t *)spare->data ? raw->buffer : spare;
            bool is_direct = !left && raw->target;
            job.room = left ? sr_most_encoded(chunks->bytes) : chunks->bytes;
            if (!is_direct && !sr_bytes_reserve(other, job.room, error))
                return false;
            job.to = is_direct ? raw->target : (uint8_t *)other->data;
        }
        const char *fault = filter->undo(&job);
        if (fault)
            return SR_FAIL(error, "its %s data is damaged (%s); fetch or write it again", filter->name, fault);
        raw->data = job.to;
        raw->size = job.size;
    }
    return true;
}

bool sr_raw_chunk_decode(sr_raw_chunk *raw, int first, sr_bytes *spare, sr_error *error) {
    return sr_raw_chunk_undo(raw, first, spare, error) &&
           (raw->size == raw->chunks->bytes || fail_size(raw->size, raw->chunks->bytes, error));
}
