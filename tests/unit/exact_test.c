#include "core/ops/finish.h"
#include "core/ops/ops.h"
#include "core/ops/stored_cell.h"
#include "unit.h"

static const sr_dtype formats[] = {SR_F64, SR_F64, SR_F32, SR_F16, SR_BF16};

static sr_dtype random_format(void) {
    return formats[random_bits() % 5];
}

static void test_round(void) {
    EXACT(x);
    for (int i = 0; i < 100000; i++) {
        sr_dtype format = random_format();
        int length = i % 2 ? sr_precision(format) + random_between(-1, 2) : random_between(1, 64);
        int shift = random_between(0, 64 - length), exponent = random_edge() - length - shift;
        uint64_t mantissa = (i % 7 ? random_bits() | (uint64_t)1 << 63 : UINT64_MAX) >> (64 - length) << shift;
        bool negative = i / 4 % 2, inexact = length + shift >= 55 && random_bits() % 2;
        exponent -= i % 5 ? 0 : random_between(0, 56);
        mpfr_set_uj(x, mantissa, MPFR_RNDN);
        mpfr_add_d(x, x, inexact ? 0x1p-40 : 0, MPFR_RNDN);
        mpfr_mul_2si(x, x, exponent, MPFR_RNDN);
        mpfr_setsign(x, x, negative, MPFR_RNDN);
        CHECK(rounds_to(x, format, sr_round(negative, mantissa, exponent, inexact, format)));
    }
}

static void test_pair(void) {
    EXACT(x);
    for (int i = 0; i < 50000; i++) {
        sr_dtype format = random_format();
        int top = random_edge() % 1000;
        double a = random_double(format == SR_F64 ? 53 : sr_precision(format) + 1, top);
        double b = random_double(i % 2 ? 1 : 53, top - (i % 3 ? 53 : random_between(0, 120)));
        mpfr_set_d(x, a, MPFR_RNDN);
        exact_add_product(x, b, 1);
        CHECK(rounds_to(x, format, sr_round_pair(a, b, format)));
    }
}

static void check_codes(sr_dtype dtype, int exponent_bits, int fraction_bits) {
    uint32_t one = 1U << fraction_bits, top = (1U << exponent_bits) - 1, sign = (top + 1) * one;
    for (uint32_t code = 0; code < 2 * sign; code++) {
        uint32_t field = code / one & top, fraction = code % one;
        double want = ldexp(field ? one + fraction : fraction, (int)(field ? field : 1) - (int)top / 2 - fraction_bits);
        if (field == top && (dtype != SR_F8E4M3 || fraction == one - 1))
            want = fraction ? NAN : INFINITY;
        uint16_t stored = (uint16_t)code;
        double got = sr_load(dtype, &stored, 0).high;
        CHECK(isnan(want) ? isnan(got) : sr_bits(got) == sr_bits(code & sign ? -want : want));
    }
}

static void test_elements(void) {
    check_codes(SR_F16, 5, 10);
    check_codes(SR_BF16, 8, 7);
    check_codes(SR_F8E4M3, 4, 3);
    check_codes(SR_F8E5M2, 5, 2);
    for (int i = 0; i < 20000; i++) {
        uint64_t word =
            random_bits() >> random_between(0, 63) ^ (i % 2 ? UINT64_MAX : 0) ^ (uint64_t)(i % 3 == 0) << 63;
        CHECK(sr_number_to_integer(sr_load(SR_U64, &word, 0)) == word);
        CHECK(sr_number_to_integer(sr_load(SR_I64, &word, 0)) == (int64_t)word);
    }
}

static sr_finish finish_as(const sr_op *op, sr_dtype format) {
    return sr_op_finish(op, &(sr_spec){.dtype = SR_F64, .y_dtype = SR_F64}, format);
}

/* What `op` gives for n elements with the sum `plain`, where `own` is the sum that the op reads. */
static void work_out(mpfr_t result, const sr_op *op, const mpfr_t own, const mpfr_t plain, uint64_t n, uint64_t ddof) {
    mpfr_set(result, own, MPFR_RNDN);
    if (op->steps & SR_CENTRE) {
        EXACT(square);
        mpfr_sqr(square, plain, MPFR_RNDN);
        mpfr_mul_ui(result, result, n, MPFR_RNDN);
        mpfr_sub(result, result, square, MPFR_RNDN);
        mpfr_div_ui(result, result, n - ddof, MPFR_RNDN);
    }
    if (op->steps & SR_DIVIDE)
        mpfr_div_ui(result, result, n, MPFR_RNDN);
    if (op->steps & SR_ROOT)
        mpfr_sqrt(result, result, MPFR_RNDN);
}

/* Gives the three doubles nearest to x, and makes x their sum. */
static sr_expansion terms_near(mpfr_t x) {
    sr_expansion terms;
    EXACT(rest);
    mpfr_set(rest, x, MPFR_RNDN);
    for (int t = 0; t < SR_TERMS; t++) {
        terms.term[t] = mpfr_get_d(rest, MPFR_RNDN);
        mpfr_sub_d(rest, rest, terms.term[t], MPFR_RNDN);
    }
    mpfr_sub(x, x, rest, MPFR_RNDN);
    return terms;
}

/* The inverse of work_out. */
static void work_back(mpfr_t x, const sr_op *op, const mpfr_t plain, uint64_t n, uint64_t ddof) {
    if (op->steps & SR_ROOT)
        mpfr_sqr(x, x, MPFR_RNDN);
    if (op->steps & SR_DIVIDE && !(op->steps & SR_CENTRE))
        mpfr_mul_ui(x, x, n, MPFR_RNDN);
    if (op->steps & SR_CENTRE) {
        EXACT(square);
        mpfr_sqr(square, plain, MPFR_RNDN);
        mpfr_div_ui(square, square, n, MPFR_RNDN);
        mpfr_mul_ui(x, x, n - ddof, MPFR_RNDN);
        mpfr_add(x, x, square, MPFR_RNDN);
    }
}

/* Finishes sums whose result is `depth` bits below a tie, in both ways. True if the interval settled it. */
static bool finish_near_tie(int top, int depth, int count_bits) {
    static const char *const ops[] = {"sum", "mean", "norm", "rms", "var", "std"};
    const sr_op *op = sr_op_called(ops[random_bits() % (sizeof ops / sizeof *ops)]);
    sr_dtype format = random_format();
    uint64_t n = 2 + (random_bits() >> (64 - count_bits)), ddof = random_bits() % 2, quick = 0, slow = 0;
    int precision = sr_precision(format), root_top = op == sr_op_called("var") ? top / 2 : top;
    EXACT(own);
    EXACT(plain);
    EXACT(want);
    mpfr_set_d(own, fabs(random_double(precision, top)), MPFR_RNDN);
    exact_add_product(own, ldexp(1, top - precision - 1), 1);
    exact_add_product(own, ldexp(1, top - precision), ldexp(random_between(-1, 1), -depth));
    mpfr_set_d(plain, random_bits() % 4 ? random_double(53, root_top + random_between(-9, 12)) : 0, MPFR_RNDN);
    mpfr_mul_ui(plain, plain, n - random_bits() % 2, MPFR_RNDN);
    work_back(own, op, plain, n, ddof);
    sr_expansion own_terms = terms_near(own), plain_terms = terms_near(plain);
    work_out(want, op, own, plain, n, ddof);
    sr_finish_exactly(own_terms, plain_terms, NULL, SR_NO_HANDLE, finish_as(op, format), n, ddof, &slow);
    CHECK(rounds_to(want, format, slow));
    bool settled = sr_finish_by_interval(own_terms, plain_terms, SR_ACC_BASIC, finish_as(op, format), n, ddof, &quick);
    CHECK(!settled || quick == slow);
    return settled;
}

static void test_ties(void) {
    int declined = 0;
    for (int i = 0; i < 20000; i++)
        declined += !finish_near_tie(random_edge() % 300, random_between(30, 120), random_between(1, 62));
    CHECK(declined > 1000);
}

static void test_ordinary(void) {
    int settled = 0;
    for (int i = 0; i < 1000; i++)
        settled += finish_near_tie(random_between(-10, 10), random_between(2, 10), random_between(1, 40));
    CHECK(settled > 660); /* a third are exact ties, which an interval may decline */
}

enum { POOL_CELLS = 16, CELL_DIGITS = 2 * SR_SUM_DIGITS + 2 * SR_PRODUCT_DIGITS };

static sr_pool dirty_pool(uint32_t capacity) {
    static uint64_t words[(POOL_CELLS + 1) * CELL_DIGITS];
    static uint32_t used;
    memset(words, 0xa5, sizeof words);
    used = 0;
    return (sr_pool){words, &used, capacity, SR_ACC_BASIC};
}

/* Adds each pair to one of several cells, and merges them through memory. */
static void reduce_in_parts(sr_cell *whole, sr_spill spill, const sr_spec *spec, double (*pairs)[2], int count) {
    sr_cell_start(whole, SR_ACC_BASIC);
    for (int i = 0, end; i < count;) {
        uint32_t handle = SR_NO_HANDLE;
        uint64_t words[SR_MOST_CELL_WORDS];
        sr_cell part;
        sr_cell_start(&part, SR_ACC_BASIC);
        for (end = i + random_between(4, 20); i < end && i < count; i++, part.count[SR_ELEMENTS]++)
            sr_cell_add(&part, SR_ACC_BASIC, spec, sr_number_of(pairs[i][0]), sr_number_of(pairs[i][1]), i,
                        (sr_spill){spill.pool, &handle});
        sr_cell_store(&part, SR_ACC_BASIC, &handle, words);
        sr_cell_merge_stored(whole, SR_ACC_BASIC, words, spill.pool, spill);
    }
}

static void check_cell(double (*pairs)[2], int count) {
    sr_spec spec = {.missing = {NAN, 0}, .ddof = 1};
    sr_pool pool = dirty_pool(POOL_CELLS);
    uint32_t handle = SR_NO_HANDLE;
    sr_spill spill = {&pool, &handle};
    sr_cell cell;
    reduce_in_parts(&cell, spill, &spec, pairs, count);
    EXACT(own);
    EXACT(plain);
    EXACT(want);
    for (const sr_op *op = sr_ops; op < sr_ops + sr_op_count; op++) {
        if (op->kind != SR_OF_SUM)
            continue;
        mpfr_set_zero(own, 1);
        mpfr_set_zero(plain, 1);
        for (int i = 0; i < count; i++) {
            double x = pairs[i][0], factor = op->source == SR_SUM ? 1 : x;
            exact_add_product(own, x,
                              op->source == SR_DOT    ? pairs[i][1]
                              : op->source == SR_ASUM ? copysign(1, x)
                                                      : factor);
            exact_add_product(plain, x, 1);
        }
        work_out(want, op, own, plain, (uint64_t)count, spec.ddof);
        sr_dtype format = random_format();
        uint64_t bits = 0;
        sr_finish_op(&cell, SR_ACC_BASIC, &spec, spill, finish_as(op, format), &bits);
        CHECK(rounds_to(want, format, bits));
    }
}

static void test_cells(void) {
    static const int spreads[] = {0, 30, 110, 170, 2100};
    for (int trial = 0; trial < 2000; trial++) {
        double pairs[41][2];
        int count = 2 * random_between(1, 20) + 1, top = random_edge(), y_top = random_edge();
        for (int i = 0; i < count; i++) {
            bool cancels = trial % 2 && i > count / 2;
            pairs[i][0] =
                cancels ? -pairs[count - i][0] : random_double(53, top - random_between(0, spreads[trial % 5]));
            pairs[i][1] = cancels ? pairs[count - i][1] : random_double(53, y_top - random_between(0, 60));
        }
        check_cell(pairs, count);
    }
}

static bool spills(sr_pool pool, uint32_t accumulators, const double *x, int count) {
    sr_spec spec = {.missing = {NAN, 0}};
    uint32_t handle = SR_NO_HANDLE;
    sr_cell cell;
    sr_cell_start(&cell, accumulators);
    for (int i = 0; i < count; i++)
        sr_cell_add(&cell, accumulators, &spec, sr_number_of(x[i]), sr_number_of(0), i, (sr_spill){&pool, &handle});
    CHECK(!(cell.flags & SR_SPILLED) == (handle == SR_NO_HANDLE));
    CHECK((handle == SR_DUMP) == (*pool.used > pool.capacity));
    return handle != SR_NO_HANDLE;
}

static void test_bounds(void) {
    const double rungs[] = {1, 0x1p-60, 0x1p-120, 0x1p-180};
    CHECK(!spills(dirty_pool(1), SR_ACC_SUM, rungs, 3) && spills(dirty_pool(1), SR_ACC_SUM, rungs, 4));
    CHECK(spills(dirty_pool(0), SR_ACC_SUM, rungs, 4));
    const struct {
        uint32_t accumulators;
        double bound;
    } bounds[] = {{SR_ACC_SUM, SR_LARGEST_ADDEND},
                  {SR_ACC_SQUARES, sqrt(SR_LARGEST_ADDEND)},
                  {SR_ACC_SQUARES, sqrt(SR_SMALLEST_PRODUCT)}};
    for (int i = 0; i < 3; i++) {
        double inside = nextafter(bounds[i].bound, 1);
        CHECK(!spills(dirty_pool(1), bounds[i].accumulators, &inside, 1));
        CHECK(spills(dirty_pool(1), bounds[i].accumulators, &bounds[i].bound, 1));
    }
    for (int sign = -1; sign <= 1; sign += 2) {
        uint64_t bits;
        sr_expansion past = {{ldexp(1, 280 * sign), 0, 0}}, inside = {{nextafter(past.term[0], 1), 0, 0}};
        CHECK(
            sr_finish_by_interval(inside, inside, SR_ACC_BASIC, finish_as(sr_op_called("mean"), SR_F64), 3, 0, &bits));
        CHECK(!sr_finish_by_interval(past, past, SR_ACC_BASIC, finish_as(sr_op_called("mean"), SR_F64), 3, 0, &bits));
        CHECK(!sr_finish_by_interval(inside, inside, SR_ACC_BASIC, finish_as(sr_op_called("mean"), SR_F64),
                                     (uint64_t)1 << 53, 0, &bits));
    }
}

const unit_case unit_cases[] = {
    {"round", test_round},       {"pair", test_pair},   {"elements", test_elements}, {"ties", test_ties},
    {"ordinary", test_ordinary}, {"cells", test_cells}, {"bounds", test_bounds},     {NULL, NULL}};
