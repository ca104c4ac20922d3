#include "data/formats/text/chunk_queue.h"

#include "base/tuning.h"

bool sr_chunks_add(sr_chunk_queue *queue, sr_bytes *chunk, sr_error *error) {
    queue->end += chunk->size;
    if (queue->spools)
        return sr_spool_write(&queue->spool, chunk->data, chunk->size, error);
    if (!SR_PUSH(&queue->waiting, ((sr_waiting_chunk){*chunk, 0}), error))
        return false;
    *chunk = queue->spare.count ? queue->spare.at[--queue->spare.count] : (sr_bytes){0};
    return true;
}

static void free_buffers(sr_chunk_queue *queue) {
    for (size_t i = 0; i < queue->waiting.count; i++)
        sr_bytes_free(&queue->waiting.at[i].bytes);
    for (size_t i = 0; i < queue->spare.count; i++)
        sr_bytes_free(&queue->spare.at[i]);
    SR_FREE(&queue->waiting);
    SR_FREE(&queue->spare);
}

bool sr_chunks_start_spool(sr_chunk_queue *queue, sr_error *error) {
    for (size_t i = 0; i < queue->waiting.count; i++)
        if (!sr_spool_write(&queue->spool, queue->waiting.at[i].bytes.data, queue->waiting.at[i].bytes.size, error))
            return false;
    free_buffers(queue);
    return queue->spools = true;
}

bool sr_chunks_close_spool(sr_chunk_queue *queue, sr_error *error) {
    return (queue->spooled = sr_spool_map(&queue->spool, error)) != NULL;
}

static sr_waiting_chunk *waiting_at(const sr_chunk_queue *queue, uint64_t place) {
    sr_waiting_chunk *chunk = queue->waiting.at;
    for (uint64_t at = queue->first; at < place; chunk++)
        at += chunk->bytes.size;
    return chunk;
}

const char *sr_chunk_at(const sr_chunk_queue *queue, uint64_t place) {
    return queue->spools ? queue->spooled + (place - queue->first) : waiting_at(queue, place)->bytes.data;
}

/* Each column passes the chunks in order, so the first is the one that all have passed. */
static bool drop_first(sr_chunk_queue *queue, sr_error *error) {
    sr_waiting_chunk *first = queue->waiting.at;
    if (!SR_PUSH(&queue->spare, first->bytes, error))
        return false;
    queue->first += first->bytes.size;
    queue->waiting.count--;
    memmove(first, first + 1, SR_BYTES_OF(&queue->waiting));
    return true;
}

bool sr_chunks_pass(sr_chunk_queue *queue, uint64_t *place, sr_error *error) {
    uint64_t start = *place;
    *place += sizeof(uint64_t) + sr_chunk_rows(sr_chunk_at(queue, start)) * queue->row_bytes;
    if (!queue->spools)
        return ++waiting_at(queue, start)->passed < queue->columns || drop_first(queue, error);
    if (queue->columns <= SR_MOST_EVICTING_COLUMNS)
        sr_spool_evict(&queue->spool, start - queue->first, *place - queue->first);
    return true;
}

void sr_chunks_free(sr_chunk_queue *queue) {
    free_buffers(queue);
    sr_spool_free(&queue->spool);
}
