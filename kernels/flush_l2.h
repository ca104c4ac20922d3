/* What the kernel of cool.cu takes. */
#ifndef SR_KERNELS_FLUSH_L2_H
#define SR_KERNELS_FLUSH_L2_H

#include <stdint.h>

typedef struct {
    void *buffer; /* zeroed */
    uint64_t size;
} sr_cooling;

#endif
