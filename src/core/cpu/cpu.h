/* The CPU backend: the same plan, slots and counters as the GPU's, with threads taking the runs. */
#ifndef SR_CORE_CPU_CPU_H
#define SR_CORE_CPU_CPU_H

#include "core/device/backend.h"

/* Uses the best instruction set that the processor has, up to the one named by $SPLITRED_ISA. */
sr_backend *sr_cpu_open(sr_error *error);

#endif
