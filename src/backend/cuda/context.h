/* What the parts of the GPU backend share. */
#ifndef SR_BACKEND_CUDA_CONTEXT_H
#define SR_BACKEND_CUDA_CONTEXT_H

#include "backend/cuda/driver.h"
#include "backend/cuda/gpu.h"
#include "flush_l2.h"

/* The first are those of sr_shape_class. */
typedef enum {
    SR_MODULE_STREAKS = SR_SHAPES,
    SR_MODULE_GROUPS,
    SR_MODULE_BINNED_GROUPS,
    SR_MODULE_FLUSH_L2,
    SR_MODULES
} sr_module;

/* Pinned host memory. Bytes `sent` to `used` wait to be copied to `target`. */
typedef struct {
    char *at, *target;
    size_t size, sent, used;
    CUevent first_sent, all_sent;
    bool in_flight;
} sr_stage;

typedef struct {
    sr_backend backend;
    sr_driver driver;
    uint32_t multiprocessors;
    sr_l2_flush l2_flush; /* its buffer is allocated for the first repeat */
    CUmodule module[SR_MODULES];
    CUstream copying, computing;
    CUevent copied, steps_began, steps_ended;
    bool timing;        /* steps_began has been recorded in this submission */
    sr_group_sort sort; /* the last one; if it is binned, its launch does all of the work */
    sr_stage stages[2], *stage;
} sr_cuda;

#define SR_CUDA(cuda, call, doing, error) sr_driver_check(&(cuda)->driver, (cuda)->driver.call, doing, error)

/* staging.c: reading overlaps copying, by filling one stage while the other is on its way. */
void *sr_cuda_stage(sr_backend *backend, void *to, size_t *size, sr_error *error);
bool sr_cuda_send(sr_backend *backend, void *to, size_t size, sr_error *error);
/* Starts the copy of all that was sent. */
bool sr_cuda_start_copy(sr_cuda *cuda, sr_error *error);
void sr_cuda_free_stages(sr_cuda *cuda);

/* launch.c: which kernel, and on how many blocks. */
bool sr_cuda_load(sr_cuda *cuda, int module, sr_error *error);
sr_occupancy sr_cuda_occupancy(sr_backend *backend, const sr_launch *launch);
bool sr_cuda_flush_l2(sr_backend *backend, sr_error *error);
bool sr_cuda_reduce(sr_backend *backend, const sr_launch *launch, sr_error *error);
bool sr_cuda_find_streaks(sr_backend *backend, const sr_streak_search *search, sr_error *error);
bool sr_cuda_sort_groups(sr_backend *backend, const sr_group_sort *sort, sr_error *error);

#endif
