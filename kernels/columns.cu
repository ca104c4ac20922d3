// Any geometry: columns, middle axes, and segments whose rows are vectors.
#include "last_arrival.cuh"
#include "small.cuh"

namespace {

template <class V>
struct Columns {
    using Walk = StridedWalk<V>;

    // Narrow boxes sit side by side in the block.
    static SR_MEMBER void reduce_whole(uint64_t first, uint64_t end) {
        const sr_task &task = run.task;
        if constexpr (V::only_sums) {
            if (all_small<V>(SR_SMALL_CELL)) {
                sr_box last = sr_box_of(&task, end - 1);
                return reduce_small_cells < V, SR_SMALL_CELL,
                       V::narrow ? 2 : 1 > (sr_box_of(&task, first).cell, last.cell + last.width);
            }
        }
        const Seat seat(task.width, task.lanes);
        uint32_t boxes = SR_BLOCK / (task.width * task.lanes);
        uint64_t longest = task.offsets && boxes > 1 ? long_box_length(SR_THREAD_SEGMENT * task.lanes) : UINT64_MAX;
        for (; first < end; first += boxes) {
            bool active = seat.taken && first + seat.box < end;
            sr_box box = sr_box_of(&task, active ? first + seat.box : first);
            if (active && box.end - box.begin > longest) {
                if (seat.column == 0 && seat.team.lane == 0)
                    put_off(first + seat.box);
                active = false;
            }
            active = active && seat.column < box.width;
            sr_cell cell;
            sr_cell_start(&cell, V::needs);
            if (active)
                Walk::positions(cell, seat.team, box.base + seat.column, box.begin, box.end);
            merge_in_block<V>(cell, seat);
            cell.elements = box.end - box.begin;
            if (active && seat.team.lane == 0)
                deliver<V>(cell, box.cell + seat.column, seat.team.leader);
            if (task.lanes > 1)
                sync_block(); // the leaders are done with the handles
        }
    }
};

} // namespace

#define SR_DEFINE(name, dtype, needs, blocks)                                                                          \
    SR_KERNEL(name, blocks)(sr_launch launch) {                                                                        \
        reduce_run<Variant<dtype, needs>, Columns>(launch);                                                            \
    }
SR_COLUMN_KERNELS(SR_DEFINE)
