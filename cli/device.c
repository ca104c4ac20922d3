#include "device.h"

#include "cpu/cpu.h"
#include "gpu/gpu.h"

static sr_backend *open_automatically(const options *parsed, const sr_catalog *catalog, sr_error *error) {
    (void)catalog;
    if (parsed->profile || parsed->schedule.runs || parsed->schedule.repeat) {
        sr_backend *gpu = sr_gpu_open(0, error);
        if (gpu)
            return gpu;
        sr_say(SR_DETAIL, "using the CPU: %s", error->message);
    }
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
