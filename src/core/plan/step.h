/* A step of work on a device. A backend runs a list of them in order. */
#ifndef SR_CORE_PLAN_STEP_H
#define SR_CORE_PLAN_STEP_H

#include "base/thread_pool.h"
#include "core/plan/mask.h"
#include "core/plan/ragged.h"
#include "core/plan/rearrangement.h"

typedef enum {
    SR_STEP_MASK,
    SR_STEP_FIND_STREAKS,
    SR_STEP_SUM_STREAKS, /* only for a GPU, instead of that: see core/plan/streak_sums.h */
    SR_STEP_SORT_GROUPS,
    SR_STEP_REARRANGE, /* only for a GPU */
    SR_STEP_REDUCE,
    SR_STEP_ADD_TO_GROUPS, /* instead of a sort and a reduction */
    SR_STEP_SUM_GROUPS,    /* only for a GPU: see core/plan/group_sums.h */
    /* Only for a GPU. It follows a reduction, and does nothing unless that ran out of superaccumulators. It then
     * reduces the cells again, a few at a time, with the same few. All cells must be finished by the launch. */
    SR_STEP_REDO,
    SR_STEP_SELECT,
    SR_STEP_CHORE,
    SR_STEP_KINDS
} sr_step_kind;

/* The least pool that SR_STEP_REDO works with. */
enum { SR_LEAST_REDO_SPILLS = 8 };

/* Work of core/select, which brings its own code for either device. */
typedef struct {
    const char *kernel; /* of kernels/order/order.cu */
    uint64_t tiles;     /* the most blocks that it can use */
    const void *argument;
    void (*on_host)(const void *argument, sr_thread_pool *threads);
} sr_select_step;

/* What it points to must stay in place until the steps have been waited for. */
typedef struct {
    sr_step_kind kind;
    union {
        const sr_masking *masking;
        const sr_streak_search *search;
        const struct sr_streak_sums *streak_sums;
        const sr_group_sort *sort;
        const sr_rearrangement *copy;
        const sr_launch *launch;
        const sr_binning *binning;
        const struct sr_group_sums *sums;
        const sr_select_step *select;
        const struct sr_chore *chore;
    };
} sr_step;

#endif
