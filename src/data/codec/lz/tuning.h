/* Sizes for zstd and LZ4 on a device, as in base/tuning.h. None of them can change a result. */
#ifndef SR_DATA_CODEC_LZ_TUNING_H
#define SR_DATA_CODEC_LZ_TUNING_H

#include "base/tuning.h"

enum {
    SR_MOST_LZ_BLOCKS = SR_TUNED(1 << 16, 20),        /* that are measured at once */
    SR_MOST_LZ_OUTPUT = SR_TUNED(256 << 20, 30000),   /* of a stream, that is written at once */
    SR_CHECKED_PIECE = SR_TUNED(16 << 20, 7000),      /* that is fetched for its checksums while another is hashed */
    SR_MOST_KEPT_FRAME = SR_TUNED(64 << 20, 1 << 20), /* of a pipe, so that libzstd can read a frame again */
};

#endif
