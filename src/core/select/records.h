/* The records of all of an input's cells. Small cells go to the device in batches, and large ones one by one. */
#ifndef SR_CORE_SELECT_RECORDS_H
#define SR_CORE_SELECT_RECORDS_H

#include "core/select/large_cell.h"

/* Appends them to `records`. The input is open. */
bool sr_find_records(sr_worker *worker, sr_input *input, const sr_quantiles *quantiles, sr_spool *records);

#endif
