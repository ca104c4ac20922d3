/* Keeps the results of tables that are made side by side with another, until it is their turn to be written. */
#ifndef SR_QUERY_OUTPUT_DEFERRED_H
#define SR_QUERY_OUTPUT_DEFERRED_H

#include "data/io/spool.h"
#include "query/output/sink.h"

/* Starts zeroed, and stays in place. */
typedef struct {
    struct sr_deferred_table *tables;
    size_t count;
    sr_spool spool;
    sr_words states; /* of one block, on their way there */
} sr_deferrer;

bool sr_deferrer_start(sr_deferrer *self, size_t most_tables, sr_error *error);
/* A sink for the blocks of one more table, which must stay in place. Only its `write` works. */
sr_sink *sr_defer(sr_deferrer *self, const sr_table *table);
/* Writes all of them, whole and in order. */
bool sr_deferrer_write(sr_deferrer *self, sr_sink *sink, sr_error *error);
void sr_deferrer_free(sr_deferrer *self);

#endif
