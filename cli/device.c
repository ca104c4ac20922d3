#include "device.h"

#include "base/workers.h"
#include "cpu/cpu.h"
#include "gpu/gpu.h"

/* Measured with cached files on a 16-core Xeon with an H200: see tests/bench/README.md. Rates are bytes a second. */
static const double GPU_START_SECONDS = 0.45, LINK_RATE = 35e9, THREAD_READ_RATE = 2.9e9;
static const double THREAD_SUM_RATE = 6.5e9, ELEMENT_SECONDS = 1.3e-9, WIDE_PRODUCT_SECONDS = 3.8e-9;

static double thread_seconds(const sr_rules *rules, double elements) {
    bool fast_dtype = rules->dtype == SR_F32 || rules->dtype == SR_F64;
    if (fast_dtype && (rules->needs | SR_NEED_COUNT) == (SR_NEED_SUM | SR_NEED_COUNT))
        return elements * sr_dtype_size(rules->dtype) / THREAD_SUM_RATE;
    bool wide_products = rules->needs & (SR_NEED_SQUARES | SR_NEED_DOT) && !sr_is_narrow(rules->dtype);
    return elements * (wide_products ? WIDE_PRODUCT_SECONDS : ELEMENT_SECONDS);
}

/* How much sooner a GPU should finish. Only plain files count: a pipe or a decoder holds both devices to its pace. */
static double expected_gain(const options *parsed, const sr_catalog *catalog) {
    double threads = sr_threads(), gain = -GPU_START_SECONDS;
    for (const sr_item *item = catalog->items; item < catalog->items + catalog->count; item++) {
        const sr_array *x = item->array, *y = item->operand[SR_WITH];
        if (!x->source || !x->source->is_file)
            continue;
        sr_rules rules = sr_rules_of(&parsed->request, x->dtype, y ? y->dtype : SR_NO_DTYPE);
        double elements = (double)sr_shape_elements(&x->shape) / (double)sr_max(1, parsed->request.shards);
        double bytes = elements * (sr_dtype_size(x->dtype) + (y ? sr_dtype_size(y->dtype) : 0));
        gain += thread_seconds(&rules, elements) / threads - bytes / fmin(LINK_RATE, threads * THREAD_READ_RATE);
    }
    return gain;
}

static sr_backend *open_automatically(const options *parsed, const sr_catalog *catalog, sr_error *error) {
    bool timed = parsed->profile || parsed->schedule.runs || parsed->schedule.repeat;
    if (!timed && expected_gain(parsed, catalog) <= 0) {
        sr_say(SR_DETAIL, "the CPU should finish first, so no GPU is started");
        return sr_cpu_open(error);
    }
    sr_say(SR_DETAIL, "trying the GPU, since %s",
           timed ? "--profile, --runs or --repeat is given" : "it should finish first");
    sr_backend *gpu = sr_gpu_open(0, error);
    if (gpu)
        return gpu;
    sr_say(SR_DETAIL, "using the CPU: %s", error->message);
    return sr_cpu_open(error);
}

sr_backend *open_device(const options *parsed, const sr_catalog *catalog, sr_error *error) {
    const char *name = parsed->device ? parsed->device : getenv("SPLITRED_DEVICE");
    if (!name || strcmp(name, "auto") == 0 || (!parsed->device && !*name))
        return open_automatically(parsed, catalog, error);
    if (strcmp(name, "cpu") == 0)
        return sr_cpu_open(error);
    if (strcmp(name, "gpu") == 0)
        return sr_gpu_open(0, error);
    size_t digits = strncmp(name, "gpu:", 4) == 0 ? strspn(name + 4, "0123456789") : 0;
    if (digits > 0 && digits < 10 && !name[4 + digits])
        return sr_gpu_open((unsigned)strtoul(name + 4, NULL, 10), error);
    sr_error_set(error, SR_BAD_INPUT, "%s: '%s' is not auto, cpu, gpu or gpu:N",
                 parsed->device ? "--device" : "SPLITRED_DEVICE", name);
    return NULL;
}
