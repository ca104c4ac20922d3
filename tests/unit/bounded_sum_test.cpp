// The GPU's proofs, on the emulator's directed rounding.
#include <limits>
#include <vector>

#include "accumulate/bounded_sum.cuh"
#include "unit.h"

namespace {

void test_directed() {
    MPFR_DECL_INIT(sum, 53);
    for (int i = 0; i < 100000; i++) {
        int top = random_edge();
        double a = random_double(53, top), b = i % 50 ? random_double(53, top - random_between(0, 60)) : -a;
        for (mpfr_rnd_t way : {MPFR_RNDU, MPFR_RNDD}) {
            mpfr_set_d(sum, a, way);
            mpfr_add_d(sum, sum, b, way);
            CHECK(sr_bits(way == MPFR_RNDU ? add_up(b, a) : add_down(b, a)) == sr_bits(mpfr_get_d(sum, way)));
        }
    }
}

// Whether the sum has no doubt. Its terms must then be exact, and a finite interval must hold the true sum in any case.
template <int Levels>
bool is_sure(const BoundedSum<Levels> &sum, const mpfr_t truth) {
    EXACT(rest);
    sr_interval interval = sum.interval();
    if (sr_is_finite(interval.high) && sr_is_finite(interval.low) && sr_is_finite(interval.radius)) {
        mpfr_sub_d(rest, truth, interval.high, MPFR_RNDN);
        mpfr_sub_d(rest, rest, interval.low, MPFR_RNDN);
        CHECK(fabs(mpfr_get_d(rest, MPFR_RNDA)) <= 2 * interval.radius);
    }
    if (sum.error_bound() != 0)
        return false;
    mpfr_set(rest, truth, MPFR_RNDN);
    sum.for_terms([&](double term) { exact_add_product(rest, term, -1); });
    CHECK(mpfr_zero_p(rest));
    return true;
}

// Of the sum of x, or with y of the products.
template <int Levels, class Value = double>
bool proves(const std::vector<Value> &x, const std::vector<Value> &y = {}) {
    BoundedSum<Levels> sum;
    EXACT(truth);
    mpfr_set_zero(truth, 1);
    for (size_t j = 0; j < x.size(); j++) {
        if (y.empty())
            sum.add(x[j]);
        else if constexpr (Levels > 1)
            add_product(sum, x[j], y[j]);
        exact_add_product(truth, x[j], y.empty() ? 1 : y[j]);
    }
    return is_sure(sum, truth);
}

template <int Levels, class Value>
void check_batches(bool products) {
    using Limits = std::numeric_limits<Value>;
    int proven = 0, trials = 4000;
    for (int i = 0; i < trials; i++) {
        std::vector<Value> x, y;
        int top = random_edge() % (Limits::max_exponent + 1), y_top = random_edge() % (Limits::max_exponent + 1);
        for (int spread = random_between(0, 70 * Levels); x.size() < 16;) {
            x.push_back((Value)random_double(Limits::digits, top - random_between(0, spread)));
            if (products)
                y.push_back((Value)random_double(Limits::digits, y_top));
        }
        proven += proves<Levels>(x, y);
    }
    CHECK(proven > trials / 20 && proven < trials - trials / 20);
}

void test_sound() {
    check_batches<1, float>(false);
    check_batches<2, float>(false);
    check_batches<2, double>(false);
    check_batches<3, double>(false);
    check_batches<2, float>(true);
    check_batches<3, float>(true);
    check_batches<3, double>(true);
    check_batches<4, double>(true);
}

template <int Levels>
void check_bounds() {
    std::vector<double> rungs;
    for (int level = Levels - 1; level >= 0; level--)
        rungs.push_back(ldexp(1, 60 * level));
    rungs.push_back(0x1p-52);
    CHECK(proves<Levels>(rungs));
    rungs.back() /= 2;
    CHECK(!proves<Levels>(rungs));
    CHECK(proves<Levels>({DBL_MAX}) && !proves<Levels>({DBL_MAX, DBL_MAX, -DBL_MAX, -DBL_MAX}));
    for (double special : {SR_INFINITY, -SR_INFINITY, SR_NAN})
        CHECK(!proves<Levels>({1, special}));
}

void test_bounds() {
    check_bounds<1>();
    check_bounds<2>();
    check_bounds<3>();
    double past = sqrt(SR_SMALLEST_PRODUCT), inside = nextafter(past, 1);
    CHECK(proves<3>({inside}, {inside}) && !proves<3>({past}, {past}));
    CHECK(!proves<3>({1, 0x1p-600}, {1, 0x1p-600}) && !proves<3>({0x1p512}, {0x1p512}));
}

} // namespace

const unit_case unit_cases[] = {
    {"directed", test_directed}, {"sound", test_sound}, {"bounds", test_bounds}, {nullptr, nullptr}};
