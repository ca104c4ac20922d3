/* The GPU backend. It loads the CUDA driver only when it is opened, so the same binary runs where there is none. */
#ifndef SR_CORE_CUDA_GPU_H
#define SR_CORE_CUDA_GPU_H

#include "core/device/backend.h"

/* The card that falls to this process among the ranks of an MPI or Slurm job on its node; otherwise the first. */
#define SR_OWN_GPU UINT32_MAX

/* Any failure is SR_BAD_DEVICE. */
sr_backend *sr_gpu_open(unsigned ordinal, sr_error *error);
/* What the kernels were compiled for, such as "sm_80 sm_90"; NULL in a build without CUDA. */
const char *sr_gpu_architectures(void);

#endif
