#include "library/state.h"

#include "library/reduction.h"

_Static_assert(sizeof(sr_flat_state) == SR_PARTIAL_HEAD, "the head of a state is what splitred.h says");

static bool check_place(sr_checked_state *checked, const sr_partial *state, sr_error *error) {
    if (!state || !state->type || !state->data)
        return SR_FAIL(error, "a state, its type or its data is NULL");
    if ((uintptr_t)state->data % sizeof(uint64_t))
        return SR_FAIL(error, "a state must be 8-byte aligned");
    checked->type = state->type;
    checked->placed = (sr_placed_state){state->type->form, state->data};
    return sr_find_card(&checked->card, state->device, "a state", error);
}

bool sr_check_state(sr_call *call, sr_checked_state *checked, const sr_partial *state) {
    return check_place(checked, state, &call->error) &&
           (checked->card != SR_ON_HOST || sr_flat_is_started(&checked->placed.form, checked->placed.at) ||
            sr_call_check_faults(call, SR_FAULT_STATE));
}

size_t sr_partial_used(const sr_partial_type *type, const void *head) {
    sr_flat_state own;
    if (!type || !head)
        return 0;
    memcpy(&own, head, sizeof own);
    return sr_flat_bytes(&type->form, (uint32_t)sr_min(own.spills, type->form.cells));
}

static bool start(sr_station *station, void *state) {
    return sr_admit_state(station, state, NULL) && sr_start_state(station, state);
}

sr_code sr_partial_start(sr_context *context, const sr_partial *state, sr_queue *queue) {
    sr_call call;
    sr_checked_state own;
    sr_call_begin(&call);
    return sr_call_end(&call, check_place(&own, state, &call.error) &&
                                  sr_work_at_station(&call, context, own.card, queue, start, &own.placed));
}

static bool update(sr_call *call, sr_context *context, const sr_partial *state, const sr_job *job, sr_queue *queue) {
    sr_error *error = &call->error;
    sr_checked_state own;
    sr_checked_job checked;
    sr_partial_type type;
    if (!sr_check_state(call, &own, state) || !sr_check_job(&checked, job, error) ||
        !sr_describe_job_states(&type, &checked, error) || !sr_require_same_type(own.type, &type, error))
        return false;
    if (checked.x.card != own.card)
        return SR_FAIL(error, "x: it is not on the device of the state");
    checked.spec = own.type->spec;
    return sr_reduce_to_state(call, context, &checked, &own.placed, queue);
}

sr_code sr_partial_update(sr_context *context, const sr_partial *state, const sr_job *job, sr_queue *queue) {
    sr_call call;
    sr_call_begin(&call);
    return sr_call_end(&call, update(&call, context, state, job, queue));
}

static bool merge_pair(sr_station *station, void *argument) {
    const sr_checked_state *pair = argument;
    return sr_admit_state(station, &pair[0].placed, NULL) && sr_admit_state(station, &pair[1].placed, NULL) &&
           sr_merge_states(station, &pair[0].placed, pair[1].placed.at);
}

static bool merge(sr_call *call, sr_context *context, const sr_partial *state, const sr_partial *later,
                  sr_queue *queue) {
    sr_checked_state pair[2];
    if (!sr_check_state(call, &pair[0], state) || !sr_check_state(call, &pair[1], later) ||
        !sr_require_same_type(pair[0].type, pair[1].type, &call->error))
        return false;
    if (pair[0].card != pair[1].card)
        return SR_FAIL(&call->error, "the states are not on one device");
    return sr_work_at_station(call, context, pair[0].card, queue, merge_pair, pair);
}

sr_code sr_partial_merge(sr_context *context, const sr_partial *state, const sr_partial *later, sr_queue *queue) {
    sr_call call;
    sr_call_begin(&call);
    return sr_call_end(&call, merge(&call, context, state, later, queue));
}

typedef struct {
    sr_checked_state state;
    sr_columns_out out;
} finishing;

static bool finish_cells(sr_station *station, void *argument) {
    const finishing *self = argument;
    const sr_placed_state *state = &self->state.placed;
    return sr_admit_state(station, state, &self->out) && sr_admit_results(station, &self->out, state->form.cells) &&
           sr_finish_state(station, state, &self->state.type->spec, &self->out);
}

static bool finish(sr_call *call, sr_context *context, const sr_partial *state, const sr_tensor *results, int32_t count,
                   sr_queue *queue) {
    finishing self;
    sr_forms forms;
    if (!sr_check_state(call, &self.state, state))
        return false;
    sr_partial_forms(state->type, &forms);
    return sr_check_results(&self.out, &state->type->spec, &forms, self.state.card, results, count, &call->error) &&
           sr_work_at_station(call, context, self.state.card, queue, finish_cells, &self);
}

sr_code sr_partial_finish(sr_context *context, const sr_partial *state, const sr_tensor *results, int32_t count,
                          sr_queue *queue) {
    sr_call call;
    sr_call_begin(&call);
    return sr_call_end(&call, finish(&call, context, state, results, count, queue));
}
