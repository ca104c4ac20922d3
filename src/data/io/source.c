#include "data/io/source.h"

#include <inttypes.h>

#include "base/tuning.h"

void *sr_source_new(const sr_source_kind *kind, size_t size, const char *name, sr_error *error) {
    sr_source *source = sr_new(1, size, error);
    char *own_name = source ? sr_format(error, "%s", name) : NULL;
    if (!own_name) {
        free(source);
        return NULL;
    }
    *source =
        (sr_source){kind, own_name, .size = SR_UNKNOWN, .promised = SR_UNKNOWN, .allowance = SR_DECODER_BYTES_A_THREAD};
    return source;
}

void sr_source_free(sr_source *source) {
    if (!source)
        return;
    source->kind->free(source);
    sr_bytes_free(&source->head);
    free(source->name);
    free(source);
}

sr_source *sr_sources_keep(sr_sources *sources, sr_source *source, sr_error *error) {
    if (source && SR_PUSH(sources, source, error))
        return source;
    sr_source_free(source);
    return NULL;
}

void sr_sources_free(sr_sources *sources) {
    for (size_t i = 0; i < sources->count; i++)
        sr_loop_wait(&sources->at[i]->prefetch.loop);
    while (sources->count)
        sr_source_free(sources->at[--sources->count]);
    SR_FREE(sources);
}

bool sr_source_is_random(const sr_source *source) {
    return source->kind->is_random(source);
}

bool sr_source_read(sr_source *source, uint64_t offset, void *to, size_t size, size_t *got, sr_error *error) {
    /* A pipe keeps its start, so that a decoder which has only read a header can give way to another. */
    size_t peeked;
    bool keeps = source->once && !source->parent && offset <= source->head.size && offset + size <= SR_PIPE_HEAD;
    if (keeps && !sr_source_is_random(source) && !sr_source_peek(source, offset + size, &peeked, error))
        return false;
    size_t held = offset < source->head.size ? sr_min(size, source->head.size - offset) : 0, more = 0;
    if (held)
        sr_parallel_copy(to, source->head.data + offset, held);
    bool read = held == size || source->kind->read(source, offset + held, (char *)to + held, size - held, &more, error);
    *got = held + more;
    return read;
}

/* The head grows only as bytes really come, whatever size a header asks for. */
const uint8_t *sr_source_peek(sr_source *source, size_t size, size_t *got, sr_error *error) {
    sr_bytes *head = &source->head;
    for (size_t count = 1; head->size < size && count; head->size += count) {
        size_t more = sr_min(size - head->size, sr_max(head->size, SR_SKIP_PIECE));
        if (!sr_bytes_reserve(head, head->size + more, error) ||
            !source->kind->read(source, head->size, head->data + head->size, more, &count, error))
            return NULL;
    }
    *got = sr_min(size, head->size);
    return sr_bytes_reserve(head, 0, error) ? (const uint8_t *)head->data : NULL;
}

bool sr_source_measure(sr_source *source, uint64_t most, uint64_t *size, sr_error *error) {
    *size = source->size;
    return sr_source_is_random(source) || source->kind->measure(source, most, size, error);
}

bool sr_source_check_size(const sr_source *source, uint64_t size, sr_error *error) {
    uint64_t least = source->promised == SR_UNKNOWN ? source->needed : source->promised;
    if (size >= least && size <= source->promised)
        return true;
    if (size > source->promised)
        return SR_FAIL(error, "%s: more data follows byte %" PRIu64 ", where it should end; check how it was written",
                       source->name, source->promised);
    return SR_FAIL(error, "%s: it is cut short, at byte %" PRIu64 " of %" PRIu64 "; fetch or write it again",
                   source->name, size, least);
}

const uint8_t *sr_source_map(sr_source *source, sr_error *error) {
    return source->kind->map(source, error);
}

bool sr_source_resume(sr_source *source, sr_error *error) {
    return !source->kind->resume || source->kind->resume(source, error);
}

void sr_source_rewind(sr_source *source) {
    if (source->kind->rewind)
        source->kind->rewind(source);
    sr_bytes_free(&source->head);
}

void sr_source_suspend(sr_source *source) {
    for (; source && !source->use.readers; source = source->parent) {
        if (source->once)
            continue;
        sr_source_rewind(source);
        source->kind->suspend(source);
    }
}
