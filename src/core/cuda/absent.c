/* What a build without the CUDA Toolkit has in place of the GPU backend. */
#include "core/cuda/gpu.h"

sr_backend *sr_gpu_open(sr_local_ranks ranks, sr_thread_pool *threads, sr_error *error) {
    (void)threads;
    sr_error_set(error, SR_BAD_DEVICE,
                 "gpu:%u: this build has no GPU code; install the CUDA Toolkit, put nvcc on PATH and build again",
                 ranks.count ? 0 : ranks.rank);
    return NULL;
}

const char *sr_gpu_architectures(void) {
    return NULL;
}
