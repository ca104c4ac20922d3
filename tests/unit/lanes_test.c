/* The CPU's proofs, with the portable vectors. */
#define LANES 2
#include "cpu/lanes.h"
#include "unit.h"

/* Whether lane 0 takes the group. If it does, its terms must be the exact sum. */
static bool takes(const double x[GROUP], const double *y) {
    vector term[LEVELS] = {0}, xs[GROUP], ys[GROUP];
    for (int j = 0; j < GROUP; j++) {
        xs[j] = (vector){x[j], 1};
        ys[j] = (vector){y ? y[j] : 1, 1};
    }
    if (!(y ? add_products(term, xs, ys, false) : add_copy(term, xs, false))) {
        for (int level = 0; !y && level < LEVELS; level++)
            CHECK(term[level][0] == 0 && term[level][1] == 0);
        return false;
    }
    EXACT(rest);
    mpfr_set_zero(rest, 1);
    for (int j = 0; j < GROUP; j++)
        exact_add_product(rest, x[j], ys[j][0]);
    for (int level = 0; level < LEVELS; level++)
        exact_add_product(rest, term[level][0], -1);
    CHECK(mpfr_zero_p(rest));
    return true;
}

static void test_sound(void) {
    int taken = 0, trials = 40000;
    for (int i = 0; i < trials; i++) {
        double x[GROUP], y[GROUP];
        int top = random_edge(), y_top = random_edge(), spread = random_between(0, 400);
        for (int j = 0; j < GROUP; j++) {
            x[j] = random_double(53, top - random_between(0, spread));
            y[j] = random_double(53, y_top);
        }
        taken += takes(x, i % 2 ? y : NULL);
    }
    CHECK(taken > trials / 10 && taken < trials - trials / 10);
}

static void test_bounds(void) {
    double rungs[GROUP] = {0};
    for (int level = 0; level <= LEVELS; level++) {
        rungs[level] = ldexp(1, -60 * level);
        CHECK(takes(rungs, NULL) == (level < LEVELS));
    }
    CHECK(takes((double[GROUP]){DBL_MAX}, NULL) && !takes((double[GROUP]){DBL_MAX, 0x1p970, -DBL_MAX}, NULL));
    CHECK(!takes((double[GROUP]){1, INFINITY}, NULL) && !takes((double[GROUP]){1, NAN}, NULL));
    const double past[GROUP] = {sqrt(SR_SMALLEST_PRODUCT)}, inside[GROUP] = {nextafter(past[0], 1)};
    CHECK(takes(inside, inside) && !takes(past, past));
}

const unit_case unit_cases[] = {{"sound", test_sound}, {"bounds", test_bounds}, {NULL, NULL}};
