/* The numbers that the kernels are tuned with. None of this can change a result. */
#ifndef SR_KERNELS_TUNING_H
#define SR_KERNELS_TUNING_H

#include "core/exact/number.h"

#define SR_ALL_LANES 0xffffffffU

enum {
    SR_WARP = 32,
    SR_BLOCK = 256,         /* threads of a run */
    SR_LOADS = 4,           /* 16-byte loads that a thread has in flight */
    SR_F32_SUM_LOADS = 8,   /* and in a long plain sum, which gains 1% by it */
    SR_F64_SUM_LOADS = 6,   /* with 8, it spills registers */
    SR_FLEXIBLE_BATCH = 16, /* elements that a flexible kernel takes between its branches */
    SR_COLUMN_END = 8,      /* and at the end of a column */
    SR_FAN_IN = 12,         /* slots that a thread merges at a node */
    SR_SHARED_WIDTH = 64,   /* columns of a box with many holders: 1,024 columns then merge in one level */
    SR_THREAD_SEGMENT = 64, /* elements up to which one thread takes a segment */
    SR_WARP_SEGMENT = 8192, /* and one warp */
    SR_BLOCK_ROW = 8192,    /* from which the block takes a row that the fast finish cannot */
    SR_LONG_BOXES = 128,    /* that a run can put off until all of its threads are free */
    SR_AHEAD_BYTES = 2048,  /* how far short segments of products are prefetched */
    SR_WINDOW_BYTES = 4096, /* of a warp: 32 such windows leave a multiprocessor room for a cache */

    SR_FLEXIBLE_MERGE_BYTES = 96 << 10, /* see sr_occupancy */
    SR_QUICK_ROW_BYTES = 65 << 10,      /* likewise */

    SR_STREAK_TILE = 32 * SR_BLOCK, /* rows: a word of marks for each thread */
    SR_STREAK_BLOCKS = 5,           /* on a multiprocessor */
    SR_STREAK_LOADS = 5,            /* keys that a lane has in flight while it lists */
    SR_SHORT_BLOCKS = 4,
    SR_BUNDLED_ELEMENTS = 16, /* of short cells, that a thread loads at once */
    SR_SHORT_PAIR_BLOCKS = 3,
    SR_SHORT_AHEAD = 2 * SR_BLOCK, /* how many short cells ahead a thread prefetches */
    SR_FULL_BLOCKS = 2,
    SR_FAST_CONDITIONS = 4,  /* the most that the full kernel's fast path applies */
    SR_STINT_BATCHES = 1024, /* that a thread of it takes between two drains */
    SR_BATCHES_AHEAD = 2,    /* how far it prefetches; twice as far in narrow dtypes */
    SR_FULL_PATIENCE = 4,    /* how much longer than others its columns are before the block shares them */
    SR_DEEP_LEVELS = 7,      /* of a sum of it that the registers cannot hold */
    SR_BINNING_BLOCKS = 5,
    SR_ORDER_BLOCKS = 4,
    SR_DECODE_BLOCKS = 4,
    SR_REARRANGE_BLOCKS = 6,
    SR_FLUSH_BLOCKS = 8,
    SR_SORT_TILE = 8 * SR_BLOCK,
    SR_SHARED_GROUPS = 4096 /* up to which a block counts in shared memory */
};

#endif
