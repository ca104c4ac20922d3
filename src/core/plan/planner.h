/* Tiles a launch's cells into boxes, lays them on the line and chooses the number of runs. */
#ifndef SR_CORE_PLAN_PLANNER_H
#define SR_CORE_PLAN_PLANNER_H

#include "core/plan/launch.h"

/* What a device is good at. */
typedef struct {
    uint32_t runs;      /* that keep it busy */
    uint32_t run_bytes; /* the least input that is worth a run */
    uint32_t box_width; /* the most columns of a box */
    uint32_t threads;   /* of a run */
    /* If not 0, the width of boxes that many runs share, which then have fewer holders and more threads to merge. */
    uint32_t shared_width;
    uint32_t merge_bytes;     /* what a run could read in the time that all of its threads take to finish one row */
    uint32_t quick_row_bytes; /* under which a run reads a row sooner than it would merge the parts of a shared one */
} sr_occupancy;

sr_shape_class sr_shape_class_of(const sr_task *task);

/* Fills in the planner's part of each task, and the launch's runs and slot_width. `runs` is 0 to let it choose; there
 * are never more runs than steps. */
void sr_plan(sr_launch *launch, sr_task *tasks, sr_occupancy occupancy, uint32_t runs);

/* One line of `splitred plan`. Boxes are numbered through the launch. */
typedef struct {
    uint64_t elements, first_box, last_box;
    uint32_t parked;
} sr_run_plan;

/* For a launch whose tasks and offsets are in host memory. */
sr_run_plan sr_plan_of_run(const sr_launch *launch, uint32_t run);

#endif
