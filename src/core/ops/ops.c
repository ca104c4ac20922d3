#include "core/ops/ops.h"

#include "core/ops/ratios.h"

const sr_op sr_ops[] = {
    {"sum", SR_OF_SUM, SR_SUM, 0},
    {"asum", SR_OF_SUM, SR_ASUM, 0},
    {"sumsq", SR_OF_SUM, SR_SQUARES, 0},
    {"norm", SR_OF_SUM, SR_SQUARES, SR_ROOT},
    {"dot", SR_OF_SUM, SR_DOT, 0},
    {"mean", SR_OF_SUM, SR_SUM, SR_DIVIDE},
    {"rms", SR_OF_SUM, SR_SQUARES, SR_DIVIDE | SR_ROOT},
    {"var", SR_OF_SUM, SR_SQUARES, SR_CENTRE | SR_DIVIDE},
    {"std", SR_OF_SUM, SR_SQUARES, SR_CENTRE | SR_DIVIDE | SR_ROOT},
    {"skew", SR_OF_RATIO, SR_SKEWNESS, SR_ROOT_OF_DIVISOR},
    {"kurtosis", SR_OF_RATIO, SR_KURTOSIS, 0},
    {"min", SR_OF_EXTREME, SR_MIN, 0},
    {"max", SR_OF_EXTREME, SR_MAX, 0},
    {"range", SR_OF_RANGE, SR_MAX, 0},
    {"absmin", SR_OF_EXTREME, SR_ABSMIN, 0},
    {"absmax", SR_OF_EXTREME, SR_ABSMAX, SR_ZERO_IF_EMPTY},
    {"argmin", SR_OF_INDEX, SR_MIN, 0},
    {"argmax", SR_OF_INDEX, SR_MAX, 0},
    {"count", SR_OF_COUNTER, SR_ELEMENTS, 0},
    {"nans", SR_OF_COUNTER, SR_NANS, 0},
    {"infs", SR_OF_COUNTER, SR_INFINITIES, 0},
    {"nonzero", SR_OF_COUNTER, SR_NONZEROS, 0},
    {"cov", SR_OF_RATIO, SR_COVARIANCE, 0},
    {"corr", SR_OF_RATIO, SR_CORRELATION, SR_ROOT_OF_DIVISOR},
    {"slope", SR_OF_RATIO, SR_SLOPE, 0},
    {"cosine", SR_OF_RATIO, SR_COSINE, SR_ROOT_OF_DIVISOR},
    {"dist", SR_OF_RATIO, SR_SQUARED_DISTANCE, SR_DISTANCE | SR_ROOT},
    {"reldist", SR_OF_RATIO, SR_RELATIVE_DISTANCE, SR_DISTANCE | SR_ROOT},
    {"maxdiff", SR_OF_EXTREME, SR_MAX_GAP, SR_ZERO_IF_EMPTY},
    {"argdiff", SR_OF_INDEX, SR_MAX_GAP, 0},
    {"ulps", SR_OF_EXTREME, SR_MAX_STEPS, SR_ZERO_IF_EMPTY},
    {"differ", SR_OF_COUNTER, SR_DIFFERING, 0},
};

/* The ops that --weights allows, and what they then are. */
static const sr_op weighted_ops[] = {
    {"sum", SR_OF_SUM, SR_WEIGHTED_SUM, 0},
    {"mean", SR_OF_RATIO, SR_WEIGHTED_MEAN, 0},
    {"var", SR_OF_RATIO, SR_WEIGHTED_VARIANCE, 0},
    {"std", SR_OF_RATIO, SR_WEIGHTED_VARIANCE, SR_ROOT},
    {"rms", SR_OF_RATIO, SR_WEIGHTED_MEAN_SQUARE, SR_ROOT},
    {"cov", SR_OF_RATIO, SR_WEIGHTED_COVARIANCE, 0},
    {"corr", SR_OF_RATIO, SR_WEIGHTED_CORRELATION, SR_ROOT_OF_DIVISOR},
    {"slope", SR_OF_RATIO, SR_WEIGHTED_SLOPE, 0},
    {"min", SR_OF_EXTREME, SR_MIN, 0},
    {"max", SR_OF_EXTREME, SR_MAX, 0},
    {"argmin", SR_OF_INDEX, SR_MIN, 0},
    {"argmax", SR_OF_INDEX, SR_MAX, 0},
    {"count", SR_OF_COUNTER, SR_ELEMENTS, 0},
    {"nans", SR_OF_COUNTER, SR_NANS, 0},
};

const size_t sr_op_count = sizeof sr_ops / sizeof *sr_ops;
_Static_assert(sizeof sr_ops / sizeof *sr_ops <= SR_MOST_SPEC_OPS, "a command may ask for every op");

const sr_op *sr_op_named(const char *word, size_t length) {
    for (const sr_op *op = sr_ops; op < sr_ops + sr_op_count; op++)
        if (strncmp(op->name, word, length) == 0 && !op->name[length])
            return op;
    return NULL;
}

const sr_op *sr_op_weighted(const sr_op *op) {
    for (size_t i = 0; i < sizeof weighted_ops / sizeof *weighted_ops; i++)
        if (strcmp(weighted_ops[i].name, op->name) == 0)
            return &weighted_ops[i];
    return NULL;
}

static uint32_t keeper_of(int counter) {
    uint32_t keeper = SR_ACC_COUNT;
    while (!sr_has_counter(keeper, counter))
        keeper <<= 1;
    return keeper;
}

uint32_t sr_op_accumulators(const sr_op *op) {
    switch (op->kind) {
    case SR_OF_SUM:
        return 1U << op->source | (op->steps & SR_CENTRE ? SR_ACC_SUM : 0) | (op->steps & SR_DIVIDE ? SR_ACC_COUNT : 0);
    case SR_OF_COUNTER:
        return keeper_of(op->source);
    case SR_OF_RATIO:
        return sr_ratio_accumulators(op->source);
    case SR_OF_RANGE:
        return SR_ACC_MIN | SR_ACC_MAX;
    default:
        return 1U << (SR_EXTREME_SHIFT + op->source);
    }
}

bool sr_op_reads_y(const sr_op *op) {
    return sr_op_accumulators(op) & SR_ACC_PAIRED;
}

bool sr_op_compares(const sr_op *op) {
    return sr_op_accumulators(op) & (1U << SR_GAP_SQUARES | SR_ACC_MAX_GAP | SR_ACC_MAX_STEPS | SR_ACC_DIFFERING);
}

/* The dtype of the partners or weights that it reads, or else that of the elements. */
static sr_dtype other_dtype(const sr_op *op, const sr_spec *spec) {
    uint32_t accumulators = sr_op_accumulators(op);
    return accumulators & SR_ACC_PAIRED     ? spec->y_dtype
           : accumulators & SR_ACC_WEIGHTED ? spec->weight_dtype
                                            : spec->dtype;
}

bool sr_op_is_unsigned(const sr_op *op, const sr_spec *spec) {
    op = spec->weight_dtype ? sr_op_weighted(op) : op;
    return sr_op_accumulators(op) == SR_ACC_MAX_STEPS || (op->kind == SR_OF_RANGE && spec->dtype == SR_I64) ||
           (sr_is_unsigned(spec->dtype) && sr_is_unsigned(other_dtype(op, spec)));
}

/* How many factors of x, y and the weight a value has; those of a divisor count against them. */
typedef struct {
    int of[SR_STEPS + 1];
} degree;

static void add_sum_degree(degree *to, int sum, int times) {
#define FACTORS_OF(name, tag, a, b, c, d, over) [tag] = {a, b, c, d},
    static const uint8_t factors[][SR_MOST_FACTORS] = {SR_SUM_TABLE(FACTORS_OF)};
#undef FACTORS_OF
    for (int i = 0; i < SR_MOST_FACTORS; i++)
        to->of[factors[sum][i]] += times;
}

/* Twice that of the result, so that a root can halve it. */
static degree doubled_degree(const sr_op *op) {
    degree found = {{0}};
    int whole = op->steps & SR_ROOT ? 1 : 2;
    if (op->kind == SR_OF_SUM)
        add_sum_degree(&found, op->source, whole);
    else if (op->kind == SR_OF_RATIO)
        for (int which = 0; which < SR_RATIO_TERMS; which++)
            for (uint32_t left = sr_atoms_of(*sr_products_of(sr_term_of(op->source, which))); left;
                 left = sr_later_atoms(left)) {
                if (sr_first_atom(left) < SR_COUNT)
                    add_sum_degree(&found, sr_first_atom(left),
                                   !which                           ? whole
                                   : op->steps & SR_ROOT_OF_DIVISOR ? -1
                                                                    : -whole);
            }
    else if (op->kind != SR_OF_INDEX && op->kind != SR_OF_COUNTER && sr_op_accumulators(op) != SR_ACC_MAX_STEPS)
        found.of[SR_X] = 2;
    return found;
}

/* A comparison's sides have the same places. */
sr_scale sr_op_scale(const sr_op *op, const sr_spec *spec) {
    const degree own = doubled_degree(spec->weight_dtype ? sr_op_weighted(op) : op);
    const sr_scales *all = &spec->scales;
    int x = own.of[SR_X] + own.of[SR_ABS_X] + own.of[SR_GAP], y = own.of[SR_Y], weight = own.of[SR_WEIGHT];
    return (sr_scale){(x && all->x.is_decimal) || (y && all->y.is_decimal) || (weight && all->weight.is_decimal),
                      (int8_t)((x * all->x.places + y * all->y.places + weight * all->weight.places) / 2)};
}

/* Those whose values are sums of elements, or elements. */
static bool stays_decimal(const sr_op *op) {
    return !sr_op_reads_y(op) && !(op->kind == SR_OF_SUM && op->source == SR_SQUARES);
}

static sr_dtype result_type(const sr_op *op, const sr_spec *spec, sr_dtype out_dtype) {
    if (op->kind == SR_OF_INDEX || op->kind == SR_OF_COUNTER)
        return SR_I64;
    if (out_dtype)
        return out_dtype;
    if (sr_op_accumulators(op) == SR_ACC_MAX_STEPS)
        return SR_I192;
    bool of_integers = sr_is_integer(spec->dtype) && sr_is_integer(other_dtype(op, spec));
    of_integers &= stays_decimal(op) || !sr_op_scale(op, spec).is_decimal;
    return of_integers && op->kind != SR_OF_RATIO && !(op->steps & (SR_DIVIDE | SR_ROOT)) ? SR_I192 : SR_F64;
}

sr_finish sr_op_finish(const sr_op *op, const sr_spec *spec, sr_dtype out_dtype) {
    sr_dtype type = result_type(op, spec, out_dtype);
    return (sr_finish){(uint8_t)op->kind, op->source, op->steps, (uint8_t)type,
                       (int8_t)(sr_is_float(type) ? sr_op_scale(op, spec).places : 0)};
}
