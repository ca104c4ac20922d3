/* Host memory that the card copies to and from by itself. */
#include "base/memory.h"
#include "base/tuning.h"
#include "core/cuda/context.h"

enum { PAGE = 4096, HUGE_PAGE = SR_TUNED(2 << 20, PAGE), LEAST_REGISTERED = SR_TUNED(8 << 20, 20000) };

static void touch_pages(void *memory, uint64_t number) {
    for (size_t at = 0; at < HUGE_PAGE; at += PAGE)
        ((volatile char *)memory)[number * HUGE_PAGE + at] = 0;
}

/* The driver takes 0.5 ms a MiB to allocate pinned memory, on one thread. So all threads bring in the pages of a large
 * block, huge ones if they can, and the driver only registers them. Not every system allows that. */
static void *register_own(sr_cuda *cuda, size_t size) {
    void *memory = aligned_alloc(HUGE_PAGE, size);
    if (!memory)
        return NULL;
    sr_use_huge_pages(memory, size);
    sr_run_loop(cuda->backend.threads, size / HUGE_PAGE, touch_pages, memory);
    if (cuda->driver.cuMemHostRegister(memory, size, 0) == CUDA_SUCCESS)
        return memory;
    free(memory);
    return NULL;
}

void *sr_cuda_pin(sr_cuda *cuda, size_t size, bool *is_registered, sr_error *error) {
    void *memory = size < LEAST_REGISTERED ? NULL : register_own(cuda, sr_round_up(size, HUGE_PAGE));
    *is_registered = memory != NULL;
    return memory || SR_CUDA(cuda, cuMemHostAlloc(&memory, size, 0), "pinning memory", error) ? memory : NULL;
}

void sr_cuda_unpin(sr_cuda *cuda, void *memory, bool is_registered) {
    if (!is_registered) {
        cuda->driver.cuMemFreeHost(memory);
        return;
    }
    cuda->driver.cuMemHostUnregister(memory);
    free(memory);
}
