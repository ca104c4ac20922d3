/* Flat states, to and from the bytes that splitred-state(5) describes. */
#include <zlib.h>

#include "core/state/cells.h"
#include "library/state.h"

static uint32_t add_to_crc(uint32_t crc, const void *data, size_t size) {
    return (uint32_t)crc32_z(crc, data, size);
}

static uint64_t cells_of_group(const sr_array_header *header) {
    return sr_shape_product(&header->shape, ~header->reduced);
}

static void emit_cells(sr_emitter *out, const sr_partial_type *type, const sr_flat_state *state) {
    const sr_cell_form form = sr_cell_form_of(&type->job, &type->header);
    const sr_pool pool = sr_flat_pool(&type->form, state);
    uint64_t group_cells = cells_of_group(&type->header);
    for (uint64_t at = 0; at < type->form.cells && !out->failed; at++) {
        uint8_t bytes[SR_MOST_CELL_BYTES];
        sr_cell cell;
        uint32_t handle = sr_flat_unpack(&type->form, sr_flat_cell(&type->form, state, at), &cell);
        if (type->header.key_dtype && at % group_cells == 0) {
            sr_emit_signed(out, (int64_t)(at / group_cells));
            sr_emit_count(out, cell.count[SR_ELEMENTS]);
        }
        sr_emit_bytes(out, bytes, (size_t)(sr_encode_cell(bytes, &form, &cell, &pool, handle) - bytes));
    }
}

static bool save(sr_call *call, const sr_partial *given, void **bytes, size_t *size) {
    sr_error *error = &call->error;
    sr_checked_state checked;
    if (!bytes || !size)
        return SR_FAIL(error, "there is no place for the bytes or their size");
    *bytes = NULL;
    *size = 0;
    if (!sr_check_state(call, &checked, given))
        return false;
    if (checked.card != SR_ON_HOST)
        return SR_FAIL(error, "the state is on a card; save a copy of it on the host");
    const sr_partial_type *type = checked.type;
    const sr_flat_state *state = checked.placed.at;
    if (type->header.keys && type->form.cells == 0)
        return SR_FAIL(error, "a state file cannot hold groups that have no cells");
    sr_emitter out = {.error = error};
    sr_emit_state_head(&out, type, state->rows);
    emit_cells(&out, type, state);
    sr_emit_count(&out, SR_STATE_END);
    sr_emit_word(&out, add_to_crc(0, out.bytes.data, out.bytes.size));
    if (out.failed)
        sr_bytes_free(&out.bytes);
    *bytes = out.bytes.data;
    *size = out.bytes.size;
    return !out.failed;
}

sr_code sr_partial_save(const sr_partial *state, void **bytes, size_t *size) {
    sr_call call;
    sr_call_begin(&call);
    return sr_call_end(&call, save(&call, state, bytes, size));
}

typedef struct {
    sr_wire_reader in;
    sr_state_job job;
    sr_array_header header;
    sr_mark cells; /* where they start */
    sr_loaded_cell loaded;
} loader;

static bool refuse(loader *self, bool is_refused, const char *what) {
    return !is_refused || SR_FAIL(self->in.error, "the state has %s, which only `splitred merge` takes", what);
}

/* Reads up to the content of the next array's field. False at the end of the state. */
static bool find_array(sr_wire_reader *in) {
    for (uint64_t tag; (tag = sr_get_count(in, UINT64_MAX)) != SR_STATE_END;) {
        if (tag == SR_ARRAY_FIELD)
            return true;
        if (tag == SR_COORDINATE_FIELD)
            sr_skip_to(in, sr_get_size(in));
        else
            sr_skip_field(in, tag, sr_get_size(in));
    }
    return false;
}

/* Nothing is allocated for the cells until all of them have been seen, and the checksum holds. */
static bool check_file(loader *self) {
    sr_wire_reader *in = &self->in;
    if (in->end < SR_STATE_MAGIC_BYTES || (memcmp(in->held, SR_STATE_MAGIC, SR_STATE_MAGIC_BYTES) != 0 &&
                                           memcmp(in->held, SR_OLD_TALLY_MAGIC, SR_STATE_MAGIC_BYTES) != 0))
        return SR_FAIL(in->error, "the bytes are not a saved state, or a damaged one");
    if (!sr_get_version(in, &self->job) || !refuse(self, self->job.version < SR_STATE_VERSION, "an older format") ||
        !sr_get_job(in, &self->job) || !refuse(self, self->job.kind != SR_STATE_OF_OPS, "counts or a histogram") ||
        !sr_wire_require(in, find_array(in), "it has no array"))
        return false;
    sr_get_array_fields(in, &self->job, &self->header, NULL, NULL);
    if (in->failed)
        return false;
    self->cells = sr_wire_mark(in);
    sr_check_cells(in, &self->job, &self->header);
    if (!refuse(self, find_array(in), "several arrays"))
        return false;
    uint32_t crc = sr_wire_mark(in).crc;
    return sr_wire_require(in, sr_get_word(in) == crc, "its checksum is wrong") &&
           sr_wire_require(in, sr_wire_offset(in) == in->end, "other bytes follow its end");
}

/* What no sr_job asks for. */
static bool check_options(loader *self) {
    const sr_request *request = &self->job.request;
    const sr_array_header *header = &self->header;
    const char *choices = self->job.choices;
    return refuse(self, request->shards, "shards") && refuse(self, request->total, "a total") &&
           refuse(self, request->absolute || request->bitwise || request->atol != 0 || request->rtol != 0,
                  "absolute values, or a rule for comparing") &&
           refuse(self, (choices && strcmp(choices, SR_MASK_CHOICE) != 0) || !isnan(header->missing.high),
                  "conditions or missing values") &&
           refuse(self, !sr_same_scales(header->scales, (sr_scales){0}), "decimals") &&
           refuse(self, header->join_axis || header->cut_axis || self->job.stacks, "rows along another axis than 0") &&
           refuse(self, *header->text_keys, "keys of text");
}

static bool get_cells(loader *self, const sr_partial_type *type, sr_flat_state *state) {
    const sr_array_header *header = &self->header;
    const sr_cell_form form = sr_cell_form_of(&self->job, header);
    sr_loaded_cell *loaded = &self->loaded;
    uint64_t group_cells = cells_of_group(header), elements = form.positions;
    uint32_t handle;
    sr_flat_start(&type->form, state, 0);
    sr_wire_seek(&self->in, self->cells, self->in.end);
    for (uint64_t at = 0; at < type->form.cells; at++) {
        if (header->key_dtype && at % group_cells == 0) {
            uint64_t key = sr_get_key(&self->in, header, &elements);
            bool is_negative = !sr_is_unsigned(header->key_dtype) && key >> (8 * sr_dtype_size(header->key_dtype) - 1);
            if (!refuse(self, is_negative || key != at / group_cells, "other keys than the numbers from 0 on"))
                return false;
        }
        if (!sr_get_cell(&self->in, &form, elements, loaded))
            return false;
        sr_flat_start(&type->form, state, at);
        sr_flat_append(&type->form, state, at, &loaded->cell, &loaded->pool, loaded->handle, &handle);
    }
    state->rows = header->shape.length[0];
    return true;
}

static bool get_state(loader *self, sr_partial_type **type, void **state) {
    sr_error *error = self->in.error;
    if (!check_file(self) || !check_options(self))
        return false;
    *type = sr_new(1, sizeof **type, error);
    if (!*type || !sr_describe_states(*type, &self->job, &self->header, error))
        return false;
    *state = sr_new(1, sr_partial_size(*type), error);
    return *state && get_cells(self, *type, *state);
}

static bool load(const void *bytes, size_t size, sr_partial *state, sr_error *error) {
    const sr_partial none = {.device = {SR_DL_CPU, 0}};
    if (!state)
        return SR_FAIL(error, "there is no place for the state");
    *state = none;
    loader self = {.in = {.name = "saved state", .held = bytes, .crc32 = add_to_crc, .error = error}};
    sr_wire_seek(&self.in, (sr_mark){0}, bytes ? size : 0);
    bool done = get_state(&self, &state->type, &state->data);
    if (!done) {
        free(state->type);
        free(state->data);
        *state = none;
    }
    sr_state_names_free(&self.header.names);
    free(self.job.choices);
    SR_FREE(&self.job.ranges);
    sr_bytes_free(&self.in.text);
    return done;
}

sr_code sr_partial_load(const void *bytes, size_t size, sr_partial *state) {
    sr_call call;
    sr_call_begin(&call);
    return sr_call_end(&call, load(bytes, size, state, &call.error));
}
