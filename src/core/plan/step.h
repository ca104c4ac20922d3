/* A step of work on a device. A batch is a list of them, which a backend runs in order. */
#ifndef SR_CORE_PLAN_STEP_H
#define SR_CORE_PLAN_STEP_H

#include "base/thread_pool.h"
#include "core/plan/ragged.h"
#include "core/plan/rearrangement.h"

typedef enum {
    SR_STEP_FIND_STREAKS,
    SR_STEP_SORT_GROUPS,
    SR_STEP_REARRANGE, /* only for a GPU */
    SR_STEP_REDUCE,
    SR_STEP_ORDER,
    SR_STEP_KINDS
} sr_step_kind;

/* Work of the order layer, which brings its own code for either device. */
typedef struct {
    const char *kernel; /* of kernels/order/order.cu */
    uint64_t tiles;     /* the most blocks that it can use */
    const void *argument;
    void (*on_host)(const void *argument, sr_thread_pool *threads);
} sr_order_step;

/* What it points to must stay in place until the steps have been waited for. */
typedef struct {
    sr_step_kind kind;
    union {
        const sr_streak_search *search;
        const sr_group_sort *sort;
        const sr_rearrangement *copy;
        const sr_launch *launch;
        const sr_order_step *order;
    };
} sr_step;

#endif
