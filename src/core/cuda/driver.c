#include "core/cuda/driver.h"

#include <dlfcn.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#define SPELT(name) #name
#define ENTRY(name) {SPELT(name), offsetof(sr_driver, name)},

bool sr_driver_load(sr_driver *driver, sr_error *error) {
    static const struct {
        const char *name;
        size_t offset;
    } calls[] = {SR_DRIVER_CALLS(ENTRY)};
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    if (!library)
        return SR_FAIL_DEVICE(error, "gpu:%u: no NVIDIA driver was found (%s); install one", driver->ordinal,
                              dlerror());
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++) {
        void *call = dlsym(library, calls[i].name);
        if (!call)
            return SR_FAIL_DEVICE(error,
                                  "gpu:%u: the driver is older than this build's CUDA %d.%d (it lacks %s); update it",
                                  driver->ordinal, CUDA_VERSION / 1000, CUDA_VERSION % 1000 / 10, calls[i].name);
        memcpy((char *)driver + calls[i].offset, &call, sizeof call);
    }
    return sr_driver_check(driver, driver->cuInit(0), "starting the driver", error);
}

bool sr_driver_check(const sr_driver *driver, CUresult result, const char *doing, sr_error *error) {
    const char *text = NULL;
    if (result == CUDA_SUCCESS)
        return true;
    driver->cuGetErrorString(result, &text);
    const char *cure = result == CUDA_ERROR_NO_BINARY_FOR_GPU ? "; build with CUDA_ARCH set for this card" : "";
    sr_error_set(error, SR_BAD_DEVICE, "gpu:%u: while %s: %s (CUDA error %d)%s", driver->ordinal, doing,
                 text ? text : "unknown error", (int)result, cure);
    error->lacks_memory = result == CUDA_ERROR_OUT_OF_MEMORY;
    return false;
}
