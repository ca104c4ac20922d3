// Sums in registers that know how much they have lost.
#ifndef SR_KERNELS_ACCUMULATE_BOUNDED_SUM_CUH
#define SR_KERNELS_ACCUMULATE_BOUNDED_SUM_CUH

#include <device.cuh>

#include "core/exact/interval.h"

// A sum in `Levels` doubles: a rounded sum, and the sum of its rounding errors in one level fewer. A NaN, an infinity
// or an overflow leaves a NaN or an infinity in the last level.
template <int Levels>
struct BoundedSum {
    double high = 0;
    BoundedSum<Levels - 1> rest;

    SR_MEMBER void add(double x) {
        high = sr_two_sum(high, x, &x);
        rest.add(x);
    }

    // The true sum may be less by so much.
    SR_MEMBER void widen(double by) { rest.widen(by); }

    // `fetch` is given each of the other's values, and may get it from another lane.
    template <class Fetch>
    SR_MEMBER void merge(const BoundedSum &other, Fetch fetch) {
        double other_high = fetch(other.high);
        rest.merge(other.rest, fetch);
        add(other_high);
    }

    SR_MEMBER double error_bound() const { return rest.error_bound(); }

    // If it is exact, these are its terms.
    template <class Use>
    SR_MEMBER void for_terms(Use use) const {
        use(high);
        rest.for_terms(use);
    }

    SR_MEMBER sr_interval interval() const {
        sr_interval low = rest.interval(), interval = {0, 0, 0};
        if (Levels == 2)
            interval.high = sr_two_sum(high, low.high, &interval.low);
        else
            interval = sr_interval_of({{high, low.high, low.low}});
        interval.radius += low.radius;
        return interval;
    }
};

// The last level is one sum taken twice, rounding up and rounding down. The true sum lies between the two, so if they
// are equal and finite, both are it. The upper one starts from +0, so it has the right sign for an exact zero.
template <>
struct BoundedSum<1> {
    double up = 0, down = 0;

    SR_MEMBER void add(double x) {
        up = add_up(up, x);
        down = add_down(down, x);
    }

    SR_MEMBER void add(double a, double b) {
        up = fma_up(a, b, up);
        down = fma_down(a, b, down);
    }

    SR_MEMBER void widen(double by) { down = add_down(down, -by); }

    template <class Fetch>
    SR_MEMBER void merge(const BoundedSum &other, Fetch fetch) {
        up = add_up(up, fetch(other.up));
        down = add_down(down, fetch(other.down));
    }

    // 0 if the sum is exact, and not finite if the sum is not.
    SR_MEMBER double error_bound() const { return up - down; }

    template <class Use>
    SR_MEMBER void for_terms(Use use) const {
        use(up);
    }

    SR_MEMBER sr_interval interval() const { return {up, 0, error_bound()}; }
};

// A product of floats is a double.
template <int Levels>
SR_INLINE void add_product(BoundedSum<Levels> &sum, float a, float b) {
    sum.add((double)a * (double)b);
}

// For a product whose rounding error is known not to underflow.
template <int Levels>
SR_INLINE void add_split_product(BoundedSum<Levels> &sum, double a, double b) {
    double error;
    sum.add(sr_two_product(a, b, &error));
    sum.rest.add(error);
}

// A product too small for its rounding error to be a double spoils the sum with a NaN.
template <int Levels>
SR_INLINE void add_product(BoundedSum<Levels> &sum, double a, double b) {
    double error, product = sr_two_product(a, b, &error);
    sum.add(product);
    sum.rest.add(fabs(product) <= SR_SMALLEST_PRODUCT && a != 0 && b != 0 ? SR_NAN : error);
}

#endif
