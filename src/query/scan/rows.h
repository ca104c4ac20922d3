/* What segments, streaks and groups share: launches of whole rows, whose cells a segment number is put in front of. */
#ifndef SR_QUERY_SCAN_ROWS_H
#define SR_QUERY_SCAN_ROWS_H

#include "query/scan/job.h"

typedef struct {
    sr_job *job;
    uint64_t elements, positions, cells; /* of one row */
    uint64_t most_rows, most_segments;   /* of a launch */
    uint64_t done;                       /* rows before the next launch */
    bool ended;                          /* the array has no more */
} sr_rows;

/* Shapes the job's table for `segments`, which may be SR_UNKNOWN, and sizes its launches. */
bool sr_rows_start(sr_rows *rows, sr_job *job, uint64_t segments, uint64_t key_bytes);
/* Reads up to *count rows into an entry that is one segment so far. `extra_bytes` more may be put beside them. */
bool sr_rows_feed(sr_rows *rows, sr_entry *entry, uint64_t *count, uint64_t extra_bytes, uint64_t segments);
/* Where an empty axis is kept, segments have no cells and need no launch. This gives the sink `count` of them. */
bool sr_rows_write_bare(const sr_rows *rows, const void *keys, uint64_t count);

#endif
