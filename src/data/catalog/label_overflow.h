/* Room on disk for the texts that diff compares, which may be as many as a table has fields. */
#ifndef SR_DATA_CATALOG_LABEL_OVERFLOW_H
#define SR_DATA_CATALOG_LABEL_OVERFLOW_H

#include "data/array/store.h"

/* From now on only the first texts stay in memory. It does nothing the second time. */
bool sr_overflow_start(sr_store *store, sr_string_table *labels, sr_error *error);
/* Makes the others readable. Any later text stays in memory. */
bool sr_overflow_end(sr_string_table *labels, sr_error *error);
/* Says that the texts of these numbers were read, so that their pages need not count as this process's memory. */
void sr_overflow_evict(const sr_string_table *labels, const uint32_t *numbers, size_t count);

#endif
