/* Where the holders of a shared box meet, and where a cell goes once all of its parts are in.
 *
 * Holders form a tree. Each parks its part and counts itself in at its node; the last to arrive merges the node's
 * slots into the first of them and goes on to the node above. All others are done, so no run ever waits. */
#ifndef SR_CORE_PLAN_ARRIVAL_H
#define SR_CORE_PLAN_ARRIVAL_H

#include "core/ops/finish.h"
#include "core/ops/stored_cell.h"
#include "core/plan/line.h"

#if SR_FULL_CELL
#include "core/plan/filter.h"
#endif

/* Its children are holders first, first + spacing, and so on. */
typedef struct {
    uint32_t first, spacing, children, level;
} sr_node;

/* A box is the last of its first holder and the first of all the others, hence two slots a run. */
SR_INLINE uint64_t *sr_slot(const sr_launch *launch, const sr_part *part, uint32_t holder, uint32_t column) {
    uint64_t slot = 2 * (uint64_t)(part->first_holder + holder) + (holder == 0);
    return launch->slots + (slot * launch->slot_width + column) * launch->spec.cell_words;
}

/* The holder itself, as the node that it starts from. */
SR_INLINE sr_node sr_leaf(const sr_part *part, uint32_t run) {
    sr_node leaf = {run - part->first_holder, 0, 1, 0};
    return leaf;
}

SR_INLINE sr_node sr_parent(const sr_part *part, sr_node node, uint32_t fan_in) {
    sr_node parent;
    parent.spacing = node.level ? node.spacing * fan_in : 1;
    parent.first = node.first / parent.spacing / fan_in * fan_in * parent.spacing;
    parent.children = (uint32_t)sr_min(fan_in, (part->holders - parent.first + parent.spacing - 1) / parent.spacing);
    parent.level = node.level + 1;
    return parent;
}

SR_INLINE bool sr_is_root(const sr_part *part, sr_node node) {
    return node.first == 0 && node.children * node.spacing >= part->holders;
}

/* Counts one child in; true for the last, which also resets the counter. The counter is that of the node's first
 * holder. With two children or more the box goes on past that run's end, as no other box can. */
SR_INLINE bool sr_arrive(const sr_launch *launch, const sr_part *part, sr_node node) {
    if (node.children == 1)
        return true;
    uint32_t *counter = &launch->counters[(part->first_holder + node.first) * SR_RUN_COUNTERS + node.level - 1];
    if (sr_launch_add(counter, 1) + 1 < node.children)
        return false;
    *counter = 0;
    return true;
}

/* Where the holders of a box may name one set of superaccumulators that all of them add to. */
SR_INLINE uint32_t *sr_box_handle(const sr_launch *launch, const sr_part *part) {
    return &launch->counters[part->first_holder * SR_RUN_COUNTERS + SR_TREE_LEVELS];
}

/* Joins a cell's share of this launch with its carried state, then finishes it or carries it on. */
SR_INLINE void sr_deliver(const sr_launch *launch, const sr_task *task, sr_cell *cell, uint32_t accumulators,
                          uint64_t number, sr_spill spill) {
    const sr_spec *spec = &launch->spec;
    uint32_t stored = accumulators & spec->accumulators;
    uint32_t findings = cell->flags & (SR_SAW_NON_FINITE | SR_SAW_LONE_NAN | SR_SKIPPED_LONE_NAN);
    if (SR_RARELY(findings) && task->findings)
        sr_launch_or(&task->findings->flags, findings);
    if (number < task->carried)
        sr_cell_merge_stored(cell, stored, task->carry_in + number * spec->cell_words, &launch->carried_pool, spill);
    cell->flags |= sr_flags_of_nans(spec, cell->count[SR_NANS]);
    if (number < task->closed && !spec->partial) {
        sr_cell_finish(cell, accumulators, spec, spill, task->results, task->capacity, number);
        return;
    }
    bool closed = number < task->closed;
    uint64_t *words = closed ? (uint64_t *)(void *)task->results : task->carry_out;
    sr_cell_store(cell, stored, spill.handle, words + (closed ? number : number - task->closed) * spec->cell_words);
}

/* Where in y the partner of element `at` is. */
SR_INLINE uint64_t sr_partner(const sr_launch *launch, const sr_task *task, uint64_t at, uint64_t position) {
    return launch->pairing == SR_PAIR_GATHER ? task->gather[at] : launch->pairing == SR_PAIR_VECTOR ? position : at;
}

/* Adds the element at a position of the cell whose position 0 is element `base`, whatever its dtype. */
SR_INLINE void sr_add_element(const sr_launch *launch, const sr_task *task, sr_cell *cell, uint32_t accumulators,
                              uint64_t base, uint64_t position, sr_spill spill) {
    uint64_t at = base + sr_position_offset(task, position);
    int64_t index = (int64_t)(task->first_index + position);
#if SR_FULL_CELL
    if (accumulators & SR_ACC_FULL) {
        sr_add_filtered(&launch->spec, task, cell, at, sr_partner(launch, task, at, position), index, spill);
        return;
    }
#endif
    sr_number y = {0, 0};
    if (accumulators & SR_ACC_PAIRED)
        y = sr_load(launch->spec.y_dtype, task->y, sr_partner(launch, task, at, position));
    sr_cell_add(cell, accumulators, &launch->spec, sr_load(launch->spec.dtype, task->x, at), y, index, spill);
}

#endif
