/* Opens a card, and keeps its memory and its two streams: one copies while the other computes. */
#include "backend/cuda/context.h"
#include "base/memory.h"
#include "base/system.h"

const char *sr_gpu_architectures(void) {
    return SR_ARCHITECTURES;
}

static void *allocate(sr_backend *backend, size_t size, sr_error *error) {
    CUdeviceptr memory;
    if (!SR_CUDA((sr_card *)backend, cuMemAlloc(&memory, size), "allocating memory", error))
        return NULL;
    return (void *)memory; /* NOLINT(performance-no-int-to-ptr): the host never reads through it */
}

/* A copy into it may still be waiting. */
static void release(sr_backend *backend, void *memory) {
    sr_card *card = (sr_card *)backend;
    sr_error ignored;
    sr_card_flush(card, &ignored);
    card->driver.cuStreamSynchronize(card->copying);
    card->driver.cuMemFree((CUdeviceptr)memory);
}

static bool fetch(sr_backend *backend, void *to, const void *from, size_t size, sr_error *error) {
    sr_card *card = (sr_card *)backend;
    double start = sr_seconds();
    bool fetched = size == 0 || (SR_CUDA(card, cuMemcpyDtoHAsync(to, (CUdeviceptr)from, size, card->computing),
                                         "copying results", error) &&
                                 SR_CUDA(card, cuStreamSynchronize(card->computing), "copying results", error));
    backend->copy_seconds += sr_seconds() - start;
    return fetched;
}

static bool zero(sr_backend *backend, void *memory, size_t size, sr_error *error) {
    sr_card *card = (sr_card *)backend;
    return SR_CUDA(card, cuMemsetD8Async((CUdeviceptr)memory, 0, size, card->computing), "clearing memory", error);
}

static bool begin(sr_backend *backend, sr_error *error) {
    sr_card *card = (sr_card *)backend;
    card->timing = false;
    return sr_card_flush(card, error) &&
           SR_CUDA(card, cuEventRecord(card->copied, card->copying), "copying input", error) &&
           SR_CUDA(card, cuStreamWaitEvent(card->computing, card->copied, 0), "copying input", error);
}

static bool end(sr_backend *backend, sr_error *error) {
    sr_card *card = (sr_card *)backend;
    return SR_CUDA(card, cuEventRecord(card->turn_ended, card->computing), "launching", error);
}

static bool wait_for_turn(sr_backend *backend, double *seconds, sr_error *error) {
    sr_card *card = (sr_card *)backend;
    float milliseconds = 0;
    bool done = SR_CUDA(card, cuStreamSynchronize(card->computing), "reducing", error) &&
                SR_CUDA(card, cuEventElapsedTime(&milliseconds, card->turn_began, card->turn_ended), "reducing", error);
    *seconds = (double)milliseconds * 1e-3;
    return done;
}

/* The context, with its streams, events and modules, ends with the process; ending it sooner only takes longer. */
static void close_card(sr_backend *backend) {
    sr_card_free_stages((sr_card *)backend);
    free(backend);
}

static bool make_streams(sr_card *card, sr_error *error) {
    const char *doing = "starting the card";
    CUevent *events[] = {&card->copied,
                         &card->turn_began,
                         &card->turn_ended,
                         &card->stages[0].first_sent,
                         &card->stages[0].all_sent,
                         &card->stages[1].first_sent,
                         &card->stages[1].all_sent};
    for (size_t i = 0; i < sizeof events / sizeof(CUevent *); i++)
        if (!SR_CUDA(card, cuEventCreate(events[i], CU_EVENT_DEFAULT), doing, error))
            return false;
    return SR_CUDA(card, cuStreamCreate(&card->copying, CU_STREAM_NON_BLOCKING), doing, error) &&
           SR_CUDA(card, cuStreamCreate(&card->computing, CU_STREAM_NON_BLOCKING), doing, error);
}

static bool start(sr_card *card, sr_error *error) {
    const char *doing = "starting the card";
    unsigned ordinal = card->driver.ordinal;
    int count, multiprocessors, cache_bytes;
    CUdevice device;
    CUcontext context;
    size_t free_bytes, all_bytes;
    if (!sr_driver_load(&card->driver, error) || !SR_CUDA(card, cuDeviceGetCount(&count), doing, error))
        return false;
    if (ordinal >= (unsigned)count)
        return SR_FAIL_DEVICE(error, "gpu:%u: there is no such GPU; this machine has %d, numbered from 0", ordinal,
                              count);
    if (!SR_CUDA(card, cuDeviceGet(&device, (int)ordinal), doing, error) ||
        !SR_CUDA(card, cuDeviceGetName(card->backend.name, sizeof card->backend.name, device), doing, error) ||
        !SR_CUDA(card, cuDeviceGetAttribute(&multiprocessors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, device), doing,
                 error) ||
        !SR_CUDA(card, cuDeviceGetAttribute(&cache_bytes, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, device), doing, error) ||
        !SR_CUDA(card, cuDevicePrimaryCtxRetain(&context, device), doing, error) ||
        !SR_CUDA(card, cuCtxSetCurrent(context), doing, error) ||
        !SR_CUDA(card, cuMemGetInfo(&free_bytes, &all_bytes), doing, error))
        return false;
    card->multiprocessors = (uint32_t)multiprocessors;
    card->cooling.size = 3 * (uint64_t)cache_bytes;
    card->backend.memory = free_bytes;
    /* Loading a module now shows a card that the build has no code for while another device can still be chosen. */
    return make_streams(card, error) && sr_card_load(card, SR_MODULE_GROUPS, error);
}

sr_backend *sr_gpu_open(unsigned ordinal, sr_error *error) {
    sr_card *card = sr_new(1, sizeof *card, error);
    if (!card)
        return NULL;
    card->backend = (sr_backend){.is_gpu = true,
                                 .appetite = sr_card_appetite,
                                 .allocate = allocate,
                                 .release = release,
                                 .stage = sr_card_stage,
                                 .send = sr_card_send,
                                 .fetch = fetch,
                                 .zero = zero,
                                 .cool = sr_card_cool,
                                 .begin = begin,
                                 .find_streaks = sr_card_find_streaks,
                                 .sort_groups = sr_card_sort_groups,
                                 .reduce = sr_card_reduce,
                                 .end = end,
                                 .wait = wait_for_turn,
                                 .close = close_card};
    card->driver.ordinal = ordinal;
    card->stage = &card->stages[0];
    if (start(card, error))
        return &card->backend;
    free(card);
    return NULL;
}
