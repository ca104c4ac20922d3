/* What a build without the CUDA Toolkit has in place of the GPU backend. */
#include "core/cuda/gpu.h"

sr_backend *sr_gpu_open(sr_local_ranks ranks, sr_thread_pool *threads, sr_error *error) {
    (void)threads;
    sr_error_set(error, SR_BAD_DEVICE,
                 "gpu:%u: this build has no GPU code; install the CUDA Toolkit, put nvcc on PATH and build again",
                 ranks.count ? 0 : ranks.rank);
    return NULL;
}

sr_backend *sr_gpu_attach(sr_cards *cards, unsigned ordinal, void *stream, sr_error *error) {
    (void)cards, (void)stream;
    return sr_gpu_open((sr_local_ranks){ordinal, 0}, NULL, error);
}

bool sr_gpu_reaches(sr_backend *backend, const void *start, size_t size) {
    (void)backend, (void)start, (void)size;
    return false;
}

void sr_cards_free(sr_cards *cards) {
    (void)cards;
}

const char *sr_gpu_architectures(void) {
    return NULL;
}
