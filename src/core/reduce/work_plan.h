/* What a caller wants reduced, and the plan that is made of it. */
#ifndef SR_CORE_REDUCE_WORK_PLAN_H
#define SR_CORE_REDUCE_WORK_PLAN_H

#include "base/vector.h"
#include "core/device/backend.h"
#include "core/plan/streak_sums.h"

/* A task and its spec. The caller sets all that the planner does not, but for `findings` and what a search or a sort
 * gives. With a spec of no ops, it is not reduced. */
typedef struct {
    sr_task task;
    sr_dim dims[SR_REARRANGED_AXES]; /* the task's first, which it has only on the device */
    const sr_spec *spec;             /* views with the same pointer may share a launch */
    sr_pairing pairing;
    sr_group_method method;
    bool broadcasts; /* its filter has weights, or a condition on another array */
} sr_view;

/* What is to be done at once. All views have the same sums. */
typedef struct {
    const sr_view *views;
    size_t view_count;
    sr_masking
        masking; /* if it has a filter: it comes before the views, so that the views' filters can read its mask */
    /* If one has keys or groups, it cuts the rows of all views. A search with no views lists the streaks. */
    sr_streak_search search;
    sr_group_sort sort;
    bool wants_order;             /* the rows are sorted, and their offsets listed, even if no view needs that */
    const uint64_t *carried_pool; /* the words that the handles of carried cells name */

    sr_backend *device;   /* that it is planned for */
    uint32_t runs;        /* of each launch, or 0 to let the planner choose */
    uint64_t most_copied; /* bytes of the workspace that may go to copies of views in a better order */
    bool check_finite, records_runs;
    bool seeks_nans; /* the findings tell whether one took part */

    /* A GPU's, of one view, whose status nobody reads. It is told to redo if it can, and its pool has room for every
     * cell that is stored. It then takes fewer launches, and fewer still with zeros to count in, which it leaves so. */
    bool is_unwatched;
    void *zeros; /* or NULL */
    size_t zeros_size;
} sr_work;

typedef struct {
    sr_binning binning; /* only its launch, if the method is SR_SORTED */
    sr_group_method method;
} sr_planned_launch;

/* Starts zeroed, and serves one piece of work after another. Pointers to the device lie in the workspace. */
typedef struct {
    size_t size;       /* that the workspace must have */
    size_t slot_bytes; /* at its end, which grow with the runs, and which sr_queue_cuts does not need */

    sr_status *status;
    sr_findings *findings; /* for each view; NULL unless some has full cells, or the work asks for them */
    sr_masking masking;
    sr_streak_search search;
    sr_streak_sums streak_sums; /* if it has `ends` */
    sr_group_sort sort;
    SR_VECTOR(sr_planned_launch) launches;

    /* If the work is unwatched and can be redone, the most superaccumulators that it can take; else UINT64_MAX. */
    uint64_t most_spills;
    void *zeros; /* the work's, if they serve */

    size_t zeroed;                      /* bytes from `status` on */
    SR_VECTOR(sr_task) tasks, arranged; /* in the order of the launches; and in that of the views */
    SR_VECTOR(sr_rearrangement) copies;
    bool sorts, has_sent_tasks;
    SR_VECTOR(sr_step) steps;
} sr_work_plan;

static inline sr_launch *sr_plan_launch(const sr_work_plan *plan, size_t number) {
    return &plan->launches.at[number].binning.launch;
}

/* Whether the order of a cell's elements shows in what a launch gives. */
static inline bool sr_keeps_indices(const sr_spec *spec) {
    return sr_gives_indices(spec) || (spec->partial && spec->accumulators & SR_ACC_EXTREMES);
}

#endif
