#ifndef SR_ARRAY_CHUNK_TUNING_H
#define SR_ARRAY_CHUNK_TUNING_H

#include "base/tuning.h"

/* Chunked arrays. */
enum {
    SR_FLAT_CHUNK = SR_TUNED(256 << 10, 100),     /* into which an array that lies in one piece is cut */
    SR_LEAST_WINDOW = SR_TUNED(4 << 20, 500),     /* of decoded elements, unless the selection has fewer */
    SR_WINDOWS_BYTES = SR_TUNED(192 << 20, 4000), /* of all windows, unless the chunks are large */
    SR_CONVERT_PIECE = SR_TUNED(1 << 16, 70),     /* elements that one thread unpacks */
    SR_VERIFIED_SHARDS = SR_TUNED(1 << 14, 2),    /* of a Zarr array, whose indexes are remembered to be sound */
};

#endif
