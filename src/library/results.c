#include "library/results.h"

void sr_forms_of(const sr_request *request, const sr_spec *spec, const sr_shape *cells, sr_forms *forms) {
    forms->count = request->op_count;
    forms->ndim = cells->rank;
    for (int axis = 0; axis < cells->rank; axis++)
        forms->shape[axis] = (int64_t)cells->length[axis];
    for (int k = 0; k < request->op_count; k++) {
        sr_dtype type = spec->finish[k].type;
        if (type == SR_I192)
            type = sr_op_is_unsigned(request->ops[k], spec) ? SR_U64 : SR_I64;
        forms->dtypes[k] = sr_tensor_dtype_of(type);
    }
}

static bool has_shape(const sr_strided *result, const sr_forms *forms) {
    int64_t dense = sr_dtype_size(result->dtype);
    bool has = result->shape.rank == forms->ndim;
    for (int axis = forms->ndim - 1; has && axis >= 0; dense *= forms->shape[axis--])
        has = result->shape.length[axis] == (uint64_t)forms->shape[axis] &&
              (result->end == 0 || forms->shape[axis] == 1 || result->stride[axis] == dense);
    return has;
}

static bool check_result(const sr_strided *result, const sr_forms *forms, int k, int card, sr_error *error) {
    const sr_tensor_dtype dtype = sr_tensor_dtype_of(result->dtype);
    if (result->card != card)
        return SR_FAIL(error, "result %d: it is not on the device of the elements", k);
    if (dtype.code != forms->dtypes[k].code || dtype.bits != forms->dtypes[k].bits)
        return SR_FAIL(error, "result %d: it is %s, which is not the job's dtype for it", k,
                       sr_dtype_name(result->dtype));
    if (!has_shape(result, forms))
        return SR_FAIL(error, "result %d: it does not have the job's shape, in C order", k);
    return result->end == 0 || (result->data && (uintptr_t)result->data % sr_dtype_size(result->dtype) == 0) ||
           SR_FAIL(error, "result %d: its data is NULL or not aligned", k);
}

bool sr_check_results(sr_columns_out *out, const sr_spec *spec, const sr_forms *forms, int card,
                      const sr_tensor *results, int32_t count, sr_error *error) {
    if (!results || count != forms->count)
        return SR_FAIL(error, "results: there are %d, but the job has %d ops", results ? count : 0, forms->count);
    out->count = (uint32_t)count;
    for (int k = 0; k < count; k++) {
        sr_strided result;
        if (!sr_check_tensor(&result, &results[k], "a result", error) || !check_result(&result, forms, k, card, error))
            return false;
        out->column[k].to = result.data;
        out->column[k].before = spec->before[k];
        out->column[k].type = spec->finish[k].type;
        out->column[k].is_unsigned = result.dtype == SR_U64;
    }
    return true;
}

static uint64_t result_size(const sr_columns_out *out, uint32_t k, uint64_t cells) {
    return cells * sr_min(sizeof(int64_t), sr_dtype_size(out->column[k].type));
}

/* Apart from the first `count` results. */
static bool admit(sr_station *station, const char *name, const void *start, uint64_t size, const sr_columns_out *out,
                  uint64_t cells, uint32_t count) {
    for (uint32_t k = 0; k < count; k++)
        if (sr_overlap(start, size, out->column[k].to, result_size(out, k, cells)))
            return SR_FAIL(station->error, "%s: it overlaps result %u", name, k);
    return sr_station_admit(station, name, start, size);
}

bool sr_admit_beside(sr_station *station, const char *name, const void *start, uint64_t size, const sr_columns_out *out,
                     uint64_t cells) {
    return admit(station, name, start, size, out, cells, out ? out->count : 0);
}

bool sr_admit_results(sr_station *station, const sr_columns_out *out, uint64_t cells) {
    for (uint32_t k = 0; k < out->count; k++)
        if (!admit(station, "a result", out->column[k].to, result_size(out, k, cells), out, cells, k))
            return false;
    return true;
}

bool sr_finish_table(sr_call *call, sr_cell_table *table, const sr_columns_out *out) {
    const uint64_t capacity = sr_round_up(sr_min(table->count, SR_MERGED_CELLS), sizeof(uint64_t));
    uint8_t *block = sr_new(capacity, table->spec->result_bytes, &call->error);
    uint32_t faults = 0;
    if (!block)
        return false;
    sr_chore chore = {SR_CHORE_EMIT, .from = block, .capacity = capacity, .faults = &faults, .out = *out};
    chore.walk = (sr_walk){1, {{table->count, 1}}};
    for (; chore.first < table->count; chore.first += chore.count) {
        chore.count = sr_min(capacity, table->count - chore.first);
        sr_cell_table_finish(table, chore.first, chore.count, block, capacity);
        sr_do_chore(&chore, 0, chore.count, 1);
    }
    free(block);
    return sr_call_check_faults(call, faults);
}
