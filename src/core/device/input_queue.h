/* A backend's queue for making its input: memory, copies and kernels, for whoever decodes on the device. Its work runs
 * in order, and before any reduction that is submitted after it. */
#ifndef SR_CORE_DEVICE_INPUT_QUEUE_H
#define SR_CORE_DEVICE_INPUT_QUEUE_H

#include <string.h>

#include "base/common.h"
#include "base/error.h"

typedef enum { SR_TO_DEVICE, SR_TO_HOST, SR_ON_DEVICE } sr_direction;

/* What each item of a kernel gets. With SR_A_STRIDE, as many threads as the device holds stride over the items. */
typedef enum { SR_A_THREAD, SR_A_WARP, SR_A_BLOCK, SR_A_STRIDE } sr_workers;

typedef struct {
    const char *name;
    uint64_t items; /* it is left out if there are none */
    sr_workers workers;
} sr_kernel;

/* A row of kernels/registry.h. */
typedef struct {
    const char *name;
    double seconds;   /* that its kernels have taken */
    uint64_t decoded; /* bytes, as its user counts them */
    void *idle;       /* what its last user left for the next; the backend frees it when it closes */
    void (*free_idle)(void *idle);
} sr_input_unit;

typedef struct sr_input_queue sr_input_queue;
struct sr_input_queue {
    uint64_t memory; /* that one decoder may take */
    uint32_t multiprocessors;
    sr_input_unit *units;
    size_t unit_count;

    /* On the device, or else pinned on the host. What is released may serve a later call. */
    void *(*allocate)(sr_input_queue *self, size_t size, bool on_device, sr_error *error);
    void (*release)(sr_input_queue *self, void *memory);
    /* Host memory is free for other use when it returns. */
    bool (*copy)(sr_input_queue *self, void *to, const void *from, size_t size, sr_direction direction,
                 sr_error *error);
    /* A copy to or from pinned memory, beside the other work and from any thread. With `waits`, it returns once all
     * such copies in that direction have arrived. */
    bool (*transfer)(sr_input_queue *self, void *to, const void *from, size_t size, sr_direction direction, bool waits,
                     sr_error *error);
    /* Runs kernels of a unit to their end, one after another, and adds their time to the unit's. */
    bool (*run)(sr_input_queue *self, const char *unit, const sr_kernel *kernels, size_t count, const void *argument,
                sr_error *error);
};

/* There must be one of that name. */
static inline sr_input_unit *sr_unit_named(const sr_input_queue *queue, const char *name) {
    sr_input_unit *unit = queue->units;
    while (strcmp(unit->name, name) != 0)
        unit++;
    return unit;
}

static inline void *sr_take_idle(sr_input_unit *unit) {
    void *idle = unit->idle;
    unit->idle = NULL;
    return idle;
}

/* Frees the one that was left before. */
static inline void sr_leave_idle(sr_input_unit *unit, void *idle, void (*free_idle)(void *idle)) {
    if (unit->idle)
        unit->free_idle(unit->idle);
    unit->idle = idle;
    unit->free_idle = free_idle;
}

/* Memory on the device that only grows. Starts zeroed. */
typedef struct {
    void *at;
    size_t size;
} sr_device_room;

/* Its contents are lost if it grows. It gets some more than `size`, but no more than `most`. */
static inline bool sr_device_reserve(sr_input_queue *device, sr_device_room *room, size_t size, size_t most,
                                     sr_error *error) {
    if (room->at && size <= room->size)
        return true;
    device->release(device, room->at);
    room->size = sr_round_up(sr_max(size + 1, sr_min(2 * size, most)), 256);
    return (room->at = device->allocate(device, room->size, true, error)) != NULL;
}

#endif
