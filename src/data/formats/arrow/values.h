/* From the buffers of a batch to elements. */
#ifndef SR_DATA_FORMATS_ARROW_VALUES_H
#define SR_DATA_FORMATS_ARROW_VALUES_H

#include "data/formats/arrow/batch.h"

/* Some rows of the job's column, into its output. */
bool sr_arrow_decode_rows(sr_page_job *job, const sr_arrow_batch *batch, uint64_t first, uint64_t count);
/* Makes the rows of a batch the column's dictionary, or with `is_delta` adds them to it. */
bool sr_arrow_take_dictionary(sr_arrow_column *column, const sr_arrow_batch *batch, bool is_delta, sr_error *error);

#endif
