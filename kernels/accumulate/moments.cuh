// The sums of a full cell, in registers. Each is of x, its partner or weight, or their products.
#ifndef SR_KERNELS_ACCUMULATE_MOMENTS_CUH
#define SR_KERNELS_ACCUMULATE_MOMENTS_CUH

#include "accumulate/bounded_sum.cuh"
#include "load/filtered_batch.cuh"

constexpr bool has_powers = (SR_ACC_ALL & SR_ACC_POWERS) != 0;

// No job needs two different sums of one moment. Without a partner or a weight, the other is |x|. Pairs that have
// weights need no moments, since plan_operands leaves them to be added one at a time.
enum Moment {
    of_x,
    of_other,
    of_squares,
    of_other_squares,
    of_products,
    of_gaps_or_triples,
    of_cubes,
    of_fourth_powers,
    no_moment
};
constexpr int moments = has_powers ? no_moment : of_cubes;

// The moment that holds a sum of so many factors of x, of the other, and of their gap.
#define SR_MOMENT_OF(xs, others, gaps)                                                                                 \
    ((gaps)          ? ((gaps) == 2 && (xs) + (others) == 0 ? of_gaps_or_triples : no_moment)                          \
     : (others) == 0 ? ((xs) == 1   ? of_x                                                                             \
                        : (xs) == 2 ? of_squares                                                                       \
                        : (xs) == 3 ? of_cubes                                                                         \
                                    : of_fourth_powers)                                                                \
     : (xs) == 0     ? ((others) == 1   ? of_other                                                                     \
                        : (others) == 2 ? of_other_squares                                                             \
                                        : no_moment)                                                                   \
     : (others) == 1 ? ((xs) == 1   ? of_products                                                                      \
                        : (xs) == 2 ? of_gaps_or_triples                                                               \
                                    : no_moment)                                                                       \
                     : no_moment)
#define SR_TIMES(kind, a, b, c, d) (((a) == (kind)) + ((b) == (kind)) + ((c) == (kind)) + ((d) == (kind)))
#define SR_MOMENT_OF_ROW(name, tag, a, b, c, d, over)                                                                  \
    constexpr bool weighs_pairs_##name = (a) == SR_WEIGHT && (over) == SR_OVER_PAIRS;                                  \
    constexpr int moment_of_##name = weighs_pairs_##name                                                               \
                                         ? no_moment                                                                   \
                                         : SR_MOMENT_OF(SR_TIMES(SR_X, a, b, c, d),                                    \
                                                        SR_TIMES(SR_Y, a, b, c, d) + SR_TIMES(SR_WEIGHT, a, b, c, d) + \
                                                            SR_TIMES(SR_ABS_X, a, b, c, d),                            \
                                                        SR_TIMES(SR_GAP, a, b, c, d));                                 \
    static_assert((tag) >= SR_SUMS || weighs_pairs_##name || moment_of_##name < moments,                               \
                  "no moment holds the sum " #name);                                                                   \
    static_assert(moment_of_##name != of_gaps_or_triples || (a) == SR_GAP || (a) == SR_WEIGHT,                         \
                  "only a job with weights has triples, unlike " #name);
SR_SUM_TABLE(SR_MOMENT_OF_ROW)

#define SR_IF_OF_MOMENT(name, ...) | (moment == moment_of_##name ? (uint32_t)SR_ACC_##name : 0)
SR_INLINE uint32_t sums_of(int moment) {
    return SR_ACC_SUMS & (0 SR_SUM_TABLE(SR_IF_OF_MOMENT));
}

// What an element adds to a moment is a * b of part 0, and of the other parts if `rest` is not 0.
struct Factors {
    double a, b, rest = 0;

    static SR_MEMBER bool is_triple(int moment, bool weighs) {
        return moment == of_gaps_or_triples ? weighs : has_powers && moment == of_cubes;
    }

    static SR_MEMBER int parts(int moment, bool weighs) { return is_triple(moment, weighs) ? 2 : 3; }

    SR_MEMBER Factors(int moment, int part, double x, double other, bool weighs) {
        if (moment < of_gaps_or_triples) {
            a = moment == of_other || moment == of_other_squares ? other : x;
            b = moment <= of_other ? 1 : moment == of_squares ? x : other;
        } else if (is_triple(moment, weighs)) {
            a = sr_two_product(has_powers && moment == of_cubes ? x : other, x, &rest);
            a = part == 0 ? a : rest;
            b = x;
        } else { // the square of b + rest
            b = has_powers && moment == of_fourth_powers ? sr_two_product(x, x, &rest) : sr_two_sum(x, -other, &rest);
            a = part == 0 ? b : part == 1 ? 2 * b : rest;
            b = part == 0 ? b : rest;
        }
    }
};

// A batch as doubles.
template <class Value>
struct Addends {
    static constexpr int N = batch_of<Value>;
    double x[N], other[N];
    bool of_triples;

    SR_MEMBER Addends(const FilteredBatch<Value> &in, uint32_t needs) : of_triples(needs & weighs) {
        in.each([&](int j) { x[j] = in.x[j]; });
        if (needs & reads_other)
            in.each([&](int j) { other[j] = in.other[j]; });
        else
            in.each([&](int j) { other[j] = fabs(x[j]); });
    }

    // Calls use(a, b) for each product that the batch adds to a moment.
    template <class Use>
    SR_MEMBER void for_products(int moment, Use use) const {
        if (has_powers && sizeof(Value) == 4 && moment >= of_cubes) // the square of a float is a double
            return FilteredBatch<Value>::each(
                [&](int j) { use(x[j] * x[j], moment == of_cubes ? x[j] : x[j] * x[j]); });
        bool has_rest = false;
        int part = 0;
        SR_ROLLED
        do {
            FilteredBatch<Value>::each([&](int j) {
                const Factors factors(moment, part, x[j], other[j], of_triples);
                has_rest |= factors.rest != 0;
                use(factors.a, factors.b);
            });
        } while (has_rest && ++part < Factors::parts(moment, of_triples));
    }

    // Adds the batch through a total of its own in so many levels, which seldom loses anything if the elements are
    // short. False, with nothing added, if it does.
    template <int Levels, class Sum>
    SR_MEMBER bool add_total(Sum &sum, int moment) const {
        BoundedSum<Levels> total;
        bool exact = true;
        auto add = [&](double a, double b) {
            if constexpr (Levels == 1)
                moment <= of_other ? total.add(a) : total.add(a, b);
            else
                add_split_product(total, a, b);
        };
        if (moment != of_gaps_or_triples) {
            for_products(moment, add);
        } else if (of_triples) {
            FilteredBatch<Value>::each([&](int j) { add(other[j] * x[j], x[j]); });
        } else {
            FilteredBatch<Value>::each([&](int j) {
                double gap = add_up(x[j], -other[j]);
                exact &= gap == add_down(x[j], -other[j]);
                add(gap, gap);
            });
        }
        if (!(exact &= total.error_bound() == 0))
            return false;
        total.for_terms([&](double term) { sum.add(term); });
        return true;
    }
};

template <class Value>
struct Moments {
    static constexpr int wide = sizeof(Value) == 8;
    BoundedSum<2> x_sum, other_sum;
    BoundedSum<2 + wide> squares, other_squares, products;
    BoundedSum<3 + wide> gaps_or_triples;
    BoundedSum<has_powers ? 3 + 2 * wide : 2> cubes;
    BoundedSum<has_powers ? 4 + 2 * wide : 2> fourth_powers;

    // Calls use(moment, sum) for each that is wanted.
    template <class Self, class Use>
    static SR_MEMBER void for_sums(Self &self, uint32_t accumulators, Use use) {
        auto offer = [&](int moment, auto &sum) {
            if (accumulators & sums_of(moment))
                use(moment, sum);
        };
        offer(of_x, self.x_sum);
        offer(of_other, self.other_sum);
        offer(of_squares, self.squares);
        offer(of_other_squares, self.other_squares);
        offer(of_products, self.products);
        offer(of_gaps_or_triples, self.gaps_or_triples);
        if constexpr (has_powers) {
            offer(of_cubes, self.cubes);
            offer(of_fourth_powers, self.fourth_powers);
        }
    }

    // If the sums must `stay_exact`, it leaves out those that would round, and gives a bit for each of them.
    SR_MEMBER uint32_t add(const Addends<Value> &in, uint32_t accumulators, uint32_t needs, bool stay_exact) {
        uint32_t lost = 0;
        for_sums(*this, accumulators, [&](int moment, auto &sum) {
            auto next = sum;
            const bool is_short =
                moment < of_cubes && needs & (moment <= of_other ? has_short_sums : has_short_products);
            if (!(is_short ? in.template add_total<1>(next, moment)
                           : !wide && moment == of_gaps_or_triples && in.template add_total<2>(next, moment)))
                in.for_products(moment, [&](double a, double b) {
                    if (moment > of_other && (wide || moment >= of_gaps_or_triples))
                        add_split_product(next, a, b);
                    else
                        next.add(a * b);
                });
            if (stay_exact && next.error_bound() != 0)
                lost |= 1U << moment;
            else
                sum = next;
        });
        return lost;
    }

    template <class Fetch>
    SR_MEMBER void merge_lanes(Fetch fetch, uint32_t accumulators) {
        for_sums(*this, accumulators, [&](int, auto &sum) { sum.merge(sum, fetch); });
    }

    SR_MEMBER sr_interval interval_of(int tag) const {
        sr_interval interval = {0, 0, 0};
        for_sums(*this, 1U << tag, [&](int, const auto &sum) { interval = sum.interval(); });
        return interval;
    }
};

#endif
