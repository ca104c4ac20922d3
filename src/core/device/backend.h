/* A device, as the engine drives it. Work is queued in order and runs while the caller goes on; a failure may show
 * only at `wait`. */
#ifndef SR_CORE_DEVICE_BACKEND_H
#define SR_CORE_DEVICE_BACKEND_H

#include "base/error.h"
#include "base/thread_pool.h"
#include "core/plan/planner.h"
#include "core/plan/step.h"

typedef struct sr_backend sr_backend;

struct sr_backend {
    char name[256];
    bool is_gpu;             /* if not, its memory is the host's */
    uint64_t memory;         /* that is free on it */
    sr_thread_pool *threads; /* the caller's, for all work on the host; or NULL */
    int uncompiled_for;      /* if the build has no machine code for the card: its compute capability, such as 86 */
    double copy_seconds;     /* spent moving data to and from it */

    struct sr_input_queue *input; /* NULL if it leaves all decoding to the host */

    sr_occupancy (*occupancy)(sr_backend *self, const sr_launch *launch);

    /* 256-byte aligned, not zeroed. */
    void *(*allocate)(sr_backend *self, size_t size, sr_error *error);
    void (*release)(sr_backend *self, void *memory);
    /* Gives host memory for the next bytes of `to`, and may lower *size to a smaller multiple of 16. `send` then
     * passes on the first `size` of them, and may write up to the next multiple of 16. */
    void *(*stage)(sr_backend *self, void *to, size_t *size, sr_error *error);
    bool (*send)(sr_backend *self, void *to, size_t size, sr_error *error);
    /* Comes before `input` writes to memory which was also sent to. */
    bool (*flush)(sr_backend *self, sr_error *error);
    /* Only while no work is queued. */
    bool (*fetch)(sr_backend *self, void *to, const void *from, size_t size, sr_error *error);
    /* Likewise, within its memory. */
    bool (*copy)(sr_backend *self, void *to, const void *from, size_t size, sr_error *error);
    bool (*zero)(sr_backend *self, void *memory, size_t size, sr_error *error);

    /* Comes before a submission that is repeated for timing, and is not timed. It empties the cache of the input, and
     * keeps the device busy while the submission is queued, as the copy does for the first. It may be NULL. */
    bool (*flush_cache)(sr_backend *self, sr_error *error);
    /* Submits steps, which see all that was sent before. `wait` must come before the next submission. */
    bool (*execute)(sr_backend *self, const sr_step *steps, size_t count, sr_error *error);
    /* Gives the submission's time on the device. */
    bool (*wait)(sr_backend *self, double *seconds, sr_error *error);

    /* Comes before any other use, on a thread that did not open it. It may be NULL. */
    bool (*enter)(sr_backend *self, sr_error *error);
    void (*close)(sr_backend *self);
};

#endif
