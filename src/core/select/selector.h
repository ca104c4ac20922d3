/* Runs the steps of selection on a backend, one at a time, and keeps their buffers. */
#ifndef SR_CORE_SELECT_SELECTOR_H
#define SR_CORE_SELECT_SELECTOR_H

#include "base/vector.h"
#include "core/device/buffer.h"
#include "core/select/steps.h"

/* Starts zeroed but for the first six. */
typedef struct {
    sr_backend *backend;
    sr_error *error;
    uint64_t memory, chunk; /* the limit; and the most bytes of a launch's elements, or 0 */
    double *repeat_seconds; /* each step that selects or counts is run `repeats` times, and its times are added here */
    size_t repeats;

    uint64_t launches;
    double selecting_seconds, gathering_seconds;
    bool has_too_many_values; /* that was why it failed */
    bool saw_nan;             /* among the elements of a percentile */

    sr_buffer input, spans, portions, quantiles, scratch, output, mask;
    sr_bytes picked; /* elements that the host gathered for a GPU */
} sr_selector;

void sr_selector_free(sr_selector *self);
/* The most bytes of a launch's elements, given what suits the CPU. */
uint64_t sr_selector_chunk(const sr_selector *self, uint64_t on_cpu);
/* Where the device finds `data`. The CPU reads it in place. */
void *sr_selector_place(sr_selector *self, sr_buffer *buffer, const void *data, size_t size);
/* Runs the steps for each repeat, each time after zeroing `zeroed` bytes of `scratch`. */
bool sr_selector_run(sr_selector *self, const sr_select_step *steps, size_t count, size_t zeroed);
/* Runs a step that only prepares elements, and is not repeated. */
bool sr_selector_prepare(sr_selector *self, sr_step step);
/* Counts time that the host spent on results, once for each repeat. */
void sr_selector_charge(sr_selector *self, double seconds);
/* Tests the filter of a portion's task. The mask lasts until the next is made. */
bool sr_selector_mask(sr_selector *self, sr_portion *portion);

typedef enum { SR_FIND_EXTREMES, SR_COUNT_DIGITS, SR_COUNT_BINS } sr_pass_kind;

/* A pass in progress. Starts zeroed, and serves one after another. */
typedef struct {
    sr_pass_kind kind;
    sr_pass pass;
    sr_buffer table, counts;
    sr_words totals;
} sr_counting;

/* A pass over about `expected` elements: start, any number of adds, and end, which leaves the totals. Starting moves
 * the pass's windows or edges to the device. */
bool sr_pass_start(sr_selector *self, sr_counting *counting, sr_pass_kind kind, sr_pass pass, uint64_t expected);
bool sr_pass_add(sr_selector *self, sr_counting *counting, const sr_radix *radix, const void *on_device,
                 uint64_t count);
bool sr_pass_end(sr_selector *self, sr_counting *counting);
void sr_counting_free(sr_selector *self, sr_counting *counting);

#endif
