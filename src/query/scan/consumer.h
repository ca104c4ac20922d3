/* What takes the batches of a scan besides the sums: percentiles, or `counts` and `hist`. */
#ifndef SR_QUERY_SCAN_CONSUMER_H
#define SR_QUERY_SCAN_CONSUMER_H

#include "core/plan/launch.h"
#include "query/output/sink.h"

/* One array's part of a batch, which is on the device. The device is idle. */
typedef struct {
    sr_task task; /* with its offsets and order; its filter is NULL unless that may leave elements out */
    const sr_spec *spec;
    const char *title;
    size_t member, members; /* the arrays of a batch come in order, and differ only in x and their filters */
    uint64_t piece;         /* of the open cells */
    bool is_mapped;         /* x stays where it is until its reader is closed */
} sr_delivery;

typedef struct sr_consumer sr_consumer;
struct sr_consumer {
    /* `block` has the results of the cells that close, to which it may add. They must last until the next call. */
    bool (*take)(sr_consumer *self, const sr_delivery *delivery, sr_block *block);
    /* Gives a table of the spec's ops the columns that `take` will give its blocks. It may be NULL. */
    void (*add_columns)(sr_consumer *self, const sr_spec *spec, sr_table *table);
    uint64_t cell_bytes;      /* the most that it adds to a cell's results */
    struct sr_keeper *keeper; /* if it needs elements again after their batch */
};

#endif
