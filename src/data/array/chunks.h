/* An array that is stored as a regular grid of chunks. A format says how to fetch one as it lies; decoding it is a step
 * of its own, which needs only what is described here. */
#ifndef SR_DATA_ARRAY_CHUNKS_H
#define SR_DATA_ARRAY_CHUNKS_H

#include "data/array/array.h"
#include "data/array/chunk_filters.h"
#include "data/array/chunk_values.h"

enum { SR_MOST_FILTERS = 8 };

typedef struct sr_chunks sr_chunks;

typedef struct {
    uint64_t at, size;
} sr_file_stretch;

/* A chunk as it lies in the file. */
typedef struct {
    uint8_t *data; /* NULL if it was never written; see sr_raw_chunk_reserve */
    size_t size;
    uint32_t skipped; /* a bit for each filter that it did not go through, or that has been undone */

    const sr_chunks *chunks;
    sr_bytes *buffer;
    uint8_t *target; /* where its decoded bytes are wanted, or NULL */
} sr_raw_chunk;

/* What a format does for a reader. The messages need not name the array. */
typedef struct {
    /* Gives a handle for the others, or NULL. */
    void *(*open)(sr_array *array, sr_error *error);
    /* Any number of threads may call it. `place` has the chunk's number along each axis. */
    bool (*fetch)(void *handle, const uint64_t *place, sr_raw_chunk *raw, sr_error *error);
    void (*close)(void *handle);
    /* These two may be NULL. The first is called once every chunk has been fetched, each once. */
    bool (*check_all)(void *handle, sr_error *error);
    void (*free)(sr_chunks *chunks);
} sr_chunks_kind;

/* The start of each format's own struct. */
struct sr_chunks {
    const sr_chunks_kind *kind;
    sr_shape shape;

    /* A decoded chunk has `bytes`, with its elements at strides from `offset`. One at an edge is as large as any. */
    sr_strided chunk;
    uint64_t bytes, offset;
    uint64_t library_bytes; /* of a larger chunk that `fetch` decodes in order to give this one */
    sr_chunks *as_written;  /* or NULL; see sr_chunks_set_filters_aside */
    int filter_count;
    struct {
        const sr_filter *filter;
        uint32_t element_size;
    } filters[SR_MOST_FILTERS]; /* in the order of writing */

    /* These are elements as stored. */
    uint64_t fill;                 /* of a chunk that was never written */
    uint64_t extent[SR_MOST_AXES]; /* the lengths that are stored */
    uint64_t padding;              /* beyond them */
    sr_decoding decoding;

    /* If the elements are the numbers of strings: those met in the reading at hand, and what stands for `fill`. */
    sr_string_table *strings;
    char *fill_text; /* or NULL */

    uint64_t memory; /* --memory */
    char *refusal;   /* if set, why it cannot be read */
    char *remark;    /* a notice for its first reading, or NULL */
};

/* Makes `array`, whose shape is set, a chunked one. Gives a struct of `size` bytes, which the array owns. */
void *sr_chunks_new(sr_array *array, const sr_chunks_kind *kind, size_t size, uint64_t memory, sr_error *error);
/* Chunks of this shape, dense and in C order, of items that are elements or records. */
void sr_chunks_set_dense(sr_chunks *chunks, const sr_shape *shape, uint64_t item_size);
/* For items that lie in one piece, in C order, with any stride on axis 0: chooses chunks that are stretches of it. */
void sr_chunks_set_flat(sr_chunks *chunks, const sr_shape *shape, uint64_t item_size, uint64_t row_stride);
/* Sets the refusal, unless there is one. False only if there is no memory. */
bool sr_chunks_refuse(sr_chunks *chunks, sr_error *error, const char *format, ...) SR_PRINTF(3, 4);
bool sr_chunks_add_filter(sr_chunks *chunks, const sr_filter *filter, uint32_t element_size, sr_error *error);
/* For a `fetch` that gives elements decoded: moves the filters to `as_written`, whose chunks have these bytes, and
 * the shape that they have now. */
bool sr_chunks_set_filters_aside(sr_chunks *chunks, uint64_t bytes, sr_error *error);
/* NULL if it is not a chunked array. */
sr_chunks *sr_chunks_of(const sr_array *array);

/* The most that a chunk of `bytes` takes at any stage of its encoding. */
static inline uint64_t sr_most_encoded(uint64_t bytes) {
    return bytes + bytes / 4 + 4096;
}

/* For `fetch`: makes `data` room for `size` bytes. */
bool sr_raw_chunk_reserve(sr_raw_chunk *raw, uint64_t size, sr_error *error);
/* Fetches a flat chunk of the piece that starts at `begin`, in a source that is random and not suspended. */
bool sr_fetch_flat(sr_source *source, uint64_t begin, const uint64_t *place, sr_raw_chunk *raw, sr_error *error);
/* Undoes all filters but those before `first`, between the chunk's buffer and a spare one. `data` is then the result.
 */
bool sr_raw_chunk_undo(sr_raw_chunk *raw, int first, sr_bytes *spare, sr_error *error);
/* The same where the result must have a chunk's size. */
bool sr_raw_chunk_decode(sr_raw_chunk *raw, int first, sr_bytes *spare, sr_error *error);

#endif
