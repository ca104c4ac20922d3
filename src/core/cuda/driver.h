/* The CUDA driver, loaded at run time. */
#ifndef SR_CORE_CUDA_DRIVER_H
#define SR_CORE_CUDA_DRIVER_H

#include <cuda.h>

#include "base/error.h"

/* CUDA 12.8 maps this to a second version, which older drivers lack. The first serves, and all have it. */
#undef cuEventElapsedTime
CUresult CUDAAPI cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end);

#if CUDA_VERSION >= 12000
#define SR_NEWER_DRIVER_CALLS(X) X(cuCtxGetId)
#else
#define SR_NEWER_DRIVER_CALLS(X)
#endif

/* cuda.h maps many of these to versioned names, such as cuMemAlloc_v2. Members, calls and lookups all follow it. */
#define SR_DRIVER_CALLS(X)                                                                                             \
    X(cuInit)                                                                                                          \
    X(cuGetErrorString)                                                                                                \
    X(cuDeviceGetCount)                                                                                                \
    X(cuDeviceGet)                                                                                                     \
    X(cuDeviceGetName)                                                                                                 \
    X(cuDeviceGetAttribute)                                                                                            \
    X(cuDevicePrimaryCtxRetain)                                                                                        \
    X(cuCtxSetCurrent)                                                                                                 \
    X(cuCtxGetCurrent)                                                                                                 \
    X(cuCtxGetDevice)                                                                                                  \
    X(cuCtxPushCurrent)                                                                                                \
    X(cuCtxPopCurrent)                                                                                                 \
    X(cuPointerGetAttribute)                                                                                           \
    X(cuStreamIsCapturing)                                                                                             \
    SR_NEWER_DRIVER_CALLS(X)                                                                                           \
    X(cuCtxGetLimit)                                                                                                   \
    X(cuCtxSetLimit)                                                                                                   \
    X(cuFuncGetAttribute)                                                                                              \
    X(cuModuleLoadData)                                                                                                \
    X(cuModuleGetFunction)                                                                                             \
    X(cuMemGetInfo)                                                                                                    \
    X(cuMemAlloc)                                                                                                      \
    X(cuMemFree)                                                                                                       \
    X(cuMemGetAddressRange)                                                                                            \
    X(cuMemHostAlloc)                                                                                                  \
    X(cuMemHostRegister)                                                                                               \
    X(cuMemHostUnregister)                                                                                             \
    X(cuMemFreeHost)                                                                                                   \
    X(cuMemcpyHtoDAsync)                                                                                               \
    X(cuMemcpyDtoHAsync)                                                                                               \
    X(cuMemcpyDtoDAsync)                                                                                               \
    X(cuMemsetD8Async)                                                                                                 \
    X(cuStreamCreate)                                                                                                  \
    X(cuStreamWaitEvent)                                                                                               \
    X(cuStreamSynchronize)                                                                                             \
    X(cuEventCreate)                                                                                                   \
    X(cuEventRecord)                                                                                                   \
    X(cuEventSynchronize)                                                                                              \
    X(cuEventElapsedTime)                                                                                              \
    X(cuLaunchKernel)

#define SR_DRIVER_MEMBER(name) __typeof__(name) *name; /* NOLINT(bugprone-macro-parentheses): it declares `name` */

typedef struct {
    SR_DRIVER_CALLS(SR_DRIVER_MEMBER)
    unsigned ordinal; /* for messages */
} sr_driver;

bool sr_driver_load(sr_driver *driver, sr_error *error);
/* True for CUDA_SUCCESS; otherwise sets an error that says it happened while `doing` something. */
bool sr_driver_check(const sr_driver *driver, CUresult result, const char *doing, sr_error *error);

#endif
