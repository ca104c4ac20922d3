/* Arrays of small integers that are worked out from one of times, an element from each. They keep its name and axes,
 * and a missing time is missing in them. The times are numbers with units, or text with labels. */
#ifndef SR_DATA_CATALOG_TIME_VIEW_H
#define SR_DATA_CATALOG_TIME_VIEW_H

#include "data/array/store.h"
#include "data/array/time_parts.h"

/* How text is read. Both may be NULL, and outlive the arrays. */
typedef struct {
    const char *format, *missing; /* --date-format, and the list of --missing */
} sr_date_options;

sr_array *sr_time_parts(sr_store *store, sr_array *times, sr_time_part part, sr_date_options options, sr_error *error);
/* -1 for a time before the date, 0 for one within its period, and 1 for one after it. */
sr_array *sr_times_against(sr_store *store, sr_array *times, const char *date, sr_date_options options,
                           sr_error *error);

#endif
