// Equal cells along the last axis: whole arrays, long rows and short rows.
#include "last_arrival.cuh"
#include "small.cuh"

namespace {

template <class V>
struct Rows {
    using Walk = VectorWalk<V>;

    static SR_MEMBER void reduce_whole(uint64_t first, uint64_t end) {
        if constexpr (V::only_sums) {
            constexpr int longest = V::per_vector > 4 ? V::per_vector : 4;
            if (all_small<V>(longest))
                return reduce_small_cells < V, longest, V::per_vector == 4 ? 4 : 2 > (first, end);
        }
        uint32_t lanes = run.task.lanes;
        if (lanes > SR_WARP) {
            for (uint64_t row = first; row < end; row++)
                reduce_in_block<V, Walk>(whole_box(row));
            return;
        }
        uint32_t team = thread_number() / lanes, in_warp = thread_number() % SR_WARP / lanes;
        for (uint64_t row = first + team; row - in_warp < end; row += SR_BLOCK / lanes)
            reduce_in_warp<V>(lanes, row < end, row, sr_outer_offset(&run.task, row), 0, run.task.length);
    }
};

} // namespace

#define SR_DEFINE(name, dtype, needs, blocks)                                                                          \
    SR_KERNEL(name, blocks)(sr_launch launch) {                                                                        \
        reduce_run<Variant<dtype, needs>, Rows>(launch);                                                               \
    }
SR_ROW_KERNELS(SR_DEFINE)
