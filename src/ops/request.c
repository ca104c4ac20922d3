#include "ops/request.h"

#include "ops/stored_cell.h"

const char *sr_op_name(sr_op op) {
    static const char *const names[SR_OPS] = {"sum",    "asum",   "sumsq", "norm", "dot",    "mean",
                                              "var",    "std",    "min",   "max",  "absmin", "absmax",
                                              "argmin", "argmax", "count", "nans", "infs",   "nonzero"};
    return names[op];
}

sr_op sr_op_named(const char *word, size_t length) {
    sr_op op = SR_OP_SUM;
    while (op < SR_OPS && (strncmp(sr_op_name(op), word, length) != 0 || sr_op_name(op)[length]))
        op++;
    return op;
}

bool sr_request_has(const sr_request *request, sr_op op) {
    for (int k = 0; k < request->op_count; k++)
        if (request->ops[k] == op)
            return true;
    return false;
}

sr_dtype sr_total_dtype(sr_dtype a, sr_dtype b) {
    if (!a || !b)
        return a ? a : b;
    return sr_is_float(a) || sr_is_float(b) ? SR_F64 : sr_is_unsigned(a) && sr_is_unsigned(b) ? SR_U64 : SR_I64;
}

static sr_dtype result_type(const sr_request *request, sr_op op, sr_dtype dtype, sr_dtype y_dtype) {
    bool keeps_integers = op != SR_OP_NORM && op != SR_OP_MEAN && op != SR_OP_VAR && op != SR_OP_STD;
    if (op >= SR_OP_ARGMIN)
        return SR_I64;
    if (request->out_dtype)
        return request->out_dtype;
    return keeps_integers && sr_is_integer(dtype) && (op != SR_OP_DOT || sr_is_integer(y_dtype)) ? SR_I192 : SR_F64;
}

sr_spec sr_spec_of(const sr_request *request, sr_dtype dtype, sr_dtype y_dtype) {
    sr_spec spec = {.missing = {SR_NAN, 0},
                    .ddof = request->ddof,
                    .dtype = dtype,
                    .y_dtype = y_dtype,
                    .ops = (uint32_t)request->op_count,
                    .skip_nan = request->skip_nan || request->missing,
                    .partial = request->partial};
    for (int k = 0; k < request->op_count; k++) {
        sr_dtype type = result_type(request, request->ops[k], dtype, y_dtype);
        spec.op[k] = (uint8_t)request->ops[k];
        spec.type[k] = (uint8_t)type;
        spec.before[k] = (uint16_t)spec.result_bytes;
        spec.result_bytes += sr_dtype_size(type);
        spec.accumulators |= sr_op_accumulators(request->ops[k]);
    }
    spec.cell_words = sr_cell_words(spec.accumulators);
    return spec;
}

bool sr_spec_set_missing(sr_spec *spec, const sr_request *request, sr_error *error) {
    const char *text = request->missing;
    uint64_t element;
    if (!text)
        return true;
    if (!sr_element_parse(text, text + strlen(text), SR_F64, &element))
        return SR_FAIL(error, "--missing: '%s' is not a number", text);
    bool finite = sr_is_finite(sr_double(element));
    if (sr_element_parse(text, text + strlen(text), spec->dtype, &element)) {
        union {
            uint64_t bits;
            uint32_t word;
            uint16_t half;
            double f64;
            float f32;
        } any = {element};
        sr_number missing = sr_load(spec->dtype, &any, 0);
        if (!finite || sr_is_finite(missing.high)) {
            spec->missing = missing;
            return true;
        }
    }
    sr_say(SR_NOTICE, "--missing: %s cannot hold %s, so no such element is left out", sr_dtype_name(spec->dtype), text);
    return true;
}

void sr_table_set_spec(sr_table *table, const sr_spec *spec) {
    table->origin.spec = spec;
    table->columns = (int)spec->ops;
    for (uint32_t k = 0; k < spec->ops; k++) {
        bool is_unsigned = sr_is_unsigned(spec->dtype) && (spec->op[k] != SR_OP_DOT || sr_is_unsigned(spec->y_dtype));
        sr_dtype type = spec->type[k];
        table->column[k] = (sr_column){sr_op_name(spec->op[k]), type,
                                       type != SR_I192 ? type
                                       : is_unsigned   ? SR_U64
                                                       : SR_I64};
    }
}

sr_block sr_block_of(const sr_spec *spec, const void *results, uint64_t capacity, uint64_t cells) {
    sr_block block = {.cells = cells, .states = spec->partial ? results : NULL};
    for (uint32_t k = 0; k < spec->ops && !spec->partial; k++)
        block.column[k] = (const uint8_t *)results + spec->before[k] * capacity;
    return block;
}
