#include "query/placement.h"

#include <stdatomic.h>

#include "base/tuning.h"
#include "core/cpu/cpu.h"
#include "core/cuda/gpu.h"
#include "data/io/threads.h"
#include "query/offload.h"

/* It has a thread of its own, which may outlast the command. */
static struct {
    sr_thread_pool thread;
    sr_loop loop;
    sr_backend *card;
    sr_error error;
    atomic_bool is_at_work;
} starter = {.thread = SR_THREAD_POOL(2)};

static const char *device_name(const sr_placement *self) {
    const char *name = self->name ? self->name : getenv("SPLITRED_DEVICE");
    return name && *name ? name : "auto";
}

bool sr_names_gpu(const sr_placement *self) {
    return strncmp(device_name(self), "gpu", 3) == 0;
}

static bool is_timed(const sr_placement *self) {
    return self->is_profiled || self->schedule->runs || self->schedule->repeat;
}

/* $TMPDIR may be memory too. */
uint64_t sr_most_recorded(const sr_placement *self) {
    return self->schedule->memory / 2;
}

static bool is_automatic(const sr_placement *self) {
    return strcmp(device_name(self), "auto") == 0;
}

/* The backend has four streams, and the driver would otherwise take the time to set up eight queues. A race is not run
 * for a pipe that must be read far before the first batch. */
bool sr_prepare_devices(const sr_placement *self, sr_replay *replay) {
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", "4", 0);
    sr_replay_limit(replay, is_timed(self) ? sr_most_recorded(self) : 2 * (uint64_t)SR_PIPE_HEAD);
    return sr_gpu_architectures() && is_automatic(self);
}

bool sr_is_race(const sr_placement *self) {
    return self->replay && !is_timed(self);
}

sr_backend *sr_open_host(sr_error *error) {
    const char *instructions = getenv("SPLITRED_ISA");
    sr_backend *host = sr_cpu_open(&sr_command_threads, instructions, error);
    if (!host && instructions)
        sr_error_prefix(error, "SPLITRED_ISA");
    return host;
}

static sr_backend *open_card(sr_local_ranks ranks, sr_error *error) {
    return sr_gpu_open(ranks, &sr_command_threads, error);
}

static void open_in_background(void *context, uint64_t index) {
    (void)context, (void)index;
    starter.card = open_card(sr_find_local_ranks(), &starter.error);
    starter.is_at_work = false;
}

void sr_start_card(void) {
    if (starter.loop.body)
        return;
    starter.is_at_work = true;
    starter.loop = (sr_loop){open_in_background, .count = 1};
    sr_thread_pool_start(&starter.thread, &starter.loop);
}

bool sr_card_is_starting(void) {
    return starter.is_at_work;
}

sr_backend *sr_take_card(sr_error *error) {
    sr_loop_wait(&starter.loop);
    *error = starter.error;
    return starter.card && starter.card->enter(starter.card, error) ? starter.card : NULL;
}

static sr_backend *open_automatically(const sr_placement *self, sr_error *error) {
    if (!is_timed(self)) {
        sr_say(SR_DETAIL, "the CPU begins, and no GPU is started unless the work looks long");
        return sr_open_host(error);
    }
    sr_say(SR_DETAIL, "trying the GPU, since --profile, --runs or --repeat is given");
    sr_backend *gpu = open_card(sr_find_local_ranks(), error);
    if (gpu)
        return gpu;
    sr_say(SR_DETAIL, "using the CPU: %s", error->message);
    return sr_open_host(error);
}

sr_backend *sr_open_device(const sr_placement *self, sr_error *error) {
    const char *name = device_name(self);
    if (is_automatic(self))
        return open_automatically(self, error);
    if (strcmp(name, "cpu") == 0)
        return sr_open_host(error);
    if (strcmp(name, "gpu") == 0)
        return open_card(sr_find_local_ranks(), error);
    size_t digits = strncmp(name, "gpu:", 4) == 0 ? strspn(name + 4, "0123456789") : 0;
    if (digits > 0 && digits < 10 && !name[4 + digits])
        return open_card((sr_local_ranks){(unsigned)strtoul(name + 4, NULL, 10), 0}, error);
    sr_error_set(error, SR_BAD_INPUT, "%s: '%s' is not auto, cpu, gpu or gpu:N",
                 self->name ? "--device" : "SPLITRED_DEVICE", name);
    return NULL;
}

void sr_prepare_device(const sr_placement *self, const sr_catalog *catalog, sr_backend *device) {
    if (!device->is_gpu && self->replay && is_timed(self))
        sr_replay_limit(self->replay, 0);
    if (device->uncompiled_for)
        sr_say(SR_NOTICE,
               "%s: this build has no machine code for sm_%d, so the first use of each kernel takes some seconds; make "
               "CUDA_ARCH=native avoids that",
               device->name, device->uncompiled_for);
    sr_offload_decoding(catalog, device, self->schedule->memory);
}

void sr_advise_on_device(sr_error *error) {
    const sr_error cause = *error;
    sr_error_set(error, cause.status, "%s; %s--device cpu gives the same results", cause.message,
                 cause.lacks_memory ? "a smaller --chunk or --memory may do, and " : "");
}
