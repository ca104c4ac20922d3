// From a full accumulator straight to the results of a whole cell, by the bounds on its sums.
#ifndef SR_KERNELS_ACCUMULATE_FULL_RESULTS_CUH
#define SR_KERNELS_ACCUMULATE_FULL_RESULTS_CUH

#include "accumulate/full_accumulator.cuh"

template <class Value>
SR_INLINE bool round_ratio(const FullAccumulator<Value> &fast, sr_finish op, uint64_t *bits) {
    sr_ball top = {}, first = {}, term = {}, product = {};
    SR_ROLLED
    for (int k = 0; k < 3; k++) {
        top = first;
        first = term;
        const int atoms = sr_term_of(op.source, k);
        SR_ROLLED
        for (int i = 0; i < 4 && sr_atom_of(atoms, i) != SR_ATOM_0; i++) {
            const int atom = sr_atom_of(atoms, i);
            const sr_ball factor =
                atom < SR_ATOM_0 ? fast.sums.ball_of(atom) : sr_ball_of_whole(atom, fast.taken, run.launch.spec.ddof);
            if (!sr_ball_take_atom(&term, &product, i, atom, factor))
                return false;
        }
    }
    return sr_ratio_of_balls(top, first, term, op, bits);
}

template <class Value>
SR_INLINE bool write_sum(const FullAccumulator<Value> &fast, sr_finish op, void *result) {
    const uint64_t ddof = run.launch.spec.ddof;
    const auto type = (sr_dtype)op.type;
    uint64_t bits;
    if (op.kind == SR_OF_RATIO) {
        if (!round_ratio(fast, op, &bits))
            return false;
    } else if (sr_result_saw(op, sr_flags_of_nans(&run.launch.spec, fast.nans), fast.taken, ddof)) {
        sr_put_special(result, type, SR_SAW_NAN);
        return true;
    } else {
        sr_ball ball = fast.sums.ball_of(op.source);
        if (type == SR_I192) {
            sr_put_integer(result, ball.high, ball.low);
            return ball.radius == 0 && fabs(ball.high) <= 0x1p64;
        }
        if (!sr_ball_apply(&ball, fast.sums.x_sum.ball(), SR_ACC_BASIC, op.steps, fast.taken, ddof) ||
            !sr_ball_round(ball, type, &bits))
            return false;
    }
    sr_put_bits(result, type, bits);
    return true;
}

// It may write wrong results before it returns false. Place 0 has the index `origin`.
template <class Value>
SR_INLINE bool write_full_results(const FullAccumulator<Value> &fast, uint32_t number, uint64_t origin) {
    const sr_spec &spec = run.launch.spec;
    SR_ROLLED
    for (uint32_t k = 0; k < spec.ops; k++) {
        const sr_finish op = spec.finish[k];
        const uint32_t size = (k + 1 < spec.ops ? spec.before[k + 1] : spec.result_bytes) - spec.before[k];
        uint8_t *result = run.task.results + spec.before[k] * run.task.capacity + (uint64_t)number * size;
        if (op.steps & SR_UNDEFINED) {
            sr_put_special(result, (sr_dtype)op.type, SR_SAW_NAN);
        } else if (op.kind == SR_OF_COUNTER) {
            *reinterpret_cast<uint64_t *>(result) = fast.counter(op.source);
        } else if (op.kind == SR_OF_EXTREME || op.kind == SR_OF_INDEX) {
            const sr_extreme best = fast.extreme(op.source, origin);
            if (op.kind == SR_OF_EXTREME && op.source == SR_MAX_GAP)
                sr_finish_gap(best, (sr_dtype)op.type, result);
            else
                sr_finish_extreme(best, op, result);
        } else if (!write_sum(fast, op, result)) {
            return false;
        }
    }
    return true;
}

#endif
