/* What the machine offers this process. */
#ifndef SR_BASE_SYSTEM_H
#define SR_BASE_SYSTEM_H

#include <stdint.h>

uint64_t sr_nanoseconds(void);
double sr_seconds(void);
/* The least of the affinity mask and the control group's quota. */
unsigned sr_usable_threads(void);
/* The least of the resource limits, and this rank's share of physical memory and of the control group's limit. */
uint64_t sr_usable_memory(void);

/* This process among the MPI or Slurm ranks on its machine: 0 of 1 if it is no rank. */
typedef struct {
    uint32_t rank, count;
} sr_local_ranks;
sr_local_ranks sr_find_local_ranks(void);

#endif
