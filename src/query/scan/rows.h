/* What segments, streaks and groups share: launches of whole rows, whose cells a segment number is put in front of. */
#ifndef SR_QUERY_SCAN_ROWS_H
#define SR_QUERY_SCAN_ROWS_H

#include "query/scan/cuts.h"

typedef struct {
    sr_scan *scan;
    sr_shape table;                      /* of the cells */
    uint64_t elements, positions, cells; /* of one row */
    uint64_t most_rows, most_segments;   /* of a launch */
    uint64_t done;                       /* rows before the next launch */
    bool ended;                          /* the array has no more */
} sr_rows;

/* Shapes the table for `segments`, which may be SR_UNKNOWN, and sizes its launches. */
bool sr_rows_start(sr_rows *rows, sr_scan *scan, uint64_t segments, uint64_t key_bytes);
/* Reads up to *count rows into a view that is one segment so far. `extra_bytes` more may be put beside them. */
bool sr_rows_feed(sr_rows *rows, sr_view *view, uint64_t *count, uint64_t extra_bytes, uint64_t segments);
/* Where an empty axis is kept, segments have no cells and need no launch. This gives the sinks `count` of them. */
bool sr_rows_write_bare(const sr_rows *rows, const void *keys, uint64_t count);

#endif
