// Equal cells along the last axis: whole arrays, long rows and short rows.
#include "last_arrival.cuh"
#include "short_sums.cuh"

namespace {

// A round is the rows from that number on, one for each team of the warp.
template <class V>
struct Rows {
    uint64_t end;
    uint32_t step, lanes;

    SR_MEMBER uint64_t row_of(uint64_t round) const { return round + (thread_number() % SR_WARP >> lowest_bit(lanes)); }

    SR_MEMBER bool is_active(uint64_t row, uint32_t wanted) const {
        return row < end && wanted >> (thread_number() % SR_WARP & ~(lanes - 1)) & 1;
    }

    // Short rows give a thread too few loads to cover the latency of memory, so they are fetched ahead.
    template <bool Sturdy>
    SR_MEMBER uint32_t attempt(uint64_t round, uint32_t wanted) const {
        constexpr uint32_t size = sizeof(typename V::Stored);
        auto length = (uint32_t)run.task.length;
        uint64_t row = row_of(round), at = row * length;
        bool active = is_active(row, wanted);
        uint32_t ahead = length * size <= 32 ? SR_AHEAD_BYTES / 16 : step;
        if (length * size <= 128 && row + ahead < end)
            prefetch(static_cast<const char *>(run.task.x) + (at + ahead * length) * size);
        VectorSpan<V> span(at, 0, active ? length : 0, thread_number() & (lanes - 1), lanes);
        return votes(fails_quickly<V, Sturdy>(span, lanes, active, row, length));
    }

    SR_MEMBER void load_short(float (&x)[4], uint64_t row) const {
        auto length = (uint32_t)run.task.length;
        Vector vector = {};
        if (length == 4)
            vector = read_only(static_cast<const Vector *>(run.task.x) + row);
        SR_UNROLL
        for (uint32_t j = 0; j < 4; j++)
            x[j] = length == 4 ? V::element(vector, j) : j < length ? V::load(run.task.x, row * length + j) : 0;
    }

    SR_MEMBER void redo(uint64_t round, uint32_t wanted) const {
        uint64_t row = row_of(round);
        reduce_in_warp<V>(lanes, is_active(row, wanted), row, sr_outer_offset(&run.task, row), 0, run.task.length);
    }

    static SR_MEMBER void reduce(uint64_t first, uint64_t end) {
        uint32_t lanes = run.task.lanes;
        uint64_t length = run.task.length;
        if constexpr (V::only_sums && V::dtype == SR_F32)
            if (ShortSums<V, Rows, 4, 4>::fit())
                return ShortSums<V, Rows, 4, 4>{{end, SR_BLOCK, 1}}.reduce(first);
        if (lanes > SR_WARP || length > longest_span / SR_BLOCK || (V::tuned && !run.quick && length >= SR_BLOCK_ROW)) {
            for (uint64_t row = first; row < end; row++)
                reduce_whole_box<V, VectorSpan<V>>(row);
            return;
        }
        reduce_rounds<V>(Rows{end, SR_BLOCK / lanes, lanes}, first + thread_number() / SR_WARP * (SR_WARP / lanes),
                         end);
    }
};

} // namespace

#define SR_DEFINE(name, dtype, needs, blocks)                                                                          \
    SR_KERNEL(name, blocks)(sr_launch launch) {                                                                        \
        reduce_run<Variant<dtype, needs>, VectorSpan, Rows<Variant<dtype, needs>>>(launch);                            \
    }
SR_ROW_KERNELS(SR_DEFINE)
