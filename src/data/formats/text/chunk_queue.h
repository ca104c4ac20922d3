/* The parsed rows of a table. A chunk is a row count of 8 bytes, and then that many elements of each column.
 * Chunks wait in memory until every column has passed them, or else all go to a spool. */
#ifndef SR_DATA_FORMATS_TEXT_CHUNK_QUEUE_H
#define SR_DATA_FORMATS_TEXT_CHUNK_QUEUE_H

#include "base/vector.h"
#include "data/io/spool.h"

typedef struct {
    sr_bytes bytes;
    size_t passed; /* by so many columns */
} sr_waiting_chunk;

/* Starts zeroed but for `columns` and `row_bytes`. A chunk's place is the bytes of all before it. */
typedef struct {
    size_t columns;
    uint64_t row_bytes;
    uint64_t first, end; /* the places of the first chunk that is held, and past the last */
    SR_VECTOR(sr_waiting_chunk) waiting;
    SR_VECTOR(sr_bytes) spare;
    bool spools;
    sr_spool spool;
    const char *spooled; /* from `first` on, once it is closed */
} sr_chunk_queue;

/* Takes the chunk, for which it may give another buffer. */
bool sr_chunks_add(sr_chunk_queue *queue, sr_bytes *chunk, sr_error *error);
/* From now on no chunk is dropped, and none can be read until the spool is closed. */
bool sr_chunks_start_spool(sr_chunk_queue *queue, sr_error *error);
bool sr_chunks_close_spool(sr_chunk_queue *queue, sr_error *error);
/* The chunk at a place before `end`, good until the queue is next changed. */
const char *sr_chunk_at(const sr_chunk_queue *queue, uint64_t place);
/* One column is done with the chunk at *place, which becomes the next one's. */
bool sr_chunks_pass(sr_chunk_queue *queue, uint64_t *place, sr_error *error);
void sr_chunks_free(sr_chunk_queue *queue);

static inline uint64_t sr_chunk_rows(const char *chunk) {
    uint64_t rows;
    memcpy(&rows, chunk, sizeof rows);
    return rows;
}

#endif
