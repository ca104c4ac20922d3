/* SR_STEP_MASK on the CPU: a loop for each test, over a piece that stays in the cache. */
#include "core/cpu/mask.h"

#include "base/tuning.h"
#include "core/cpu/kernels.h"

/* In place of what a test accepts: NaNs pass too. */
enum { UNLESS_MISSING = 0x100 };

/* As sr_passes, but with no branch that depends on how the value stands. */
SR_INLINE bool passes(const sr_broadcast *test, sr_number x) {
    if (SR_RARELY(x.low != 0 || test->value.low != 0))
        return sr_passes(test, x);
    double own = test->is_absolute ? fabs(x.high) : x.high, bound = test->value.high;
    int stands = (own < bound) * SR_BELOW + (own == bound) * SR_SAME + (own > bound) * SR_ABOVE;
    return !sr_is_missing(&test->missing, x) & (((uint32_t)stands & test->accepts) != 0);
}

/* The test is a copy, which the stores cannot alias. */
SR_INLINE void test_dense(sr_broadcast test, sr_dtype dtype, const void *values, uint8_t *mask, uint64_t count) {
    if (test.accepts == UNLESS_MISSING)
        for (uint64_t i = 0; i < count; i++)
            mask[i] &= !sr_is_missing(&test.missing, sr_load(dtype, values, i));
    else
        for (uint64_t i = 0; i < count; i++)
            mask[i] &= passes(&test, sr_load(dtype, values, i));
}

void sr_cpu_test(const sr_broadcast *test, const void *x, sr_dtype dtype, uint64_t first, uint64_t count,
                 uint8_t *mask) {
    if (test->data && (test->rank > 1 || test->dims->stride != 1)) {
        for (uint64_t i = 0; i < count; i++)
            mask[i] &= passes(test, sr_load_broadcast(test, first + i));
        return;
    }
    const char *values = test->data ? test->data : x;
    dtype = test->data ? test->dtype : dtype;
    values += (first + (test->data ? test->first : 0)) * sr_dtype_size(dtype);
    if (dtype == SR_F32)
        test_dense(*test, SR_F32, values, mask, count);
    else if (dtype == SR_F64)
        test_dense(*test, SR_F64, values, mask, count);
    else if (dtype == SR_BOOL)
        test_dense(*test, SR_BOOL, values, mask, count);
    else
        test_dense(*test, dtype, values, mask, count);
}

static void mask_piece(void *context, uint64_t piece) {
    const sr_masking *job = context;
    const sr_filter *filter = job->filter;
    const sr_missing *missing = &filter->x;
    uint64_t first = piece * SR_PICK_PIECE, count = sr_min(SR_PICK_PIECE, job->count - first);
    memset(job->mask + first, 1, count);
    for (uint32_t i = 0; i < filter->condition_count; i++)
        sr_cpu_test(&filter->conditions[i], job->x, job->dtype, first, count, job->mask + first);
    if (job->x && (missing->own_nans || missing->listed_count || !isnan(missing->own.high)))
        sr_cpu_test(&(sr_broadcast){.missing = *missing, .accepts = UNLESS_MISSING}, job->x, job->dtype, first, count,
                    job->mask + first);
}

void sr_cpu_mask(const sr_masking *masking, sr_thread_pool *threads) {
    sr_run_loop(threads, sr_divide_up(masking->count, SR_PICK_PIECE), mask_piece, (void *)masking);
}
