#include "core/plan/planner.h"

#include <assert.h>

#include "core/plan/line.h"

enum {
    BOXES_FOR_WHOLE = 64, /* a run, from which boxes are not cut at all: the runs are then within 2% of each other */
    MANY_HOLDERS = 8,     /* of a box */
    ALIGNED_GRAIN = 256,  /* positions; cuts at multiples of it keep a warp's loads within whole cache lines */
    LANE_BYTES = 256,     /* the least of a cell that is worth a thread, given that their parts must be merged */
    LINE_BYTES = 128,     /* a lane's share of its warp's window */
    COALESCING_LANES = 8, /* whose 16-byte loads make a cache line */
    WARP = 32
};

sr_shape_class sr_shape_class_of(const sr_task *task) {
    if (task->columns > 1 || task->position_gap || (task->offsets && (task->outer > 1 || task->reduced_rank)))
        return SR_SHAPE_COLUMNS;
    return task->offsets ? SR_SHAPE_SEGMENTS : SR_SHAPE_ROWS;
}

static void cut_tiles(sr_task *task, uint32_t box_width) {
    task->tiles = sr_divide_up(task->columns, box_width);
    uint64_t width = sr_divide_up(task->columns, task->tiles);
    task->width = (uint32_t)(task->tiles > 1 ? sr_round_up(width, WARP) : width);
    task->tiles = sr_divide_up(task->columns, task->width);
}

/* Threads for each row that is held whole: few, to save merging and to keep all busy with finishing, but enough to
 * coalesce and to leave none without a row. */
static uint32_t choose_lanes(const sr_task *task, const sr_spec *spec, sr_occupancy occupancy, uint64_t rows_a_run) {
    const uint32_t threads = occupancy.threads;
    uint64_t bytes = task->length * sr_dtype_size(spec->dtype);
    uint32_t lanes = 1, arrays = spec->accumulators & SR_ACC_PAIRED ? 2 : 1;
    bool full = sr_needs_full_cell(spec); /* its lanes load up to 32 bytes at once, and cost more to merge */
    uint64_t enough = full ? (uint64_t)3 * threads / 2 : (uint64_t)4 * threads;
    while (lanes < (full ? COALESCING_LANES / 2 : COALESCING_LANES) && bytes * arrays > (uint64_t)lanes * LINE_BYTES)
        lanes *= 2;
    while (lanes < threads && bytes >= (uint64_t)2 * lanes * LANE_BYTES && rows_a_run * lanes < enough)
        lanes *= 2;
    const uint64_t idle_warps = sr_round_up(rows_a_run, sr_max(1, threads / WARP)) - rows_a_run;
    return lanes > WARP && idle_warps * bytes < rows_a_run * occupancy.merge_bytes ? WARP : lanes;
}

static bool has_quick_rows(const sr_launch *launch, const sr_task *task, sr_occupancy occupancy) {
    return launch->shape == SR_SHAPE_ROWS && !task->reduced_rank &&
           task->length * sr_dtype_size(launch->spec.dtype) < occupancy.quick_row_bytes;
}

/* If slightly fewer runs would each hold the same number of whole boxes, that saves all parking and merging. */
static uint32_t fit_to_boxes(uint32_t runs, uint64_t boxes) {
    uint64_t each = sr_divide_up(boxes, runs);
    return boxes % each == 0 && boxes / each >= runs - runs / 20 ? (uint32_t)(boxes / each) : runs;
}

void sr_plan(sr_launch *launch, sr_task *tasks, sr_occupancy occupancy, uint32_t runs) {
    uint32_t element_bytes = sr_dtype_size(launch->spec.dtype);
    uint64_t work = 0, steps = 0, boxes = 0;
    for (uint32_t t = 0; t < launch->task_count; t++) {
        const sr_task *task = &tasks[t];
        work += (task->length + task->segments * SR_CLOSING_STEPS) * task->outer * task->columns * element_bytes;
    }
    bool chooses = runs == 0;
    if (chooses)
        runs = (uint32_t)sr_max(1, sr_min(occupancy.runs, work / occupancy.run_bytes));
    launch->slot_width = 1;
    for (uint32_t t = 0; t < launch->task_count; t++) {
        sr_task *task = &tasks[t];
        cut_tiles(task, occupancy.box_width);
        if (occupancy.shared_width && launch->task_count == 1 && launch->shape != SR_SHAPE_SHORT &&
            task->columns >= occupancy.box_width && task->segments * sr_segment_boxes(task) * MANY_HOLDERS <= runs)
            cut_tiles(task, occupancy.shared_width);
        uint64_t own_boxes = task->segments * sr_segment_boxes(task);
        /* All tasks of a launch must weigh a step alike, so only one that is alone has a coarser grain. */
        bool regular = !task->offsets && launch->task_count == 1;
        if (regular && chooses)
            runs = fit_to_boxes(runs, own_boxes);
        bool is_quick = regular && chooses && has_quick_rows(launch, task, occupancy);
        if (is_quick) {
            runs = (uint32_t)sr_min(runs, own_boxes);
            occupancy.merge_bytes = (uint32_t)sr_max(occupancy.merge_bytes, occupancy.quick_row_bytes / 2);
        }
        task->grain = 1;
        if (is_quick || launch->shape == SR_SHAPE_SHORT || (regular && own_boxes >= (uint64_t)BOXES_FOR_WHOLE * runs))
            task->grain = sr_max(1, task->length);
        else if (regular && task->length * own_boxes / runs >= (uint64_t)BOXES_FOR_WHOLE * ALIGNED_GRAIN)
            task->grain = ALIGNED_GRAIN;
        task->lanes = choose_lanes(task, &launch->spec, occupancy, sr_divide_up(own_boxes, runs));
        task->first_step = steps;
        task->first_box = boxes;
        steps += sr_task_steps(task);
        boxes += own_boxes;
        if (task->offsets || task->grain < task->length)
            launch->slot_width = (uint32_t)sr_max(launch->slot_width, task->width);
    }
    launch->runs = (uint32_t)sr_min(runs, steps);
}

sr_run_plan sr_plan_of_run(const sr_launch *launch, uint32_t run) {
    sr_line line = sr_line_of(launch);
    assert(line.steps > 0);
    sr_run_record record = {0};
    sr_run_plan plan = {.first_box = UINT64_MAX};
    for (uint32_t t = sr_task_at(launch, sr_run_start(line, run)); sr_run_reaches(launch, line, run, t); t++) {
        const sr_task *task = &launch->tasks[t];
        sr_share share;
        sr_share_of(&share, task, line, run);
        sr_record_share(&record, task, &share);
        plan.first_box = sr_min(plan.first_box, task->first_box + share.first_box);
        plan.last_box = task->first_box + share.last_box;
    }
    plan.elements = record.elements;
    plan.parked = record.parked;
    return plan;
}
