/* The block sizes of the order layer. None of them can change a result. */
#ifndef SR_ORDER_TUNING_H
#define SR_ORDER_TUNING_H

#include "base/tuning.h"

enum {
    SR_SMALL_CELL = SR_TUNED(1 << 17, 300),      /* elements up to which one thread or warp selects in a cell */
    SR_BATCH_A_THREAD = SR_TUNED(2 << 20, 3000), /* bytes of such cells */
    SR_MAPPED_SCAN = SR_TUNED(128 << 20, 5000),  /* bytes of a launch on the CPU, if they are read in place */
    SR_COPIED_SCAN = SR_TUNED(16 << 20, 3000),
    SR_PICK_PIECE = SR_TUNED(1 << 15, 70),    /* elements that a thread gathers or selects in at a time */
    SR_LEAST_SHARE = SR_TUNED(1 << 16, 50),   /* elements that are worth a thread in a pass */
    SR_HOST_DIGIT = SR_TUNED(16, 5),          /* bits: the counters that are in use stay in a core's cache */
    SR_HOST_SLOTS = SR_TUNED(1 << 19, 256),   /* counters of a pass, for each thread */
    SR_DIRECT_SLOTS = SR_TUNED(1 << 20, 200), /* values in a range that are counted without hashing */
    SR_HASH_PIECE = SR_TUNED(1 << 18, 90),    /* elements that the host hashes between two looks at its memory */
    SR_DEVICE_HASH_PIECE = SR_TUNED(1 << 24, 900),
    SR_LEAST_MATRIX = SR_TUNED(1 << 22, 60),  /* elements of columns that are worth a launch to transpose */
    SR_LEAST_GUIDED = SR_TUNED(1 << 21, 100), /* floats of a share that are worth a table of bins by top bits */
    SR_RESULT_PIECE = SR_TUNED(1 << 16, 7)    /* cells of a block that is written */
};

#endif
