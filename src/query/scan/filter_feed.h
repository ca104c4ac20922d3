/* Brings a job's weights, conditions and missing values to the device, as the sr_filter of each task.
 *
 * An operand is never expanded. One that varies only along the first axes is read beside x; any other is held whole. */
#ifndef SR_QUERY_SCAN_FILTER_FEED_H
#define SR_QUERY_SCAN_FILTER_FEED_H

#include "query/filters.h"
#include "query/scan/pipeline.h"

typedef struct {
    sr_array *array;        /* NULL for no weights, or a condition on the element itself */
    sr_broadcast broadcast; /* its lists are on the host */
    sr_dim dims[SR_MOST_AXES];

    /* If it is read beside x, each of its elements serves `repeat` of those. */
    sr_reader *reader;
    uint64_t repeat, elements_read;
    sr_bytes window; /* with a repeat above 1: what the last task had, whose last element the next may need */

    sr_buffer whole;
    const sr_array *held; /* in `whole`, perhaps since an earlier job */
} sr_fed_operand;

/* Starts zeroed but for the first two, and serves one job after another. */
typedef struct {
    sr_pipeline *pipeline;
    sr_missing_lists lists;

    const sr_item *item;
    sr_missing x, y;
    SR_VECTOR(sr_fed_operand) operands; /* the weights, then the conditions */
    SR_VECTOR(sr_broadcast) sent;
    bool admits; /* some condition does */
} sr_filter_feed;

/* Comes before x is opened, and may settle its shape. */
bool sr_filter_feed_open(sr_filter_feed *self, const sr_item *item, sr_selection selection);
/* The bytes that are read with each element of x, and the most that a task of `count` elements puts beside them. */
uint64_t sr_filter_feed_element_bytes(const sr_filter_feed *self);
uint64_t sr_filter_feed_extra_bytes(const sr_filter_feed *self, uint64_t count);
/* The filter for the next `count` elements, which follow `done` of those that are read and `first` of all of x. */
const sr_filter *sr_filter_feed_next(sr_filter_feed *self, uint64_t first, uint64_t done, uint64_t count);
/* After the last element of x. */
bool sr_filter_feed_finish(sr_filter_feed *self);
/* Closes the job's readers. */
void sr_filter_feed_close(sr_filter_feed *self);
void sr_filter_feed_free(sr_filter_feed *self);

#endif
