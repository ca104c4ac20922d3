// A run: its share of each task, as parts of shared boxes and as whole ones.
#ifndef SR_KERNELS_REDUCE_RUN_CUH
#define SR_KERNELS_REDUCE_RUN_CUH

#include "block/last_arrival.cuh"
#include "core/plan/gpu_shapes.h"

template <class V>
struct Segments;

SR_COLD void hold_whole(uint64_t number) {
    sr_box box = sr_box_of(&run.task, number);
    run.part = {box, box.begin, box.end - box.begin, block_number(), 1};
    run.has_shared_spills = false;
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
        run.has_shared_spills = false;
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

// Lanes take turns to read an argument, so each warp has only a few of its words.
SR_INLINE void copy_launch(const sr_launch &launch) {
    static_assert(sizeof launch / 8 <= SR_BLOCK, "one word to a thread");
    const uint32_t word = thread_number() % SR_WARP * (SR_BLOCK / SR_WARP) + thread_number() / SR_WARP;
    if (word < sizeof launch / 8)
        reinterpret_cast<uint64_t *>(&run.launch)[word] = reinterpret_cast<const uint64_t *>(&launch)[word];
    sync_block();
}

SR_INLINE const sr_task &task_numbered(uint32_t number) {
    return run.launch.tasks ? run.launch.tasks[number] : run.launch.lone_task;
}

// The second and third warp take a byte each, while the first is busy with begin_task.
SR_INLINE void read_ends() {
    const sr_task &task = run.task;
    const uint32_t array = thread_number() / SR_WARP - 1, own = thread_number() % SR_WARP;
    if (!task.end || array > (task.y != nullptr))
        return;
    const uint64_t size = sr_dtype_size(run.launch.spec.dtype), end = task.end * size;
    const uint64_t byte = own % sizeof(Vector) + (own < sizeof(Vector) ? 0 : (end - 1) & ~(sizeof(Vector) - 1));
    const auto *bytes = static_cast<const uint8_t *>(array ? task.y : task.x);
    reinterpret_cast<uint8_t *>(run.ends[array])[own] =
        byte >= task.lead * size && byte < end ? read_only(bytes + byte) : 0;
}

SR_COLD void begin_run() {
    if (run.launch.own_spills) {
        run.spills = block_number() * run.launch.own_spills;
        run.launch.pool.used = &run.spills;
        run.launch.pool.capacity = run.spills + run.launch.own_spills;
    }
    run.record = {nanoseconds(), 0, 0, 0, 0, 0};
    run.task_number = 0;
    if (run.launch.task_count == 1) // begin_task has the line from its own copy, which saves a trip to memory
        return;
    run.line = sr_line_of(&run.launch);
    run.task_number = sr_task_at(&run.launch, sr_run_start(run.line, block_number()));
}

SR_INLINE void note_strides() {
    const sr_task &task = run.task;
    run.outer_stride = sr_outer_stride(&task);
    const uint64_t starts = task.lead | sr_position_stride(&task) | run.outer_stride;
    run.has_aligned_rows = starts % sizeof(Vector) == 0 && task.width % SR_WARP == 0 && !task.column_gap &&
                           !task.kept_rank && !task.reduced_rank;
    run.skips_stretches = !SR_FULL_CELL && run.launch.shape == SR_SHAPE_COLUMNS && sr_skips_stretches(&task);
    if (run.skips_stretches) {
        run.stretch_gap = (uint32_t)(task.dims[task.kept_rank].stride - task.stretch * task.columns);
        run.by_stretch = Divider::by(task.stretch);
    }
}

SR_COLD void begin_task() {
    if (run.launch.task_count == 1)
        run.line = sr_line_ending_with(&run.task, run.launch.runs);
    sr_share_of(&run.share, &run.task, run.line, block_number());
    const sr_spec &spec = run.launch.spec;
    run.long_boxes = 0;
    note_strides();
    run.finishes_fast = !spec.partial && !spec.divides && run.task.carried < run.task.closed && spans_reach_all();
    run.is_rough = has_rough_op(spec);
    run.wants_indices = sr_gives_indices(&spec);
    const auto type = (sr_dtype)spec.finish[0].type;
    run.plain_sum = spec.accumulators == SR_ACC_SUM && (type == SR_F32 || type == SR_F64) ? type : SR_NO_DTYPE;
    run.has_task = sr_run_reaches(&run.launch, run.line, block_number(), ++run.task_number);
    if (run.launch.records)
        sr_record_share(&run.record, &run.task, &run.share);
}

// Span says how the block loads a box, or is void if it never does, and Whole how the boxes that a run holds whole are
// spread over its threads. Parts come first, so that their merging overlaps other runs' work.
template <class V, class Span, class Whole>
SR_INLINE void reduce_run(const sr_launch &launch) {
    run.handle[thread_number()] = SR_NO_HANDLE;
    copy_launch(launch);
    if (thread_number() == 0)
        begin_run();
    do {
        sync_block();
        copy_with_block(run.task, task_numbered(run.task_number));
        if constexpr (V::only_sums && std::is_same_v<Whole, Segments<V>>)
            if (run.task.segments == 0) // see core/plan/streak_sums.h
                return;
        if (thread_number() == 0)
            begin_task();
        if constexpr (V::tuned)
            if (Span::contiguous)
                read_ends();
        sync_block();
#if SR_FULL_CELL
        plan_filter();
#endif
        if constexpr (!std::is_void_v<Span>)
            for (uint32_t i = 0; i < run.share.parts; i++)
                reduce_shared_box<V, Span>(run.share.part[i]);
        if (run.share.first_whole < run.share.end_whole)
            Whole::reduce((uint32_t)run.share.first_whole, (uint32_t)run.share.end_whole);
        sync_block();
        if constexpr (!std::is_void_v<Span>)
            for (uint32_t i = 0; i < run.long_boxes; i++)
                reduce_whole_box<V, Span>(run.long_box[i]);
    } while (run.has_task);
    if (thread_number() == 0 && run.launch.records) {
        run.record.end = nanoseconds();
        run.launch.records[block_number()] = run.record;
    }
}

#endif
