/* The card as an decoding: its copies, and the kernels of each pass. */
#include "backend/cuda/context.h"
#include "inflate/tuning.h"
#include "tuning.h"

static const char doing[] = "inflating";

static sr_cuda *cuda_of(sr_decode_device *decoding) {
    return (sr_cuda *)((char *)decoding - offsetof(sr_cuda, decoding));
}

/* A source may be read on any thread. */
static bool enter(sr_cuda *cuda, sr_error *error) {
    return SR_CUDA(cuda, cuCtxSetCurrent(cuda->context), doing, error);
}

static void *allocate(sr_decode_device *decoding, size_t size, bool on_device, sr_error *error) {
    sr_cuda *cuda = cuda_of(decoding);
    void *pinned;
    if (!enter(cuda, error))
        return NULL;
    if (on_device)
        return cuda->backend.allocate(&cuda->backend, size, error);
    return SR_CUDA(cuda, cuMemHostAlloc(&pinned, size, 0), "pinning memory", error) ? pinned : NULL;
}

static void release(sr_decode_device *decoding, void *memory, bool on_device) {
    sr_cuda *cuda = cuda_of(decoding);
    sr_error ignored;
    if (!memory || !enter(cuda, &ignored))
        return;
    cuda->driver.cuStreamSynchronize(cuda->uploading);
    cuda->driver.cuStreamSynchronize(cuda->copying);
    if (on_device)
        cuda->driver.cuMemFree((CUdeviceptr)memory);
    else
        cuda->driver.cuMemFreeHost(memory);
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

/* The kernels are loaded before the clock starts. */
static bool run_kernels(sr_cuda *cuda, kernel *kernels, size_t count, sr_inflate_job *job, sr_error *error) {
    void *arguments[] = {job};
    float milliseconds = 0;
    if (!sr_cuda_load(cuda, SR_UNIT_inflate, error))
        return false;
    for (kernel *k = kernels; k < kernels + count; k++)
        if (!SR_CUDA(cuda, cuModuleGetFunction(&k->function, cuda->module[SR_UNIT_inflate], k->name),
                     "loading the kernels", error))
            return false;
    if (!SR_CUDA(cuda, cuEventRecord(cuda->pass_began, cuda->copying), doing, error))
        return false;
    for (const kernel *k = kernels; k < kernels + count; k++) {
        unsigned blocks = (unsigned)sr_divide_up(k->threads, SR_BLOCK);
        if (blocks &&
            !SR_CUDA(cuda, cuLaunchKernel(k->function, blocks, 1, 1, SR_BLOCK, 1, 1, 0, cuda->copying, arguments, NULL),
                     doing, error))
            return false;
    }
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

void sr_cuda_set_up_decoding(sr_cuda *cuda) {
    cuda->decoding =
        (sr_decode_device){.allocate = allocate, .release = release, .upload = upload, .copy = copy, .run = run};
    cuda->backend.decoding = &cuda->decoding;
}
