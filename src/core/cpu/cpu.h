/* The CPU backend: the same plan, slots and counters as the GPU's, with threads taking the runs. */
#ifndef SR_CORE_CPU_CPU_H
#define SR_CORE_CPU_CPU_H

#include "core/device/backend.h"

/* Uses the best instruction set that the processor has, up to the one named by $SPLITRED_ISA. */
/* `instructions` are the widest that it may use: "avx512", "avx2" or "portable"; NULL or empty for any. */
sr_backend *sr_cpu_open(sr_thread_pool *threads, const char *instructions, sr_error *error);

#endif
