/* The card as a decode device: its memory and copies, and the kernels of each pass. */
#include "base/tuning.h"
#include "core/cuda/context.h"
#include "data/codec/device_decoder.h"
#include "inflate/tuning.h"
#include "tuning.h"

static const char doing[] = "decoding";

static sr_cuda *cuda_of(sr_decode_device *decoding) {
    return (sr_cuda *)((char *)decoding - offsetof(sr_cuda, decoding));
}

/* A source may be read on any thread. */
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
            cuda->driver.cuMemFreeHost(block->at);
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
    else if (!SR_CUDA(cuda, cuMemHostAlloc(&block.at, size, 0), "pinning memory", error))
        return NULL;
    return block.at && SR_PUSH(&cuda->blocks, block, error) ? block.at : NULL;
}

static void *allocate(sr_decode_device *decoding, size_t size, bool on_device, sr_error *error) {
    sr_cuda *cuda = cuda_of(decoding);
    if (!enter(cuda, error))
        return NULL;
    pthread_mutex_lock(&cuda->blocks_lock);
    void *memory = take_block(cuda, sr_max(size, SR_LEAST_DECODE_BLOCK), on_device, error);
    pthread_mutex_unlock(&cuda->blocks_lock);
    return memory;
}

static void release(sr_decode_device *decoding, void *memory) {
    sr_cuda *cuda = cuda_of(decoding);
    sr_error ignored;
    if (!memory || !enter(cuda, &ignored))
        return;
    cuda->driver.cuStreamSynchronize(cuda->uploading);
    cuda->driver.cuStreamSynchronize(cuda->copying);
    pthread_mutex_lock(&cuda->blocks_lock);
    for (size_t i = 0; i < cuda->blocks.count; i++)
        cuda->blocks.at[i].is_spare |= cuda->blocks.at[i].at == memory;
    pthread_mutex_unlock(&cuda->blocks_lock);
}

static bool upload(sr_decode_device *decoding, void *to, const void *from, size_t size, bool waits, sr_error *error) {
    sr_cuda *cuda = cuda_of(decoding);
    if (!enter(cuda, error) || (size && !SR_CUDA(cuda, cuMemcpyHtoDAsync((CUdeviceptr)to, from, size, cuda->uploading),
                                                 "copying input", error)))
        return false;
    return !waits || SR_CUDA(cuda, cuStreamSynchronize(cuda->uploading), "copying input", error);
}

/* The driver has taken its copy of memory that is not pinned by the time that it returns. */
static bool copy(sr_decode_device *decoding, void *to, const void *from, size_t size, sr_direction direction,
                 sr_error *error) {
    sr_cuda *cuda = cuda_of(decoding);
    if (size == 0)
        return true;
    if (!enter(cuda, error))
        return false;
    if (direction == SR_TO_DEVICE)
        return SR_CUDA(cuda, cuMemcpyHtoDAsync((CUdeviceptr)to, from, size, cuda->copying), doing, error);
    if (direction == SR_ON_DEVICE)
        return SR_CUDA(cuda, cuMemcpyDtoDAsync((CUdeviceptr)to, (CUdeviceptr)from, size, cuda->copying), doing, error);
    return SR_CUDA(cuda, cuMemcpyDtoHAsync(to, (CUdeviceptr)from, size, cuda->copying), doing, error) &&
           SR_CUDA(cuda, cuStreamSynchronize(cuda->copying), doing, error);
}

typedef struct {
    const char *name;
    uint64_t threads; /* it is left out if there are none */
    CUfunction function;
} kernel;

static bool queue_kernel(sr_cuda *cuda, CUfunction function, uint64_t threads, const void *job, sr_error *error) {
    void *arguments[] = {(void *)job};
    unsigned blocks = (unsigned)sr_divide_up(threads, SR_BLOCK);
    return !blocks ||
           SR_CUDA(cuda, cuLaunchKernel(function, blocks, 1, 1, SR_BLOCK, 1, 1, 0, cuda->copying, arguments, NULL),
                   doing, error);
}

/* The kernels are loaded before the clock starts. */
static bool run_kernels(sr_cuda *cuda, kernel *kernels, size_t count, sr_inflate_job *job, sr_error *error) {
    float milliseconds = 0;
    for (kernel *k = kernels; k < kernels + count; k++)
        if (!sr_cuda_find_kernel(cuda, SR_UNIT_inflate, k->name, &k->function, error))
            return false;
    if (!SR_CUDA(cuda, cuEventRecord(cuda->pass_began, cuda->copying), doing, error))
        return false;
    for (const kernel *k = kernels; k < kernels + count; k++)
        if (!queue_kernel(cuda, k->function, k->threads, job, error))
            return false;
    bool done = SR_CUDA(cuda, cuEventRecord(cuda->pass_ended, cuda->copying), doing, error) &&
                SR_CUDA(cuda, cuEventSynchronize(cuda->pass_ended), doing, error) &&
                SR_CUDA(cuda, cuEventElapsedTime(&milliseconds, cuda->pass_began, cuda->pass_ended), doing, error);
    cuda->decoding.seconds += (double)milliseconds * 1e-3;
    return done;
}

/* For a kernel whose threads stride over `items`. */
static uint64_t resident_threads(const sr_cuda *cuda, uint64_t items) {
    return sr_min(items, (uint64_t)cuda->multiprocessors * 8 * SR_BLOCK);
}

static bool find_starts(sr_cuda *cuda, sr_inflate_job job, sr_error *error) {
    kernel kernels[] = {{"find_starts", .threads = (uint64_t)job.strides * SR_WARP},
                        {"mark_members", .threads = job.most_marks ? resident_threads(cuda, job.size / 16 + 1) : 0}};
    return run_kernels(cuda, kernels, sizeof kernels / sizeof *kernels, &job, error);
}

static bool measure_spans(sr_cuda *cuda, sr_inflate_job job, sr_error *error) {
    return run_kernels(cuda, &(kernel){"measure_spans", .threads = (uint64_t)job.span_count * SR_WARP}, 1, &job, error);
}

/* All groups are resolved at once. Fewer would leave the card idle, and more would make more tails. */
static bool decode_spans(sr_cuda *cuda, sr_inflate_job job, sr_error *error) {
    uint64_t share = sr_divide_up(job.output_size, (uint64_t)cuda->multiprocessors * SR_RESOLVE_BLOCKS);
    job.group_size = (uint32_t)sr_round_up(sr_max(share, SR_HISTORY), (uint64_t)SR_RESOLVE_SYMBOLS * SR_BLOCK);
    uint64_t groups = sr_divide_up(job.output_size, job.group_size);
    kernel kernels[] = {{"write_symbols", .threads = (uint64_t)job.span_count * SR_WARP},
                        {"resolve_groups", .threads = groups * SR_BLOCK},
                        {"resolve_tails", .threads = groups ? (groups - 1) * SR_HISTORY : 0},
                        {"write_output", .threads = resident_threads(cuda, sr_divide_up(job.output_size, 8))},
                        {"check_output", .threads = sr_divide_up(job.output_size, SR_CHECKSUM_BYTES)}};
    return run_kernels(cuda, kernels, sizeof kernels / sizeof *kernels, &job, error);
}

static bool run(sr_decode_device *decoding, sr_inflate_pass pass, const sr_inflate_job *job, sr_error *error) {
    static bool (*const passes[])(sr_cuda *, sr_inflate_job, sr_error *) = {
        [SR_FIND_STARTS] = find_starts, [SR_MEASURE_SPANS] = measure_spans, [SR_DECODE_SPANS] = decode_spans};
    return enter(cuda_of(decoding), error) && passes[pass](cuda_of(decoding), *job, error);
}

static bool launch(sr_decode_device *decoding, const char *name, uint64_t items, const void *job, sr_error *error) {
    sr_cuda *cuda = cuda_of(decoding);
    CUfunction function;
    return enter(cuda, error) && sr_cuda_find_kernel(cuda, SR_UNIT_decode, name, &function, error) &&
           queue_kernel(cuda, function, resident_threads(cuda, items), job, error) &&
           SR_CUDA(cuda, cuStreamSynchronize(cuda->copying), doing, error);
}

void sr_cuda_set_up_decoding(sr_cuda *cuda) {
    cuda->decoding = (sr_decode_device){
        .allocate = allocate, .release = release, .upload = upload, .copy = copy, .run = run, .launch = launch};
    cuda->backend.decoding = &cuda->decoding;
    pthread_mutex_init(&cuda->blocks_lock, NULL);
}

void sr_cuda_free_decoding(sr_cuda *cuda) {
    sr_device_decoder_free_idle(&cuda->decoding);
    free_spare_blocks(cuda, true);
    free_spare_blocks(cuda, false);
    SR_FREE(&cuda->blocks);
}
