/* A run on the CPU. The including file sets LANES, and names the function with RUN, and may ask for basic cells. */

/* Loops over a full cell's rows would cost more than carrying the cell does. Once they are unrolled, GCC loses sight of
 * the rows that are read being those that were set. */
#define SR_EACH_ROW SR_UNROLL
#if !defined SR_BASIC_CELL && !defined __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif

#include "base/system.h"
#include "core/cpu/short_cells.h"
#include "core/cpu/sweep.h"

enum {
    LONG_BOX = 128,                /* positions; from here on, folding a box costs less than gathering it */
    LEAST_BUNDLE = TILE_WIDTH / 2, /* columns */
    /* Those of a plain sum; or of the mean of a grid, whose fill value asks for the full cell. */
    USUAL_ACCUMULATORS = SR_ACC_SUM | (SR_FULL_CELL ? SR_ACC_COUNT | SR_ACC_FULL : 0)
};

SR_INLINE void start_cells(workspace *b, uint32_t accumulators) {
    for (uint32_t column = 0; column < b->box.width; column++)
        sr_cell_start(&b->cell[column], accumulators);
}

SR_INLINE void reduce_box(workspace *b, sr_box box, uint32_t accumulators) {
    b->box = box;
    b->bundled = box.width > b->task->columns;
    start_cells(b, accumulators);
    add_stretches(b, box.begin, box.end);
    for (uint32_t column = 0; column < box.width; column++)
        b->cell[column].count[SR_ELEMENTS] = box.end - box.begin;
}

SR_INLINE void deliver_box(workspace *b, uint32_t accumulators) {
    for (uint32_t column = 0; column < b->box.width; column++)
        sr_deliver(b->launch, b->task, &b->cell[column], accumulators, b->box.cell + column, spill_of(b, column));
}

/* The boxes along the innermost kept axis have their stretches end to end. */
SR_INLINE sr_box bundle_neighbours(workspace *b, sr_box box, uint64_t number, uint64_t end) {
    const uint64_t columns = b->task->columns, elements = b->task->stretch * columns, along = b->task->dims->length;
    uint64_t count = sr_min(sr_min(end - number, along - number % along), SR_CPU_BOX_WIDTH / elements);
    box.width = 0;
    for (uint64_t base = box.base; count; count--, base += elements) {
        for (uint64_t column = 0; column < columns; column++, box.width++) {
            b->base[box.width] = base + column;
            b->shift[box.width] = 0;
        }
    }
    return box;
}

/* Box `number`, with as many of those below `end` as make a bundle with it. Their cells follow each other. */
SR_INLINE sr_box bundle_from(workspace *b, uint64_t number, uint64_t end) {
    const sr_task *task = b->task;
    sr_box first = sr_box_of(task, number);
    if (has_short_stretches(task))
        return bundle_neighbours(b, first, number, end);
    if (task->columns >= TILE_WIDTH || task->order || task->reduced_rank || first.end - first.begin >= LONG_BOX)
        return first;
    uint32_t width = 0;
    for (sr_box box = first; box.end - box.begin == first.end - first.begin; box = sr_box_of(task, number)) {
        for (uint32_t column = 0; column < first.width; column++, width++) {
            b->base[width] = box.base + column;
            b->shift[width] = box.begin - first.begin;
        }
        if (++number == end || width + first.width > BUNDLE_WIDTH)
            break;
    }
    if (width >= LEAST_BUNDLE)
        first.width = width;
    return first;
}

/* Reduces the short boxes from `number` on for as long as that works, and gives the first that it did not come to. */
SR_INLINE uint64_t pass_short_boxes(workspace *b, uint64_t number, uint64_t end) {
    const sr_task *task = b->task;
    const sr_box last = sr_box_of(task, end - 1);
    const uint64_t first = sr_box_of(task, number).cell;
    if (first < task->carried)
        return number;
    uint64_t cell = reduce_short_cells(b, first, sr_min(last.cell + last.width, task->closed));
    return cell == last.cell + last.width ? end
                                          : cell / task->columns * task->tiles + cell % task->columns / task->width;
}

SR_INLINE bool is_short(const sr_task *task, uint64_t number) {
    const sr_box box = sr_box_of(task, number);
    return box.end - box.begin <= longest_short_cell(task);
}

/* Where short cells fail, a bundle's worth of boxes is left to the general way. */
SR_INLINE void reduce_whole(workspace *b, const sr_share *share, uint32_t accumulators) {
    const sr_task *task = b->task;
    const uint64_t end = share->end_whole;
    const bool tries_short = has_short_cells(b->launch, task);
    for (uint64_t number = share->first_whole; number < end;) {
        const uint64_t passed = tries_short ? pass_short_boxes(b, number, end) : number;
        const uint64_t stop = tries_short ? sr_min(end, passed + sr_divide_up(BUNDLE_WIDTH, task->width)) : end;
        for (number = task->offsets ? number : passed; number < stop;) {
            if (number < passed && is_short(task, number)) {
                number++;
                continue;
            }
            reduce_box(b, bundle_from(b, number, end), accumulators);
            deliver_box(b, accumulators);
            number += b->bundled ? sr_divide(b->box.width, task->columns) : 1;
        }
    }
}

/* True if this run arrived last. The count in sr_arrive both releases this run's slot and acquires the others. */
static bool reduce_part(workspace *b, const sr_part *part, uint32_t run) {
    const sr_launch *launch = b->launch;
    uint32_t accumulators = launch->spec.accumulators;
    reduce_box(b, part->box, accumulators);
    for (sr_node node = sr_leaf(part, run); !sr_is_root(part, node);) {
        for (uint32_t column = 0; column < part->box.width; column++)
            sr_cell_store(&b->cell[column], accumulators, &b->handle[column],
                          sr_slot(launch, part, node.first, column));
        node = sr_parent(part, node, SR_LEAST_FAN_IN);
        if (!sr_arrive(launch, part, node))
            return false;
        start_cells(b, accumulators);
        for (uint32_t child = 0; child < node.children; child++)
            for (uint32_t column = 0; column < part->box.width; column++)
                sr_cell_merge_stored(&b->cell[column], accumulators,
                                     sr_slot(launch, part, node.first + child * node.spacing, column), &launch->pool,
                                     spill_of(b, column));
    }
    deliver_box(b, accumulators);
    return true;
}

void RUN(const sr_launch *launch, uint32_t run) {
    sr_run_record record = {.start = launch->records ? sr_nanoseconds() : 0};
    sr_line line = sr_line_of(launch);
    workspace b;
    b.launch = launch;
    b.expected = (range){NOT_FINITE, 0, 0, 0};
    b.has_longs = false;
    b.keeps_indices = launch->spec.partial || sr_gives_indices(&launch->spec);
    memset(b.handle, 0, sizeof b.handle);
    for (uint32_t t = sr_task_at(launch, sr_run_start(line, run)); sr_run_reaches(launch, line, run, t); t++) {
        sr_share share;
        b.task = &launch->tasks[t];
        sr_share_of(&share, b.task, line, run);
        for (uint32_t i = 0; i < share.parts; i++)
            record.merged += reduce_part(&b, &share.part[i], run);
        if (launch->spec.accumulators == USUAL_ACCUMULATORS)
            reduce_whole(&b, &share, USUAL_ACCUMULATORS);
        else
            reduce_whole(&b, &share, launch->spec.accumulators);
        if (launch->records)
            sr_record_share(&record, b.task, &share);
    }
    if (launch->records) {
        record.end = sr_nanoseconds();
        launch->records[run] = record;
    }
}
