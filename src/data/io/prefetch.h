/* Decompressing the starts of the next files or members on other threads, while one is being reduced. */
#ifndef SR_DATA_IO_PREFETCH_H
#define SR_DATA_IO_PREFETCH_H

#include "data/io/source.h"

/* The decoder behind `source` that can work ahead, or NULL. */
sr_source *sr_prefetch_candidate(sr_source *source);
/* Divides `memory` among a list of candidates that are linked by `prefetch.next`. */
void sr_prefetch_share(sr_source *first, uint64_t memory);
/* Sets those that follow `source` in the list to work. A failure is left for their readers to meet. */
void sr_prefetch_start(sr_source *source);
/* Must come before any other use of a source that may be listed, or of a child of one. */
void sr_prefetch_wait(sr_source *source);

#endif
