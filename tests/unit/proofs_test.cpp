// The GPU's proofs, on the emulator's directed rounding.
#include "proofs.cuh"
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

// Whether the proof holds. If it does, its terms must be the exact sum.
template <class Value, int N>
bool proves(const Value (&x)[N], const Value (*y)[N] = nullptr) {
    sr_terms terms;
    if (!(y ? prove_products(x, *y, terms) : prove_sum(x, terms)))
        return false;
    EXACT(rest);
    mpfr_set_zero(rest, 1);
    for (int j = 0; j < N; j++)
        exact_add_product(rest, x[j], y ? (*y)[j] : 1);
    for (double term : terms.term)
        exact_add_product(rest, term, -1);
    CHECK(mpfr_zero_p(rest));
    return true;
}

template <class Value, int N>
void check_batches(int bits, int most_top) {
    int proven = 0, trials = 20000;
    for (int i = 0; i < trials; i++) {
        Value x[N], y[N];
        int top = random_edge() % most_top, y_top = random_edge() % most_top, spread = random_between(0, 110);
        for (int j = 0; j < N; j++) {
            x[j] = (Value)random_double(bits, top - random_between(0, spread));
            y[j] = (Value)random_double(bits, y_top);
        }
        proven += proves(x, i % 2 ? &y : nullptr);
    }
    CHECK(proven > trials / 10 && proven < trials - trials / 10);
}

void test_sound() {
    check_batches<float, 16>(24, 129);
    check_batches<double, 8>(53, 1025);
}

void test_bounds() {
    CHECK(proves<float>({0x1p60F, 1, 0x1p-52F}) && !proves<float>({0x1p60F, 1, 0x1p-53F}));
    CHECK(proves<double>({0x1p60, 1, 0x1p-52}) && !proves<double>({0x1p60, 1, 0x1p-53}));
    CHECK(proves<double>({nextafter(SR_LARGEST_ADDEND, 0), 0}) && !proves<double>({SR_LARGEST_ADDEND, 0}));
    CHECK(!proves<double>({DBL_MAX, DBL_MAX, -DBL_MAX, -DBL_MAX}));
    for (float special : {INFINITY, -INFINITY, NAN})
        CHECK(!proves<float>({1, special}) && !proves<double>({1, special}));
    for (double bound : {SR_LARGEST_ADDEND, SR_SMALLEST_PRODUCT}) {
        const double past[] = {sqrt(bound), 0}, inside[] = {nextafter(past[0], 1), 0};
        CHECK(proves(inside, &inside) && !proves(past, &past));
    }
    const double vanishing[] = {1, 0x1p-600};
    CHECK(!proves(vanishing, &vanishing));
}

} // namespace

const unit_case unit_cases[] = {
    {"directed", test_directed}, {"sound", test_sound}, {"bounds", test_bounds}, {nullptr, nullptr}};
