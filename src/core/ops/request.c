#include "core/ops/request.h"

#include <float.h>
#include <stdio.h>

#include "base/decimal.h"
#include "core/ops/stored_cell.h"

bool sr_request_has(const sr_request *request, sr_finish_kind kind, int source) {
    for (int k = 0; k < request->op_count; k++)
        if (request->ops[k]->kind == kind && request->ops[k]->source == source)
            return true;
    return false;
}

/* Op k as it is worked out. */
static const sr_op *op_at(const sr_request *request, int k) {
    const sr_op *weighted = request->weighted ? sr_op_weighted(request->ops[k]) : NULL;
    return weighted ? weighted : request->ops[k];
}

bool sr_request_has_plain_sum(const sr_request *request) {
    for (int k = 0; k < request->op_count; k++)
        if (request->ops[k]->kind == SR_OF_SUM && !(request->ops[k]->steps & SR_DIVIDE))
            return true;
    return false;
}

bool sr_request_only_counts(const sr_request *request) {
    for (int k = 0; k < request->op_count; k++)
        if (request->ops[k]->kind != SR_OF_COUNTER || sr_op_compares(request->ops[k]))
            return false;
    return true;
}

uint32_t sr_request_accumulators(const sr_request *request) {
    uint32_t accumulators = request->counts_elements && sr_request_has_plain_sum(request) ? SR_ACC_COUNT : 0;
    for (int k = 0; k < request->op_count; k++)
        accumulators |= sr_op_accumulators(op_at(request, k));
    bool full =
        accumulators & ~(uint32_t)SR_ACC_BASIC || request->absolute || request->weighted || request->is_filtered;
    return accumulators | (full ? SR_ACC_FULL : 0);
}

const sr_op *sr_unweighted_op(const sr_request *request) {
    for (int k = 0; request->weighted && k < request->op_count; k++)
        if (!sr_op_weighted(request->ops[k]))
            return request->ops[k];
    return NULL;
}

bool sr_request_add(sr_request *request, const sr_op *op) {
    for (int k = 0; k < request->op_count; k++)
        if (request->ops[k] == op)
            return false;
    request->ops[request->op_count++] = op;
    return true;
}

static sr_dtype total_dtype(sr_dtype a, sr_dtype b) {
    if (!a || !b)
        return a ? a : b;
    return sr_is_float(a) || sr_is_float(b) ? SR_F64 : sr_is_unsigned(a) && sr_is_unsigned(b) ? SR_U64 : SR_I64;
}

static sr_scale total_scale(sr_scale a, sr_scale b) {
    return a.is_decimal ? a : b;
}

sr_dtypes sr_total_dtypes(sr_dtypes a, sr_dtypes b) {
    return (sr_dtypes){total_dtype(a.x, b.x),
                       total_dtype(a.y, b.y),
                       total_dtype(a.weight, b.weight),
                       {total_scale(a.scales.x, b.scales.x), total_scale(a.scales.y, b.scales.y),
                        total_scale(a.scales.weight, b.scales.weight)}};
}

/* The f64 nearest to 10^places times the shortest decimal that gives x, which is most likely what was typed. */
static double in_units(double x, int places) {
    char text[2 * SR_DOUBLE_TEXT] = "";
    if (x == 0 || places == 0)
        return x;
    sr_print_double(text, x);
    char *end = strchrnul(text, 'e');
    end += snprintf(end, SR_DOUBLE_TEXT, "e%ld", (*end ? strtol(end + 1, NULL, 10) : 0) + places);
    sr_parse_double(text, end, &x);
    return fmin(x, DBL_MAX);
}

sr_spec sr_spec_of(const sr_request *request, sr_dtypes dtypes) {
    sr_spec spec = {.missing = {SR_NAN, 0},
                    .ddof = request->ddof,
                    .accumulators = sr_request_accumulators(request),
                    .dtype = dtypes.x,
                    .y_dtype = dtypes.y,
                    .ops = (uint32_t)request->op_count,
                    .skip_nan = request->skip_nan || request->missing,
                    .partial = request->partial,
                    .absolute = request->absolute,
                    .bitwise = request->bitwise,
                    .missing_is_nan = request->is_diff,
                    .weight_dtype = dtypes.weight,
                    .scales = dtypes.scales,
                    .divides = dtypes.scales.weight.places && request->ddof,
                    .atol = in_units(request->atol, dtypes.scales.x.places),
                    .rtol = request->rtol};
    for (int k = 0; k < request->op_count; k++) {
        spec.finish[k] = sr_op_finish(op_at(request, k), &spec, request->out_dtype);
        spec.divides |= spec.finish[k].places != 0;
        spec.before[k] = (uint16_t)spec.result_bytes;
        spec.result_bytes += sr_dtype_size(spec.finish[k].type);
    }
    spec.cell_words = sr_cell_words(spec.accumulators);
    return spec;
}

void sr_spec_drop_steps(sr_spec *spec) {
    for (uint32_t k = 0; k < spec->ops; k++)
        if (spec->finish[k].kind == SR_OF_EXTREME && spec->finish[k].source == SR_MAX_STEPS)
            spec->finish[k].steps = SR_UNDEFINED;
    spec->accumulators &= ~(uint32_t)SR_ACC_MAX_STEPS;
    spec->cell_words = sr_cell_words(spec->accumulators);
}

/* Two NaNs are equal to the ops that compare. A product is also NaN if it is of 0 and an infinity. */
bool sr_nan_spoils(const sr_spec *spec, uint32_t flags) {
    bool has_infinity = flags & (SR_SAW_PLUS_INFINITY | SR_SAW_MINUS_INFINITY);
    uint32_t spoiling = 0;
    for (const sr_finish *own = spec->finish; own < spec->finish + spec->ops; own++) {
        const sr_op op = {NULL, own->kind, own->source, own->steps};
        if (op.kind == SR_OF_COUNTER || op.kind == SR_OF_INDEX)
            continue;
        spoiling |= sr_op_compares(&op) ? 0 : SR_SAW_NAN;
        spoiling |= sr_op_reads_y(&op) ? SR_SAW_LONE_NAN : 0;
        spoiling |= op.kind == SR_OF_SUM && op.source == SR_DOT && !has_infinity ? SR_SAW_NAN << SR_PAIR_SHIFT : 0;
    }
    return !spec->skip_nan && flags & spoiling;
}
