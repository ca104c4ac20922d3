/* A sink that takes one table's cells in Fortran order, spools them, and passes them on in C order. */
#ifndef SR_OUTPUT_TRANSPOSE_H
#define SR_OUTPUT_TRANSPOSE_H

#include "io/spool.h"
#include "output/sink.h"

typedef struct {
    sr_sink sink, *next;
    sr_table table; /* its last axis may be SR_UNKNOWN */
    sr_spool column[SR_MOST_OPS];
} sr_transposer;

void sr_transposer_start(sr_transposer *transposer, sr_sink *next);
void sr_transposer_free(sr_transposer *transposer);

#endif
