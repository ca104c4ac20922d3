/* Plans SR_STEP_SUM_GROUPS. */
#ifndef SR_CORE_REDUCE_GROUP_SUMS_H
#define SR_CORE_REDUCE_GROUP_SUMS_H

#include "core/plan/group_sums.h"

/* Whether the step can take such a job, and is the quickest way. */
bool sr_suits_group_sums(const sr_spec *spec, uint64_t rows, uint64_t width, uint64_t groups);
/* Fills in what is planned, and gives the bytes that the workspace must have. It is 256-byte aligned, or NULL. */
uint64_t sr_plan_group_sums(sr_group_sums *sums, void *workspace);

#endif
