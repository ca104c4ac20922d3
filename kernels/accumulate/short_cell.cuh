// A Cell of accumulate/results.cuh that is so short that it keeps its elements, in place of accumulators. Each op works
// out just what it needs of them, so the cell takes few registers whatever the ops are.
#ifndef SR_KERNELS_ACCUMULATE_SHORT_CELL_CUH
#define SR_KERNELS_ACCUMULATE_SHORT_CELL_CUH

#include "accumulate/batch_sums.cuh"
#include "accumulate/results.cuh"

#if SR_FULL_CELL
#include "accumulate/gaps.cuh"
#endif

template <int N>
struct ShortCell {
    static constexpr uint32_t accumulators = SR_ACC_ALL;
    static constexpr bool has_integers = true;
    double x[N], other[SR_FULL_CELL ? N : 1]; // 0 for an element that takes no part; only a full cell has partners
    uint32_t live, dropped = 0;               // a bit for each that takes part; how many were NaN or missing

    template <class Use>
    static SR_MEMBER void each(Use use) {
        SR_UNROLL
        for (int j = 0; j < N; j++)
            use(j);
    }

    // No sum of them overflows, and no product or error of one underflows. Only doubles can be so large or small.
    static SR_MEMBER bool are_ordinary(const double (&values)[N]) {
        const sr_spec &spec = run.launch.spec;
        bool ordinary = total_of<N>([&](int j) { return fabs(values[j]); }) < 0x1p280;
        if (spec.dtype == SR_F64 && spec.accumulators & SR_ACC_PRODUCTS)
            each([&](int j) { ordinary &= (values[j] == 0) | (fabs(values[j]) > 0x1p-280); });
        return ordinary;
    }

    SR_MEMBER void drop_nans(double missing) {
        each([&](int j) {
            const bool absent = (x[j] != x[j] || x[j] == missing) && live >> j & 1;
            live ^= (uint32_t)absent << j;
            dropped += absent;
            x[j] = absent ? 0 : x[j];
        });
    }

    SR_MEMBER uint32_t nans() const { return dropped; }
    SR_MEMBER bool has_nans_that_take_part() const { return dropped && !run.launch.spec.skip_nan; }
    SR_MEMBER uint32_t count() const { return count_bits(live) + (has_nans_that_take_part() ? dropped : 0); }

    SR_MEMBER uint32_t counter(int tag) const {
        uint32_t found = tag == SR_NANS || (tag == SR_NONZEROS && has_nans_that_take_part()) ? dropped : 0;
        if (tag == SR_NONZEROS)
            each([&](int j) { found += opaque(x[j]) != 0; });
#if SR_FULL_CELL
        if (tag == SR_DIFFERING)
            count_differing(copy(), plan.needs, found);
#endif
        return found;
    }

    SR_MEMBER sr_interval interval_of(int tag) const {
        if (sr_has_sum(SR_ACC_PRODUCTS, tag))
            return run.launch.spec.dtype == SR_F64 ? products<3>(tag) : products<2>(tag);
        BoundedSum<2> sum;
        const sr_factor factor = sr_factor_of(tag, 0);
        sum.high = factor_at(factor, 0) + 0.0; // never -0
        each([&](int j) { j ? sum.add(factor_at(factor, j)) : void(); });
        return sum.interval();
    }

    SR_MEMBER bool write_integer(int tag, Result result) const {
        const sr_interval sum = interval_of(tag);
        result.write_integer({sum.high, sum.low});
        return sum.radius == 0 && fabs(sum.high) <= 0x1p64;
    }

    SR_MEMBER bool write_extreme(sr_finish op, Result result) const {
#if SR_FULL_CELL
        if (op.source == SR_MAX_GAP) {
            LargestGap<double> gap;
            gap.add(copy(), [](int j) { return j; });
            result.write_extreme(op, gap.exact(), run.task.first_index + gap.place);
            return true;
        }
#endif
        const bool is_of_sizes = sr_has_extreme(SR_ACC_ABSOLUTE, op.source);
        const double sign = sr_extreme_sign(op.source);
        int64_t best = SR_RANK_EMPTY;
        int place = 0;
        each([&](int j) {
            const int64_t rank = sr_rank(sign * factor_at(is_of_sizes ? SR_ABS_X : SR_X, j));
            if (live >> j & 1 && rank > best)
                best = rank, place = j;
        });
        result.write_extreme(op, {live ? sign * sr_unrank(best) : 0, 0}, run.task.first_index + place);
        return live && !has_nans_that_take_part();
    }

  private:
    // Elements are opaque wherever they are read, or all that any op could want would be worked out before the first.
    SR_MEMBER double factor_at(sr_factor factor, int j) const {
        const double own = opaque(x[j]);
        return SR_FULL_CELL && factor == SR_Y ? opaque(other[SR_FULL_CELL * j]) : factor == SR_ABS_X ? fabs(own) : own;
    }

    SR_MEMBER ShortCell copy() const {
        ShortCell cell = *this;
        each([&](int j) { cell.x[j] = opaque(x[j]); });
        return cell;
    }

    template <int Levels>
    SR_MEMBER sr_interval products(int tag) const {
        BoundedSum<Levels> sum;
        const sr_factor first = SR_FULL_CELL ? sr_factor_of(tag, 0) : SR_X,
                        second = SR_FULL_CELL ? sr_factor_of(tag, 1) : SR_X;
        if (first != SR_GAP) {
            each([&](int j) { add_split_product(sum, factor_at(first, j), factor_at(second, j)); });
            return sum.interval();
        }
        each([&](int j) { // the square of gap + rest
            double rest, gap = sr_two_sum(factor_at(SR_X, j), -factor_at(SR_Y, j), &rest);
            add_split_product(sum, gap, gap);
            if (rest != 0) {
                add_split_product(sum, 2 * gap, rest);
                add_split_product(sum, rest, rest);
            }
        });
        return sum.interval();
    }
};

#if SR_FULL_CELL
template <int N>
SR_INLINE sr_interval sr_interval_of_atom(const ShortCell<N> *cell, int atom) {
    return interval_of_atom(*cell, atom);
}
#endif

#endif
