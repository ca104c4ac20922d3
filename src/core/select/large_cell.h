/* The record of a cell of any size, by passes that count the digits of its keys. */
#ifndef SR_CORE_SELECT_LARGE_CELL_H
#define SR_CORE_SELECT_LARGE_CELL_H

#include "core/select/elements.h"

/* The ops of order, for one dtype. */
typedef struct {
    sr_quantile at[SR_MOST_OPS];
    uint32_t count, record_words;
    bool skip_nan, has_distinct, has_percentiles;
} sr_quantiles;

bool sr_large_cell(sr_elements *elements, const sr_quantiles *quantiles, uint64_t *record);

#endif
