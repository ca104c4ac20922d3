/* The CPU's side of the steps in steps.h. */
#ifndef SR_CORE_SELECT_HOST_STEPS_H
#define SR_CORE_SELECT_HOST_STEPS_H

#include "base/thread_pool.h"

void sr_find_extremes(const void *pass, sr_thread_pool *threads);
void sr_count_digits(const void *pass, sr_thread_pool *threads);
void sr_count_bins(const void *pass, sr_thread_pool *threads);
void sr_gather_cells(const void *gathering, sr_thread_pool *threads);
void sr_select_cells(const void *selecting, sr_thread_pool *threads);

#endif
