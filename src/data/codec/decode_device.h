/* A device that inflates and unpacks. Its work runs in order, and before any reduction that is submitted after it. */
#ifndef SR_DATA_CODEC_DECODE_DEVICE_H
#define SR_DATA_CODEC_DECODE_DEVICE_H

#include "base/error.h"
#include "data/codec/device_job.h"

typedef enum { SR_TO_DEVICE, SR_TO_HOST, SR_ON_DEVICE } sr_direction;

typedef struct sr_decode_device sr_decode_device;
struct sr_decode_device {
    uint64_t memory;                /* that one decoder may take */
    uint64_t inflated;              /* bytes so far */
    double seconds;                 /* that the passes took */
    struct sr_device_decoder *idle; /* the last to be closed, with its buffers and what it decoded ahead */

    /* On the device, or else pinned on the host. What is released may serve a later call. */
    void *(*allocate)(sr_decode_device *self, size_t size, bool on_device, sr_error *error);
    void (*release)(sr_decode_device *self, void *memory);
    /* From pinned memory, beside the other work and from any thread. With `waits`, it returns once all uploads so far
     * have arrived. */
    bool (*upload)(sr_decode_device *self, void *to, const void *from, size_t size, bool waits, sr_error *error);

    /* Host memory is free for other use when it returns. */
    bool (*copy)(sr_decode_device *self, void *to, const void *from, size_t size, sr_direction direction,
                 sr_error *error);
    bool (*run)(sr_decode_device *self, sr_inflate_pass pass, const sr_inflate_job *job, sr_error *error);
    /* Runs a kernel of kernels/decode/ to its end. Its threads stride over the items. */
    bool (*launch)(sr_decode_device *self, const char *kernel, uint64_t items, const void *job, sr_error *error);
};

/* Memory on the device that only grows. Starts zeroed. */
typedef struct {
    void *at;
    size_t size;
} sr_device_room;

/* Its contents are lost if it grows. It gets some more than `size`, but no more than `most`. */
static inline bool sr_device_reserve(sr_decode_device *device, sr_device_room *room, size_t size, size_t most,
                                     sr_error *error) {
    if (room->at && size <= room->size)
        return true;
    device->release(device, room->at);
    room->size = sr_round_up(sr_max(size + 1, sr_min(2 * size, most)), 256);
    return (room->at = device->allocate(device, room->size, true, error)) != NULL;
}

#endif
