#include "ops/ops.h"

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
    {"min", SR_OF_EXTREME, SR_MIN, 0},
    {"max", SR_OF_EXTREME, SR_MAX, 0},
    {"absmin", SR_OF_EXTREME, SR_ABSMIN, 0},
    {"absmax", SR_OF_EXTREME, SR_ABSMAX, SR_ZERO_IF_EMPTY},
    {"argmin", SR_OF_INDEX, SR_MIN, 0},
    {"argmax", SR_OF_INDEX, SR_MAX, 0},
    {"count", SR_OF_COUNTER, SR_ELEMENTS, 0},
    {"nans", SR_OF_COUNTER, SR_NANS, 0},
    {"infs", SR_OF_COUNTER, SR_INFINITIES, 0},
    {"nonzero", SR_OF_COUNTER, SR_NONZEROS, 0},
};

const size_t sr_op_count = sizeof sr_ops / sizeof *sr_ops;
_Static_assert(sizeof sr_ops / sizeof *sr_ops <= SR_MOST_OPS, "a command may ask for every op");

const sr_op *sr_op_named(const char *word, size_t length) {
    for (const sr_op *op = sr_ops; op < sr_ops + sr_op_count; op++)
        if (strncmp(op->name, word, length) == 0 && !op->name[length])
            return op;
    return NULL;
}

uint32_t sr_op_accumulators(const sr_op *op) {
    switch (op->kind) {
    case SR_OF_SUM:
        return 1U << op->source | (op->steps & SR_CENTRE ? SR_ACC_SUM : 0) | (op->steps & SR_DIVIDE ? SR_ACC_COUNT : 0);
    case SR_OF_COUNTER:
        return sr_has_counter(SR_ACC_COUNT, op->source) ? SR_ACC_COUNT : SR_ACC_INFS_NONZEROS;
    default:
        return 1U << (SR_SUMS + op->source);
    }
}

bool sr_op_reads_y(const sr_op *op) {
    return sr_op_accumulators(op) & SR_ACC_PAIRED;
}

bool sr_op_is_unsigned(const sr_op *op, const sr_spec *spec) {
    return sr_is_unsigned(spec->dtype) && (!sr_op_reads_y(op) || sr_is_unsigned(spec->y_dtype));
}

static sr_dtype result_type(const sr_op *op, sr_dtype dtype, sr_dtype y_dtype, sr_dtype out_dtype) {
    if (op->kind == SR_OF_INDEX || op->kind == SR_OF_COUNTER)
        return SR_I64;
    if (out_dtype)
        return out_dtype;
    bool of_integers = sr_is_integer(dtype) && (!sr_op_reads_y(op) || sr_is_integer(y_dtype));
    return of_integers && !(op->steps & (SR_DIVIDE | SR_ROOT)) ? SR_I192 : SR_F64;
}

sr_finish sr_op_finish(const sr_op *op, sr_dtype dtype, sr_dtype y_dtype, sr_dtype out_dtype) {
    return (sr_finish){(uint8_t)op->kind, op->source, op->steps, (uint8_t)result_type(op, dtype, y_dtype, out_dtype)};
}
