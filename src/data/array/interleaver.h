/* Puts slabs side by side along a later axis, through a spool. Each is written whole, and then they are read in turns:
 * a run of the first, one of the second, and so on. */
#ifndef SR_DATA_ARRAY_INTERLEAVER_H
#define SR_DATA_ARRAY_INTERLEAVER_H

#include "base/vector.h"
#include "data/io/spool.h"

/* Starts zeroed but for the first three. A slab's bytes are written straight to the spool. */
typedef struct {
    uint64_t turns;     /* the runs of each slab */
    bool backwards;     /* a turn starts with the last slab */
    uint64_t most_held; /* bytes of the window */
    sr_spool spool;
    sr_words ends; /* of the slabs, in the spool */
    sr_bytes window;
    uint64_t window_start, next; /* among the bytes that are read */
} sr_interleaver;

bool sr_interleaver_end_slab(sr_interleaver *interleaver, sr_error *error);
/* There must be as many bytes left. */
bool sr_interleaver_read(sr_interleaver *interleaver, void *to, uint64_t size, sr_error *error);
void sr_interleaver_free(sr_interleaver *interleaver);

#endif
