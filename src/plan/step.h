/* A step of work on a device. A batch is a list of them, which a backend runs in order. */
#ifndef SR_PLAN_STEP_H
#define SR_PLAN_STEP_H

#include "plan/ragged.h"

typedef enum { SR_STEP_FIND_STREAKS, SR_STEP_SORT_GROUPS, SR_STEP_REDUCE, SR_STEP_KINDS } sr_step_kind;

/* What it points to must stay in place until the steps have been waited for. */
typedef struct {
    sr_step_kind kind;
    union {
        const sr_streak_search *search;
        const sr_group_sort *sort;
        const sr_launch *launch;
    };
} sr_step;

#endif
