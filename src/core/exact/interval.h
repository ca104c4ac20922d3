/* Intervals of plain doubles, and their rounding. interval_arithmetic.h has the rest. */
#ifndef SR_CORE_EXACT_INTERVAL_H
#define SR_CORE_EXACT_INTERVAL_H

#include "core/exact/round.h"

typedef struct {
    double high, low, radius;
} sr_interval;

#include "core/exact/interval_of_doubles.h"

#include "core/exact/interval_arithmetic.h"

#include "core/exact/interval_end.h"

SR_INLINE sr_interval sr_interval_of(sr_expansion sum) {
    sr_interval interval = {0, 0, 0};
    if (sum.term[2] == 0) {
        interval.high = sr_two_sum(sum.term[0], sum.term[1], &interval.low);
        return interval;
    }
    double small, middle = sr_two_sum(sum.term[1], sum.term[2], &small);
    double high = sr_two_sum(sum.term[0], middle, &middle), low = sr_two_sum(middle, small, &small);
    interval.high = sr_two_sum(high, low, &interval.low);
    interval.radius = fabs(small);
    return interval;
}

SR_INLINE sr_interval sr_interval_of_count(uint64_t count) {
    sr_number number = sr_from_halves((double)(uint32_t)(count >> 32), (uint32_t)count);
    sr_interval interval = {number.high, number.low, 0};
    return interval;
}

/* True if the whole interval rounds to the same bits. */
SR_INLINE bool sr_interval_round(sr_interval x, sr_dtype format, uint64_t *bits) {
    double slack = sr_interval_slack(x);
    *bits = sr_round_pair(x.high, x.low + slack, format);
    return slack == 0 || *bits == sr_round_pair(x.high, x.low - slack, format);
}

#endif
