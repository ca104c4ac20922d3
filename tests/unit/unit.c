#include "unit.h"

#include <stdlib.h>

static uint64_t state = 1;

void unit_fail(const char *file, int line, const char *condition) {
    fprintf(stderr, "%s:%d: failed: %s\n", file, line, condition);
    abort();
}

uint64_t random_bits(void) {
    state = state * 6364136223846793005U + 1442695040888963407U;
    uint64_t mixed = (state ^ state >> 32) * 0x9e3779b97f4a7c15U;
    return mixed ^ mixed >> 29;
}

int random_between(int least, int most) {
    return least + (int)(random_bits() % (uint64_t)(most - least + 1));
}

double random_double(int bits, int top) {
    uint64_t mantissa = (random_bits() | (uint64_t)1 << 63) >> (64 - bits) | 1;
    return ldexp(random_bits() % 2 ? (double)mantissa : -(double)mantissa, (top < 1024 ? top : 1024) - bits);
}

int random_edge(void) {
    static const int edges[] = {0,    0,   0,   0,    16,   128,  140,  280,  450,  512,  900,
                                1024, -14, -24, -126, -149, -140, -280, -450, -537, -900, -1022};
    return edges[random_bits() % (sizeof edges / sizeof *edges)] + random_between(-3, 3);
}

void exact_add_product(mpfr_t sum, double a, double b) {
    MPFR_DECL_INIT(product, 106);
    mpfr_set_d(product, a, MPFR_RNDN);
    mpfr_mul_d(product, product, b, MPFR_RNDN);
    CHECK(mpfr_add(sum, sum, product, MPFR_RNDN) == 0);
}

bool rounds_to(const mpfr_t x, sr_dtype format, uint64_t bits) {
    const int fraction_bits = format == SR_F64 ? 52 : format == SR_F32 ? 23 : format == SR_F16 ? 10 : 7;
    const int bias = format == SR_F64 ? 1023 : format == SR_F16 ? 15 : 127;
    const uint64_t one = (uint64_t)1 << fraction_bits, infinity = (uint64_t)(2 * bias + 1) * one;
    if (mpfr_zero_p(x))
        return bits == 0;
    long binade = mpfr_get_exp(x) - 1 < 1 - bias ? 1 - bias : mpfr_get_exp(x) - 1;
    EXACT(units);
    mpfr_mul_2si(units, x, fraction_bits - binade, MPFR_RNDN);
    mpfr_abs(units, units, MPFR_RNDN);
    uint64_t size = binade > bias ? infinity : (uint64_t)(binade + bias - 1) * one + mpfr_get_uj(units, MPFR_RNDN);
    return bits == size + (mpfr_signbit(x) ? infinity + one : 0);
}

int main(int count, char **words) {
    const char *seed = getenv("UNIT_SEED");
    if (seed)
        state = strtoull(seed, NULL, 10);
    for (const unit_case *c = unit_cases; count == 2 && c->name; c++) {
        if (strcmp(c->name, words[1]) == 0) {
            c->run();
            mpfr_free_cache();
            return 0;
        }
    }
    for (const unit_case *c = unit_cases; c->name; c++)
        fprintf(stderr, "usage: %s %s\n", words[0], c->name);
    return 2;
}
