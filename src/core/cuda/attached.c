/* A backend for one call, in the caller's context and on the caller's stream. It allocates nothing on the card, and
 * never waits. What is sent or zeroed goes with the next steps, in the argument of one kernel. */
#include "base/memory.h"
#include "core/cuda/context.h"
#include "core/cuda/gpu.h"
#include "core/plan/chore.h"

enum { PAGE = 4096 }; /* the least that is mapped */

static const char *const doing = "using the caller's context";

typedef struct {
    CUcontext context;
    uint64_t id; /* a later context may have the address of one that was destroyed */
    uint32_t multiprocessors;
    sr_shared_units units;
} known_context;

typedef struct sr_known_cards {
    sr_driver driver;
    SR_VECTOR(known_context *) contexts;
    SR_VECTOR(CUcontext) primaries; /* by card; those that we have retained */
} known_cards;

typedef struct {
    sr_cuda cuda;
    sr_preparation waiting;
    uint32_t words; /* of it that are in use */
    bool has_pushed, is_executing;
} attached;

static bool start_driver(sr_cards *cards, unsigned ordinal, sr_error *error) {
    known_cards *made = cards->known ? NULL : sr_new(1, sizeof *made, error);
    if (!made)
        return cards->known != NULL;
    made->driver.ordinal = ordinal;
    if (sr_driver_load(&made->driver, error))
        cards->known = made;
    else
        free(made);
    return cards->known != NULL;
}

static bool push_primary(attached *self, known_cards *known, CUdevice device, sr_error *error) {
    sr_cuda *cuda = &self->cuda;
    while (known->primaries.count <= cuda->driver.ordinal)
        if (!SR_PUSH(&known->primaries, NULL, error))
            return false;
    CUcontext *primary = &known->primaries.at[cuda->driver.ordinal];
    if (!*primary && !SR_CUDA(cuda, cuDevicePrimaryCtxRetain(primary, device), doing, error))
        return false;
    cuda->context = *primary;
    return self->has_pushed = SR_CUDA(cuda, cuCtxPushCurrent(cuda->context), doing, error);
}

static known_context *know_context(sr_cuda *cuda, known_cards *known, CUdevice device, sr_error *error) {
    unsigned long long id = 0;
    int multiprocessors;
#if CUDA_VERSION >= 12000
    if (!SR_CUDA(cuda, cuCtxGetId(cuda->context, &id), doing, error))
        return NULL;
#endif
    for (size_t i = 0; i < known->contexts.count; i++)
        if (known->contexts.at[i]->context == cuda->context && known->contexts.at[i]->id == id)
            return known->contexts.at[i];
    if (!SR_CUDA(cuda, cuDeviceGetAttribute(&multiprocessors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, device), doing,
                 error) ||
        !SR_RESERVE(&known->contexts, known->contexts.count + 1, error))
        return NULL;
    known_context *made = sr_new(1, sizeof *made, error);
    if (made) {
        *made = (known_context){cuda->context, id, .multiprocessors = (uint32_t)multiprocessors};
        known->contexts.at[known->contexts.count++] = made;
    }
    return made;
}

/* The lock is held. */
static bool enter_context(attached *self, sr_cards *cards, unsigned ordinal, sr_error *error) {
    sr_cuda *cuda = &self->cuda;
    CUdevice device, current = -1;
    if (!start_driver(cards, ordinal, error))
        return false;
    cuda->driver = cards->known->driver;
    cuda->driver.ordinal = ordinal;
    if (!SR_CUDA(cuda, cuDeviceGet(&device, (int)ordinal), "looking for the card", error) ||
        !SR_CUDA(cuda, cuCtxGetCurrent(&cuda->context), doing, error) ||
        (cuda->context && !SR_CUDA(cuda, cuCtxGetDevice(&current), doing, error)) ||
        (current != device && !push_primary(self, cards->known, device, error)))
        return false;
    known_context *context = know_context(cuda, cards->known, device, error);
    if (!context)
        return false;
    cuda->multiprocessors = context->multiprocessors;
    cuda->shared_units = &context->units;
    cuda->units_lock = &cards->lock;
    return true;
}

static bool flush(sr_backend *backend, sr_error *error) {
    attached *self = (attached *)backend;
    bool done = self->waiting.count == 0 ||
                sr_cuda_run_kernel(&self->cuda, SR_UNIT_chores, "prepare", self->waiting.count, &self->waiting, error);
    self->waiting.count = self->words = 0;
    return done;
}

static bool make_room(attached *self, size_t size, sr_error *error) {
    return (self->waiting.count < SR_PREPARED_PIECES && size <= (SR_PREPARED_WORDS - self->words) * sizeof(uint64_t)) ||
           flush(&self->cuda.backend, error);
}

static uint32_t add_piece(attached *self, void *to, size_t size, uint32_t first) {
    __auto_type piece = &self->waiting.piece[self->waiting.count++];
    piece->to = to;
    piece->first = first;
    return piece->words = (uint32_t)sr_divide_up(size, sizeof(uint64_t));
}

static void *stage(sr_backend *backend, void *to, size_t *size, sr_error *error) {
    (void)to;
    attached *self = (attached *)backend;
    *size = sr_min(*size, sizeof self->waiting.word);
    return make_room(self, *size, error) ? self->waiting.word + self->words : NULL;
}

static bool send(sr_backend *backend, void *to, size_t size, sr_error *error) {
    (void)error;
    attached *self = (attached *)backend;
    self->words += add_piece(self, to, size, self->words);
    return true;
}

/* Outside the steps, only the counters of a launch are zeroed, which are few. */
static bool zero(sr_backend *backend, void *memory, size_t size, sr_error *error) {
    attached *self = (attached *)backend;
    if (self->is_executing)
        return sr_cuda_zero(backend, memory, size, error);
    if (!make_room(self, 0, error))
        return false;
    add_piece(self, memory, size, SR_PREPARED_WORDS);
    return true;
}

static bool execute(sr_backend *backend, const sr_step *steps, size_t count, sr_error *error) {
    attached *self = (attached *)backend;
    bool done = flush(backend, error);
    self->is_executing = true;
    for (size_t i = 0; done && i < count; i++)
        done = sr_cuda_queue_step(&self->cuda, &steps[i], error);
    self->is_executing = false;
    return done;
}

static void detach(sr_backend *backend) {
    attached *self = (attached *)backend;
    CUcontext popped;
    if (self->has_pushed)
        self->cuda.driver.cuCtxPopCurrent(&popped);
    free(self);
}

sr_backend *sr_gpu_attach(sr_cards *cards, unsigned ordinal, void *stream, sr_error *error) {
    attached *self = sr_new(1, sizeof *self, error);
    if (!self)
        return NULL;
    self->cuda.backend = (sr_backend){.is_gpu = true,
                                      .occupancy = sr_cuda_occupancy,
                                      .stage = stage,
                                      .send = send,
                                      .flush = flush,
                                      .zero = zero,
                                      .execute = execute,
                                      .close = detach};
    self->cuda.computing = stream;
    self->cuda.timing = true; /* so that no clock is started */
    pthread_mutex_lock(&cards->lock);
    bool entered = enter_context(self, cards, ordinal, error);
    pthread_mutex_unlock(&cards->lock);
    if (entered)
        return &self->cuda.backend;
    detach(&self->cuda.backend);
    return NULL;
}

static bool reaches_byte(const sr_driver *driver, CUdeviceptr address) {
    CUdeviceptr seen;
    return driver->cuPointerGetAttribute(&seen, CU_POINTER_ATTRIBUTE_DEVICE_POINTER, address) == CUDA_SUCCESS &&
           seen == address;
}

/* Memory that a graph allocates is not there while the graph is being captured. */
bool sr_gpu_reaches(sr_backend *backend, const void *start, size_t size) {
    const sr_cuda *cuda = (sr_cuda *)backend;
    CUstreamCaptureStatus capture;
    const CUdeviceptr first = (CUdeviceptr)start, last = first + size - 1;
    return (reaches_byte(&cuda->driver, first) && (first / PAGE == last / PAGE || reaches_byte(&cuda->driver, last))) ||
           (cuda->driver.cuStreamIsCapturing(cuda->computing, &capture) == CUDA_SUCCESS &&
            capture == CU_STREAM_CAPTURE_STATUS_ACTIVE);
}

/* The kernels stay loaded until their CUDA context ends, which it may have already. */
void sr_cards_free(sr_cards *cards) {
    known_cards *known = cards->known;
    if (!known)
        return;
    for (size_t i = 0; i < known->contexts.count; i++)
        free(known->contexts.at[i]);
    SR_FREE(&known->contexts);
    SR_FREE(&known->primaries);
    free(known);
}
