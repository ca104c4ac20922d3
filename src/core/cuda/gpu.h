/* The GPU backend. It loads the CUDA driver only when it is opened, so the same binary runs where there is none. */
#ifndef SR_CORE_CUDA_GPU_H
#define SR_CORE_CUDA_GPU_H

#include "base/system.h"
#include "core/device/backend.h"

/* The processes of a node take its cards in turn. With a count of 0, the rank is the number of the card. Any failure
 * is SR_BAD_DEVICE. */
sr_backend *sr_gpu_open(sr_local_ranks ranks, sr_thread_pool *threads, sr_error *error);
/* What the kernels were compiled for, such as "sm_80 sm_90"; NULL in a build without CUDA. */
const char *sr_gpu_architectures(void);

#endif
