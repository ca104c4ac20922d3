/* Decoded chunks of records, which the readers of their fields share. A chunk is kept until each open reader has taken
 * its field, so readers that keep in step decode it once. One that falls too far behind only decodes it again. */
#ifndef SR_DATA_ARRAY_CHUNK_RECORDS_H
#define SR_DATA_ARRAY_CHUNK_RECORDS_H

#include "data/array/chunks.h"

typedef struct sr_records sr_records;

/* These are for the thread that reads. The last owner to let go frees it. */
sr_records *sr_records_new(sr_error *error);
sr_records *sr_records_share(sr_records *self);
void sr_records_release(sr_records *self);
/* For each reader of a field, whose `as_written` describes the chunks of records. */
bool sr_records_open(sr_records *self, const sr_chunks *field, sr_error *error);
void sr_records_close(sr_records *self);

/* How a field is had from the records. */
typedef struct {
    uint64_t offset; /* in each */
    /* Gives their chunk as it lies, as a kind's `fetch` does, and sets the stretch. */
    bool (*fetch)(void *context, sr_raw_chunk *raw, sr_error *error);
    void *context;
    sr_file_stretch *stretch; /* where the chunk lies; it is set too if that was kept */
} sr_field_request;

/* For a kind's `fetch`: gives `raw` the field of the chunk at `place`. */
bool sr_records_take(sr_records *self, const uint64_t *place, const sr_field_request *request, sr_raw_chunk *raw,
                     sr_error *error);

#endif
