#include "library/state.h"

#include "library/reduction.h"

static bool check_place(const sr_partial_type *type, const void *state, sr_error *error) {
    if (!type || !state)
        return SR_FAIL(error, "a state or its type is NULL");
    return (uintptr_t)state % sizeof(uint64_t) == 0 || SR_FAIL(error, "a state must be 8-byte aligned");
}

bool sr_check_state(const sr_partial_type *type, const void *state, sr_error *error) {
    const sr_flat_state *head = state;
    return check_place(type, state, error) &&
           ((head->stamp == type->form.stamp && head->spills <= type->form.cells) ||
            SR_FAIL(error, "the bytes are no state of this type: they were not started, or are of another job"));
}

void sr_start_state(const sr_partial_type *type, sr_flat_state *state) {
    const sr_flat_form *form = &type->form;
    sr_cell empty;
    sr_cell_start(&empty, SR_ACC_ALL);
    *state = (sr_flat_state){.stamp = form->stamp};
    for (uint64_t at = 0; at < form->cells; at++)
        sr_cell_pack(&empty, form->accumulators, SR_NO_HANDLE, sr_flat_cell(form, state, at));
}

sr_code sr_partial_start(const sr_partial_type *type, void *state) {
    sr_call call;
    sr_call_begin(&call);
    bool fits = check_place(type, state, &call.error);
    if (fits)
        sr_start_state(type, state);
    return sr_call_end(&call, fits);
}

/* Adds stored cells of so many rows, or fails and leaves the state as it is. */
static bool append(const sr_partial_type *type, sr_flat_state *state, const uint64_t *cells, sr_pool pool,
                   uint64_t rows, sr_error *error) {
    const sr_flat_form *form = &type->form;
    sr_array_header joined = type->header;
    if (__builtin_add_overflow(state->rows, rows, &joined.shape.length[0]) || !sr_array_header_fits(&joined))
        return SR_FAIL(error, "joined, the state's rows pass the limit of 2^63 bytes");
    for (uint64_t at = 0; at < form->cells; at++) {
        sr_cell cell;
        uint32_t handle = sr_flat_unpack(form, cells + at * form->cell_words, &cell);
        sr_flat_append(form, state, at, &cell, &pool, handle);
    }
    state->rows += rows;
    return true;
}

static bool update(sr_call *call, sr_context *context, const sr_partial_type *type, void *state, const sr_job *job,
                   sr_queue *queue) {
    sr_error *error = &call->error;
    sr_checked_job checked;
    sr_partial_type own;
    if (!sr_check_state(type, state, error) || !sr_check_job(&checked, job, error) ||
        !sr_describe_job_states(&own, &checked, error) || !sr_require_same_type(type, &own, error))
        return false;
    checked.spec = type->spec;
    sr_cell_table table = {.spec = &checked.spec};
    bool done = sr_reduce_to_table(call, context, &checked, 0, &table, queue) &&
                append(type, state, table.cells.at, sr_cell_table_pool(&table), checked.x.shape.length[0], error);
    sr_cell_table_free(&table);
    return done;
}

sr_code sr_partial_update(sr_context *context, const sr_partial_type *type, void *state, const sr_job *job,
                          sr_queue *queue) {
    sr_call call;
    sr_call_begin(&call);
    return sr_call_end(&call, update(&call, context, type, state, job, queue));
}

static bool copy_words(sr_words *to, const uint64_t *words, size_t count, sr_error *error) {
    if (!SR_RESERVE(to, count, error))
        return false;
    memcpy(to->at, words, count * sizeof *words);
    return true;
}

static bool copy_to_table(const sr_partial_type *type, const sr_flat_state *state, sr_cell_table *table,
                          sr_error *error) {
    const sr_flat_form *form = &type->form;
    size_t pool_words = (state->spills + (size_t)1) * sr_superacc_words(form->accumulators, SR_SUMS);
    *table = (sr_cell_table){.spec = &type->spec, .spills = state->spills, .count = form->cells};
    return copy_words(&table->cells, sr_flat_cell(form, state, 0), (size_t)form->cells * form->cell_words, error) &&
           copy_words(&table->pool, sr_flat_pool(form, state).words, pool_words, error);
}

static bool merge(const sr_partial_type *type, sr_flat_state *state, const sr_flat_state *later, sr_error *error) {
    if (!sr_check_state(type, state, error) || !sr_check_state(type, later, error))
        return false;
    if (later != state)
        return append(type, state, sr_flat_cell(&type->form, later, 0), sr_flat_pool(&type->form, later), later->rows,
                      error);
    sr_cell_table copy;
    bool done = copy_to_table(type, later, &copy, error) &&
                append(type, state, copy.cells.at, sr_cell_table_pool(&copy), later->rows, error);
    sr_cell_table_free(&copy);
    return done;
}

sr_code sr_partial_merge(const sr_partial_type *type, void *state, const void *later) {
    sr_call call;
    sr_call_begin(&call);
    return sr_call_end(&call, merge(type, state, later, &call.error));
}

static bool finish(sr_call *call, const sr_partial_type *type, const void *state, const sr_tensor *results,
                   int32_t count) {
    sr_forms forms;
    sr_columns_out out;
    if (!sr_check_state(type, state, &call->error))
        return false;
    sr_partial_forms(type, &forms);
    if (!sr_check_results(&out, &type->spec, &forms, SR_ON_HOST, results, count, &call->error))
        return false;
    sr_cell_table copy;
    bool done = copy_to_table(type, state, &copy, &call->error) && sr_finish_table(call, &copy, &out, NULL);
    sr_cell_table_free(&copy);
    return done;
}

sr_code sr_partial_finish(const sr_partial_type *type, const void *state, const sr_tensor *results, int32_t count) {
    sr_call call;
    sr_call_begin(&call);
    return sr_call_end(&call, finish(&call, type, state, results, count));
}
