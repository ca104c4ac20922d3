/* The batches of an Arrow table. Those of a file are only indexed. Those of a pipe wait in memory until every column
 * that is read has passed them; if too many would, the rest of the pipe goes to a spool. */
#ifndef SR_DATA_FORMATS_ARROW_BATCHES_H
#define SR_DATA_FORMATS_ARROW_BATCHES_H

#include "data/formats/arrow/batch.h"
#include "data/io/spool.h"

/* What comes before a body. Its header is good until the next message is read. */
typedef struct {
    uint64_t start, body, body_bytes; /* in the source */
    int type, version;                /* the type is 0 at the end of the stream */
    sr_flatbuffer buffer;
    sr_flat_table header;
} sr_arrow_message;

enum { SR_SCHEMA_MESSAGE = 1, SR_DICTIONARY_MESSAGE, SR_BATCH_MESSAGE };

typedef struct {
    sr_paged_table table;
    sr_source *source;
    bool is_file;      /* a footer follows its stream */
    bool may_lack_end; /* the marker that ends a stream */
    uint64_t next;     /* the byte at which the next message starts */
    sr_bytes metadata;

    sr_arrow_counts counts;
    size_t read_columns, dictionaries;
    SR_VECTOR(sr_arrow_batch *) batches; /* with rows; from number `forgotten` on, and NULL once they are dropped */
    size_t forgotten, dropped;

    uint64_t waiting, most_waiting; /* bytes */
    SR_VECTOR(sr_bytes) spare;
    bool spools;
    sr_spool spool;
    sr_source *spooled;
} sr_arrow_table;

bool sr_arrow_fail_damaged(const sr_arrow_table *self, uint64_t byte, sr_error *error);
bool sr_arrow_fail_cut_short(const sr_arrow_table *self, sr_error *error);
/* The one at `next`, which it moves past the body. */
bool sr_arrow_read_message(sr_arrow_table *self, sr_arrow_message *message, sr_error *error);
/* Comes after the columns are chosen, and before any batch. */
void sr_arrow_start_batches(sr_arrow_table *self);
/* A batch of rows or of a dictionary. */
bool sr_arrow_take_message(sr_arrow_table *self, sr_arrow_message *message, sr_error *error);
/* Takes a stream's next message, or finds its end. */
bool sr_arrow_take_next(sr_arrow_table *self, sr_error *error);
bool sr_arrow_take_rest(sr_paged_table *table, sr_error *error);
/* NULL if it has not come yet. */
sr_arrow_batch *sr_arrow_batch_at(const sr_arrow_table *self, size_t number);
/* One more column is done with the batch. */
void sr_arrow_pass(sr_arrow_table *self, sr_arrow_batch *batch);
void sr_arrow_table_free(sr_paged_table *table);

#endif
