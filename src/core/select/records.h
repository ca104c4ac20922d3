/* The percentiles of many cells. Small cells go to the device in batches, and large ones one by one. */
#ifndef SR_CORE_SELECT_RECORDS_H
#define SR_CORE_SELECT_RECORDS_H

#include "core/select/large_cell.h"

/* The portions have one dtype. Of cells 0 to `cells` - 1. The column of a quantile's results starts at word
 * quantile.word * `cells` of `results`. */
bool sr_select_quantiles(sr_selector *selector, const sr_portions *portions, const sr_form *form,
                         const sr_quantiles *quantiles, uint64_t cells, uint64_t *results);

#endif
