/* The line of work: boxes one after another, cut into near-equal runs. Each run finds its own share from these. */
#ifndef SR_CORE_PLAN_LINE_H
#define SR_CORE_PLAN_LINE_H

#include "core/plan/launch.h"

/* Closing a ragged box counts as this many steps, so that empty and tiny segments are work too (merge path). */
enum { SR_CLOSING_STEPS = 48 };

typedef struct {
    uint64_t begin, end; /* positions */
    uint64_t base;       /* the element of its first column at position 0 */
    uint64_t cell;       /* the first */
    uint32_t width;
} sr_box;

/* What a run holds of a shared box, which runs first_holder to first_holder + holders - 1 have parts of. */
typedef struct {
    sr_box box;
    uint64_t first_position, length; /* of all of it */
    uint32_t first_holder, holders;
} sr_part;

/* A run's share of one task. It touches boxes first_box to last_box, and only those two can be parts. */
typedef struct {
    uint64_t first_box, last_box, first_whole, end_whole;
    sr_part part[2];
    uint32_t parts;
} sr_share;

/* The first `longer` runs have steps + 1 steps, and the others `steps`, which is at least 1. */
typedef struct {
    uint64_t steps, longer;
} sr_line;

/* Most divisors are 1 and most dividends small, and a GPU has no 64-bit divider. */
SR_INLINE uint64_t sr_divide(uint64_t a, uint64_t b) {
    return b == 1 ? a : (a | b) >> 32 ? a / b : (uint32_t)a / (uint32_t)b;
}

SR_COLD uint64_t sr_dims_offset(const sr_dim *dims, uint32_t rank, uint64_t index) {
    uint64_t offset = 0;
    SR_ROLLED
    for (uint32_t d = 0; d + 1 < rank; d++) {
        uint64_t above = sr_divide(index, dims[d].length);
        offset += (index - above * dims[d].length) * dims[d].stride;
        index = above;
    }
    return offset + index * dims[rank - 1].stride;
}

/* The elements from one position to the next, within a stretch. */
SR_INLINE uint64_t sr_position_stride(const sr_task *task) {
    return task->columns + task->position_gap;
}

/* Those from one outer index to the next, in a task with no dims. */
SR_INLINE uint64_t sr_outer_stride(const sr_task *task) {
    return task->length * task->columns + task->outer_gap;
}

SR_INLINE uint64_t sr_column_offset(const sr_task *task, uint64_t column) {
    return column * (1 + task->column_gap);
}

SR_INLINE uint64_t sr_outer_offset(const sr_task *task, uint64_t outer) {
    return task->lead +
           (task->kept_rank ? sr_dims_offset(task->dims, task->kept_rank, outer) : outer * sr_outer_stride(task));
}

SR_INLINE uint64_t sr_position_offset(const sr_task *task, uint64_t position) {
    if (task->reduced_rank == 0)
        return position * sr_position_stride(task);
    uint64_t stretches = sr_divide(position, task->stretch);
    return (position - stretches * task->stretch) * task->columns +
           sr_dims_offset(task->dims + task->kept_rank, task->reduced_rank, stretches);
}

/* Where the stretch that holds `position` stops, or `end` if that is sooner. */
SR_INLINE uint64_t sr_stretch_end(const sr_task *task, uint64_t position, uint64_t end) {
    return task->reduced_rank ? sr_min(end, (sr_divide(position, task->stretch) + 1) * task->stretch) : end;
}

/* The position that stands at `place` once rows are taken in the task's order. */
SR_INLINE uint64_t sr_position_at(const sr_task *task, uint64_t place) {
    if (!task->order)
        return place;
    uint64_t row = sr_divide(place, task->row_positions);
    return place + (task->order[row] - row) * task->row_positions;
}

SR_INLINE uint64_t sr_segment_start(const sr_task *task, uint64_t segment) {
    return task->offsets ? (uint64_t)task->offsets[segment] * task->row_positions : segment * task->length;
}

SR_INLINE uint64_t sr_ragged_steps_before(const sr_task *task, uint64_t segment) {
    return (uint64_t)task->offsets[segment] * task->row_positions + segment * SR_CLOSING_STEPS;
}

/* Steps before a segment, counted for one of its boxes. */
SR_INLINE uint64_t sr_steps_before(const sr_task *task, uint64_t segment) {
    if (task->offsets)
        return sr_ragged_steps_before(task, segment);
    return segment * sr_max(1, sr_divide(task->length + task->grain - 1, task->grain));
}

SR_INLINE uint64_t sr_segment_boxes(const sr_task *task) {
    return task->outer * task->tiles;
}

/* The same as sr_steps_before(segments) for all boxes, but it reads no offsets, so the host can ask too. */
SR_INLINE uint64_t sr_task_steps(const sr_task *task) {
    uint64_t steps = task->offsets ? task->length + task->segments * SR_CLOSING_STEPS : sr_steps_before(task, 1);
    return steps * sr_segment_boxes(task);
}

SR_INLINE sr_box sr_box_of(const sr_task *task, uint64_t number) {
    uint64_t row = sr_divide(number, task->tiles), column = (number - row * task->tiles) * task->width;
    uint64_t segment = task->offsets ? sr_divide(row, task->outer) : 0;
    sr_box box;
    box.begin = sr_segment_start(task, segment);
    box.end = sr_segment_start(task, segment + 1);
    box.base = sr_outer_offset(task, row - segment * task->outer) + sr_column_offset(task, column);
    box.cell = row * task->columns + column;
    box.width = (uint32_t)sr_min(task->width, task->columns - column);
    return box;
}

/* The box of just this cell, however the task is tiled. */
SR_INLINE sr_box sr_box_of_cell(const sr_task *task, uint64_t cell) {
    uint64_t row = sr_divide(cell, task->columns), segment = task->offsets ? sr_divide(row, task->outer) : 0;
    uint64_t base =
        sr_outer_offset(task, row - segment * task->outer) + sr_column_offset(task, cell - row * task->columns);
    sr_box box = {sr_segment_start(task, segment), sr_segment_start(task, segment + 1), base, cell, 1};
    return box;
}

SR_INLINE sr_line sr_line_ending_with(const sr_task *last, uint32_t runs) {
    uint64_t total = last->first_step + sr_task_steps(last), steps = sr_divide(total, runs);
    sr_line line = {steps, total - steps * runs};
    return line;
}

SR_INLINE sr_line sr_line_of(const sr_launch *launch) {
    return sr_line_ending_with(&launch->tasks[launch->task_count - 1], launch->runs);
}

SR_INLINE uint64_t sr_run_start(sr_line line, uint32_t run) {
    return run * line.steps + sr_min(run, line.longer);
}

SR_INLINE uint32_t sr_run_at(sr_line line, uint64_t step) {
    bool in_longer = step < line.longer * (line.steps + 1);
    return (uint32_t)sr_divide(in_longer ? step : step - line.longer, line.steps + in_longer);
}

SR_INLINE uint32_t sr_task_at(const sr_launch *launch, uint64_t step) {
    uint32_t low = 0, high = launch->task_count;
    while (high - low > 1) {
        uint32_t middle = low + (high - low) / 2;
        if (launch->tasks[middle].first_step <= step)
            low = middle;
        else
            high = middle;
    }
    return low;
}

/* Whether a run that started in an earlier task, or in this one, has steps of it. */
SR_INLINE bool sr_run_reaches(const sr_launch *launch, sr_line line, uint32_t run, uint32_t task) {
    return task < launch->task_count && launch->tasks[task].first_step < sr_run_start(line, run + 1);
}

/* A box and its steps, counted from the task's first. */
typedef struct {
    uint64_t number, first_step, steps;
} sr_box_span;

SR_COLD sr_box_span sr_box_at(const sr_task *task, uint64_t step) {
    uint64_t boxes = sr_segment_boxes(task), wanted = sr_divide(step, boxes), low = 0, high = task->segments;
    while (high - low > 1) { /* eight ways, so that seven loads share each wait for memory */
        uint64_t stride = (high - low + 7) / 8, passed = 0;
        SR_UNROLL
        for (uint64_t way = 1; way < 8; way++)
            passed += sr_ragged_steps_before(task, sr_min(low + way * stride, high)) <= wanted;
        low += passed * stride;
        high = sr_min(low + stride, high);
    }
    uint64_t before = sr_steps_before(task, low), steps = sr_steps_before(task, low + 1) - before;
    uint64_t within = sr_divide(step - before * boxes, steps);
    sr_box_span span = {low * boxes + within, before * boxes + within * steps, steps};
    return span;
}

/* Adds the steps [begin, end) of a box to the share as a part, unless they are all of it. */
SR_COLD bool sr_share_part(sr_share *share, const sr_task *task, sr_line line, sr_box_span span, uint64_t begin,
                           uint64_t end) {
    begin = sr_max(begin, span.first_step) - span.first_step;
    end = sr_min(end - span.first_step, span.steps);
    if (end - begin == span.steps)
        return false;
    sr_part *part = &share->part[share->parts++];
    sr_box box = sr_box_of(task, span.number);
    part->box = box;
    part->first_position = box.begin;
    part->length = box.end - box.begin;
    part->box.begin = sr_min(box.begin + begin * task->grain, box.end);
    part->box.end = sr_min(box.begin + end * task->grain, box.end);
    part->first_holder = sr_run_at(line, task->first_step + span.first_step);
    part->holders = sr_run_at(line, task->first_step + span.first_step + span.steps - 1) - part->first_holder + 1;
    return true;
}

/* The task must overlap the run. */
SR_INLINE void sr_share_of(sr_share *share, const sr_task *task, sr_line line, uint32_t run) {
    uint64_t begin = sr_max(sr_run_start(line, run), task->first_step) - task->first_step;
    uint64_t end = sr_min(sr_run_start(line, run + 1) - task->first_step, sr_task_steps(task));
    sr_box_span first = sr_box_at(task, begin);
    sr_box_span last = end <= first.first_step + first.steps ? first : sr_box_at(task, end - 1);
    share->parts = 0;
    share->first_box = first.number;
    share->last_box = last.number;
    share->first_whole = first.number + sr_share_part(share, task, line, first, begin, end);
    share->end_whole = last.number + 1;
    if (last.number != first.number)
        share->end_whole -= sr_share_part(share, task, line, last, begin, end);
}

SR_INLINE uint64_t sr_elements_before(const sr_task *task, uint64_t number) {
    uint64_t segment_cells = task->outer * task->columns;
    if (number == task->segments * sr_segment_boxes(task))
        return task->length * segment_cells;
    sr_box box = sr_box_of(task, number);
    return box.begin * segment_cells + box.cell % segment_cells * (box.end - box.begin);
}

SR_COLD void sr_record_share(sr_run_record *record, const sr_task *task, const sr_share *share) {
    if (share->end_whole > share->first_whole)
        record->elements += sr_elements_before(task, share->end_whole) - sr_elements_before(task, share->first_whole);
    for (uint32_t i = 0; i < share->parts; i++)
        record->elements += (share->part[i].box.end - share->part[i].box.begin) * share->part[i].box.width;
    record->whole += share->end_whole - share->first_whole;
    record->parked += share->parts;
}

#endif
