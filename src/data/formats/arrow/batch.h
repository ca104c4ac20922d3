/* A batch of Arrow's rows: where the buffers of each field lie in its body, and how they are read. */
#ifndef SR_DATA_FORMATS_ARROW_BATCH_H
#define SR_DATA_FORMATS_ARROW_BATCH_H

#include "data/formats/arrow/schema.h"
#include "data/formats/table/page_codecs.h"

/* What a page's job keeps in each of its scratch memories. */
enum {
    SR_SCRATCH_COMPRESSED,
    SR_SCRATCH_BITS,
    SR_SCRATCH_EXPANDED,
    SR_SCRATCH_VALID_ROWS,
    SR_SCRATCH_VALID_ITEMS,
    SR_SCRATCH_VALUES,
    SR_SCRATCH_TEXT,
    SR_SCRATCH_PLACES,
    SR_SCRATCH_LISTS,
    SR_SCRATCH_ITEMS
};

typedef struct {
    uint64_t length, nulls;
} sr_arrow_node;

typedef struct {
    uint64_t start, size;
} sr_arrow_buffer;

/* A dictionary as a batch found it. Later entries may be added in place. */
typedef struct {
    sr_dictionary *dictionary;
    uint64_t entries;
    bool has_nulls;
} sr_arrow_dictionary;

typedef struct {
    uint64_t first_row, rows;
    sr_page_codec codec;
    sr_arrow_node *nodes;
    sr_arrow_buffer *buffers;
    size_t *added_buffers; /* by the fields of views before each, and by all */
    sr_arrow_dictionary *dictionaries;
    size_t bytes; /* of all this, which is one allocation */

    /* Its body is in `*source` from byte `start` on, unless `held` has it. */
    sr_source *const *source;
    uint64_t start;
    sr_bytes held;
    size_t passed; /* by so many columns */
} sr_arrow_batch;

/* From a RecordBatch that must have these counts. If it is damaged it sets `failed` of its buffer, and no error. */
sr_arrow_batch *sr_arrow_batch_new(sr_flat_table header, sr_arrow_counts counts, size_t dictionaries,
                                   uint64_t body_bytes, sr_error *error);

static inline size_t sr_arrow_first_buffer(const sr_arrow_batch *batch, const sr_arrow_field *field) {
    return field->buffer + batch->added_buffers[field->views_before];
}

/* The size of a buffer, once it is decompressed. */
bool sr_arrow_buffer_size(sr_page_job *job, const sr_arrow_batch *batch, size_t index, uint64_t *size);
/* Gives `size` bytes of a buffer from `start` on: where they lie, or else at `place` if that is not NULL, or in the
 * scratch memory. */
const uint8_t *sr_arrow_load(sr_page_job *job, const sr_arrow_batch *batch, size_t index, uint64_t start, uint64_t size,
                             void *place, int scratch);

#endif
