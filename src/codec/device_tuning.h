/* The sizes with which a device is given deflate data. See base/tuning.h. */
#ifndef SR_CODEC_DEVICE_TUNING_H
#define SR_CODEC_DEVICE_TUNING_H

#include "base/tuning.h"

enum {
    SR_LEAST_OFFLOADED = SR_TUNED(1 << 20, 200),   /* compressed bytes that are worth a device's buffers */
    SR_FIRST_WINDOW = SR_TUNED(4 << 20, 3000),     /* of a pipe */
    SR_MOST_WINDOW = SR_TUNED(64 << 20, 16 << 10), /* about one block of zlib's for each warp that a large card holds */
    SR_MOST_SPAN = SR_TUNED(2 << 20, 4 << 10),     /* of input; one warp is no faster than zlib */
    SR_UPLOAD_PIECE = SR_TUNED(32 << 20, 1000),
    SR_SEARCH_STRIDE =
        SR_TUNED(12 << 10, 256), /* in which one start is looked for: less than zlib's blocks, and whole words */
    SR_BYTES_A_MARK = SR_TUNED(2 << 10, 256),       /* members that are smaller on average are left to zlib */
    SR_MOST_INFLATED = SR_TUNED(512 << 20, 300000), /* of one launch */
    SR_ZLIB_STRETCH = SR_TUNED(256 << 10, 300)      /* the least input that zlib takes, and its output at a time */
};

#endif
