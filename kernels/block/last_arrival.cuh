// The parked parts of a shared box are merged by whichever run arrives last.
#ifndef SR_KERNELS_BLOCK_LAST_ARRIVAL_CUH
#define SR_KERNELS_BLOCK_LAST_ARRIVAL_CUH

#include "block/reduce_part.cuh"

// A barrier must have gathered the block's stores, which the fence before the count then releases to the device. The
// fence after it acquires those of the runs that came before, and the closing barrier passes them on to the block.
SR_INLINE bool arrive(sr_node node) {
    bool last = false;
    if (thread_number() == 0) {
        fence();
        last = sr_arrive(&run.launch, &run.part, node);
        if (last)
            fence();
        if (last && sr_is_root(&run.part, node)) {
            take_shared_spills();
            run.record.merged++;
        }
    }
    return any_in_block(last);
}

SR_INLINE sr_node parent_of(sr_node node) {
    return sr_parent(&run.part, node, SR_FAN_IN * (SR_BLOCK / run.task.width));
}

SR_INLINE uint32_t holder_of(sr_node node) {
    return sr_is_root(&run.part, node) ? no_holder : node.first;
}

// The usual way to merge a node: in registers, and with a few slots in flight at once.
template <class V, bool OneColumn>
SR_COLD Outcome merge_fast(sr_node node, sr_cell *left) {
    constexpr uint32_t batch = V::only_sums ? 3 : 1;
    const ThreadRole role(OneColumn);
    FastAccumulator<V, true> fast;
    uint32_t flags = 0;
    SR_ROLLED
    for (uint32_t first = role.team.lane; role.active && first < node.children; first += batch * role.team.lanes) {
        sr_cell cells[batch];
        SR_UNROLL
        for (uint32_t k = 0, child = first; k < batch; k++, child += role.team.lanes) {
            sr_cell_start(&cells[k], SR_ACC_ALL);
            if (child < node.children)
                sr_cell_unpack(&cells[k], V::used(), role.slot(node.first + child * node.spacing), true);
        }
        SR_UNROLL
        for (const sr_cell &cell : cells) {
            flags |= cell.flags;
            fast.take(cell, run.task.first_index + run.part.first_position);
        }
    }
    bool absorbs = OneColumn && V::only_sums && run.has_shared_spills && run.finishes_fast && closes_here(role.cell());
    if constexpr (V::only_sums)
        if (absorbs)
            add_shared_digit(fast.sum);
    if (any_in_block(flags))
        return unproven;
    Outcome outcome = settle<V, OneColumn>(fast, holder_of(node), run.part.first_position,
                                           V::only_sums && (absorbs || !run.has_shared_spills), left);
    if (absorbs && outcome != unproven && role.leads) {
        run.handle[0] = SR_NO_HANDLE;
        run.has_shared_spills = false;
    }
    return outcome;
}

template <class V, bool OneColumn>
SR_COLD void merge_exactly(sr_node node) {
    const ThreadRole role(OneColumn);
    const Team team = role.team;
    sr_cell cell, merged; // calls take the address of the second, while the first can stay in registers
    sr_cell_start(&cell, V::held());
    for (uint32_t child = team.lane; role.active && child < node.children; child += team.lanes)
        sr_cell_merge_stored(&cell, V::used(), role.slot(node.first + child * node.spacing), &run.launch.pool,
                             spill_of(team.leader));
    sr_cell_copy(&merged, &cell, V::held());
    if (team.lanes > 1)
        merge_cells_in_block<V, OneColumn>(&merged, team, role.width);
    if (role.leads && holder_of(node) == no_holder)
        deliver_box<V>(merged, role);
    else if (role.leads)
        sr_cell_store(&merged, V::used(), &run.handle[team.leader], role.slot(node.first));
}

// Counts the run in, and merges and climbs for as long as it is the last to arrive.
template <class V, bool OneColumn>
SR_COLD void climb() {
    for (sr_node node = parent_of(sr_leaf(&run.part, block_number())); arrive(node); node = parent_of(node)) {
        Uninitialized<sr_cell> left;
        Outcome outcome = unproven;
        if constexpr (V::tuned)
            if (run.part.length <= UINT32_MAX)
                outcome = merge_fast<V, OneColumn>(node, &left.item);
        if (outcome == unproven)
            merge_exactly<V, OneColumn>(node);
        else if (outcome == left_to_deliver)
            deliver_box<V>(left.item, ThreadRole(OneColumn));
        sync_block();
        if (sr_is_root(&run.part, node))
            break;
    }
    sync_block(); // all have read the part
}

#endif
