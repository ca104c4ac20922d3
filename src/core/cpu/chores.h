/* SR_STEP_CHORE. */
#ifndef SR_CORE_CPU_CHORES_H
#define SR_CORE_CPU_CHORES_H

#include "base/thread_pool.h"
#include "core/plan/chore.h"

void sr_cpu_do_chore(const sr_chore *chore, sr_thread_pool *threads);

#endif
