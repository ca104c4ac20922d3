/* The argument of the kernels of full cells. */
#ifndef SR_KERNELS_REDUCE_FULL_LAUNCH_H
#define SR_KERNELS_REDUCE_FULL_LAUNCH_H

#include "core/plan/launch.h"

/* They do SR_STEP_REDO too, since the assembler would compile all that they call again for a second kernel. */
typedef struct {
    sr_launch launch;
    bool redoes;
} sr_full_launch;

#endif
