#include "base/tuning.h"
#include "core/cuda/context.h"

bool sr_cuda_start_copy(sr_cuda *cuda, sr_error *error) {
    sr_stage *stage = cuda->stage;
    if (stage->sent == stage->used)
        return true;
    if (!stage->in_flight && !SR_CUDA(cuda, cuEventRecord(stage->first_sent, cuda->copying), "copying input", error))
        return false;
    size_t start = stage->sent;
    stage->in_flight = true;
    stage->sent = stage->used;
    return SR_CUDA(cuda,
                   cuMemcpyHtoDAsync((CUdeviceptr)stage->target, stage->at + start, stage->used - start, cuda->copying),
                   "copying input", error) &&
           SR_CUDA(cuda, cuEventRecord(stage->all_sent, cuda->copying), "copying input", error);
}

static bool wait_for(sr_cuda *cuda, sr_stage *stage, sr_error *error) {
    float milliseconds = 0;
    if (stage->in_flight &&
        (!SR_CUDA(cuda, cuEventSynchronize(stage->all_sent), "copying input", error) ||
         !SR_CUDA(cuda, cuEventElapsedTime(&milliseconds, stage->first_sent, stage->all_sent), "copying input", error)))
        return false;
    cuda->backend.copy_seconds += (double)milliseconds * 1e-3;
    stage->in_flight = false;
    stage->sent = stage->used = 0;
    return true;
}

static bool change_stage(sr_cuda *cuda, size_t wanted, sr_error *error) {
    if (!sr_cuda_start_copy(cuda, error))
        return false;
    sr_stage *stage = cuda->stage = &cuda->stages[cuda->stage == &cuda->stages[0]];
    size_t size = sr_min(sr_round_up(wanted, SR_LEAST_STAGE), SR_MOST_STAGE);
    if (!wait_for(cuda, stage, error))
        return false;
    if (size <= stage->size)
        return true;
    if (stage->at)
        sr_cuda_unpin(cuda, stage->at, stage->is_registered);
    stage->at = sr_cuda_pin(cuda, size, &stage->is_registered, error);
    stage->size = stage->at ? size : 0;
    return stage->at != NULL;
}

/* The driver refuses a copy that runs from one allocation into its neighbour. */
static bool continues_copy(const sr_stage *stage, const void *to) {
    return (uintptr_t)to == (uintptr_t)stage->target + (stage->used - stage->sent) &&
           (CUdeviceptr)to < stage->target_limit;
}

static bool aim(sr_cuda *cuda, sr_stage *stage, void *to, sr_error *error) {
    CUdeviceptr start;
    size_t size;
    if (!SR_CUDA(cuda, cuMemGetAddressRange(&start, &size, (CUdeviceptr)to), "copying input", error))
        return false;
    stage->target = to;
    stage->target_limit = start + size;
    return true;
}

void *sr_cuda_stage(sr_backend *backend, void *to, size_t *size, sr_error *error) {
    sr_cuda *cuda = (sr_cuda *)backend;
    sr_stage *stage = cuda->stage;
    if (stage->size - stage->used < sr_min(*size, SR_MOST_STAGE / 2) && !change_stage(cuda, *size, error))
        return NULL;
    stage = cuda->stage;
    if ((!continues_copy(stage, to) && !sr_cuda_start_copy(cuda, error)) ||
        (stage->sent == stage->used && !aim(cuda, stage, to, error)))
        return NULL;
    *size = sr_min(*size, stage->size - stage->used);
    return stage->at + stage->used;
}

/* Small pieces wait for their neighbours, and go as one copy. */
bool sr_cuda_send(sr_backend *backend, void *to, size_t size, sr_error *error) {
    sr_cuda *cuda = (sr_cuda *)backend;
    (void)to;
    cuda->stage->used += sr_round_up(size, 16);
    return cuda->stage->used - cuda->stage->sent < SR_LEAST_STAGE || sr_cuda_start_copy(cuda, error);
}

void sr_cuda_free_stages(sr_cuda *cuda) {
    sr_error ignored;
    for (sr_stage *stage = cuda->stages; stage < cuda->stages + 2; stage++)
        if (stage->at && wait_for(cuda, stage, &ignored))
            sr_cuda_unpin(cuda, stage->at, stage->is_registered);
}
