/* The CPU's side of the steps in steps.h. */
#ifndef SR_CORE_SELECT_HOST_STEPS_H
#define SR_CORE_SELECT_HOST_STEPS_H

#include "base/thread_pool.h"
#include "core/exact/number.h"

void sr_find_extremes(const void *pass, sr_thread_pool *threads);
void sr_count_digits(const void *pass, sr_thread_pool *threads);
void sr_count_bins(const void *pass, sr_thread_pool *threads);
void sr_gather_cells(const void *gathering, sr_thread_pool *threads);
void sr_select_cells(const void *selecting, sr_thread_pool *threads);

/* to[i] = from[order[i]] */
void sr_copy_in_order(void *to, const void *from, sr_dtype dtype, const uint32_t *order, uint64_t count,
                      sr_thread_pool *threads);

#endif
