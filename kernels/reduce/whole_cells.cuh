// Cells that a run holds whole and closes need no exact state, only a bound on the error that is small enough to round
// by. They go from a fast accumulator straight to their results, and are reduced again in the rare other case.
#ifndef SR_KERNELS_REDUCE_WHOLE_CELLS_CUH
#define SR_KERNELS_REDUCE_WHOLE_CELLS_CUH

#include "accumulate/basic_results.cuh"
#include "accumulate/rough_results.cuh"
#include "block/merge.cuh"

// Sums of floats never round to zero, so ends that round to equal values have the same bits as the upper one.
SR_INLINE bool write_plain_sum(BoundedSum<1> sum, uint32_t number) {
    if (run.plain_sum == SR_F64) {
        reinterpret_cast<double *>(run.task.results)[number] = sum.up;
        return sum.error_bound() == 0;
    }
    reinterpret_cast<float *>(run.task.results)[number] = (float)sum.up;
    return (float)sum.up - (float)sum.down == 0;
}

SR_INLINE bool closes_here(uint32_t cell) {
    return cell >= run.task.carried && cell < run.task.closed;
}

// It may write wrong results before it returns false. Place 0 has the position `origin`.
template <class V, bool Extended>
SR_INLINE bool write_results(const FastAccumulator<V, Extended> &fast, uint32_t number, uint32_t length,
                             uint64_t origin) {
    const sr_spec &spec = run.launch.spec;
    if constexpr (V::only_sums && V::narrow && !Extended) {
        if (run.plain_sum)
            return write_plain_sum(fast.sum, number);
        if (run.is_rough)
            return RoughOp(length).write<SR_DIVIDE>(number, fast.sum, {});
    } else if constexpr (V::only_sums) {
        if (run.plain_sum && (fast.nans == 0 || spec.skip_nan))
            return Result{run.task.results, number}.write_interval(fast.sum.interval(), run.plain_sum) &&
                   sr_is_finite(fast.error_bound());
    }
    report_nans(fast.nans);
    return sr_is_finite(fast.error_bound()) & write_ops(WholeCell<V, Extended>{{fast, length, origin}}, number);
}

template <class V, bool Extended, class Span>
SR_INLINE void add_span(FastAccumulator<V, Extended> &fast, const Span &span) {
    const NanFilter<V> filter(false);
    visit_all(span, [&](auto &&...elements) { fast.add(elements..., filter); });
}

// Teams of `lanes` neighbouring lanes each take a cell of one span, which is empty if the team is not `active`.
// The whole warp calls it. True in the first lane of a team that failed.
template <class V, bool Extended, class Span>
SR_INLINE bool fails_fast(const Span &span, uint32_t lanes, bool active, uint32_t number, uint32_t length) {
    FastAccumulator<V, Extended> fast;
    add_span(fast, span);
    fast.merge_in_warp(lanes);
    return active && (thread_number() & (lanes - 1)) == 0 && !write_results(fast, number, length, span.origin);
}

// A warp goes through a run's whole cells in rounds. Cells provides, for the whole warp to call:
//   template <bool Extended> uint32_t attempt(uint32_t round, uint32_t wanted, Cursor &): gives the lanes that failed
//   Cursor: what one attempt leaves to the next
//   void redo(uint32_t round, uint32_t wanted): the exact path
// Cell numbers are under SR_LAUNCH_CELLS, and are kept in 32 bits to save registers.
// `wanted` has a bit for each lane whose cell is still to be done, and rounds are `step` apart.
struct Progress {
    uint32_t round;
    uint32_t wanted; // SR_ALL_LANES in a new round
    bool failed;
};

// Narrows a run's cells to a warp's own neighbouring ones, cutting at multiples of `grain`.
SR_INLINE void take_warp_share(uint32_t &first, uint32_t &end, uint32_t grain) {
    constexpr uint32_t warps = SR_BLOCK / SR_WARP;
    uint64_t grains = (end - first + grain - 1) / grain, warp = thread_number() / SR_WARP;
    end = (uint32_t)sr_min(end, first + grains * (warp + 1) / warps * grain);
    first += (uint32_t)(grains * warp / warps * grain);
}

template <bool Extended, class Cells>
SR_COLD Progress attempt_rounds(Cells cells, uint32_t round, uint32_t end, uint32_t wanted) {
    typename Cells::Cursor cursor;
    SR_ROLLED
    for (; round < end; round += cells.step, wanted = SR_ALL_LANES)
        if (uint32_t failed = cells.template attempt<Extended>(round, wanted, cursor))
            return {round, failed, true};
    return {round, SR_ALL_LANES, false};
}

// After a failure the extended tier stays on for a while, and for twice as long each time.
template <class V, class Cells>
SR_INLINE void reduce_rounds(const Cells &cells, uint32_t round, uint32_t end) {
    Progress progress = {round, SR_ALL_LANES, false};
    for (uint32_t extended_rounds = 2; progress.round < end;
         extended_rounds += extended_rounds < 256 ? extended_rounds : 0) {
        if constexpr (V::tuned) {
            if (run.finishes_fast && !has_missing())
                progress = attempt_rounds<false>(cells, progress.round, end, SR_ALL_LANES);
            if (run.finishes_fast)
                progress = attempt_rounds<true>(cells, progress.round,
                                                (uint32_t)sr_min(end, progress.round + extended_rounds * cells.step),
                                                progress.wanted);
        }
        if (progress.failed || !V::tuned || !run.finishes_fast) {
            sync_warp(); // orders the wrong results before the right ones
            cells.redo(progress.round, progress.wanted);
            progress = {progress.round + cells.step, SR_ALL_LANES, false};
        }
    }
}

#endif
