/* The card's queue for input: its memory, copies and kernels. */
#include "base/tuning.h"
#include "core/cuda/context.h"
#include "tuning.h"

enum { MOST_KERNELS = 8 }; /* of one run */

static const char doing[] = "decoding";

static sr_cuda *cuda_of(sr_input_queue *queue) {
    return (sr_cuda *)((char *)queue - offsetof(sr_cuda, input));
}

/* It may be used on any thread. */
static bool enter(sr_cuda *cuda, sr_error *error) {
    return SR_CUDA(cuda, cuCtxSetCurrent(cuda->context), doing, error);
}

static void free_spare_blocks(sr_cuda *cuda, bool on_device) {
    for (size_t i = cuda->blocks.count; i-- > 0;) {
        sr_cuda_block *block = &cuda->blocks.at[i];
        if (!block->is_spare || block->on_device != on_device)
            continue;
        if (on_device)
            cuda->driver.cuMemFree((CUdeviceptr)block->at);
        else
            sr_cuda_unpin(cuda, block->at, block->is_registered);
        *block = cuda->blocks.at[--cuda->blocks.count];
    }
}

/* Pinning costs more than decoding, so the next array of a like size takes over the blocks of the last. */
static void *take_block(sr_cuda *cuda, size_t size, bool on_device, sr_error *error) {
    for (size_t i = 0; i < cuda->blocks.count; i++) {
        sr_cuda_block *block = &cuda->blocks.at[i];
        if (block->is_spare && block->on_device == on_device && block->size >= size && block->size / 2 <= size) {
            block->is_spare = false;
            return block->at;
        }
    }
    free_spare_blocks(cuda, on_device);
    sr_cuda_block block = {.size = size, .on_device = on_device};
    if (on_device)
        block.at = cuda->backend.allocate(&cuda->backend, size, error);
    else
        block.at = sr_cuda_pin(cuda, size, &block.is_registered, error);
    return block.at && SR_PUSH(&cuda->blocks, block, error) ? block.at : NULL;
}

static void *allocate(sr_input_queue *queue, size_t size, bool on_device, sr_error *error) {
    sr_cuda *cuda = cuda_of(queue);
    if (!enter(cuda, error))
        return NULL;
    pthread_mutex_lock(&cuda->blocks_lock);
    void *memory = take_block(cuda, sr_max(size, SR_LEAST_DECODE_BLOCK), on_device, error);
    pthread_mutex_unlock(&cuda->blocks_lock);
    return memory;
}

static void release(sr_input_queue *queue, void *memory) {
    sr_cuda *cuda = cuda_of(queue);
    sr_error ignored;
    if (!memory || !enter(cuda, &ignored))
        return;
    cuda->driver.cuStreamSynchronize(cuda->uploading);
    cuda->driver.cuStreamSynchronize(cuda->downloading);
    cuda->driver.cuStreamSynchronize(cuda->copying);
    pthread_mutex_lock(&cuda->blocks_lock);
    for (size_t i = 0; i < cuda->blocks.count; i++)
        cuda->blocks.at[i].is_spare |= cuda->blocks.at[i].at == memory;
    pthread_mutex_unlock(&cuda->blocks_lock);
}

static bool queue_copy(sr_cuda *cuda, CUstream stream, void *to, const void *from, size_t size, sr_direction direction,
                       sr_error *error) {
    if (size == 0)
        return true;
    if (direction == SR_TO_DEVICE)
        return SR_CUDA(cuda, cuMemcpyHtoDAsync((CUdeviceptr)to, from, size, stream), doing, error);
    if (direction == SR_ON_DEVICE)
        return SR_CUDA(cuda, cuMemcpyDtoDAsync((CUdeviceptr)to, (CUdeviceptr)from, size, stream), doing, error);
    return SR_CUDA(cuda, cuMemcpyDtoHAsync(to, (CUdeviceptr)from, size, stream), doing, error);
}

static bool transfer(sr_input_queue *queue, void *to, const void *from, size_t size, sr_direction direction, bool waits,
                     sr_error *error) {
    sr_cuda *cuda = cuda_of(queue);
    CUstream stream = direction == SR_TO_HOST ? cuda->downloading : cuda->uploading;
    return enter(cuda, error) && queue_copy(cuda, stream, to, from, size, direction, error) &&
           (!waits || SR_CUDA(cuda, cuStreamSynchronize(stream), doing, error));
}

/* The driver has taken its copy of memory that is not pinned by the time that it returns. */
static bool copy(sr_input_queue *queue, void *to, const void *from, size_t size, sr_direction direction,
                 sr_error *error) {
    sr_cuda *cuda = cuda_of(queue);
    return size == 0 || (enter(cuda, error) && queue_copy(cuda, cuda->copying, to, from, size, direction, error) &&
                         (direction != SR_TO_HOST || SR_CUDA(cuda, cuStreamSynchronize(cuda->copying), doing, error)));
}

static uint64_t blocks_of(const sr_cuda *cuda, const sr_kernel *kernel) {
    static const uint32_t threads[] = {
        [SR_A_THREAD] = 1, [SR_A_WARP] = SR_WARP, [SR_A_BLOCK] = SR_BLOCK, [SR_A_STRIDE] = 1};
    uint64_t blocks = sr_divide_up(kernel->items * threads[kernel->workers], SR_BLOCK);
    return kernel->workers == SR_A_STRIDE ? sr_min(blocks, (uint64_t)cuda->multiprocessors * 8) : blocks;
}

static bool queue_kernel(sr_cuda *cuda, CUfunction function, unsigned blocks, const void *argument, sr_error *error) {
    void *arguments[] = {(void *)argument};
    return !blocks ||
           SR_CUDA(cuda, cuLaunchKernel(function, blocks, 1, 1, SR_BLOCK, 1, 1, 0, cuda->copying, arguments, NULL),
                   doing, error);
}

/* The kernels are loaded before the clock starts. */
static bool run(sr_input_queue *queue, const char *name, const sr_kernel *kernels, size_t count, const void *argument,
                sr_error *error) {
    sr_cuda *cuda = cuda_of(queue);
    sr_input_unit *unit = sr_unit_named(queue, name);
    CUfunction functions[MOST_KERNELS];
    float milliseconds = 0;
    bool done = count <= MOST_KERNELS ? enter(cuda, error) : SR_FAIL_DEVICE(error, "%s: too many kernels", name);
    for (size_t i = 0; done && i < count; i++)
        done = sr_cuda_find_kernel(cuda, (sr_unit)(unit - queue->units), kernels[i].name, &functions[i], error);
    done = done && SR_CUDA(cuda, cuEventRecord(cuda->pass_began, cuda->copying), doing, error);
    for (size_t i = 0; done && i < count; i++)
        done = queue_kernel(cuda, functions[i], (unsigned)blocks_of(cuda, &kernels[i]), argument, error);
    done = done && SR_CUDA(cuda, cuEventRecord(cuda->pass_ended, cuda->copying), doing, error) &&
           SR_CUDA(cuda, cuEventSynchronize(cuda->pass_ended), doing, error) &&
           SR_CUDA(cuda, cuEventElapsedTime(&milliseconds, cuda->pass_began, cuda->pass_ended), doing, error);
    unit->seconds += (double)milliseconds * 1e-3;
    return done;
}

#define UNIT_NAME(name, ...) #name,

void sr_cuda_open_input(sr_cuda *cuda) {
    static const char *const names[SR_UNITS] = {SR_REDUCTION_KERNELS(UNIT_NAME) SR_OTHER_UNITS(UNIT_NAME)};
    for (size_t i = 0; i < SR_UNITS; i++)
        cuda->input_units[i].name = names[i];
    cuda->input = (sr_input_queue){.multiprocessors = cuda->multiprocessors,
                                   .units = cuda->input_units,
                                   .unit_count = SR_UNITS,
                                   .allocate = allocate,
                                   .release = release,
                                   .copy = copy,
                                   .transfer = transfer,
                                   .run = run};
    cuda->backend.input = &cuda->input;
    pthread_mutex_init(&cuda->blocks_lock, NULL);
}

void sr_cuda_close_input(sr_cuda *cuda) {
    for (size_t i = 0; i < SR_UNITS; i++)
        sr_leave_idle(&cuda->input_units[i], NULL, NULL);
    free_spare_blocks(cuda, true);
    free_spare_blocks(cuda, false);
    SR_FREE(&cuda->blocks);
}
