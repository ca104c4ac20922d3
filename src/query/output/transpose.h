/* A sink that takes one table's cells in Fortran order, spools them, and passes them on in C order. */
#ifndef SR_QUERY_OUTPUT_TRANSPOSE_H
#define SR_QUERY_OUTPUT_TRANSPOSE_H

#include "data/array/strided.h"
#include "data/io/spool.h"
#include "query/output/sink.h"

typedef struct {
    sr_sink sink, *next;
    sr_table table; /* its last axis may be SR_UNKNOWN */
    sr_spool column[SR_MOST_OPS];
} sr_transposer;

void sr_transposer_start(sr_transposer *transposer, sr_sink *next);
void sr_transposer_free(sr_transposer *transposer);

/* Its two halves, with a spool for each column. The strides of `order` count cells. Each block gets the same `keys`. */
bool sr_spool_block(sr_spool *columns, const sr_table *table, const sr_block *block, sr_error *error);
bool sr_write_spooled(sr_sink *sink, const sr_table *table, sr_spool *columns, const sr_strided *order,
                      const void *keys, sr_error *error);

#endif
