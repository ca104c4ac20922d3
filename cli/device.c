#include "device.h"

#include "base/thread_pool.h"
#include "base/tuning.h"
#include "core/cpu/cpu.h"
#include "core/cuda/gpu.h"
#include "data/codec/decode_device.h"
#include "data/codec/device_estimate.h"
#include "data/codec/device_stream.h"
#include "data/io/file_source.h"

/* Measured with cached files on a 16-core Xeon: see tests/bench/README.md. Rates are bytes a second. */
static const double GPU_START_SECONDS = 0.45, LINK_RATE = 35e9, THREAD_READ_RATE = 2.9e9;
static const double THREAD_INFLATE_RATE = 0.18e9, GPU_INFLATE_RATE = 20e9, GPU_FILE_SECONDS = 3e-3;
enum { LEAST_SAMPLED = 16 << 20 };
static const double THREAD_RATE = 6.5e9, OP_SECONDS = 0.15e-9, GROUPED_SECONDS = 16e-9; /* for each element */
static const struct {
    double thread, gpu;
} heavy_rates[] = {[SR_INFLATING_CHUNKS] = {0.18e9, 4e9}, [SR_EXPANDING_BLOCKS] = {2e9, 35e9}};

static uint64_t bytes_of(const sr_array *array) {
    return sr_times(sr_shape_elements(&array->shape), sr_dtype_size(array->dtype));
}

static bool is_worth_inflating(const sr_array *array) {
    return array->source && sr_is_worth_offloading(array->source);
}

static bool is_worth_unpacking(const sr_array *array) {
    return array->open_reader && bytes_of(array) >= SR_LEAST_UNPACKED;
}

/* Where only a stream's end tells the size, a large file is sampled, and a small one counts as it is. */
static uint64_t inflated_bytes(const sr_array *array) {
    uint64_t bytes = bytes_of(array);
    uint64_t compressed = array->source->parent->size;
    return bytes != SR_UNKNOWN ? bytes : compressed < LEAST_SAMPLED ? compressed : sr_estimate_inflated(array->source);
}

static double unpacking_gain(const sr_array *array) {
    sr_heavy_work work = (array->base ? array->base : array)->heavy_work;
    if (work == SR_NO_HEAVY_WORK || !is_worth_unpacking(array))
        return 0;
    return (double)bytes_of(array) * (1 / (heavy_rates[work].thread * sr_threads()) - 1 / heavy_rates[work].gpu);
}

/* The members of an archive share launches, whereas each file waits for its own. `file` is the last one seen. */
static double decoding_gain(const sr_array *array, const sr_source **file) {
    if (!array)
        return 0;
    double gain = unpacking_gain(array);
    for (size_t i = 0; i < array->part_count; i++)
        gain += decoding_gain(array->parts[i], file);
    if (!is_worth_inflating(array))
        return gain;
    gain = (double)inflated_bytes(array) * (1 / (THREAD_INFLATE_RATE * sr_threads()) - 1 / GPU_INFLATE_RATE);
    gain -= *file == array->source->parent ? 0 : GPU_FILE_SECONDS;
    *file = array->source->parent;
    return gain;
}

/* Only plain files count: a pipe or a decoder on the host holds both devices to its pace. */
static double reducing_gain(const options *parsed, const sr_item *item) {
    const sr_array *x = item->array, *y = item->operand[SR_WITH];
    if (!x->source || x->is_encoded || !sr_source_is_file(x->source))
        return 0;
    double threads = sr_threads(), elements = (double)sr_shape_elements(&x->shape);
    double bytes = elements * (sr_dtype_size(x->dtype) + (y ? sr_dtype_size(y->dtype) : 0));
    double each = item->operand[SR_GROUP] ? GROUPED_SECONDS : parsed->request.op_count * OP_SECONDS;
    double work = bytes / THREAD_RATE + elements * each;
    return work / threads - bytes / fmin(LINK_RATE, threads * THREAD_READ_RATE);
}

/* How much sooner a GPU should finish. */
static double expected_gain(const options *parsed, const sr_catalog *catalog) {
    if (parsed->order.kind) /* it makes several passes, from a spool on the host */
        return 0;
    double gain = 0;
    const sr_source *x_file = NULL, *y_file = NULL;
    for (const sr_item *item = catalog->items; item < catalog->items + catalog->count; item++)
        gain += reducing_gain(parsed, item) / (double)sr_max(1, parsed->request.shards) +
                decoding_gain(item->array, &x_file) + decoding_gain(item->operand[SR_WITH], &y_file);
    return gain - GPU_START_SECONDS;
}

/* True if the device may decode all of it. */
static bool offload(sr_array *array, sr_decode_device *device) {
    if (!array)
        return false;
    bool inflates = is_worth_inflating(array), all_parts = array->part_count > 0;
    if (inflates)
        sr_source_offload(array->source, device);
    for (size_t i = 0; i < array->part_count; i++)
        all_parts &= offload(array->parts[i], device);
    if (array->base)
        return offload(array->base, device);
    if (all_parts || is_worth_unpacking(array))
        array->device = device;
    return inflates || array->device;
}

static const char *device_name(const options *parsed) {
    const char *name = parsed->device ? parsed->device : getenv("SPLITRED_DEVICE");
    return name && *name ? name : "auto";
}

bool names_gpu(const options *parsed) {
    return strncmp(device_name(parsed), "gpu", 3) == 0;
}

static bool is_timed(const options *parsed) {
    return parsed->profile || parsed->schedule.runs || parsed->schedule.repeat;
}

/* $TMPDIR may be memory too. */
static uint64_t most_recorded(const options *parsed) {
    return parsed->schedule.memory / 2;
}

bool prepare_fallback(const options *parsed, sr_replay *replay) {
    sr_replay_limit(replay, is_timed(parsed) ? most_recorded(parsed) : 2 * (uint64_t)SR_PIPE_HEAD);
    return sr_gpu_architectures() && strcmp(device_name(parsed), "auto") == 0;
}

/* A card is worth trying only if the CPU could still take over from it. */
static bool can_fall_back(const options *parsed) {
    return parsed->inputs.replay && sr_replay_limit(parsed->inputs.replay, most_recorded(parsed));
}

static sr_backend *open_automatically(const options *parsed, const sr_catalog *catalog, sr_error *error) {
    bool timed = is_timed(parsed);
    if (!timed && (expected_gain(parsed, catalog) <= 0 || !can_fall_back(parsed))) {
        sr_say(SR_DETAIL, "the CPU should finish first, so no GPU is started");
        return sr_cpu_open(error);
    }
    sr_say(SR_DETAIL, "trying the GPU, since %s",
           timed ? "--profile, --runs or --repeat is given" : "it should finish first");
    sr_backend *gpu = sr_gpu_open(SR_OWN_GPU, error);
    if (gpu)
        return gpu;
    sr_say(SR_DETAIL, "using the CPU: %s", error->message);
    return sr_cpu_open(error);
}

static sr_backend *open_named(const options *parsed, const sr_catalog *catalog, sr_error *error) {
    const char *name = device_name(parsed);
    if (strcmp(name, "auto") == 0)
        return open_automatically(parsed, catalog, error);
    if (strcmp(name, "cpu") == 0)
        return sr_cpu_open(error);
    if (strcmp(name, "gpu") == 0)
        return sr_gpu_open(SR_OWN_GPU, error);
    size_t digits = strncmp(name, "gpu:", 4) == 0 ? strspn(name + 4, "0123456789") : 0;
    if (digits > 0 && digits < 10 && !name[4 + digits])
        return sr_gpu_open((unsigned)strtoul(name + 4, NULL, 10), error);
    sr_error_set(error, SR_BAD_INPUT, "%s: '%s' is not auto, cpu, gpu or gpu:N",
                 parsed->device ? "--device" : "SPLITRED_DEVICE", name);
    return NULL;
}

sr_backend *open_device(const options *parsed, const sr_catalog *catalog, sr_error *error) {
    sr_backend *device = open_named(parsed, catalog, error);
    if (device && !device->is_gpu && parsed->inputs.replay)
        sr_replay_limit(parsed->inputs.replay, 0);
    if (!device || !device->decoding)
        return device;
    device->decoding->memory = sr_min(parsed->schedule.memory, device->memory) / 4;
    for (sr_item *item = catalog->items; item < catalog->items + catalog->count; item++) {
        offload(item->array, device->decoding);
        for (size_t slot = 0; slot < sr_item_slots(item); slot++)
            offload(*sr_item_slot(item, slot), device->decoding);
    }
    return device;
}
