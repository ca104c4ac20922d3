#include "library/state_type.h"

#include <zlib.h>

#include "core/plan/launch.h"
#include "core/state/dtypes.h"
#include "library/results.h"

void sr_emit_state_head(sr_emitter *out, const sr_partial_type *type, uint64_t rows) {
    sr_array_header header = type->header;
    header.shape.length[0] = rows;
    sr_emit_job(out, &type->job);
    sr_emit_array_header(out, &header, NULL, NULL);
}

/* The flat bytes may change from one release to the next, so that is stamped too. */
static bool set_stamp(sr_partial_type *type, sr_error *error) {
    sr_emitter out = {.error = error};
    sr_emit_string(&out, SR_VERSION);
    sr_emit_state_head(&out, type, 0);
    type->form.stamp = (uint32_t)crc32_z(0, (const uint8_t *)out.bytes.data, out.bytes.size) | 1;
    sr_bytes_free(&out.bytes);
    return !out.failed;
}

/* That a state file is sure to hold: see sr_array_header_fits. */
static uint64_t most_rows(const sr_array_header *header) {
    uint64_t row_bytes = sr_dtype_size(header->dtype);
    for (int axis = 1; axis < header->shape.rank; axis++)
        row_bytes = sr_times(row_bytes, sr_max(1, header->shape.length[axis]));
    return INT64_MAX / row_bytes;
}

static bool lay_out(sr_partial_type *type, sr_error *error) {
    const sr_array_header *header = &type->header;
    sr_spec *spec = &type->spec;
    *spec = sr_spec_of(&type->job.request,
                       (sr_dtypes){.x = header->dtype, .y = header->y_dtype, .weight = header->weight_dtype});
    spec->accumulators |= SR_ACC_COUNT;
    spec->cell_words = sr_cell_words(spec->accumulators);
    type->cells = sr_shape_pick(&header->shape, ~header->reduced | (header->key_dtype ? 1 : 0));
    if (header->key_dtype)
        type->cells.length[0] = header->keys;
    uint64_t cells = 1;
    for (int axis = 0; axis < type->cells.rank; axis++)
        cells = sr_times(cells, type->cells.length[axis]);
    if (cells > SR_LAUNCH_CELLS)
        return SR_FAIL(error, "a state holds fewer than 2^31 cells, but this one would have the shape %s",
                       sr_shape_spell(&type->cells).text);
    type->form = (sr_flat_form){.accumulators = spec->accumulators,
                                .cell_words = spec->cell_words,
                                .cells = (uint32_t)cells,
                                .row_positions = sr_shape_product(&header->shape, header->reduced & ~1U),
                                .most_rows = most_rows(header)};
    return set_stamp(type, error);
}

static const sr_tensor *no_rows(sr_tensor *tensor, sr_dtype dtype, int rank, int64_t *shape) {
    if (!dtype)
        return NULL;
    *tensor = (sr_tensor){.device = {SR_DL_CPU, 0}, .ndim = rank, .dtype = sr_tensor_dtype_of(dtype), .shape = shape};
    return tensor;
}

static void set_model(sr_partial_type *type) {
    const sr_array_header *header = &type->header;
    const sr_request *request = &type->job.request;
    sr_model_job *model = &type->model;
    int rank = header->shape.rank;
    model->ops = sr_ops_spell(&type->job);
    model->job =
        (sr_job){.ops = model->ops.text,
                 .x = no_rows(&model->x, header->dtype, rank, model->shape),
                 .y = no_rows(&model->y, header->y_dtype, rank, model->shape),
                 .axes = model->axes,
                 .group = no_rows(&model->group, header->key_dtype, 1, model->shape),
                 .groups = (int64_t)header->keys,
                 .weights = no_rows(&model->weights, header->weight_dtype, rank, model->shape),
                 .where = no_rows(&model->where, type->job.choices ? SR_BOOL : SR_NO_DTYPE, rank, model->shape),
                 .skip_nan = request->skip_nan,
                 .ddof = request->ddof,
                 .dtype = request->out_dtype ? sr_state_dtype_of(request->out_dtype)->name : NULL};
    for (int axis = 0; axis < rank; axis++) {
        model->shape[axis] = (int64_t)header->shape.length[axis];
        if (header->reduced >> axis & 1)
            model->axes[model->job.axis_count++] = axis;
    }
}

bool sr_describe_states(sr_partial_type *type, const sr_state_job *job, const sr_array_header *header,
                        sr_error *error) {
    static char mask[] = SR_MASK_CHOICE, label[] = "x";
    if (header->shape.rank == 0 || !(header->reduced & 1))
        return SR_FAIL(error, "a state is joined along axis 0, so x must have that axis and the job must reduce it");
    if (job->request.ddof > INT64_MAX)
        return SR_FAIL(error, "a state's ddof must be under 2^63");
    *type = (sr_partial_type){
        .job = {.request = job->request, .choices = job->choices ? mask : NULL, .version = SR_STATE_VERSION},
        .header = {.names.label = label,
                   .dtype = header->dtype,
                   .y_dtype = header->y_dtype,
                   .weight_dtype = header->weight_dtype,
                   .missing = sr_number_of(SR_NAN),
                   .shape = header->shape,
                   .reduced = header->reduced & sr_all_axes(&header->shape),
                   .key_dtype = header->key_dtype ? SR_I64 : SR_NO_DTYPE,
                   .keys = header->keys}};
    type->header.shape.length[0] = 0;
    type->job.request.counts_elements = false;
    set_model(type);
    return lay_out(type, error);
}

bool sr_describe_job_states(sr_partial_type *type, const sr_checked_job *job, sr_error *error) {
    char mask[] = SR_MASK_CHOICE;
    const sr_state_job own = {.request = job->request, .choices = job->where.dtype ? mask : NULL};
    const sr_array_header header = {.dtype = job->x.dtype,
                                    .y_dtype = job->y.dtype,
                                    .weight_dtype = job->weights.dtype,
                                    .shape = job->x.shape,
                                    .reduced = job->reduced,
                                    .key_dtype = job->group.dtype,
                                    .keys = job->group.dtype ? job->cells.length[0] : 0};
    if (job->offsets.dtype)
        return SR_FAIL(error, "a state takes no offsets, since they keep axis 0; give each row's group instead");
    return sr_describe_states(type, &own, &header, error);
}

static const char *difference(const sr_partial_type *a, const sr_partial_type *b) {
    const sr_request *own = &a->job.request, *other = &b->job.request;
    const struct {
        bool differs;
        const char *what;
    } tests[] = {{strcmp(sr_ops_spell(&a->job).text, sr_ops_spell(&b->job).text) != 0, "the ops"},
                 {a->header.dtype != b->header.dtype, "the dtype of x"},
                 {a->header.y_dtype != b->header.y_dtype, "the dtype of y"},
                 {a->header.weight_dtype != b->header.weight_dtype, "having weights, or their dtype"},
                 {!sr_shapes_match(&a->header.shape, &b->header.shape), "the axes of x after the first"},
                 {a->header.reduced != b->header.reduced, "the axes that are reduced"},
                 {a->header.key_dtype != b->header.key_dtype || a->header.keys != b->header.keys, "the groups"},
                 {a->job.choices != b->job.choices || a->spec.accumulators != b->spec.accumulators, "having a mask"},
                 {own->skip_nan != other->skip_nan, "skip_nan"},
                 {own->ddof != other->ddof, "ddof"},
                 {own->out_dtype != other->out_dtype, "the dtype of the results"}};
    for (size_t i = 0; i < sizeof tests / sizeof *tests; i++)
        if (tests[i].differs)
            return tests[i].what;
    return NULL;
}

bool sr_require_same_type(const sr_partial_type *a, const sr_partial_type *b, sr_error *error) {
    const char *what = difference(a, b);
    return !what || SR_FAIL(error, "the state is of another job: they differ in %s", what);
}

static bool new_type(const sr_job *job, sr_partial_type **type, sr_error *error) {
    sr_checked_job checked;
    if (!type)
        return SR_FAIL(error, "there is no place for the type");
    *type = sr_new(1, sizeof **type, error);
    if (*type && sr_check_job(&checked, job, error) && sr_describe_job_states(*type, &checked, error))
        return true;
    free(*type);
    *type = NULL;
    return false;
}

sr_code sr_partial_type_new(const sr_job *job, sr_partial_type **type) {
    sr_call call;
    sr_call_begin(&call);
    return sr_call_end(&call, new_type(job, type, &call.error));
}

void sr_partial_type_free(sr_partial_type *type) {
    free(type);
}

size_t sr_partial_size(const sr_partial_type *type) {
    return type ? sr_flat_bytes(&type->form, type->form.cells) : 0;
}

void sr_partial_forms(const sr_partial_type *type, sr_forms *forms) {
    if (type && forms)
        sr_forms_of(&type->job.request, &type->spec, &type->cells, forms);
}

const sr_job *sr_partial_job(const sr_partial_type *type) {
    return type ? &type->model.job : NULL;
}
