/* What the parts of the GPU backend share. */
#ifndef SR_CORE_CUDA_CONTEXT_H
#define SR_CORE_CUDA_CONTEXT_H

#include <pthread.h>

#include "base/vector.h"
#include "core/cuda/driver.h"
#include "core/device/backend.h"
#include "core/device/input_queue.h"
#include "flush_l2.h"
#include "registry.h"

#define SR_UNIT_NUMBER(name, ...) SR_UNIT_##name,
typedef enum { SR_REDUCTION_KERNELS(SR_UNIT_NUMBER) SR_OTHER_UNITS(SR_UNIT_NUMBER) SR_UNITS } sr_unit;

/* Pinned host memory. Bytes `sent` to `used` wait to be copied to `target`. */
typedef struct {
    char *at, *target;
    CUdeviceptr target_limit; /* where the allocation ends that holds `target` */
    size_t size, sent, used;
    CUevent first_sent, all_sent;
    bool in_flight, is_registered;
} sr_stage;

/* Memory of the queue for input. */
typedef struct {
    void *at;
    size_t size;
    bool on_device, is_spare, is_registered;
} sr_cuda_block;

/* What all calls in a caller's context share. */
typedef struct {
    CUmodule module[SR_UNITS];
    struct {
        const char *name;
        CUfunction function;
    } last[SR_UNITS];
} sr_shared_units;

typedef struct {
    sr_backend backend;
    sr_driver driver;
    uint32_t multiprocessors;
    sr_l2_flush l2_flush; /* its buffer is allocated for the first repeat */
    CUmodule module[SR_UNITS];
    sr_shared_units *shared_units; /* in a caller's context, under the lock; else NULL */
    pthread_mutex_t *units_lock;
    CUstream copying, computing;
    CUevent copied, steps_began, steps_ended;
    bool timing; /* steps_began has been recorded in this submission */
    sr_stage stages[2], *stage;
    CUcontext context;
    sr_input_queue input; /* it works in `copying`, which reductions wait for */
    sr_input_unit input_units[SR_UNITS];
    SR_VECTOR(sr_cuda_block) blocks;
    pthread_mutex_t blocks_lock;
    CUstream uploading, downloading;
    CUevent pass_began, pass_ended;
} sr_cuda;

#define SR_CUDA(cuda, call, doing, error) sr_driver_check(&(cuda)->driver, (cuda)->driver.call, doing, error)

/* gpu.c: the backend's own, in `computing`. */
bool sr_cuda_fetch(sr_backend *backend, void *to, const void *from, size_t size, sr_error *error);
bool sr_cuda_zero(sr_backend *backend, void *memory, size_t size, sr_error *error);

/* pinning.c: memory is registered if the host allocated it, and the driver only pinned it. */
void *sr_cuda_pin(sr_cuda *cuda, size_t size, bool *is_registered, sr_error *error);
void sr_cuda_unpin(sr_cuda *cuda, void *memory, bool is_registered);

/* staging.c: reading overlaps copying, by filling one stage while the other is on its way. */
void *sr_cuda_stage(sr_backend *backend, void *to, size_t *size, sr_error *error);
bool sr_cuda_send(sr_backend *backend, void *to, size_t size, sr_error *error);
/* Starts the copy of all that was sent. */
bool sr_cuda_start_copy(sr_cuda *cuda, sr_error *error);
void sr_cuda_free_stages(sr_cuda *cuda);

/* input_queue.c */
void sr_cuda_open_input(sr_cuda *cuda);
void sr_cuda_close_input(sr_cuda *cuda);

/* launch.c: which kernel, and on how many blocks. */
bool sr_cuda_load(sr_cuda *cuda, sr_unit unit, sr_error *error);
bool sr_cuda_find_kernel(sr_cuda *cuda, sr_unit unit, const char *name, CUfunction *function, sr_error *error);
bool sr_cuda_run_kernel(sr_cuda *cuda, sr_unit unit, const char *name, uint64_t blocks, const void *argument,
                        sr_error *error);
sr_occupancy sr_cuda_occupancy(sr_backend *backend, const sr_launch *launch);
bool sr_cuda_flush_l2(sr_backend *backend, sr_error *error);
bool sr_cuda_queue_step(sr_cuda *cuda, const sr_step *step, sr_error *error);

#endif
