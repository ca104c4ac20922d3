/* Balls of plain doubles, and their rounding. ball_arithmetic.h has the rest. */
#ifndef SR_CORE_EXACT_BALL_H
#define SR_CORE_EXACT_BALL_H

#include "core/exact/round.h"

typedef struct {
    double high, low, radius;
} sr_ball;

#include "core/exact/ball_of_doubles.h"

#include "core/exact/ball_arithmetic.h"

#include "core/exact/ball_end.h"

SR_INLINE sr_ball sr_ball_of(sr_expansion sum) {
    sr_ball ball = {0, 0, 0};
    if (sum.term[2] == 0) {
        ball.high = sr_two_sum(sum.term[0], sum.term[1], &ball.low);
        return ball;
    }
    double small, middle = sr_two_sum(sum.term[1], sum.term[2], &small);
    double high = sr_two_sum(sum.term[0], middle, &middle), low = sr_two_sum(middle, small, &small);
    ball.high = sr_two_sum(high, low, &ball.low);
    ball.radius = fabs(small);
    return ball;
}

SR_INLINE sr_ball sr_ball_of_count(uint64_t count) {
    sr_number number = sr_from_halves((double)(uint32_t)(count >> 32), (uint32_t)count);
    sr_ball ball = {number.high, number.low, 0};
    return ball;
}

/* True if the whole ball rounds to the same bits. */
SR_INLINE bool sr_ball_round(sr_ball x, sr_dtype format, uint64_t *bits) {
    double slack = sr_ball_slack(x);
    *bits = sr_round_pair(x.high, x.low + slack, format);
    return slack == 0 || *bits == sr_round_pair(x.high, x.low - slack, format);
}

#endif
