/* The CPU's tiles and their sums, with the portable vectors. */
#define LANES 2
#include "core/cpu/one_pass_sum.h"
#include "core/ops/spec.h"
#include "unit.h"

static tile x, y;
static levels sums;
static lookahead ahead;
static double xs[TILE_ROWS * TILE_WIDTH], ys[TILE_ROWS * TILE_WIDTH];

static void load_both(uint32_t rows) {
    CHECK(tile_load(&x, SR_F64, xs, TILE_WIDTH, rows, &ahead) && tile_load(&y, SR_F64, ys, TILE_WIDTH, rows, &ahead));
}

/* Whether the levels add up to the tile's sum: all lanes together if `joined`, else lane 0. */
static bool levels_are_exact(int sum, bool joined) {
    const tile *other = sum == SR_DOT ? &y : &x;
    CHECK(sums.count < MOST_LEVELS);
    MPFR_DECL_INIT(rest, 4400);
    mpfr_set_zero(rest, 1);
    for (uint32_t row = 0; row < x.rows; row++) {
        for (int lane = 0; lane < (joined ? TILE_WIDTH : 1); lane++) {
            double value = x.row[row].lane[lane];
            exact_add_product(rest, sum == SR_ASUM ? fabs(value) : value,
                              sum < SR_SQUARES ? 1 : other->row[row].lane[lane]);
        }
    }
    for (int i = 0; i < sums.count; i++) {
        double level = joined ? join_lanes(&sums.level[i]) : sums.level[i].lane[0];
        CHECK(fabs(level) < SR_LARGEST_ADDEND);
        exact_add_product(rest, level, -1);
    }
    return mpfr_zero_p(rest);
}

static bool is_exact(int sum, bool joined) {
    int k = k_for(x.rows * (joined ? TILE_WIDTH : 1));
    const tile *other = sum == SR_DOT ? &y : &x;
    if (sum < SR_SQUARES)
        sum_values(&sums, &x, sum == SR_ASUM, k, &ahead);
    else
        sum_products(&sums, &x, other, k, &ahead);
    return levels_are_exact(sum, joined);
}

/* Most values are of one sign and at one end of the range, where the totals come nearest to their bounds. */
static void fill(double *to, uint32_t count, int bits, int top, int spread) {
    double usual = random_bits() % 2 ? random_double(bits, top) : ldexp(1 - ldexp(1, -bits), smaller_int(top, 1023));
    int odds = 1 << random_between(0, 8);
    for (uint32_t i = 0; i < count; i++) {
        int below = random_bits() % 2 ? spread : random_between(0, spread);
        to[i] = random_between(1, odds) > 1 ? usual : random_bits() % 8 ? random_double(bits, top - below) : 0;
    }
}

static void check_range(const tile *t) {
    for (uint32_t i = 0; t->range.top != NOT_FINITE && i < t->rows * TILE_WIDTH; i++) {
        double value = t->row[i / TILE_WIDTH].lane[i % TILE_WIDTH];
        int exponent;
        uint64_t mantissa = sr_mantissa(value, &exponent);
        CHECK(sr_is_finite(value));
        if (mantissa == 0)
            continue;
        int top = exponent + sr_bit_length(mantissa), unit = exponent + __builtin_ctzll(mantissa);
        CHECK(top <= t->range.top && top > t->range.least && unit >= t->range.unit && top - unit <= t->range.bits);
    }
}

/* Every value of the 1-byte and 2-byte dtypes, and random ones of the others, each alone in a tile. */
static void check_loads(sr_dtype dtype) {
    uint32_t size = sr_dtype_size(dtype);
    for (uint64_t i = 0; i < 1 << 16; i++) {
        uint64_t row[TILE_WIDTH] = {0}, lane = random_bits() % TILE_WIDTH;
        uint64_t bits = size <= 2 ? i : (random_bits() >> i % 64) ^ (i & 64 ? UINT64_MAX : 0);
        memcpy((char *)row + lane * size, &bits, size);
        sr_number wanted = sr_load(dtype, row, lane);
        bool loaded = tile_load(&x, dtype, row, TILE_WIDTH, 1, &ahead);
        CHECK(loaded == (sr_is_float(dtype) || fabs(wanted.high) < 0x1p53));
        CHECK(isnan(wanted.high) ? isnan(x.row[0].lane[lane]) : sr_bits(x.row[0].lane[lane]) == sr_bits(wanted.high));
        CHECK((x.range.top == NOT_FINITE) == !sr_is_finite(wanted.high));
        check_range(&x);
    }
}

static void test_sound(void) {
    for (sr_dtype dtype = SR_F64; dtype <= SR_BOOL; dtype++)
        check_loads(dtype);
    int taken = 0, trials = 6000;
    for (int i = 0; i < trials; i++) {
        uint32_t rows = i % 3 ? 1U << random_between(0, 6) : (uint32_t)random_between(1, TILE_ROWS);
        int sum = random_between(0, SR_SUMS - 1), bits = i % 4 ? 53 : random_between(1, 53);
        fill(xs, rows * TILE_WIDTH, bits, random_edge(), random_between(0, i % 8 ? 110 : 2000));
        fill(ys, rows * TILE_WIDTH, bits, random_edge(), random_between(0, 30));
        load_both(rows);
        check_range(&x);
        if (can_add(x.range, sum >= SR_SQUARES) && (sum != SR_DOT || can_add(y.range, true))) {
            CHECK(is_exact(sum, random_bits() % 2));
            taken++;
        }
    }
    CHECK(taken > trials / 3 && taken < trials - trials / 10);
}

/* Fills a tile with `usual`, but for its last row's lane 0. */
static void load_with(double usual, double last) {
    for (int i = 0; i < TILE_ROWS * TILE_WIDTH; i++)
        ys[i] = xs[i] = i == (TILE_ROWS - 1) * TILE_WIDTH ? last : usual;
    load_both(TILE_ROWS);
}

/* At the widest range for a number of levels, they are exact and have no bit to spare: one more bit takes one more
 * level, and is lost if the range hides it. */
static void check_levels(bool joined, int count) {
    int k = k_for(joined ? TILE_ROWS * TILE_WIDTH : TILE_ROWS), top = -(52 - k) * (count - 1), unit = top + k - 53;
    double usual = ldexp(1 - 0x1p-20, top);
    for (int past = 0; past <= 1; past++) {
        load_with(usual, ldexp(1, unit - past));
        x.range = (range){0, unit - past, unit - past, 53};
        CHECK(is_exact(SR_SUM, joined) && sums.count == count + past);
    }
    x.range.unit = unit;
    CHECK(!is_exact(SR_SUM, joined));
}

static void check_guard(double inside, double past, bool as_factor) {
    load_with(past, past);
    CHECK(!can_add(x.range, as_factor) && !can_add_element(past, as_factor));
    load_with(inside, -inside);
    CHECK(can_add(x.range, as_factor) && can_add_element(inside, as_factor));
    CHECK(is_exact(as_factor ? SR_SQUARES : SR_SUM, true));
}

static void test_bounds(void) {
    for (int count = 1; count <= 4; count++) {
        check_levels(false, count);
        check_levels(true, count);
    }
    double largest = nextafter(power_of_two(MOST_TOP), 0), factor = nextafter(power_of_two(MOST_TOP / 2), 0);
    double least_factor = nextafter(power_of_two(LEAST_FACTOR), 1);
    check_guard(largest, power_of_two(MOST_TOP), false);
    check_guard(factor, power_of_two(MOST_TOP / 2), true);
    check_guard(least_factor, power_of_two(LEAST_FACTOR), true);
    check_guard(DBL_TRUE_MIN, INFINITY, false);
    check_guard(0, NAN, false);
    check_guard(-0.0, DBL_TRUE_MIN, true);

    load_with(least_factor / 2, 0);
    CHECK(!is_exact(SR_SQUARES, true));
    load_with(largest, DBL_TRUE_MIN);
    CHECK(is_exact(SR_SUM, true));
    load_with(factor, least_factor);
    CHECK(is_exact(SR_DOT, true));

    /* The shortest factors whose product may be rounded. */
    load_with(0, 0x1p27 - 1);
    x.range = (range){27, 0, 0, 27};
    CHECK(is_exact(SR_SQUARES, true));

    load_with(-0.0, 3);
    tile_mark(&x, 0);
    tile_counts nans = tile_drop_nans(&x, false);
    CHECK(nans.lane[0] == TILE_ROWS - 1 && nans.lane[1] == TILE_ROWS && x.range.top == 2 && is_exact(SR_SUM, true));
}

/* Sums `usual` and one `last` in one pass, after a tile like `usual` alone. What it accepts must be exact. */
static bool sums_directly(sr_dtype dtype, double usual, double last) {
    static float narrow[TILE_ROWS * TILE_WIDTH];
    load_with(usual, last);
    for (int i = 0; i < TILE_ROWS * TILE_WIDTH; i++)
        narrow[i] = dtype == SR_F32 ? (float)xs[i] : 0;
    const void *from = dtype == SR_F32 ? (const void *)narrow : xs;
    CHECK(tile_load(&y, dtype, from, TILE_WIDTH, 1, &ahead));
    bool taken = sum_directly(&sums, dtype, from, TILE_WIDTH, TILE_ROWS, MOST_K, &y.range, ahead);
    CHECK(!taken || levels_are_exact(SR_SUM, true));
    return taken;
}

static void test_direct(void) {
    const double full = 1 - 0x1p-24, wide = 1 - 0x1p-53;
    CHECK(sums_directly(SR_F32, full, full * 0x1p-19));
    CHECK(!sums_directly(SR_F32, full, full * 0x1p-20) && !levels_are_exact(SR_SUM, true));
    CHECK(sums_directly(SR_F64, wide, wide * 0x1p-31) && !sums_directly(SR_F64, wide, wide * 0x1p-32));
    CHECK(sums_directly(SR_F64, wide, 2 * wide) && !sums_directly(SR_F64, wide, 2));
    CHECK(sums_directly(SR_F64, ldexp(wide, MOST_TOP - 1), 0) && !sums_directly(SR_F64, ldexp(wide, MOST_TOP), 0));
    CHECK(sums_directly(SR_F64, ldexp(wide, LEAST_TOP), 0) && !sums_directly(SR_F64, DBL_MIN, 0));
    for (sr_dtype dtype = SR_F64; dtype <= SR_F32; dtype++)
        CHECK(!sums_directly(dtype, 1, NAN) && !sums_directly(dtype, 1, -INFINITY));
    CHECK(!sums_directly(SR_F32, 0x1p127, INFINITY));
}

const unit_case unit_cases[] = {{"sound", test_sound}, {"bounds", test_bounds}, {"direct", test_direct}, {NULL, NULL}};
