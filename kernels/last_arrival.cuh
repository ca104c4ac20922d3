// A run: its share of each task, with shared boxes parked and then merged by whichever run arrives last.
#ifndef SR_KERNELS_LAST_ARRIVAL_CUH
#define SR_KERNELS_LAST_ARRIVAL_CUH

#include "part.cuh"

SR_INLINE void take_pooled_spills() {
    uint32_t *shared = sr_box_handle(&run.launch, &run.part), handle = sr_launch_add(shared, 0);
    if (handle == SR_NO_HANDLE)
        return;
    *shared = SR_NO_HANDLE;
    run.handle[0] = handle;
    run.pooled = true;
}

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
            take_pooled_spills();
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

// Each thread adds one word of the box's full accumulator, which saves finishing in big integers unless the sum is very
// near a tie. Both halves of a word are doubles once scaled, or else overflow and leave a doubt.
template <int Levels>
SR_INLINE void add_pooled_digit(Sum<Levels> &sum) {
    if (thread_number() >= SR_SUM_DIGITS || run.handle[0] == SR_DUMP)
        return;
    uint64_t word = sr_load_fresh(sr_wide_of(&run.launch.pool, run.handle[0], SR_SUM) + thread_number());
    int exponent = ((int)thread_number() - SR_SUM_POINT) * SR_DIGIT_BITS;
    sum.add(ldexp((double)(int32_t)(word >> 32), exponent + 32));
    sum.add(ldexp((double)(uint32_t)word, exponent));
}

// The usual way to merge a node: in registers, and with a few slots in flight at once.
template <class V, bool OneColumn>
SR_COLD Outcome merge_lightly(sr_node node, sr_cell *left) {
    constexpr uint32_t batch = V::only_sums ? 3 : 1;
    const Seat seat(OneColumn);
    Light<V, true> light;
    uint32_t flags = 0;
    SR_ROLLED
    for (uint32_t first = seat.team.lane; seat.active && first < node.children; first += batch * seat.team.lanes) {
        sr_cell cells[batch];
        SR_UNROLL
        for (uint32_t k = 0, child = first; k < batch; k++, child += seat.team.lanes) {
            sr_cell_start(&cells[k], SR_NEED_ALL);
            if (child < node.children)
                sr_cell_unpack(&cells[k], V::used(), seat.slot(node.first + child * node.spacing), true);
        }
        SR_UNROLL
        for (const sr_cell &cell : cells) {
            flags |= cell.flags;
            light.take(cell, run.task.first_index + run.part.first_position);
        }
    }
    bool absorbs = OneColumn && V::only_sums && run.pooled && run.quick && closes_here(seat.cell());
    if (absorbs)
        add_pooled_digit(light.sum);
    if (any_in_block(flags))
        return in_doubt;
    Outcome outcome = settle<V, OneColumn>(light, holder_of(node), run.part.first_position,
                                           V::only_sums && (absorbs || !run.pooled), left);
    if (absorbs && outcome != in_doubt && seat.leads) {
        run.handle[0] = SR_NO_HANDLE;
        run.pooled = false;
    }
    return outcome;
}

template <class V, bool OneColumn>
SR_COLD void merge_exactly(sr_node node) {
    const Seat seat(OneColumn);
    const Team team = seat.team;
    sr_cell cell, merged; // calls take the address of the second, while the first can stay in registers
    sr_cell_start(&cell, V::needs);
    for (uint32_t child = team.lane; seat.active && child < node.children; child += team.lanes)
        sr_cell_merge_stored(&cell, V::used(), seat.slot(node.first + child * node.spacing), &run.launch.pool,
                             spill_of(team.leader));
    sr_cell_copy(&merged, &cell, V::needs);
    if (team.lanes > 1)
        merge_cells_in_block<V, OneColumn>(&merged, team, seat.width);
    if (seat.leads && holder_of(node) == no_holder)
        deliver_box<V>(merged, seat);
    else if (seat.leads)
        sr_cell_store(&merged, V::used(), &run.handle[team.leader], seat.slot(node.first));
}

// Counts the run in, and merges and climbs for as long as it is the last to arrive.
template <class V, bool OneColumn>
SR_COLD void climb() {
    for (sr_node node = parent_of(sr_leaf(&run.part, block_number())); arrive(node); node = parent_of(node)) {
        Room<sr_cell> left;
        Outcome outcome = in_doubt;
        if constexpr (V::tuned)
            if (run.part.length <= UINT32_MAX)
                outcome = merge_lightly<V, OneColumn>(node, &left.item);
        if (outcome == in_doubt)
            merge_exactly<V, OneColumn>(node);
        else if (outcome == left_to_deliver)
            deliver_box<V>(left.item, Seat(OneColumn));
        sync_block();
        if (sr_is_root(&run.part, node))
            break;
    }
    sync_block(); // all have read the part
}

SR_COLD void hold_whole(uint64_t number) {
    sr_box box = sr_box_of(&run.task, number);
    run.part = {box, box.begin, box.end - box.begin, block_number(), 1};
    run.pooled = false;
}

template <class V, class Span>
SR_INLINE void reduce_whole_box(uint64_t box) {
    if (thread_number() == 0)
        hold_whole(box);
    sync_block();
    reduce_part<V, Span>();
}

template <class V, class Span>
SR_INLINE void reduce_shared_box(const sr_part &part) {
    if (thread_number() == 0) {
        run.part = part;
        run.pooled = false;
    }
    sync_block();
    reduce_part<V, Span>();
    climb<V, Span::contiguous>();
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
    run.task_number = 0;
    if (run.launch.task_count == 1) // begin_task has the line from its own copy, which saves a trip to memory
        return;
    run.line = sr_line_of(&run.launch);
    run.task_number = sr_task_at(&run.launch, sr_run_start(run.line, block_number()));
}

SR_COLD void begin_task() {
    if (run.launch.task_count == 1)
        run.line = sr_line_ending_with(&run.task, run.launch.runs);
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
            reduce_shared_box<V, Span<V>>(run.share.part[i]);
        if (run.share.first_whole < run.share.end_whole)
            Whole::reduce((uint32_t)run.share.first_whole, (uint32_t)run.share.end_whole);
        sync_block();
        for (uint32_t i = 0; i < run.long_boxes; i++)
            reduce_whole_box<V, Span<V>>(run.long_box[i]);
    } while (run.has_task);
    if (thread_number() == 0 && run.launch.records) {
        run.record.end = nanoseconds();
        run.launch.records[block_number()] = run.record;
    }
}

#endif
