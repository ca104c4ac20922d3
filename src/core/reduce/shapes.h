/* Which of a GPU's kernels suits a view, beyond what its task's geometry says. */
#ifndef SR_CORE_REDUCE_SHAPES_H
#define SR_CORE_REDUCE_SHAPES_H

#include "core/reduce/work_plan.h"

/* `task` is the view's, as it will be launched. */
sr_shape_class sr_shape_of_view(const sr_work *work, const sr_view *view, const sr_task *task);
/* Whether a view with several stretches is read where it lies sooner than it would be copied into rows. */
bool sr_suits_stretches(const sr_view *view, const sr_task *task);

#endif
