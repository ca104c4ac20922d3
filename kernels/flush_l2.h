/* What the kernel of flush_l2.cu takes. */
#ifndef SR_KERNELS_FLUSH_L2_H
#define SR_KERNELS_FLUSH_L2_H

#include <stdint.h>

typedef struct {
    void *buffer; /* zeroed */
    uint64_t size;
} sr_l2_flush;

#endif
