#ifndef SR_CODEC_INFLATE_TUNING_H
#define SR_CODEC_INFLATE_TUNING_H

#include "base/tuning.h"

/* Inflating on the CPU. */
enum {
    SR_INFLATE_STEP = SR_TUNED(256 << 10, 700),  /* of output, for the thread that reads */
    SR_INFLATE_PIECE = SR_TUNED(256 << 10, 500), /* of output that one thread resolves and checks */
    SR_SPLIT_AFTER = SR_TUNED(256 << 10, 100),   /* of output, which shows the ratio */
    SR_SPLIT_LATE = SR_TUNED(8 << 20, 2000),     /* the same for a header, or while other inputs are decoded too */
    SR_LEAST_SHARE = SR_TUNED(8 << 10, 40),      /* of input, for one thread */
    SR_MOST_SHARE = SR_TUNED(512 << 10, 400),
    SR_SHARE_OVERLAP = SR_TUNED(384 << 10, 1000),  /* for its last block; libdeflate's reach 300,000 bytes */
    SR_LEAST_SHARE_ROOM = SR_TUNED(2 << 20, 2048), /* for its output */
    SR_MOST_SHARE_ROOM = SR_TUNED(8 << 20, 256 << 10),
    SR_MOST_UNSPLIT = SR_TUNED(128 << 20, 2000), /* of input that is not searched, after searches in vain */
};

#endif
