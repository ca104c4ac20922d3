// How a flexible kernel adds a batch to its sums. Where the batch's own total is exact in fewer operations, only that
// goes through the levels.
#ifndef SR_KERNELS_ACCUMULATE_BATCH_SUMS_CUH
#define SR_KERNELS_ACCUMULATE_BATCH_SUMS_CUH

#include "accumulate/bounded_sum.cuh"
#include "accumulate/extremes.cuh"

// The total of term(0) to term(N - 1), which must be exact in their type.
template <int N, class Term>
SR_INLINE auto total_of(Term term) {
    decltype(term(0)) totals[2] = {term(0), term(1)};
    SR_UNROLL
    for (int i = 2; i < N; i++)
        totals[i % 2] += term(i);
    return totals[0] + totals[1];
}

// The upper halves of signed ones are made unsigned by a bias.
template <int N, int Levels, class Bits>
SR_INLINE void add_longs(BoundedSum<Levels> &sum, Bits bits, bool is_signed) {
    const uint32_t bias = is_signed ? 1U << 31 : 0;
    uint64_t upper = total_of<N>([&](int i) { return (uint64_t)((uint32_t)(bits(i) >> 32) ^ bias); });
    sum.add((double)((int64_t)upper - (int64_t)bias * N) * 0x1p32);
    sum.add((double)total_of<N>([&](int i) { return (uint64_t)(uint32_t)bits(i); }));
}

// A size is three digits of 22 bits, whose products a double holds with room for a batch.
template <int N, int Levels, class Size>
SR_INLINE void add_squares_of_longs(BoundedSum<Levels> &squares, Size size) {
    static_assert(N <= 128, "a total of products has 53 bits");
    uint64_t totals[5] = {};
    SR_UNROLL
    for (int i = 0; i < N; i++) {
        const uint32_t a = size(i) & 0x3fffff, b = size(i) >> 22 & 0x3fffff, c = (uint32_t)(size(i) >> 44);
        totals[0] += (uint64_t)a * a;
        totals[1] += (uint64_t)a * b;
        totals[2] += (uint64_t)(2 * a) * c + (uint64_t)b * b;
        totals[3] += (uint64_t)b * c;
        totals[4] += (uint64_t)c * c;
    }
    const double units[5] = {1, 0x1p23, 0x1p44, 0x1p67, 0x1p88};
    SR_UNROLL
    for (int k = 0; k < 5; k++)
        squares.add((double)totals[k] * units[k]);
}

// Class names a class of dtypes. An element that takes no part is 0.
template <sr_dtype Class, bool Extended>
struct BatchSums {
    // Sums of 32-bit integers fit a double for 2^21 elements, and the squares of bytes for longer.
    static constexpr int levels = 1 + (Class == SR_F64 || Class == SR_I64) + Extended;
    BoundedSum<levels> sum, sizes;
    BoundedSum<levels + (Class != SR_U8)> squares;

    template <int N>
    SR_MEMBER void add(const int64_t (&x)[N], uint32_t wanted, sr_dtype dtype) {
        auto size = [&](int i) { return size_of_long(x[i], dtype == SR_I64); };
        if (wanted & SR_ACC_SUM)
            add_longs<N>(
                sum, [&](int i) { return (uint64_t)x[i]; }, dtype == SR_I64);
        if (wanted & SR_ACC_ASUM)
            add_longs<N>(sizes, size, false);
        if (wanted & SR_ACC_SQUARES)
            add_squares_of_longs<N>(squares, size);
    }

    template <class Value, int N>
    SR_MEMBER void add(const Value (&x)[N], uint32_t wanted, sr_dtype dtype) {
        constexpr bool is_short = Class == SR_U8 || Class == SR_BF16;
        auto each = [&](auto use) {
            SR_UNROLL
            for (Value value : x)
                use(value);
        };
        if (Class == SR_I32 || (is_short && !Extended && sr_is_integer(dtype))) {
            if (wanted & SR_ACC_SUM)
                sum.add(total_of<N>([&](int i) { return x[i]; }));
            if (wanted & SR_ACC_ASUM)
                sizes.add(total_of<N>([&](int i) { return fabs(x[i]); }));
            if (wanted & SR_ACC_SQUARES)
                add_whole_squares(x);
            return;
        }
        if (wanted & SR_ACC_ASUM)
            each([&](Value value) { sizes.add(fabs(value)); });
        if (is_short && !Extended && wanted & SR_ACC_SQUARES) { // one conversion serves both sums
            BoundedSum<1> own, own_squares;
            each([&](double value) { own.add(value), own_squares.add(value, value); });
            add_part(squares, own_squares);
            if (wanted & SR_ACC_SUM)
                add_part(sum, own);
            return;
        }
        if (wanted & SR_ACC_SUM)
            each([&](Value value) { sum.add(value); });
        if (wanted & SR_ACC_SQUARES)
            each([&](Value value) { add_product(squares, value, value); });
    }

    template <class Fetch>
    SR_MEMBER void merge(const BatchSums &other, Fetch fetch, uint32_t wanted) {
        if (wanted & SR_ACC_SUM)
            sum.merge(other.sum, fetch);
        if (wanted & SR_ACC_ASUM)
            sizes.merge(other.sizes, fetch);
        if (wanted & SR_ACC_SQUARES)
            squares.merge(other.squares, fetch);
    }

    SR_MEMBER double error_bound() const { return sum.error_bound() + sizes.error_bound() + squares.error_bound(); }

    // Calls use(tag, sum) for each that is wanted.
    template <class Use>
    SR_MEMBER void for_sums(uint32_t wanted, Use use) const {
        if (wanted & SR_ACC_SUM)
            use(SR_SUM, sum);
        if (wanted & SR_ACC_ASUM)
            use(SR_ASUM, sizes);
        if (wanted & SR_ACC_SQUARES)
            use(SR_SQUARES, squares);
    }

    SR_MEMBER void add_term(int tag, double term) {
        if (tag == SR_SUM)
            sum.add(term);
        else if (tag == SR_ASUM)
            sizes.add(term);
        else
            squares.add(term);
    }

  private:
    template <int Levels>
    static SR_MEMBER void add_part(BoundedSum<Levels> &whole, BoundedSum<1> part) {
        whole.add(part.up);
        whole.widen(add_up(part.up, -part.down));
    }

    // A float holds the squares of a batch of bytes, and a double those of 16-bit integers.
    template <class Value, int N>
    SR_MEMBER void add_whole_squares(const Value (&x)[N]) {
        std::conditional_t<Class == SR_U8, float, double> totals[2] = {};
        SR_UNROLL
        for (int i = 0; i < N; i++) {
            decltype(+totals[0]) value = x[i];
            if constexpr (Class == SR_I32)
                add_split_product(squares, value, value);
            else
                totals[i % 2] = fma(value, value, totals[i % 2]);
        }
        if (Class != SR_I32)
            squares.add(totals[0] + totals[1]);
    }
};

#endif
