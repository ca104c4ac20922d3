/* What a build without the CUDA Toolkit has in place of the GPU backend. */
#include "core/cuda/gpu.h"

sr_backend *sr_gpu_open(unsigned ordinal, sr_error *error) {
    sr_error_set(error, SR_BAD_DEVICE,
                 "gpu:%u: this build has no GPU code; install the CUDA Toolkit, put nvcc on PATH and build again",
                 ordinal == SR_OWN_GPU ? 0 : ordinal);
    return NULL;
}

const char *sr_gpu_architectures(void) {
    return NULL;
}
