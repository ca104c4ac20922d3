/* A GPU's own way to the plain sums of streaks of floats, which writes no offsets. If it leaves any sum in doubt, the
 * search lists the offsets after all. Otherwise it gives the task no segments, so that its launch does nothing. */
#ifndef SR_CORE_PLAN_STREAK_SUMS_H
#define SR_CORE_PLAN_STREAK_SUMS_H

#include "core/plan/ragged.h"

enum { SR_RUN_WARPS = 8 };

/* What a warp leaves of its rows: the bounded sums of those before its first mark, and of those from its last on. */
typedef struct {
    double head[3], tail[3];
    uint32_t first_streak, streaks; /* that its marks close */
} sr_streak_ends;

/* The argument of the kernels that search. Without `ends`, they do only that. */
typedef struct sr_streak_sums {
    sr_streak_search search;
    uint32_t search_blocks;
    sr_streak_ends *ends; /* for each warp of each run */
    uint64_t *in_doubt;
    sr_launch launch;
} sr_streak_sums;

#endif
