/* The GPU backend. It loads the CUDA driver only when it is opened, so the same binary runs where there is none. */
#ifndef SR_CORE_CUDA_GPU_H
#define SR_CORE_CUDA_GPU_H

#include "base/system.h"
#include "core/device/backend.h"

/* The processes of a node take its cards in turn. With a count of 0, the rank is the number of the card. Any failure
 * is SR_BAD_DEVICE. */
sr_backend *sr_gpu_open(sr_local_ranks ranks, sr_thread_pool *threads, sr_error *error);

/* The driver, and the kernels that are loaded in each of a caller's contexts. `known` starts as NULL. */
typedef struct {
    pthread_mutex_t lock;
    struct sr_known_cards *known;
} sr_cards;

/* A backend on a caller's stream, for one thread until it is closed. It only sends, zeroes and executes. */
sr_backend *sr_gpu_attach(sr_cards *cards, unsigned ordinal, void *stream, sr_error *error);
/* Whether the kernels of such a backend can reach the first and the last of these bytes. */
bool sr_gpu_reaches(sr_backend *backend, const void *start, size_t size);
void sr_cards_free(sr_cards *cards);

/* What the kernels were compiled for, such as "sm_80 sm_90"; NULL in a build without CUDA. */
const char *sr_gpu_architectures(void);

#endif
