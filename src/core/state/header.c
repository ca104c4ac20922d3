#include "core/state/header.h"

#include <stdio.h>

#include "core/state/dtypes.h"
#include "core/types/decimals.h"

enum {
    LABEL = 1,
    NAME = 3,
    DTYPE = 5,
    Y_DTYPE = 7,
    WEIGHT_DTYPE = 9,
    MISSING = 11,
    SHAPE = 13,
    KEY_TYPE = 15,
    KEYS = 17,
    CUT_AXIS = 19,
    JOIN_AXIS = 21,
    GRID = 23,
    EMPTY_IS_NULL = 24,
    DECIMALS = 25
};

static const char text_keys[] = "text";

const char *sr_key_type_name(const sr_array_header *header) {
    return *header->text_keys ? header->text_keys : sr_state_dtype_of(header->key_dtype)->name;
}

void sr_set_text_keys(sr_array_header *header, const sr_string_table *labels) {
    header->empty_is_null = labels && labels->empty_is_null;
    if (labels)
        snprintf(header->text_keys, sizeof header->text_keys, "%s%s%.*s", text_keys, *labels->parts ? ":" : "",
                 SR_MOST_PARTS, labels->parts);
}

const char *sr_key_parts(const sr_array_header *header) {
    const char *colon = strchr(header->text_keys, ':');
    return colon ? colon + 1 : "";
}

uint64_t sr_rows_in_range(uint64_t rows, sr_shard_range range, uint32_t shards) {
    return sr_shard_start(rows, range.end, shards) - sr_shard_start(rows, range.first, shards);
}

sr_shape sr_held_shape(const sr_state_job *job, const sr_array_header *header) {
    const sr_shard_range *ranges = job->ranges.at;
    sr_shape held = header->shape;
    if (job->request.shards == 0)
        return held;
    held.length[0] = 0;
    for (size_t i = 0; i < job->ranges.count; i++)
        held.length[0] += sr_rows_in_range(header->shape.length[0], ranges[i], job->request.shards);
    return held;
}

bool sr_array_header_fits(const sr_array_header *header) {
    uint64_t elements = 1;
    for (int axis = 0; axis < header->shape.rank; axis++)
        elements = sr_times(elements, sr_max(1, header->shape.length[axis]));
    return elements <= INT64_MAX &&
           sr_times(sr_shape_elements(&header->shape), sr_dtype_size(header->dtype)) <= 1ULL << 63;
}

static void emit_missing(sr_emitter *out, sr_number missing) {
    if (isnan(missing.high))
        return;
    size_t start = sr_open_field(out, MISSING);
    sr_emit_element(out, missing.high == 0 ? sr_number_of(0) : missing);
    sr_close_field(out, start);
}

static void emit_shape(sr_emitter *out, const sr_array_header *header) {
    size_t start = sr_open_field(out, SHAPE);
    sr_emit_count(out, (uint64_t)header->shape.rank);
    for (int axis = 0; axis < header->shape.rank; axis++)
        sr_emit_count(out, header->shape.length[axis]);
    sr_emit_count(out, header->reduced & sr_all_axes(&header->shape));
    sr_close_field(out, start);
}

static void emit_scales(sr_emitter *out, sr_scales scales) {
    const sr_scale sides[] = {scales.x, scales.y, scales.weight};
    if (sr_same_scales(scales, (sr_scales){0}))
        return;
    size_t start = sr_open_field(out, DECIMALS);
    for (size_t i = 0; i < sizeof sides / sizeof *sides; i++)
        sr_emit_count(out, (uint64_t)(sides[i].is_decimal + sides[i].places));
    sr_close_field(out, start);
}

void sr_emit_array_header(sr_emitter *out, const sr_array_header *header, sr_grid_emitter *emit_grid, void *context) {
    size_t start = sr_open_field(out, SR_ARRAY_FIELD);
    sr_emit_string_field(out, LABEL, header->names.label);
    sr_emit_string_field(out, NAME, header->names.name);
    sr_emit_dtype_field(out, DTYPE, header->dtype);
    sr_emit_dtype_field(out, Y_DTYPE, header->y_dtype);
    sr_emit_dtype_field(out, WEIGHT_DTYPE, header->weight_dtype);
    emit_missing(out, header->missing);
    emit_shape(out, header);
    sr_emit_string_field(out, KEY_TYPE, header->key_dtype ? sr_key_type_name(header) : NULL);
    sr_emit_count_field(out, KEYS, header->key_dtype ? header->keys : 0);
    sr_emit_count_field(out, CUT_AXIS, (uint64_t)header->cut_axis);
    sr_emit_count_field(out, JOIN_AXIS,
                        header->join_axis == SR_NO_JOIN_AXIS ? SR_MOST_AXES : (uint64_t)header->join_axis);
    if (emit_grid)
        emit_grid(out, GRID, context);
    sr_emit_count_field(out, EMPTY_IS_NULL, header->empty_is_null);
    emit_scales(out, header->scales);
    sr_close_field(out, start);
}

void sr_get_shape(sr_wire_reader *in, sr_array_header *header) {
    header->shape.rank = (int)sr_get_count(in, SR_MOST_AXES);
    for (int axis = 0; axis < header->shape.rank; axis++)
        header->shape.length[axis] = sr_get_count(in, INT64_MAX);
    header->reduced = (uint32_t)sr_get_count(in, sr_all_axes(&header->shape));
}

static bool names_tuples(const char *name) {
    size_t length = strlen(text_keys);
    if (strncmp(name, text_keys, length) != 0 || name[length] != ':')
        return false;
    size_t parts = strspn(name + length + 1, "tiu");
    return parts > 1 && parts <= SR_MOST_PARTS && !name[length + 1 + parts];
}

void sr_get_key_type(sr_wire_reader *in, sr_array_header *header) {
    const char *name = sr_get_plain_text(in);
    if (strcmp(name, text_keys) == 0 || names_tuples(name))
        memcpy(header->text_keys, name, strlen(name) + 1);
    header->key_dtype = *header->text_keys ? SR_U32 : sr_state_dtype_named(name);
    sr_wire_require_known(in, header->key_dtype || !*name, "a type of keys");
}

typedef struct {
    sr_array_header *header;
    sr_grid_reader *get_grid;
    void *context;
} header_reading;

static void get_join_axis(sr_wire_reader *in, sr_array_header *header) {
    int axis = (int)sr_get_count(in, SR_MOST_AXES);
    header->join_axis = axis == SR_MOST_AXES ? SR_NO_JOIN_AXIS : axis;
    sr_wire_require(in, header->join_axis < header->shape.rank, "an array is joined along an axis that it lacks");
}

static sr_scale get_scale(sr_wire_reader *in, sr_dtype dtype) {
    uint64_t code = sr_get_count(in, dtype == SR_I64 ? SR_DECIMAL_DIGITS + 1 : 0);
    return (sr_scale){code > 0, (int8_t)(code ? code - 1 : 0)};
}

static void get_scales(sr_wire_reader *in, sr_array_header *header) {
    header->scales.x = get_scale(in, header->dtype);
    header->scales.y = get_scale(in, header->y_dtype);
    header->scales.weight = get_scale(in, header->weight_dtype);
}

static bool read_array_field(sr_wire_reader *in, uint64_t tag, uint64_t end, void *context) {
    const header_reading *self = context;
    sr_array_header *header = self->header;
    if (tag == LABEL || tag == NAME)
        *(tag == LABEL ? &header->names.label : &header->names.name) = sr_get_name(in);
    else if (tag == DTYPE || tag == Y_DTYPE || tag == WEIGHT_DTYPE)
        *(tag == DTYPE ? &header->dtype : tag == Y_DTYPE ? &header->y_dtype : &header->weight_dtype) = sr_get_dtype(in);
    else if (tag == MISSING)
        header->missing = sr_get_element(in, header->dtype);
    else if (tag == SHAPE)
        sr_get_shape(in, header);
    else if (tag == KEY_TYPE)
        sr_get_key_type(in, header);
    else if (tag == KEYS)
        header->keys = sr_get_count(in, UINT64_MAX);
    else if (tag == CUT_AXIS)
        header->cut_axis = (int)sr_get_count(in, sr_max(1, (uint64_t)header->shape.rank) - 1);
    else if (tag == JOIN_AXIS)
        get_join_axis(in, header);
    else if (tag == EMPTY_IS_NULL)
        header->empty_is_null = sr_get_count(in, 1);
    else if (tag == GRID && self->get_grid)
        header->grid = self->get_grid(in, end, header, self->context);
    else if (tag == GRID)
        sr_skip_to(in, end);
    else if (tag == DECIMALS)
        get_scales(in, header);
    else
        return false;
    return true;
}

void sr_get_array_fields(sr_wire_reader *in, const sr_state_job *job, sr_array_header *header, sr_grid_reader *get_grid,
                         void *context) {
    *header = (sr_array_header){.missing = sr_number_of(SR_NAN)};
    if (sr_get_fields(in, sr_get_size(in), read_array_field, &(header_reading){header, get_grid, context}))
        sr_check_array_header(in, job, header);
}

static bool fits_ops(const sr_request *request, const sr_array_header *header) {
    bool has_keys = sr_is_integer(header->key_dtype) && header->reduced & 1 && !request->total;
    return (header->key_dtype ? has_keys : !header->keys && !header->cut_axis) &&
           !header->y_dtype == !(sr_request_accumulators(request) & SR_ACC_PAIRED) &&
           (!request->total || header->reduced == sr_all_axes(&header->shape));
}

static bool fits_tally(const sr_state_job *job, const sr_array_header *header) {
    sr_dtype type = header->key_dtype;
    bool is_text = job->kind == SR_STATE_OF_COUNTS && strcmp(header->text_keys, text_keys) == 0;
    return (is_text || type == SR_F64 || type == SR_I64 || type == SR_U64) && header->shape.rank > 0 &&
           !header->cut_axis && header->reduced == sr_all_axes(&header->shape);
}

bool sr_check_array_header(sr_wire_reader *in, const sr_state_job *job, const sr_array_header *header) {
    const sr_request *request = &job->request;
    return sr_wire_require(in, header->names.label && header->dtype, "an array has no label or no dtype") &&
           sr_wire_require(in, sr_array_header_fits(header), "an array is too large") &&
           sr_wire_require(in,
                           (job->kind == SR_STATE_OF_OPS ? fits_ops(request, header) : fits_tally(job, header)) &&
                               !header->weight_dtype == !request->weighted &&
                               (request->skip_nan || isnan(header->missing.high)) &&
                               (header->shape.rank || !request->shards),
                           "an array contradicts the job");
}

void sr_state_names_free(sr_state_names *names) {
    free(names->label);
    free(names->name);
    *names = (sr_state_names){0};
}
