// The sums of a full cell, in registers. Each is of x, its partner or weight, or their products.
#ifndef SR_KERNELS_ACCUMULATE_MOMENTS_CUH
#define SR_KERNELS_ACCUMULATE_MOMENTS_CUH

#include "accumulate/bounded_sum.cuh"
#include "load/chosen_batch.cuh"

// No job needs two different sums of one moment. Without a partner or a weight, the other is |x|.
enum Moment { of_x, of_other, of_squares, of_other_squares, of_products, of_gaps_or_triples, moments };

SR_INLINE uint32_t sums_of(int moment) {
    return moment == of_x               ? SR_ACC_SUM | SR_ACC_PAIR_X
           : moment == of_other         ? SR_ACC_ASUM | SR_ACC_WEIGHTS | SR_ACC_PAIR_Y
           : moment == of_squares       ? SR_ACC_SQUARES | SR_ACC_PAIR_XX
           : moment == of_other_squares ? SR_ACC_PAIR_YY
           : moment == of_products      ? SR_ACC_WEIGHTED_SUM | SR_ACC_DOT | SR_ACC_PAIR_XY
                                        : SR_ACC_GAP_SQUARES | SR_ACC_WEIGHTED_SQUARES;
}

// What an element adds to a moment is a * b of part 0, and of parts 1 and 2 if `rest` is not 0.
struct Factors {
    double a, b, rest = 0;

    SR_MEMBER Factors(int moment, int part, double x, double other, bool of_triples) {
        if (moment != of_gaps_or_triples) {
            a = moment == of_other || moment == of_other_squares ? other : x;
            b = moment <= of_other ? 1 : moment == of_squares ? x : other;
        } else if (of_triples) {
            a = sr_two_product(other, x, &rest);
            a = part == 0 ? a : part == 1 ? rest : 0;
            b = x;
        } else {
            b = sr_two_sum(x, -other, &rest);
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

    SR_MEMBER Addends(const ChosenBatch<Value> &in, uint32_t duties) : of_triples(duties & weighs) {
        in.each([&](int j) { x[j] = in.x[j]; });
        if (duties & reads_other)
            in.each([&](int j) { other[j] = in.other[j]; });
        else
            in.each([&](int j) { other[j] = fabs(x[j]); });
    }

    // Calls use(a, b) for each product that the batch adds to a moment.
    template <class Use>
    SR_MEMBER void for_products(int moment, Use use) const {
        bool has_rest = false;
        int part = 0;
        SR_ROLLED
        do {
            ChosenBatch<Value>::each([&](int j) {
                const Factors factors(moment, part, x[j], other[j], of_triples);
                has_rest |= factors.rest != 0;
                use(factors.a, factors.b);
            });
        } while (has_rest && ++part < (of_triples ? 2 : 3));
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
            ChosenBatch<Value>::each([&](int j) { add(other[j] * x[j], x[j]); });
        } else {
            ChosenBatch<Value>::each([&](int j) {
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
    }

    // If the sums must `stay_exact`, it leaves out those that would round, and gives a bit for each of them.
    SR_MEMBER uint32_t add(const Addends<Value> &in, uint32_t accumulators, uint32_t duties, bool stay_exact) {
        uint32_t lost = 0;
        for_sums(*this, accumulators, [&](int moment, auto &sum) {
            auto next = sum;
            const bool is_short = duties & (moment <= of_other ? has_short_sums : has_short_products);
            if (!(is_short ? in.template add_total<1>(next, moment)
                           : !wide && moment == of_gaps_or_triples && in.template add_total<2>(next, moment)))
                in.for_products(moment, [&](double a, double b) {
                    if (moment > of_other && (wide || moment == of_gaps_or_triples))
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

    SR_MEMBER sr_ball ball_of(int tag) const {
        sr_ball ball = {0, 0, 0};
        for_sums(*this, 1U << tag, [&](int, const auto &sum) { ball = sum.ball(); });
        return ball;
    }
};

#endif
