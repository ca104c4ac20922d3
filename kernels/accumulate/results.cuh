// From a fast accumulator straight to the results of a whole cell, by the bounds on its sums. A function that is false
// may have written wrong results, and the cell is then reduced again exactly.
//
// A Cell is a view of one accumulator. It gives:
//   accumulators                the most that it holds
//   count(), nans(), counter(tag), has_nans_that_take_part()
//   interval_of(tag)            of a sum
//   write_integer(tag, result)  the same, exactly, if `has_integers`
//   write_extreme(op, result)
#ifndef SR_KERNELS_ACCUMULATE_RESULTS_CUH
#define SR_KERNELS_ACCUMULATE_RESULTS_CUH

#include "block/run_state.cuh"

// Where an op's result goes.
struct Result {
    uint8_t *column;
    uint32_t number;

    template <class Type>
    SR_MEMBER Type &as() const {
        return reinterpret_cast<Type *>(column)[number];
    }

    SR_MEMBER void *of_type(sr_dtype type) const { return column + (uint64_t)number * sr_dtype_size(type); }

    SR_MEMBER void write_float(double value, sr_dtype type) const {
        if (type == SR_F64)
            as<double>() = value;
        else if (type == SR_F32)
            as<uint32_t>() = value == value ? sr_float_bits((float)value) : 0x7fc00000;
        else
            as<uint16_t>() = (uint16_t)(value == value ? sr_narrow(value, type) : sr_nan_bits(type));
    }

    SR_MEMBER void write_integer(sr_number value) const { as<sr_i192>() = sr_i192_of(sr_number_to_integer(value)); }

    // The high part of the value is the whole of it, rounded.
    SR_MEMBER void write_extreme(sr_finish op, sr_number value, uint64_t index) const {
        if (op.kind == SR_OF_INDEX)
            as<uint64_t>() = index;
        else if (op.type == SR_I192)
            write_integer(value);
        else
            write_float(op.type == SR_F64 || value.low == 0 ? value.high : sr_odd_sum(value.high, value.low),
                        (sr_dtype)op.type);
    }

    SR_MEMBER bool write_interval(sr_interval interval, sr_dtype type) const {
        uint64_t bits;
        bool settled;
        if (type == SR_F64) {
            settled = sr_interval_round(interval, SR_F64, &bits);
            as<uint64_t>() = bits;
        } else if (type == SR_F32) {
            settled = sr_interval_round(interval, SR_F32, &bits);
            as<uint32_t>() = (uint32_t)bits;
        } else {
            settled = sr_interval_round(interval, type == SR_F16 ? SR_F16 : SR_BF16, &bits);
            as<uint16_t>() = (uint16_t)bits;
        }
        return settled && fabs(interval.high) < SR_LARGEST_ADDEND;
    }
};

// For a cell that has so many NaNs, and does not take the exact path.
SR_INLINE void report_nans(uint32_t nans) {
    if (nans && !run.launch.spec.skip_nan && run.task.findings && !(run.task.findings->flags & SR_SAW_NAN))
        sr_launch_or(&run.task.findings->flags, SR_SAW_NAN);
}

// A NaN that takes part must be reported, if the launch checks for those.
template <class Cell>
SR_INLINE bool write_nan(Result result, sr_dtype type) {
    if constexpr (Cell::accumulators & SR_ACC_FULL) { // it is given no NaN that takes part
        sr_put_special(result.of_type(type), type, SR_SAW_NAN);
        return true;
    }
    if (Cell::has_integers && type == SR_I192)
        return false;
    result.write_float(SR_NAN, type);
    return !run.launch.check_finite;
}

template <class Cell>
SR_INLINE bool write_sum(const Cell &cell, sr_finish op, Result result) {
    const sr_spec &spec = run.launch.spec;
    const auto type = (sr_dtype)op.type;
    const uint32_t flags = cell.has_nans_that_take_part() ? (uint32_t)SR_SAW_NAN : sr_flags_of_nans(&spec, cell.nans());
    if (sr_result_saw(op, flags, cell.count(), spec.ddof))
        return write_nan<Cell>(result, type);
    if constexpr (Cell::has_integers)
        if (type == SR_I192)
            return cell.write_integer(op.source, result);
    sr_interval interval = cell.interval_of(op.source);
    const sr_interval plain = op.steps & SR_CENTRE ? cell.interval_of(SR_SUM) : interval;
    return sr_interval_apply(&interval, plain, Cell::accumulators, op.steps, cell.count(), spec.ddof) &&
           result.write_interval(interval, type);
}

// From the two extremes as doubles, which 64-bit integers are not.
template <class Cell>
SR_INLINE bool write_range(const Cell &cell, sr_finish op, Result result) {
    const sr_dtype dtype = run.launch.spec.dtype, type = (sr_dtype)op.type;
    double most = SR_NAN, least = SR_NAN;
    auto find = [&](uint8_t extreme, double &value) {
        alignas(double) uint8_t bytes[sizeof value] = {};
        const bool is_there = cell.write_extreme({SR_OF_EXTREME, extreme, 0, SR_F64, 0}, {bytes, 0});
        memcpy(&value, bytes, sizeof value);
        return is_there;
    };
    const bool found = find(SR_MAX, most) && find(SR_MIN, least);
    if (!found || !(fabs(most - least) < SR_LARGEST_ADDEND) || dtype == SR_I64 || dtype == SR_U64)
        return false;
    if (type == SR_I192)
        result.as<sr_i192>() = sr_i192_of((int64_t)(most - least));
    else
        result.write_float(type == SR_F64 ? most - least : sr_odd_sum(most, -least), type);
    return true;
}

#if SR_FULL_CELL
// Of a cell that has dropped no pair but with its element.
template <class Cell>
SR_INLINE sr_interval interval_of_atom(const Cell &cell, int atom) {
    return atom < SR_COUNT
               ? cell.interval_of(atom)
               : sr_interval_of_count(sr_whole_atom(atom, cell.count(), cell.count(), run.launch.spec.ddof));
}
#endif

template <class Cell>
SR_INLINE bool write_op(const Cell &cell, sr_finish op, Result result) {
#if SR_FULL_CELL
    if constexpr (Cell::accumulators & SR_ACC_FULL) {
        if (op.steps & SR_UNDEFINED)
            return write_nan<Cell>(result, (sr_dtype)op.type);
        if (op.kind == SR_OF_RATIO)
            return sr_ratio_by_interval(&cell, op, result.of_type((sr_dtype)op.type));
    }
#endif
    if (op.kind == SR_OF_COUNTER) {
        result.as<uint64_t>() = op.source == SR_ELEMENTS ? cell.count() : cell.counter(op.source);
        return true;
    }
    if constexpr (Cell::accumulators & SR_ACC_MIN && Cell::accumulators & SR_ACC_MAX)
        if (op.kind == SR_OF_RANGE)
            return write_range(cell, op, result);
    if constexpr (Cell::accumulators & SR_ACC_EXTREMES)
        if (op.kind != SR_OF_SUM)
            return cell.write_extreme(op, result);
    if constexpr (Cell::accumulators & SR_ACC_SUMS)
        return write_sum(cell, op, result);
    return false;
}

template <class Cell>
SR_INLINE bool write_ops(const Cell &cell, uint32_t number) {
    const sr_spec &spec = run.launch.spec;
    bool settled = true;
    SR_ROLLED
    for (uint32_t k = 0; k < spec.ops; k++)
        settled &= write_op(cell, spec.finish[k], {run.task.results + spec.before[k] * run.task.capacity, number});
    return settled;
}

#endif
