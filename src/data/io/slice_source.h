/* A stretch of a random source that has a checksum of its own, such as a stored member of a zip. */
#ifndef SR_DATA_IO_SLICE_SOURCE_H
#define SR_DATA_IO_SLICE_SOURCE_H

#include "data/io/stream_source.h"

/* `check` gives the `size` bytes of the parent from `start` on, and verifies them. Mapping takes that one pass, and
 * afterwards they are read in the parent. */
sr_source *sr_source_of_slice(sr_source *parent, uint64_t start, uint64_t size, sr_stream_opener *check, void *context,
                              sr_error *error);

#endif
