#include "query/placement.h"

#include "base/tuning.h"
#include "core/cpu/cpu.h"
#include "core/cuda/gpu.h"
#include "data/codec/device_estimate.h"
#include "data/io/file_source.h"
#include "data/io/threads.h"
#include "query/offload.h"

/* Measured with cached files on a 16-core Xeon: see tests/bench/README.md. Rates are bytes a second. */
static const double GPU_START_SECONDS = 0.45, LINK_RATE = 35e9, THREAD_READ_RATE = 2.9e9;
static const double THREAD_INFLATE_RATE = 0.18e9, GPU_INFLATE_RATE = 20e9, GPU_FILE_SECONDS = 3e-3;
enum { LEAST_SAMPLED = 16 << 20 };
static const double THREAD_RATE = 6.5e9, OP_SECONDS = 0.15e-9, GROUPED_SECONDS = 16e-9; /* for each element */
static const double DIFF_SECONDS = 5.8e-9; /* likewise, for all of its ops */
static const struct {
    double thread, gpu;
} heavy_rates[] = {[SR_INFLATING_CHUNKS] = {0.18e9, 4e9},
                   [SR_DECODING_LZ_CHUNKS] = {0.3e9, 14e9},
                   [SR_EXPANDING_BLOCKS] = {2e9, 35e9}};

/* Where only a stream's end tells the size, a large file is sampled, and a small one counts as it is. */
static uint64_t inflated_bytes(const sr_array *array) {
    uint64_t bytes = sr_array_bytes(array);
    uint64_t compressed = array->source->parent->size;
    return bytes != SR_UNKNOWN ? bytes : compressed < LEAST_SAMPLED ? compressed : sr_estimate_inflated(array->source);
}

static double unpacking_gain(const sr_array *array) {
    sr_heavy_work work = (array->base && !array->heavy_work ? array->base : array)->heavy_work;
    if (work == SR_NO_HEAVY_WORK || !sr_is_worth_unpacking(array))
        return 0;
    return (double)sr_array_bytes(array) * (1 / (heavy_rates[work].thread * sr_threads()) - 1 / heavy_rates[work].gpu);
}

/* The members of an archive share launches, whereas each file waits for its own. `file` is the last one seen. */
static double decoding_gain(const sr_array *array, const sr_source **file) {
    if (!array)
        return 0;
    double gain = unpacking_gain(array);
    for (size_t i = 0; i < array->part_count; i++)
        gain += decoding_gain(array->parts[i], file);
    if (!sr_is_worth_inflating(array))
        return gain;
    gain = (double)inflated_bytes(array) * (1 / (THREAD_INFLATE_RATE * sr_threads()) - 1 / GPU_INFLATE_RATE);
    gain -= *file == array->source->parent ? 0 : GPU_FILE_SECONDS;
    *file = array->source->parent;
    return gain;
}

/* Only plain files count: a pipe or a decoder on the host holds both devices to its pace. */
static double reducing_gain(const sr_placement *self, const sr_item *item) {
    const sr_array *x = item->array, *y = item->operand[SR_WITH];
    bool is_expanded = self->request->is_diff && x->heavy_work == SR_EXPANDING_BLOCKS; /* the card takes it as stored */
    const sr_array *stored = is_expanded && x->base ? x->base : x;
    if (!stored->source || (x->is_encoded && !is_expanded) || !sr_source_is_file(stored->source))
        return 0;
    double threads = sr_threads(), elements = (double)sr_shape_elements(&x->shape);
    double bytes = elements * ((is_expanded ? 1 : sr_dtype_size(x->dtype)) + (y ? sr_dtype_size(y->dtype) : 0));
    double each = item->operand[SR_GROUP]  ? GROUPED_SECONDS
                  : self->request->is_diff ? DIFF_SECONDS
                                           : self->request->op_count * OP_SECONDS;
    double work = bytes / THREAD_RATE + elements * each;
    return work / threads - bytes / fmin(LINK_RATE, threads * THREAD_READ_RATE);
}

/* How much sooner a GPU should finish. */
static double expected_gain(const sr_placement *self, const sr_catalog *catalog) {
    if (self->selects) /* it makes several passes, from a spool on the host */
        return 0;
    double gain = 0;
    const sr_source *x_file = NULL, *y_file = NULL;
    for (const sr_item *item = catalog->items; item < catalog->items + catalog->count; item++)
        gain += reducing_gain(self, item) / (double)sr_max(1, self->request->shards) +
                decoding_gain(item->array, &x_file) + decoding_gain(item->operand[SR_WITH], &y_file);
    return gain - GPU_START_SECONDS;
}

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
static uint64_t most_recorded(const sr_placement *self) {
    return self->schedule->memory / 2;
}

bool sr_prepare_fallback(const sr_placement *self, sr_replay *replay) {
    sr_replay_limit(replay, is_timed(self) ? most_recorded(self) : 2 * (uint64_t)SR_PIPE_HEAD);
    return sr_gpu_architectures() && strcmp(device_name(self), "auto") == 0;
}

/* A card is worth trying only if the CPU could still take over from it. */
static bool can_fall_back(const sr_placement *self) {
    return self->replay && sr_replay_limit(self->replay, most_recorded(self));
}

sr_backend *sr_open_host(sr_error *error) {
    const char *instructions = getenv("SPLITRED_ISA");
    sr_backend *host = sr_cpu_open(&sr_command_threads, instructions, error);
    if (!host && instructions)
        sr_error_prefix(error, "SPLITRED_ISA");
    return host;
}

/* The backend has four streams, and the driver would otherwise take the time to set up eight queues. */
static sr_backend *open_card(sr_local_ranks ranks, sr_error *error) {
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", "4", 0);
    return sr_gpu_open(ranks, &sr_command_threads, error);
}

static sr_backend *open_automatically(const sr_placement *self, const sr_catalog *catalog, sr_error *error) {
    bool timed = is_timed(self);
    if (!timed && (expected_gain(self, catalog) <= 0 || !can_fall_back(self))) {
        sr_say(SR_DETAIL, "the CPU should finish first, so no GPU is started");
        return sr_open_host(error);
    }
    sr_say(SR_DETAIL, "trying the GPU, since %s",
           timed ? "--profile, --runs or --repeat is given" : "it should finish first");
    sr_backend *gpu = open_card(sr_find_local_ranks(), error);
    if (gpu)
        return gpu;
    sr_say(SR_DETAIL, "using the CPU: %s", error->message);
    return sr_open_host(error);
}

static sr_backend *open_named(const sr_placement *self, const sr_catalog *catalog, sr_error *error) {
    const char *name = device_name(self);
    if (strcmp(name, "auto") == 0)
        return open_automatically(self, catalog, error);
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

sr_backend *sr_open_device(const sr_placement *self, const sr_catalog *catalog, sr_error *error) {
    sr_backend *device = open_named(self, catalog, error);
    if (device && !device->is_gpu && self->replay)
        sr_replay_limit(self->replay, 0);
    if (device && device->uncompiled_for)
        sr_say(SR_NOTICE,
               "%s: this build has no machine code for sm_%d, so the first use of each kernel takes some seconds; make "
               "CUDA_ARCH=native avoids that",
               device->name, device->uncompiled_for);
    if (device)
        sr_offload_decoding(catalog, device, self->schedule->memory);
    return device;
}

void sr_advise_on_device(sr_error *error) {
    const sr_error cause = *error;
    sr_error_set(error, cause.status, "%s; %s--device cpu gives the same results", cause.message,
                 strstr(cause.message, "out of memory") ? "a smaller --chunk or --memory may do, and " : "");
}
