/* The CPU backend, with each instruction set that is present, against adding one element at a time. */
#include <stdlib.h>

#include "core/cpu/cpu.h"
#include "core/ops/request.h"
#include "core/plan/arrival.h"
#include "core/reduce/work.h"
#include "unit.h"

enum { MOST_ELEMENTS = 1 << 14, MOST_LONG = 1 << 17, MOST_CELLS = 1200, MOST_SPILLS = 2 * MOST_CELLS + 1 };

static uint64_t xs[MOST_LONG], ys[MOST_LONG], tested[MOST_LONG];
static uint32_t picks[MOST_LONG], order[MOST_ELEMENTS];
static uint64_t got[MOST_CELLS * SR_MOST_OPS * 3], wanted[MOST_CELLS * SR_MOST_OPS * 3];
static uint64_t pool_words[(MOST_SPILLS + 1) * SR_SUMS * SR_PRODUCT_DIGITS];

static bool one_in(int odds) {
    return random_between(1, odds) == 1;
}

/* Often one of the sizes at which the way of tiling changes. */
static uint64_t some_size(uint64_t most) {
    static const uint64_t sizes[] = {1, 1, 1, 2, 3, 15, 16, 17, 63, 64, 65, 127, 128, 255, 256, 257, 1024, 1025, 2100};
    return sr_min(most,
                  one_in(3) ? (uint64_t)random_between(1, 300) : sizes[random_bits() % (sizeof sizes / sizeof *sizes)]);
}

static uint64_t some_below(uint64_t count) {
    return (uint64_t)random_between(0, (int)count - 1);
}

static sr_dtype some_dtype(void) {
    return (sr_dtype)random_between(SR_F64, one_in(2) ? SR_F32 : SR_BOOL);
}

static double odd_value(void) {
    static const double values[] = {0,       -0.0,    NAN,     -NAN,     INFINITY,    -INFINITY,
                                    DBL_MAX, 0x1p888, 0x1p444, 0x1p-485, DBL_TRUE_MIN};
    return values[random_bits() % (sizeof values / sizeof *values)];
}

/* Floats often come back negated or repeated, so that sums cancel down to their last bits and extremes tie. */
static void fill(void *array, sr_dtype dtype, uint64_t count, uint64_t period) {
    int top = one_in(2) ? 0 : random_edge(), spread = random_between(0, one_in(6) ? 1500 : 70);
    int odds = 1 << random_between(0, 20), shift = random_between(0, 63), sign = one_in(4) ? 1 : -1;
    double usual_odd = odd_value();
    uint32_t size = sr_dtype_size(dtype);
    for (uint64_t i = 0; i < count; i++) {
        uint64_t bits = (random_bits() >> shift) ^ (sign < 0 && one_in(2) ? UINT64_MAX : 0);
        if (dtype == SR_F64 || dtype == SR_F32) {
            double x = random_double(53, top - random_between(0, spread));
            if (i / period % 2 && sr_is_finite(sr_load(dtype, array, i - period).high))
                x = sign * sr_load(dtype, array, i - period).high;
            bits = sr_narrow(!one_in(odds) ? x : one_in(8) ? odd_value() : usual_odd, dtype);
        }
        memcpy((char *)array + i * size, &bits, size);
    }
}

static sr_spec some_spec(uint64_t elements, uint64_t period) {
    sr_request request = {.skip_nan = one_in(2)};
    for (int odds = random_between(1, 9); request.op_count == 0;)
        for (const sr_op *op = sr_ops; op < sr_ops + sr_op_count; op++)
            if (one_in(odds) && !(sr_op_accumulators(op) & ~(uint32_t)SR_ACC_BASIC))
                sr_request_add(&request, op);
    sr_spec spec = sr_spec_of(&request, (sr_dtypes){some_dtype(), some_dtype(), .weight = SR_NO_DTYPE});
    fill(xs, spec.dtype, elements, period);
    fill(ys, spec.y_dtype, elements, period);
    if (spec.skip_nan && one_in(2))
        spec.missing = one_in(3) ? sr_number_of(0) : sr_load(spec.dtype, xs, some_below(elements));
    return spec;
}

static sr_missing some_missing(const void *array, sr_dtype dtype, uint64_t elements, sr_number *listed) {
    sr_missing missing = {.own = sr_number_of(NAN), .listed = listed, .listed_count = listed && one_in(2)};
    if (listed)
        *listed = sr_load(dtype, array, some_below(elements));
    if (one_in(3))
        missing.own = sr_load(dtype, array, some_below(elements));
    missing.own_nans = isnan(missing.own.high) && one_in(4);
    return missing;
}

/* It lies as x does, or repeats each element, or repeats as a whole. */
static sr_broadcast some_operand(const void *array, sr_dtype dtype, uint64_t elements, sr_dim dims[2]) {
    bool whole = one_in(2);
    dims[0] = (sr_dim){some_size(elements), whole};
    dims[1] = (sr_dim){elements, !whole};
    sr_broadcast operand = {array, dims, .rank = whole && one_in(2) ? 1 : 2, .dtype = dtype};
    operand.missing = some_missing(array, dtype, elements, NULL);
    operand.value = sr_load(dtype, array, some_below(elements));
    operand.accepts = (uint32_t)random_between(1, 7);
    return operand;
}

static sr_request some_full_request(void) {
    sr_request request = {.is_filtered = true, .skip_nan = one_in(2), .absolute = one_in(4), .weighted = one_in(3)};
    uint32_t allowed = one_in(2) ? SR_ACC_ALL : SR_ACC_COUNT | (SR_ACC_COMPARING & ~(one_in(2) ? SR_ACC_PAIRS : 0));
    for (int odds = random_between(1, 6); request.op_count == 0;)
        for (const sr_op *op = sr_ops; op < sr_ops + sr_op_count; op++)
            if (one_in(odds) && (request.weighted ? sr_op_weighted(op) != NULL : !(sr_op_accumulators(op) & ~allowed)))
                sr_request_add(&request, op);
    request.is_diff = !request.weighted && one_in(3);
    request.atol = one_in(2) ? 0 : 1;
    request.rtol = one_in(2) ? 0 : 0.25;
    return request;
}

/* The weights, if there are any, are in ys. */
static sr_spec some_full_spec(sr_task *task, uint64_t elements, uint64_t period) {
    static sr_filter choice;
    static sr_broadcast condition;
    static sr_dim dims[2][2];
    static sr_number listed[2];
    sr_request request = some_full_request();
    sr_dtype dtype = some_dtype(), other = one_in(4) ? some_dtype() : dtype, tested_dtype = some_dtype();
    request.bitwise = other == dtype && one_in(4);
    sr_spec spec = sr_spec_of(&request, (sr_dtypes){dtype, other, .weight = request.weighted ? other : SR_NO_DTYPE});
    fill(xs, dtype, elements, period);
    fill(ys, other, elements, period);
    fill(tested, tested_dtype, elements, period);
    if (other != dtype)
        sr_spec_drop_steps(&spec);
    else if (one_in(2))
        memcpy(ys, xs, (elements - some_below(elements) / 2) * sr_dtype_size(dtype));
    condition = some_operand(tested, tested_dtype, elements, dims[0]);
    choice = (sr_filter){some_missing(xs, dtype, elements, spec.skip_nan ? &listed[0] : NULL),
                         some_missing(ys, other, elements, spec.skip_nan ? &listed[1] : NULL), .conditions = &condition,
                         .condition_count = one_in(3)};
    if (request.weighted)
        choice.weights = some_operand(ys, other, elements, dims[1]);
    task->filter = &choice;
    return spec;
}

static void reduce_plainly(const sr_launch *launch, const sr_task *task) {
    uint32_t handle = SR_NO_HANDLE, accumulators = launch->spec.accumulators;
    sr_spill spill = {&launch->pool, &handle};
    for (uint64_t number = 0; number < task->closed; number++) {
        uint64_t row = number / task->columns, segment = row / task->outer;
        uint64_t base = sr_outer_offset(task, row % task->outer) + number % task->columns;
        uint64_t place = sr_segment_start(task, segment), end = sr_segment_start(task, segment + 1);
        sr_cell cell = {0};
        sr_cell_start(&cell, accumulators);
        for (; place < end; place++, cell.count[SR_ELEMENTS]++)
            sr_add_element(launch, task, &cell, accumulators, base, sr_position_at(task, place), spill);
        sr_cell_finish(&cell, accumulators, &launch->spec, spill, (uint8_t *)wanted, task->capacity, number);
    }
}

/* Lays the task's rows end to end, as segments. Most keep their length. */
static void cut_segments(sr_task *task) {
    static int64_t offsets[MOST_CELLS + 1];
    task->segments = task->outer % 2 ? task->outer : task->outer / 2;
    task->outer /= task->segments;
    for (uint64_t s = 1; s <= task->segments; s++)
        offsets[s] = (int64_t)(s * task->length - (s < task->segments && one_in(30) ? some_size(task->length) : 0));
    task->offsets = offsets;
    task->stretch = task->length *= task->segments;
}

/* Moves a factor of the rows' length outside the kept axis. */
static void cut_stretches(sr_task *task) {
    static sr_dim dims[2];
    for (task->stretch = some_size(task->length); task->length % task->stretch;)
        task->stretch--;
    dims[0] = (sr_dim){task->outer, task->stretch * task->columns};
    dims[1] = (sr_dim){task->length / task->stretch, task->outer * dims[0].stride};
    task->dims = dims;
    task->kept_rank = task->reduced_rank = 1;
}

static void run_launch(sr_backend *cpu, sr_launch *launch, sr_task *task) {
    sr_error error;
    double seconds;
    sr_plan(launch, task, cpu->occupancy(cpu, launch), 1);
    CHECK(cpu->execute(cpu, &(sr_step){SR_STEP_REDUCE, .launch = launch}, 1, &error) &&
          cpu->wait(cpu, &seconds, &error));
}

static void check_a_launch(sr_backend *cpu, bool full) {
    sr_findings findings = {0};
    sr_task task = {.x = xs, .y = ys, .gather = picks, .results = (uint8_t *)got, .segments = 1, .row_positions = 1};
    task.columns = one_in(2) ? 1 : some_size(MOST_CELLS);
    task.stretch = task.length = some_size(MOST_ELEMENTS / task.columns);
    task.outer = some_size(sr_min(MOST_CELLS, MOST_ELEMENTS / task.length) / task.columns);
    task.closed = task.outer * task.columns;
    task.capacity = sr_round_up(task.closed, 4);
    uint64_t elements = task.closed * task.length;
    uint64_t cell_length = task.length;
    int64_t group[2] = {0, (int64_t)task.length};
    if (task.outer == 1 && 2 * elements <= MOST_ELEMENTS && one_in(2)) {
        task.offsets = group;
        task.order = order;
        for (uint32_t place = 0; place < task.length; place++)
            order[place] = 2 * place + one_in(2);
        elements *= 2;
    } else if (one_in(3)) {
        cut_segments(&task);
    } else if (task.outer > 1 && one_in(2)) {
        cut_stretches(&task);
    }
    for (uint64_t i = 0; i < elements; i++)
        picks[i] = (uint32_t)(some_below(elements));
    sr_status status = {0};
    sr_launch launch = {.tasks = &task, .task_count = 1, .status = &status};
    uint64_t period = task.columns * sr_max(1, cell_length / 2);
    launch.spec = full ? some_full_spec(&task, elements, period) : some_spec(elements, period);
    task.findings = full ? &findings : NULL;
    launch.pairing = (sr_pairing)random_between(SR_PAIR_SAME, SR_PAIR_GATHER);
    launch.pool = (sr_pool){pool_words, &status.spills, MOST_SPILLS, launch.spec.accumulators};

    size_t bytes = task.capacity * launch.spec.result_bytes;
    memset(got, 0, bytes);
    memset(wanted, 0, bytes);
    run_launch(cpu, &launch, &task);
    sr_findings found = findings;
    findings = (sr_findings){0};
    reduce_plainly(&launch, &task);
    CHECK(found.bad_weight == findings.bad_weight);
    CHECK(status.spills <= MOST_SPILLS && memcmp(got, wanted, bytes) == 0);
}

/* The exact value of one of a cell's sums. */
static void value_of_sum(mpfr_t value, const sr_cell *cell, const sr_pool *pool, uint32_t handle, int sum) {
    MPFR_DECL_INIT(digit, 64);
    mpfr_set_zero(value, 1);
    for (int t = 0; t < SR_TERMS; t++)
        mpfr_add_d(value, value, cell->sum[sum].term[t], MPFR_RNDN);
    const uint64_t *words = cell->flags & SR_SPILLED ? sr_superacc_of(pool, handle, sum) : NULL;
    for (int i = 0; words && i < sr_superacc_digits(sum); i++) {
        mpfr_set_si_2exp(digit, (int64_t)words[i], (mpfr_exp_t)(i - sr_superacc_point(sum)) * SR_DIGIT_BITS, MPFR_RNDN);
        mpfr_add(value, value, digit, MPFR_RNDN);
    }
}

/* An open cell shows every bit, as no result does. It must have just the rows that picks gives it, if there are groups.
 */
static void check_open_cell(const sr_launch *launch, uint64_t number, bool has_groups) {
    const sr_task *task = launch->tasks;
    const uint32_t accumulators = launch->spec.accumulators;
    const bool admits = task->filter && task->filter->condition_count;
    uint32_t own_handle = SR_NO_HANDLE;
    sr_cell own = {0}, cell = {0};
    sr_cell_start(&own, accumulators);
    for (uint64_t row = 0; row < task->length; row++) {
        if (has_groups && picks[row] != number)
            continue;
        own.count[SR_ELEMENTS]++;
        sr_add_element(launch, task, &own, accumulators, has_groups ? 0 : number, row,
                       (sr_spill){&launch->pool, &own_handle});
    }
    const uint32_t handle = sr_cell_unpack(&cell, accumulators, got + number * launch->spec.cell_words, false);
    CHECK(launch->status->spills <= MOST_SPILLS);
    CHECK(!((cell.flags ^ own.flags) & ~(uint32_t)(SR_SPILLED | (admits ? 0 : SR_ADMITTED))));
    EXACT(value);
    EXACT(own_value);
    for (uint32_t sums = accumulators & SR_ACC_SUMS; sums; sums &= sums - 1) {
        value_of_sum(value, &cell, &launch->pool, handle, __builtin_ctz(sums));
        value_of_sum(own_value, &own, &launch->pool, own_handle, __builtin_ctz(sums));
        CHECK(mpfr_equal_p(value, own_value));
    }
    for (int k = 0; k < SR_EXTREMES; k++) {
        const sr_extreme a = cell.extreme[k], b = own.extreme[k];
        CHECK(!sr_has_extreme(accumulators, k) ||
              (a.rank == b.rank && a.low == b.low && (a.index == b.index || !sr_gives_indices(&launch->spec))));
    }
    for (int k = 0; k < SR_COUNTERS; k++)
        CHECK(!sr_has_counter(accumulators, k) || cell.count[k] == own.count[k]);
}

/* Most have one sign, nearly all bits set, and the most that a bin or a level may be given. The first few are smaller,
 * and set the scale. */
static void fill_to_the_brim(sr_dtype dtype, uint64_t count) {
    const int top = dtype == SR_F64 ? 32 * random_between(-8, 8) + 1 : 0, first = random_between(1, 2000);
    const int below = random_between(1, 4), spread = random_between(0, 100), tiny = one_in(2) ? 300 : 0;
    const double sign = one_in(2) ? 1 : -1;
    for (uint64_t i = 0; i < count; i++) {
        double x = sign * ldexp(1 - ldexp(random_between(1, 4096), dtype == SR_F64 ? -53 : -24), top);
        x = i == 1 ? ldexp(x, -tiny) : i < (uint64_t)first ? ldexp(x, -below) : x;
        const uint64_t bits = sr_narrow(one_in(200) ? random_double(53, top - random_between(0, spread)) : x, dtype);
        memcpy((char *)xs + i * sr_dtype_size(dtype), &bits, sr_dtype_size(dtype));
    }
}

/* Few ops, as the paths that take no tile need. */
static sr_spec some_usual_spec(uint64_t elements, uint64_t period) {
    static const char *const sets[][3] = {{"sum"},
                                          {"mean"},
                                          {"var", "asum"},
                                          {"min", "max"},
                                          {"sum", "max"},
                                          {"absmax"},
                                          {"absmin", "max"},
                                          {"absmax", "count"},
                                          {"nonzero"},
                                          {"absmin", "min", "nans"},
                                          {"sum", "min", "mean"}};
    const char *const *names = sets[some_below(one_in(3) ? 2 : sizeof sets / sizeof *sets)];
    sr_request request = {.skip_nan = one_in(2), .out_dtype = one_in(3) ? SR_F32 : SR_NO_DTYPE};
    for (int i = 0; i < 3 && names[i]; i++)
        sr_request_add(&request, sr_op_called(names[i]));
    const sr_spec spec =
        sr_spec_of(&request, (sr_dtypes){.x = one_in(8) ? (one_in(2) ? SR_I64 : SR_U64) : some_dtype()});
    if (spec.dtype <= SR_F32 && one_in(3))
        fill_to_the_brim(spec.dtype, elements);
    else
        fill(xs, spec.dtype, elements, period);
    return spec;
}

static void check_long_columns(sr_backend *cpu) {
    sr_task task = {.x = xs, .carry_out = got, .outer = 1, .segments = 1, .row_positions = 1};
    task.columns = one_in(3) ? 1 : some_size(MOST_CELLS);
    task.stretch = task.length = 1 + some_below((one_in(4) ? MOST_LONG : MOST_LONG / 8) / task.columns);
    sr_status status = {0};
    sr_launch launch = {.tasks = &task, .task_count = 1, .status = &status};
    launch.spec = some_usual_spec(task.length * task.columns, task.length * task.columns);
    launch.pool = (sr_pool){pool_words, &status.spills, MOST_SPILLS, launch.spec.accumulators};
    run_launch(cpu, &launch, &task);
    for (uint64_t cell = 0; cell < task.columns; cell += cell + 20 < task.columns ? 1 + some_below(20) : 1)
        check_open_cell(&launch, cell, false);
}

static void check_few_rows(sr_backend *cpu) {
    sr_task task = {.x = xs, .results = (uint8_t *)got, .outer = 1, .columns = 1, .segments = 1, .row_positions = 1};
    *(one_in(2) ? &task.outer : &task.columns) = task.closed = some_size(MOST_CELLS);
    task.stretch = task.length = one_in(4) ? some_size(MOST_LONG / task.closed / 4) : (uint64_t)random_between(1, 17);
    task.capacity = sr_round_up(task.closed, 4);
    sr_status status = {0};
    sr_launch launch = {.tasks = &task, .task_count = 1, .status = &status};
    launch.spec = some_usual_spec(task.closed * task.length, task.columns * (one_in(2) ? 1 : task.length));
    launch.pool = (sr_pool){pool_words, &status.spills, MOST_SPILLS, launch.spec.accumulators};
    const size_t bytes = task.capacity * launch.spec.result_bytes;
    memset(got, 0, bytes);
    memset(wanted, 0, bytes);
    run_launch(cpu, &launch, &task);
    reduce_plainly(&launch, &task);
    CHECK(status.spills <= MOST_SPILLS && memcmp(got, wanted, bytes) == 0);
}

static void check_groups(sr_backend *cpu) {
    const uint64_t rows = one_in(3) ? MOST_ELEMENTS - some_below(100) : some_size(MOST_ELEMENTS),
                   groups = one_in(3) ? 1 : some_size(70);
    sr_findings findings = {0};
    sr_task task = {.x = xs, .carry_out = got, .findings = &findings, .segments = groups, .row_positions = 1};
    task.outer = task.columns = 1;
    task.stretch = task.length = rows;
    sr_status status = {0};
    sr_binning binning = {{picks, rows, groups, .order = NULL},
                          {.tasks = &task, .task_count = 1, .status = &status, .runs = 3}};
    sr_launch *launch = &binning.launch;
    do {
        task.filter = NULL;
        launch->spec = one_in(3)   ? some_usual_spec(rows, rows)
                       : one_in(3) ? some_spec(rows, rows)
                                   : some_full_spec(&task, rows, rows);
    } while (sr_group_method_for(cpu, &launch->spec, rows, groups, 0) != SR_SCATTERED);
    launch->pool = (sr_pool){pool_words, &status.spills, MOST_SPILLS, launch->spec.accumulators};
    for (uint64_t row = 0; row < rows; row++)
        picks[row] = (uint32_t)some_below(groups);
    sr_error error;
    CHECK(cpu->execute(cpu, &(sr_step){SR_STEP_ADD_TO_GROUPS, .binning = &binning}, 1, &error));
    const uint64_t bad_weight = findings.bad_weight;
    findings.bad_weight = 0;
    for (uint64_t group = 0; group < groups; group++)
        check_open_cell(launch, group, true);
    CHECK(bad_weight == findings.bad_weight);
}

static void check_each_set(void (*check)(sr_backend *), int count, sr_thread_pool *threads) {
    static const char *const sets[] = {"portable", "avx2", "avx512"};
    for (int set = 0; set < 3; set++) {
        sr_error error;
        sr_backend *cpu = sr_cpu_open(threads, sets[set], &error);
        CHECK(cpu);
        for (int i = 0; strstr(cpu->name, sets[set]) && i < count; i++)
            check(cpu);
        cpu->close(cpu);
    }
}

/* Two NaNs stand as two zeros in a tile, which must not then be taken for missing values. */
static void test_paired_nans(void) {
    enum { LENGTH = 1000 };
    sr_request request = {.is_filtered = true, .is_diff = true};
    for (const sr_op *op = sr_ops; op < sr_ops + sr_op_count; op++)
        if (strcmp(op->name, "nans") == 0 || strcmp(op->name, "maxdiff") == 0)
            sr_request_add(&request, op);
    for (int i = 0; i < LENGTH; i++)
        xs[i] = ys[i] = sr_bits(i % 10 ? 1 : NAN);
    const sr_filter choice = {.x.own = sr_number_of(0), .y.own = sr_number_of(0)};
    sr_task task = {.x = xs, .y = ys, .results = (uint8_t *)got, .filter = &choice, .capacity = 4};
    task.outer = task.columns = task.segments = task.row_positions = task.closed = 1;
    task.stretch = task.length = LENGTH;
    sr_status status = {0};
    sr_launch launch = {.tasks = &task, .task_count = 1, .status = &status, .pairing = SR_PAIR_SAME};
    launch.spec = sr_spec_of(&request, (sr_dtypes){SR_F64, SR_F64, .weight = SR_NO_DTYPE});
    sr_error error;
    sr_backend *cpu = sr_cpu_open(NULL, NULL, &error);
    CHECK(cpu);
    run_launch(cpu, &launch, &task);
    CHECK(launch.spec.finish[0].kind == SR_OF_COUNTER && got[0] == LENGTH / 10);
    cpu->close(cpu);
}

static void check_plain(sr_backend *cpu) {
    check_a_launch(cpu, false);
}

static void check_full(sr_backend *cpu) {
    check_a_launch(cpu, true);
}

static void test_plain(void) {
    check_each_set(check_plain, 1000, NULL);
}

static void test_full(void) {
    check_each_set(check_full, 250, NULL);
}

static void test_dense(void) {
    check_each_set(check_long_columns, 200, NULL);
    check_each_set(check_few_rows, 600, NULL);
}

static void test_groups(void) {
    sr_thread_pool threads = SR_THREAD_POOL(3);
    check_each_set(check_groups, 100, NULL);
    check_each_set(check_groups, 100, &threads);
    sr_thread_pool_end(&threads);
}

const unit_case unit_cases[] = {{"plain", test_plain},
                                {"full", test_full},
                                {"dense", test_dense},
                                {"groups", test_groups},
                                {"paired-nans", test_paired_nans},
                                {NULL, NULL}};
