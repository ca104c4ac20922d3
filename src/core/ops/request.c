#include "core/ops/request.h"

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

sr_dtypes sr_total_dtypes(sr_dtypes a, sr_dtypes b) {
    return (sr_dtypes){total_dtype(a.x, b.x), total_dtype(a.y, b.y), total_dtype(a.weight, b.weight)};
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
                    .atol = request->atol,
                    .rtol = request->rtol};
    for (int k = 0; k < request->op_count; k++) {
        spec.finish[k] = sr_op_finish(op_at(request, k), &spec, request->out_dtype);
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
