/* From values as a page stores them to elements. */
#ifndef SR_DATA_FORMATS_TABLE_STORED_VALUES_H
#define SR_DATA_FORMATS_TABLE_STORED_VALUES_H

#include "data/formats/table/page_job.h"

/* Whether the values are their elements already. */
static inline bool sr_is_stored_as_elements(const sr_paged_column *column, sr_stored_type stored) {
    return stored.form == SR_STORED_PLAIN && stored.size == sr_dtype_size(column->type.dtype);
}

/* `count` values that lie end to end. `valid` may be NULL; a value for which it has 0 may be anything. */
bool sr_convert_values(sr_page_job *job, sr_stored_type stored, const uint8_t *from, const uint8_t *valid,
                       uint64_t count, void *to);

#endif
