/* Brings a scan's weights, conditions and missing values to the device, as the sr_filter of each view.
 *
 * An operand is never expanded. One with the shape of x is a column of the scan, one that varies only along the first
 * axes is read beside it, and any other is held whole. */
#ifndef SR_QUERY_SCAN_FILTER_FEED_H
#define SR_QUERY_SCAN_FILTER_FEED_H

#include "query/filters.h"
#include "query/scan/columns.h"

typedef struct {
    sr_array *array;        /* NULL for no weights, or a condition on the element itself */
    sr_broadcast broadcast; /* its lists are on the host */
    sr_dim dims[SR_MOST_AXES];

    /* If it is read beside x, each of its elements serves `repeat` of those. */
    size_t column;     /* with a repeat of 1 */
    sr_reader *reader; /* with a larger one */
    uint64_t repeat, elements_read;
    sr_bytes window; /* with a repeat above 1: what the last task had, whose last element the next may need */

    sr_buffer whole;
    const sr_array *held; /* in `whole`, perhaps since an earlier scan */
} sr_fed_operand;

/* Starts zeroed but for the first two, and serves one scan after another. */
typedef struct {
    sr_columns *columns;
    sr_missing_lists lists;

    const sr_item *item;                /* the scan's first, if it is open */
    SR_VECTOR(sr_fed_operand) operands; /* the weights, then the conditions */
    bool admits;                        /* some condition does */
    bool tests_once;                    /* the conditions on other arrays make one mask, for all of the scan's arrays */

    /* Of a batch. */
    SR_VECTOR(sr_broadcast) sent, own; /* as `operands`; and the conditions of one array */
    sr_broadcast mask;
} sr_filter_feed;

/* Comes before x is opened, and may find its length. The item's operands are those of so many arrays. */
bool sr_filter_feed_open(sr_filter_feed *self, const sr_item *item, size_t members, sr_selection selection);
/* The most bytes that a batch of `count` elements puts beside its columns, for each array and for all of them. */
uint64_t sr_filter_feed_member_bytes(const sr_filter_feed *self);
uint64_t sr_filter_feed_batch_bytes(const sr_filter_feed *self, uint64_t count);
/* After the columns have been read: their `count` elements follow `done` of those that are read and `first` of all of
 * x. */
bool sr_filter_feed_next(sr_filter_feed *self, uint64_t first, uint64_t done, uint64_t count);
/* Then the filter of one array. */
const sr_filter *sr_filter_feed_for(sr_filter_feed *self, const sr_item *item);
/* After the last element of x. */
bool sr_filter_feed_finish(sr_filter_feed *self);
void sr_filter_feed_close(sr_filter_feed *self);
void sr_filter_feed_free(sr_filter_feed *self);

#endif
