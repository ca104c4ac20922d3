/* How often each different value comes. */
#ifndef SR_CORE_SELECT_TALLY_H
#define SR_CORE_SELECT_TALLY_H

#include "query/order/scan.h"

typedef struct {
    sr_number value;
    uint64_t count;
} sr_counted;

/* Starts zeroed. */
typedef struct {
    SR_VECTOR(sr_counted) values;
    uint64_t distinct, nans; /* the former leaves out NaN */
} sr_tally;

/* With `lists`, it leaves the values, rising. It is refused as soon as they outgrow --memory. */
bool sr_tally_values(sr_tally *tally, sr_scan *scan, bool lists);
/* Sorts values that were appended, and joins those that are equal. */
void sr_tally_sort(sr_tally *tally);

#endif
