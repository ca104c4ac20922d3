// Cells that a run holds whole and closes need no exact state, only a bound on the error that is small enough to round
// by. They go from a fast accumulator straight to their results, and are reduced again in the rare other case.
#ifndef SR_KERNELS_REDUCE_WHOLE_CELLS_CUH
#define SR_KERNELS_REDUCE_WHOLE_CELLS_CUH

#include "block/merge.cuh"

SR_INLINE bool write_ball(sr_ball ball, sr_dtype type, void *column, uint32_t number) {
    uint64_t bits;
    bool settled = type == SR_F32 ? sr_ball_round(ball, SR_F32, &bits) : sr_ball_round(ball, SR_F64, &bits);
    if (type == SR_F32)
        static_cast<uint32_t *>(column)[number] = (uint32_t)bits;
    else
        static_cast<uint64_t *>(column)[number] = bits;
    return settled && fabs(ball.high) < SR_LARGEST_ADDEND;
}

SR_INLINE void write_float(double value, sr_dtype type, void *column, uint32_t number) {
    if (type == SR_F32)
        static_cast<uint32_t *>(column)[number] = value == value ? sr_float_bits((float)value) : 0x7fc00000;
    else
        static_cast<double *>(column)[number] = value;
}

SR_INLINE uint32_t flags_of(uint32_t nans) {
    return nans && !run.launch.spec.skip_nan ? (uint32_t)SR_SAW_NAN : sr_flags_of_nans(&run.launch.spec, nans);
}

template <class V, bool Extended>
SR_INLINE bool write_op(const FastAccumulator<V, Extended> &fast, sr_finish op, void *column, uint32_t number,
                        uint32_t length, uint64_t origin) {
    const sr_spec &spec = run.launch.spec;
    auto type = (sr_dtype)op.type;
    uint32_t n = length - (spec.skip_nan ? fast.nans : 0);
    if (op.kind == SR_OF_COUNTER) {
        static_cast<uint64_t *>(column)[number] = op.source == SR_ELEMENTS ? n : fast.nans;
        return true;
    }
    if (fast.ranges && op.kind != SR_OF_SUM) {
        bool smallest = op.source == SR_MIN;
        if (op.kind == SR_OF_INDEX)
            static_cast<uint64_t *>(column)[number] =
                run.task.first_index + origin + (smallest ? fast.least.place : fast.most.place);
        else
            write_float(value_of_rank(smallest ? ~fast.least.rank : fast.most.rank), type, column, number);
        return smallest ? fast.least.found() : fast.most.found();
    }
    if (sr_result_saw(op, flags_of(fast.nans), n, spec.ddof)) {
        write_float(SR_NAN, type, column, number);
        return !run.launch.check_finite;
    }
    sr_ball plain = fast.sum.ball(), ball = plain;
    if (fast.multiplies && (!fast.sums || op.source != SR_SUM))
        ball = fast.products.ball();
    return (fast.sums || fast.multiplies) && sr_ball_apply(&ball, plain, V::accumulators, op.steps, n, spec.ddof) &&
           write_ball(ball, type, column, number);
}

// A whole number of under 180 bits, from a few terms that are whole numbers.
template <bool Long>
struct IntegerDigits {
    int64_t digit[3] = {}; // of 60 bits, with no carries

    SR_MEMBER void add(double term) {
        SR_UNROLL
        for (int k = Long ? 2 : 1; k >= 0; k--) {
            const double unit = k == 2 ? 0x1p120 : k ? 0x1p60 : 1;
            const auto own = (int64_t)(term * (1 / unit));
            digit[k] += own;
            term -= (double)own * unit;
        }
    }

    SR_MEMBER void write(void *column, uint32_t number) const {
        const sr_i128 low = digit[1] * ((sr_i128)1 << 60) + digit[0],
                      high = (low >> 64) + digit[2] * ((sr_i128)1 << 56);
        static_cast<sr_i192 *>(column)[number] = {{(uint64_t)low, (uint64_t)high, (uint64_t)(high >> 64)}};
    }
};

template <class Value>
SR_INLINE bool write_extreme(const Extremes<Value> &extremes, sr_finish op, void *column, uint32_t number,
                             uint64_t origin) {
    const sr_extreme best = extremes.get(op.source, run.task.first_index + origin);
    const double sign = sr_extreme_sign(op.source), high = sign * sr_unrank(best.rank), low = sign * best.low;
    if (op.kind == SR_OF_INDEX)
        static_cast<int64_t *>(column)[number] = best.index;
    else if (op.type == SR_I192)
        static_cast<sr_i192 *>(column)[number] = sr_i192_of(extremes.seen ? sr_number_to_integer({high, low}) : 0);
    else
        write_float(std::is_integral_v<Value> && op.type == SR_F32 ? sr_odd_sum(high, low) : high, (sr_dtype)op.type,
                    column, number);
    return extremes.seen;
}

template <sr_dtype Class, bool Extended>
SR_INLINE bool write_op(const FastAccumulator<Config<Class, SR_TUNED_FLEXIBLE>, Extended> &fast, sr_finish op,
                        void *column, uint32_t number, uint32_t length, uint64_t origin) {
    const sr_spec &spec = run.launch.spec;
    uint32_t n = length - (spec.skip_nan ? fast.nans : 0);
    if (op.kind == SR_OF_COUNTER) {
        static_cast<uint64_t *>(column)[number] = op.source == SR_ELEMENTS   ? n
                                                  : op.source == SR_NANS     ? fast.nans
                                                  : op.source == SR_NONZEROS ? fast.counted_nonzeros()
                                                                             : 0;
        return true;
    }
    if (op.kind != SR_OF_SUM)
        return write_extreme(fast.extremes, op, column, number, origin);
    if (sr_result_saw(op, flags_of(fast.nans), n, spec.ddof)) {
        if (op.type != SR_I192)
            write_float(SR_NAN, (sr_dtype)op.type, column, number);
        return !run.launch.check_finite && op.type != SR_I192;
    }
    if (Class != SR_F32 && Class != SR_F64 && op.type == SR_I192) {
        IntegerDigits<Class == SR_I64> digits;
        if (fast.error_bound() != 0)
            return false;
        fast.sums.for_sums(1U << op.source,
                           [&](int, const auto &sum) { sum.for_terms([&](double term) { digits.add(term); }); });
        digits.write(column, number);
        return true;
    }
    sr_ball plain = fast.sums.sum.ball(), ball = plain;
    fast.sums.for_sums(1U << op.source & ~SR_ACC_SUM, [&](int, const auto &sum) { ball = sum.ball(); });
    return sr_ball_apply(&ball, plain, SR_TUNED_FLEXIBLE, op.steps, n, spec.ddof) &&
           write_ball(ball, (sr_dtype)op.type, column, number);
}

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
    } else if constexpr (V::only_sums) {
        if (run.plain_sum && (fast.nans == 0 || spec.skip_nan))
            return write_ball(fast.sum.ball(), run.plain_sum, run.task.results, number) &&
                   sr_is_finite(fast.error_bound());
    }
    bool settled = sr_is_finite(fast.error_bound()) && !(fast.nans && !spec.skip_nan && run.launch.check_finite);
    SR_ROLLED
    for (uint32_t k = 0; k < spec.ops; k++)
        settled &= write_op(fast, spec.finish[k], run.task.results + spec.before[k] * run.task.capacity, number, length,
                            origin);
    return settled;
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
