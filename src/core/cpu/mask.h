/* Tests conditions on the CPU, many elements at a time. */
#ifndef SR_CORE_CPU_MASK_H
#define SR_CORE_CPU_MASK_H

#include "core/plan/filter.h"

/* Clears the bytes of those of `count` elements of x, from `first` on, that fail the test. */
void sr_cpu_test(const sr_broadcast *test, const void *x, sr_dtype dtype, uint64_t first, uint64_t count,
                 uint8_t *mask);

#endif
