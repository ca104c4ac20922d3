// A run: its share of each task, with shared boxes parked and then merged by whichever run arrives last.
#ifndef SR_KERNELS_LAST_ARRIVAL_CUH
#define SR_KERNELS_LAST_ARRIVAL_CUH

#include "quick.cuh"

// The barrier gathers the block's stores, and the fence before the count releases them to the device. The fence after
// it acquires those of the runs that came before, and the second barrier passes them on to the block.
SR_INLINE bool arrive(const sr_part &part, sr_node node) {
    sync_block();
    if (thread_number() == 0) {
        fence();
        run.arrived_last = sr_arrive(&run.launch, &part, node);
        fence();
    }
    sync_block();
    return run.arrived_last;
}

// The whole block reduces what it holds of a box. With one holder, that is all of it.
template <class V, template <class> class Span>
SR_COLD void reduce_in_block(sr_part part) {
    const uint32_t width = run.task.width, column = thread_number() % width;
    const Team team = {thread_number() / width, SR_BLOCK / width, column};
    const bool active = team.lane < team.lanes && column < part.box.width, leads = active && team.lane == 0;
    sr_cell added, cell; // calls take the address of the first, while the second can stay in registers
    sr_cell_start(&added, V::needs);
    add_positions<V, Span>(added, team, active, part.box.base + column, part.box.begin, part.box.end);
    sr_cell_copy(&cell, &added, V::needs);
    cell.elements = leads ? part.box.end - part.box.begin : 0;

    sr_node node = sr_leaf(&part, block_number());
    for (;;) {
        merge_in_block<V>(cell, team, width);
        if (part.holders == 1 || sr_is_root(&part, node))
            break;
        if (leads)
            sr_cell_store(&cell, V::used(), &run.handle[column], sr_slot(&run.launch, &part, node.first, column));
        node = sr_parent(&part, node, SR_LEAST_FAN_IN * team.lanes);
        if (!arrive(part, node))
            return;
        sr_cell_start(&cell, V::needs);
        for (uint32_t child = team.lane; active && child < node.children; child += team.lanes)
            sr_cell_merge_stored(&cell, V::used(),
                                 sr_slot(&run.launch, &part, node.first + child * node.spacing, column),
                                 &run.launch.pool, spill_of(column));
    }
    sr_cell_copy(&added, &cell, V::needs);
    if (leads)
        deliver<V>(&added, part.box.cell + column, column);
    if (thread_number() == 0)
        run.record.merged += part.holders > 1;
    sync_block();
}

SR_INLINE sr_part whole_box(uint64_t number) {
    return {sr_box_of(&run.task, number), block_number(), 1};
}

// Ragged boxes longer than this are put off for the whole block. Too few fit in a run to overfill the list.
SR_INLINE uint64_t long_box_length(uint64_t least) {
    return sr_max(least, run.line.steps / SR_LONG_BOXES + 1);
}

SR_INLINE void put_off(uint64_t box) {
    run.long_box[fetch_add(&run.long_boxes, 1)] = box;
}

template <class T>
SR_INLINE void copy_with_block(T &to, const T &from) {
    static_assert(sizeof(T) % 4 == 0 && sizeof(T) / 4 <= SR_BLOCK, "one word to a thread");
    if (thread_number() < sizeof(T) / 4)
        memcpy(__builtin_assume_aligned(reinterpret_cast<char *>(&to) + 4 * thread_number(), 4),
               __builtin_assume_aligned(reinterpret_cast<const char *>(&from) + 4 * thread_number(), 4), 4);
    sync_block();
}

SR_COLD void begin_run() {
    run.record = {nanoseconds(), 0, 0, 0, 0, 0};
    run.line = sr_line_of(&run.launch);
    run.task_number = sr_task_at(&run.launch, sr_run_start(run.line, block_number()));
}

SR_COLD void begin_task() {
    sr_share_of(&run.share, &run.task, run.line, block_number());
    const sr_rules &rules = run.launch.rules;
    run.long_boxes = 0;
    run.quick = !rules.partial && run.task.carried < run.task.closed && run.task.reduced_rank == 0;
    for (uint32_t k = 0; k < rules.ops; k++)
        run.quick &= rules.type[k] != SR_F16 && rules.type[k] != SR_BF16;
    run.plain_sum = rules.needs == SR_NEED_SUM ? (sr_dtype)rules.type[0] : SR_NO_DTYPE;
    run.has_task = sr_run_reaches(&run.launch, run.line, block_number(), ++run.task_number);
    if (run.launch.records)
        sr_record_share(&run.record, &run.task, &run.share);
}

// Span says how elements are loaded, and Whole how the boxes that a run holds whole are spread over its threads.
// Parts come first, so that their merging overlaps other runs' work.
template <class V, template <class> class Span, class Whole>
SR_INLINE void reduce_run(const sr_launch &launch) {
    run.handle[thread_number()] = SR_NO_HANDLE;
    if (thread_number() == 0) {
        run.launch = launch;
        begin_run();
    }
    do {
        sync_block();
        copy_with_block(run.task, run.launch.tasks[run.task_number]);
        if (thread_number() == 0)
            begin_task();
        sync_block();
        for (uint32_t i = 0; i < run.share.parts; i++)
            reduce_in_block<V, Span>(run.share.part[i]);
        if (run.share.first_whole < run.share.end_whole)
            Whole::reduce(run.share.first_whole, run.share.end_whole);
        sync_block();
        for (uint32_t i = 0; i < run.long_boxes; i++)
            reduce_in_block<V, Span>(whole_box(run.long_box[i]));
    } while (run.has_task);
    if (thread_number() == 0 && run.launch.records) {
        run.record.end = nanoseconds();
        run.launch.records[block_number()] = run.record;
    }
}

#endif
