/* What the machine offers this process. */
#ifndef SR_BASE_SYSTEM_H
#define SR_BASE_SYSTEM_H

#include <stdint.h>

uint64_t sr_nanoseconds(void);
double sr_seconds(void);
/* The least of the affinity mask and the control group's quota. */
unsigned sr_usable_threads(void);
/* The least of physical memory, the control group's limit and the resource limits. */
uint64_t sr_usable_memory(void);

#endif
