/* The CPU's counterparts of the GPU's kernels. */
#ifndef SR_CORE_CPU_KERNELS_H
#define SR_CORE_CPU_KERNELS_H

#include "base/thread_pool.h"
#include "core/plan/mask.h"
#include "core/plan/ragged.h"

enum { SR_CPU_BOX_WIDTH = 1024 };

/* One run of a launch. run_template.h is compiled for each instruction set, for basic cells and for full ones. */
typedef void sr_cpu_run(const sr_launch *launch, uint32_t run);
sr_cpu_run sr_run_portable, sr_run_avx2, sr_run_avx512;
sr_cpu_run sr_run_portable_full, sr_run_avx2_full, sr_run_avx512_full;

void sr_cpu_mask(const sr_masking *masking, sr_thread_pool *threads);
void sr_cpu_find_streaks(const sr_streak_search *search, sr_thread_pool *threads);
void sr_cpu_sort_groups(const sr_group_sort *sort, sr_thread_pool *threads);

/* Adds one thread's part of the rows of groups, and gives how many they were. scatter_template.h is compiled for each.
 */
typedef struct sr_scatter_part sr_scatter_part;
typedef uint64_t sr_cpu_scatter(const sr_scatter_part *part);
sr_cpu_scatter sr_scatter_portable, sr_scatter_avx2;
/* A whole launch, by SR_SCATTERED, in up to so many parts. */
void sr_cpu_scatter_groups(const sr_binning *binning, sr_cpu_scatter *add, uint32_t parts, sr_thread_pool *threads);

#endif
