#include "ops/request.h"

#include "ops/stored_cell.h"

bool sr_request_has(const sr_request *request, sr_finish_kind kind, int source) {
    for (int k = 0; k < request->op_count; k++)
        if (request->ops[k]->kind == kind && request->ops[k]->source == source)
            return true;
    return false;
}

uint32_t sr_request_accumulators(const sr_request *request) {
    uint32_t accumulators = 0;
    for (int k = 0; k < request->op_count; k++)
        accumulators |= sr_op_accumulators(request->ops[k]);
    return accumulators;
}

bool sr_request_add(sr_request *request, const sr_op *op) {
    for (int k = 0; k < request->op_count; k++)
        if (request->ops[k] == op)
            return false;
    request->ops[request->op_count++] = op;
    return true;
}

sr_dtype sr_total_dtype(sr_dtype a, sr_dtype b) {
    if (!a || !b)
        return a ? a : b;
    return sr_is_float(a) || sr_is_float(b) ? SR_F64 : sr_is_unsigned(a) && sr_is_unsigned(b) ? SR_U64 : SR_I64;
}

sr_spec sr_spec_of(const sr_request *request, sr_dtype dtype, sr_dtype y_dtype) {
    sr_spec spec = {.missing = {SR_NAN, 0},
                    .ddof = request->ddof,
                    .accumulators = sr_request_accumulators(request),
                    .dtype = dtype,
                    .y_dtype = y_dtype,
                    .ops = (uint32_t)request->op_count,
                    .skip_nan = request->skip_nan || request->missing,
                    .partial = request->partial};
    for (int k = 0; k < request->op_count; k++) {
        spec.finish[k] = sr_op_finish(request->ops[k], dtype, y_dtype, request->out_dtype);
        spec.before[k] = (uint16_t)spec.result_bytes;
        spec.result_bytes += sr_dtype_size(spec.finish[k].type);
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
