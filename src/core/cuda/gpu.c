/* Opens a card, and keeps its memory and its streams: one copies or decodes while another reduces. */
#include "core/cuda/gpu.h"

#include "base/memory.h"
#include "base/system.h"
#include "core/cuda/context.h"

const char *sr_gpu_architectures(void) {
    return SR_ARCHITECTURES;
}

static void *allocate(sr_backend *backend, size_t size, sr_error *error) {
    CUdeviceptr memory;
    if (!SR_CUDA((sr_cuda *)backend, cuMemAlloc(&memory, size), "allocating memory", error))
        return NULL;
    return (void *)memory; /* NOLINT(performance-no-int-to-ptr): the host never reads through it */
}

/* A copy into it may still be waiting. */
static void release(sr_backend *backend, void *memory) {
    sr_cuda *cuda = (sr_cuda *)backend;
    sr_error ignored;
    sr_cuda_start_copy(cuda, &ignored);
    cuda->driver.cuStreamSynchronize(cuda->copying);
    cuda->driver.cuMemFree((CUdeviceptr)memory);
}

static bool flush(sr_backend *backend, sr_error *error) {
    return sr_cuda_start_copy((sr_cuda *)backend, error);
}

bool sr_cuda_fetch(sr_backend *backend, void *to, const void *from, size_t size, sr_error *error) {
    sr_cuda *cuda = (sr_cuda *)backend;
    double start = sr_seconds();
    bool fetched = size == 0 || (SR_CUDA(cuda, cuMemcpyDtoHAsync(to, (CUdeviceptr)from, size, cuda->computing),
                                         "copying results", error) &&
                                 SR_CUDA(cuda, cuStreamSynchronize(cuda->computing), "copying results", error));
    backend->copy_seconds += sr_seconds() - start;
    return fetched;
}

static bool copy(sr_backend *backend, void *to, const void *from, size_t size, sr_error *error) {
    sr_cuda *cuda = (sr_cuda *)backend;
    return SR_CUDA(cuda, cuMemcpyDtoDAsync((CUdeviceptr)to, (CUdeviceptr)from, size, cuda->computing), "keeping input",
                   error) &&
           SR_CUDA(cuda, cuStreamSynchronize(cuda->computing), "keeping input", error);
}

bool sr_cuda_zero(sr_backend *backend, void *memory, size_t size, sr_error *error) {
    sr_cuda *cuda = (sr_cuda *)backend;
    return SR_CUDA(cuda, cuMemsetD8Async((CUdeviceptr)memory, 0, size, cuda->computing), "clearing memory", error);
}

static bool execute(sr_backend *backend, const sr_step *steps, size_t count, sr_error *error) {
    sr_cuda *cuda = (sr_cuda *)backend;
    cuda->timing = false;
    if (!sr_cuda_start_copy(cuda, error) ||
        !SR_CUDA(cuda, cuEventRecord(cuda->copied, cuda->copying), "copying input", error) ||
        !SR_CUDA(cuda, cuStreamWaitEvent(cuda->computing, cuda->copied, 0), "copying input", error))
        return false;
    for (const sr_step *step = steps; step < steps + count; step++)
        if (!sr_cuda_queue_step(cuda, step, error))
            return false;
    return SR_CUDA(cuda, cuEventRecord(cuda->steps_ended, cuda->computing), "launching", error);
}

static bool wait_for_steps(sr_backend *backend, double *seconds, sr_error *error) {
    sr_cuda *cuda = (sr_cuda *)backend;
    float milliseconds = 0;
    bool done = SR_CUDA(cuda, cuStreamSynchronize(cuda->computing), "reducing", error) &&
                (!cuda->timing || SR_CUDA(cuda, cuEventElapsedTime(&milliseconds, cuda->steps_began, cuda->steps_ended),
                                          "reducing", error));
    *seconds = (double)milliseconds * 1e-3;
    return done;
}

static bool enter(sr_backend *backend, sr_error *error) {
    sr_cuda *cuda = (sr_cuda *)backend;
    return SR_CUDA(cuda, cuCtxSetCurrent(cuda->context), "starting the card", error);
}

/* The context, with its streams, events and modules, ends with the process; ending it sooner only takes longer. */
static void close_context(sr_backend *backend) {
    sr_cuda_close_input((sr_cuda *)backend);
    sr_cuda_free_stages((sr_cuda *)backend);
    free(backend);
}

static bool make_streams(sr_cuda *cuda, sr_error *error) {
    const char *doing = "starting the card";
    CUevent *events[] = {&cuda->copied,
                         &cuda->steps_began,
                         &cuda->steps_ended,
                         &cuda->pass_began,
                         &cuda->pass_ended,
                         &cuda->stages[0].first_sent,
                         &cuda->stages[0].all_sent,
                         &cuda->stages[1].first_sent,
                         &cuda->stages[1].all_sent};
    for (size_t i = 0; i < sizeof events / sizeof(CUevent *); i++)
        if (!SR_CUDA(cuda, cuEventCreate(events[i], CU_EVENT_DEFAULT), doing, error))
            return false;
    return SR_CUDA(cuda, cuStreamCreate(&cuda->uploading, CU_STREAM_NON_BLOCKING), doing, error) &&
           SR_CUDA(cuda, cuStreamCreate(&cuda->downloading, CU_STREAM_NON_BLOCKING), doing, error) &&
           SR_CUDA(cuda, cuStreamCreate(&cuda->copying, CU_STREAM_NON_BLOCKING), doing, error) &&
           SR_CUDA(cuda, cuStreamCreate(&cuda->computing, CU_STREAM_NON_BLOCKING), doing, error);
}

/* Machine code runs on its own and later minor versions. Any other card needs the PTX compiled, which is then cached.
 */
static void note_compiling(sr_cuda *cuda, int major, int minor) {
    int oldest = 80; /* that the usual PTX is for */
    for (const char *name = SR_ARCHITECTURES; (name = strchr(name, '_')); name++) {
        int built = (int)strtol(name + 1, NULL, 10);
        if (built / 10 == major && built % 10 <= minor)
            return;
        oldest = built < oldest ? built : oldest;
    }
    if (10 * major + minor >= oldest)
        cuda->backend.uncompiled_for = 10 * major + minor;
}

static bool describe(sr_cuda *cuda, CUdevice device, sr_error *error) {
    const char *doing = "starting the card";
    int multiprocessors, cache_bytes, major, minor;
    const struct {
        int *value;
        CUdevice_attribute attribute;
    } wanted[] = {{&multiprocessors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT},
                  {&cache_bytes, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE},
                  {&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR},
                  {&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR}};
    for (size_t i = 0; i < sizeof wanted / sizeof *wanted; i++)
        if (!SR_CUDA(cuda, cuDeviceGetAttribute(wanted[i].value, wanted[i].attribute, device), doing, error))
            return false;
    cuda->multiprocessors = (uint32_t)multiprocessors;
    cuda->l2_flush.size = 3 * (uint64_t)cache_bytes;
    note_compiling(cuda, major, minor);
    return SR_CUDA(cuda, cuDeviceGetName(cuda->backend.name, sizeof cuda->backend.name, device), doing, error);
}

static bool start(sr_cuda *cuda, sr_local_ranks ranks, sr_error *error) {
    const char *doing = "starting the card";
    int count;
    CUdevice device;
    size_t free_bytes, all_bytes;
    if (!sr_driver_load(&cuda->driver, error) || !SR_CUDA(cuda, cuDeviceGetCount(&count), doing, error))
        return false;
    unsigned ordinal = cuda->driver.ordinal = ranks.count && count ? ranks.rank % (unsigned)count : ranks.rank;
    if (ordinal >= (unsigned)count)
        return SR_FAIL_DEVICE(error, "gpu:%u: there is no such GPU; this machine has %d, numbered from 0", ordinal,
                              count);
    if (!SR_CUDA(cuda, cuDeviceGet(&device, (int)ordinal), doing, error) || !describe(cuda, device, error) ||
        !SR_CUDA(cuda, cuDevicePrimaryCtxRetain(&cuda->context, device), doing, error) ||
        !enter(&cuda->backend, error) || !SR_CUDA(cuda, cuMemGetInfo(&free_bytes, &all_bytes), doing, error))
        return false;
    sr_cuda_open_input(cuda);
    cuda->backend.memory = free_bytes / sr_max(1, sr_divide_up(ranks.count, (unsigned)count));
    /* Loading a module now shows a card that the build has no code for while another device can still be chosen. */
    return make_streams(cuda, error) && sr_cuda_load(cuda, SR_UNIT_flush_l2, error);
}

sr_backend *sr_gpu_open(sr_local_ranks ranks, sr_thread_pool *threads, sr_error *error) {
    sr_cuda *cuda = sr_new(1, sizeof *cuda, error);
    if (!cuda)
        return NULL;
    cuda->backend = (sr_backend){.is_gpu = true,
                                 .threads = threads,
                                 .occupancy = sr_cuda_occupancy,
                                 .allocate = allocate,
                                 .release = release,
                                 .stage = sr_cuda_stage,
                                 .send = sr_cuda_send,
                                 .flush = flush,
                                 .fetch = sr_cuda_fetch,
                                 .copy = copy,
                                 .zero = sr_cuda_zero,
                                 .flush_cache = sr_cuda_flush_l2,
                                 .execute = execute,
                                 .wait = wait_for_steps,
                                 .enter = enter,
                                 .close = close_context};
    cuda->driver.ordinal = ranks.count ? 0 : ranks.rank;
    cuda->stage = &cuda->stages[0];
    if (start(cuda, ranks, error))
        return &cuda->backend;
    free(cuda);
    return NULL;
}
