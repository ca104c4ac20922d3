/* One call's device, with memory to work in: the heap on the host, and the caller's workspace on a card. There a call
 * goes through its work twice, and the first time only measures the memory that it takes. */
#ifndef SR_LIBRARY_STATION_H
#define SR_LIBRARY_STATION_H

#include "core/plan/chore.h"
#include "core/reduce/work.h"
#include "library/call.h"
#include "library/tensor.h"

enum { SR_VECTOR_BYTES = 16 };

typedef struct {
    sr_call *call;
    sr_error *error; /* the call's */
    sr_backend *backend;
    sr_queue *queue; /* NULL on the host */
    bool measures;
    bool waits;       /* for each step, and so sees its faults. The host always does */
    uint32_t *faults; /* on the device, or NULL */
    size_t used;      /* bytes of the workspace, or blocks of the heap */
    size_t most_used;
    SR_VECTOR(void *) blocks;
    sr_work_plan plan;
} sr_station;

/* What a reduction leaves on the device. */
typedef struct {
    uint64_t *pool;
    uint32_t spills; /* only if the station waits */
    const sr_findings *findings;
} sr_remains;

/* Comes before each pass through the work. */
bool sr_station_begin(sr_station *self, bool measures);
/* Fails unless the caller's queue has all that was measured. */
bool sr_station_check_queue(sr_station *self);
void sr_station_close(sr_station *self);

/* 256-byte aligned on a card, and padded to that. */
void *sr_station_take(sr_station *self, uint64_t size);
/* Gives back all that was taken since `used` had this value. */
void sr_station_give_back(sr_station *self, size_t used);
/* A copy on the device. The size is a multiple of 8. */
void *sr_station_put(sr_station *self, const void *data, size_t size);
/* Makes the device's bytes readable on the host. The caller frees *copy. */
const void *sr_station_fetch(sr_station *self, const void *from, size_t size, void **copy);

/* Fails unless the device can reach these bytes. */
bool sr_station_reaches(sr_station *self, const char *name, const void *start, uint64_t size);
/* `count` elements of a tensor from number `first` on, as the reductions need them: dense and aligned. They are copied
 * unless they are so already. A card reads `whole_vectors`, which must not reach past the tensor. */
const void *sr_station_dense(sr_station *self, const sr_strided *tensor, const sr_walk *walk, uint64_t first,
                             uint64_t count, bool whole_vectors);

bool sr_station_do(sr_station *self, sr_chore *chore);
/* Sets the work's device, and reduces its one view. */
bool sr_station_reduce(sr_station *self, sr_work *work, sr_remains *remains);

#endif
