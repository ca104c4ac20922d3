/* Runs the steps of the order layer on a backend, one at a time, and keeps their buffers. */
#ifndef SR_CORE_SELECT_WORKER_H
#define SR_CORE_SELECT_WORKER_H

#include "core/device/buffer.h"
#include "core/select/steps.h"
#include "query/filters.h"
#include "query/schedule.h"

/* Starts zeroed but for the first five, and the text of `lists`. */
typedef struct {
    const sr_request *request;
    const sr_schedule *schedule;
    sr_backend *backend;
    sr_outcome *outcome;
    sr_error *error;
    sr_missing_lists lists;

    sr_buffer input, transposed, table, quantiles, scratch, output;
    sr_bytes read, picked; /* elements on the host */
    sr_words counts;       /* of the last pass */
} sr_worker;

/* Gives up its buffers, and stays ready for use. */
void sr_worker_shrink(sr_worker *self);
void sr_worker_free(sr_worker *self);
/* The most bytes of a launch's elements, given what suits the CPU. */
uint64_t sr_worker_chunk(const sr_worker *self, uint64_t on_cpu);
/* Where the device finds `data`. The CPU reads it in place. */
const void *sr_worker_place(sr_worker *self, sr_buffer *buffer, const void *data, size_t size);
/* Runs the steps as often as --repeat says, each time after zeroing `zeroed` bytes of `scratch`. */
bool sr_worker_run(sr_worker *self, const sr_order_step *steps, size_t count, size_t zeroed);
/* Counts time that the host spent on results, once for each repeat. */
void sr_worker_charge(sr_worker *self, double seconds);

typedef enum { SR_FIND_EXTREMES, SR_COUNT_DIGITS, SR_COUNT_BINS } sr_pass_kind;

/* A pass over about `expected` elements: start, any number of adds, and end, which leaves the totals in `counts`.
 * Starting moves the pass's windows or edges to the device. */
bool sr_pass_start(sr_worker *self, sr_pass *pass, uint64_t expected);
bool sr_pass_add(sr_worker *self, sr_pass_kind kind, sr_pass *pass, const void *on_device, uint64_t count);
bool sr_pass_end(sr_worker *self, sr_pass_kind kind, const sr_pass *pass);

#endif
