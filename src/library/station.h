/* One call's device, with memory to work in: the heap on the host, and the caller's workspace on a card. There a call
 * goes through its work twice, and the first time only measures the memory that it takes. */
#ifndef SR_LIBRARY_STATION_H
#define SR_LIBRARY_STATION_H

#include "core/plan/chore.h"
#include "core/reduce/work.h"
#include "library/call.h"
#include "library/context.h"

typedef struct {
    void *at;
    size_t used; /* before it was taken */
} sr_heap_block;

typedef struct {
    sr_call *call;
    sr_error *error; /* the call's */
    sr_kit *kit;
    sr_backend *backend;
    sr_queue *queue; /* NULL on the host, which waits for each step, and so fails at its faults */
    bool measures;
    size_t used, most_used;
    SR_VECTOR(sr_heap_block) blocks; /* what the kit has no room for */
} sr_station;

/* What a reduction leaves on the device. */
typedef struct {
    uint64_t *pool;
    const sr_findings *findings;
} sr_remains;

typedef bool sr_station_pass(sr_station *station, void *argument);
/* Does the work of a call. `card` may be SR_ON_HOST. */
bool sr_work_at_station(sr_call *call, sr_context *context, int card, sr_queue *queue, sr_station_pass *pass,
                        void *argument);

/* 256-byte aligned, and padded to that. */
void *sr_station_take(sr_station *self, uint64_t size);
/* Gives back all that was taken since `used` had this value. */
void sr_station_give_back(sr_station *self, size_t used);
/* A copy on the device. The size is a multiple of 8. */
void *sr_station_put(sr_station *self, const void *data, size_t size);

static inline bool sr_overlap(const void *a, uint64_t a_size, const void *b, uint64_t b_size) {
    return a_size && b_size && (uintptr_t)a < (uintptr_t)b + b_size && (uintptr_t)b < (uintptr_t)a + a_size;
}

/* Fails unless the device can reach these bytes of the caller's, and they lie apart from the workspace. */
bool sr_station_admit(sr_station *self, const char *name, const void *start, uint64_t size);
/* `count` elements of a tensor from number `first` on, dense and aligned. They are copied unless they are so already,
 * and start and end at multiples of `unit` bytes. */
const void *sr_station_dense(sr_station *self, const sr_strided *tensor, const sr_walk *walk, uint64_t first,
                             uint64_t count, uint32_t unit);

bool sr_station_do(sr_station *self, sr_chore *chore);
/* Reduces the work's one view, and sets all else of it but for a sort and a carried pool. */
bool sr_station_reduce(sr_station *self, sr_work *work, sr_remains *remains);

#endif
