#include "library/job.h"

#include <inttypes.h>

_Static_assert((int)SR_MAX_OPS == (int)SR_MOST_SPEC_OPS, "a job may ask for every op");

static bool read_ops(sr_request *request, const char *text, sr_error *error) {
    if (!text)
        return SR_FAIL(error, "ops: it is NULL");
    for (;; text++) {
        size_t length = strcspn(text, ",");
        const sr_op *op = sr_op_named(text, length);
        if (!op)
            return SR_FAIL(error, "ops: '%.*s' is not an op of the library, which has no percentiles or distinct",
                           (int)sr_min(length, 64), text);
        if (!sr_request_add(request, op))
            return SR_FAIL(error, "ops: %s is given twice", op->name);
        text += length;
        if (!*text)
            return true;
    }
}

static bool read_dtype(sr_request *request, const char *name, sr_error *error) {
    sr_endian endian = SR_ENDIAN_UNSET;
    return !name ||
           (sr_dtype_parse(name, &request->out_dtype, &endian, error) && request->out_dtype <= SR_BF16 &&
            endian != SR_BIG) ||
           SR_FAIL(error, "dtype: '%.64s' is not f64, f32, f16 or bf16", name);
}

static bool read_request(sr_request *request, const sr_job *job, sr_error *error) {
    *request =
        (sr_request){.skip_nan = job->skip_nan, .weighted = job->weights, .is_filtered = job->where, .ddof = job->ddof};
    if (!read_ops(request, job->ops, error) || !read_dtype(request, job->dtype, error))
        return false;
    const sr_op *unweighted = sr_unweighted_op(request);
    return !unweighted || SR_FAIL(error, "weights: %s cannot be weighted", unweighted->name);
}

static bool read_operand(sr_checked_job *self, sr_strided *operand, const sr_tensor *given, const char *name,
                         sr_error *error) {
    operand->dtype = SR_NO_DTYPE;
    return !given || (sr_check_tensor(operand, given, name, error) &&
                      (operand->card == self->x.card || SR_FAIL(error, "%s: it is not on the device of x", name)));
}

static bool read_partners(sr_checked_job *self, const sr_tensor *given, sr_error *error) {
    const sr_strided *x = &self->x, *y = &self->y;
    bool is_wanted = sr_request_accumulators(&self->request) & SR_ACC_PAIRED;
    if (is_wanted != (given != NULL))
        return SR_FAIL(error, is_wanted ? "y: it is missing, and an op needs two arrays" : "y: no op reads it");
    if (!read_operand(self, &self->y, given, "y", error))
        return false;
    if (given && !sr_shapes_match(&x->shape, &y->shape))
        return SR_FAIL(error, "y: its shape (%s) is not that of x, (%s)", sr_shape_spell(&y->shape).text,
                       sr_shape_spell(&x->shape).text);
    return !sr_request_has(&self->request, SR_OF_EXTREME, SR_MAX_STEPS) || x->dtype == y->dtype ||
           SR_FAIL(error, "y: ulps needs both sides in one dtype, but it is %s and x is %s", sr_dtype_name(y->dtype),
                   sr_dtype_name(x->dtype));
}

static bool read_filters(sr_checked_job *self, const sr_job *job, sr_error *error) {
    if (!read_operand(self, &self->weights, job->weights, "weights", error) ||
        !read_operand(self, &self->where, job->where, "where", error))
        return false;
    if (job->where && self->where.dtype != SR_BOOL)
        return SR_FAIL(error, "where: it is %s, not bool", sr_dtype_name(self->where.dtype));
    return (!job->weights || sr_broadcast_tensor(&self->weights, &self->x.shape, error)) &&
           (!job->where || sr_broadcast_tensor(&self->where, &self->x.shape, error));
}

static bool read_axes(sr_checked_job *self, const sr_job *job, sr_error *error) {
    const int rank = self->x.shape.rank;
    if (job->axis_count < 0 || (job->axis_count && !job->axes))
        return SR_FAIL(error, "axes: there are not %d of them", job->axis_count);
    self->reduced = job->axes ? 0 : job->offsets || job->group ? 1 : sr_first_axes(rank);
    for (int i = 0; i < job->axis_count; i++) {
        int axis = job->axes[i] < 0 ? job->axes[i] + rank : job->axes[i];
        if (axis < 0 || axis >= rank)
            return SR_FAIL(error, "axis %d: x has only %d", job->axes[i], rank);
        if (self->reduced >> axis & 1)
            return SR_FAIL(error, "axis %d: it is given twice", axis);
        self->reduced |= 1U << axis;
    }
    self->cells = sr_shape_pick(&self->x.shape, ~self->reduced);
    return true;
}

static bool count_segments(const sr_checked_job *self, const sr_job *job, uint64_t *count, sr_error *error) {
    const sr_strided *cuts = job->group ? &self->group : &self->offsets;
    const uint64_t rows = self->x.shape.length[0];
    if (!sr_is_integer(cuts->dtype) || cuts->dtype == SR_BOOL || cuts->shape.rank != 1)
        return SR_FAIL(error, "%s: it must be integers with one axis, not %s with %d", cuts->name,
                       sr_dtype_name(cuts->dtype), cuts->shape.rank);
    const uint64_t length = cuts->shape.length[0];
    *count = job->group ? (uint64_t)job->groups : length - 1;
    if (!job->group)
        return length || SR_FAIL(error, "offsets: there are none; the first must be 0");
    if (length != rows)
        return SR_FAIL(error, "group: it has %" PRIu64 " numbers, but x has %" PRIu64 " rows", length, rows);
    return job->groups >= 0 || SR_FAIL(error, "groups: %" PRId64 " is negative", job->groups);
}

static bool read_cuts(sr_checked_job *self, const sr_job *job, sr_error *error) {
    const char *name = job->group ? "group" : "offsets";
    if (!read_operand(self, &self->offsets, job->offsets, "offsets", error) ||
        !read_operand(self, &self->group, job->group, "group", error))
        return false;
    if (job->groups && !job->group)
        return SR_FAIL(error, "groups: it is given without group");
    if (!sr_is_ragged(self))
        return true;
    if (job->offsets && job->group)
        return SR_FAIL(error, "offsets and group: give only one");
    if (self->x.shape.rank == 0 || !(self->reduced & 1))
        return SR_FAIL(error, "%s: it cuts axis 0, which x must have and the job must reduce", name);
    self->cells = sr_shape_pick(&self->x.shape, ~self->reduced | 1);
    if (!count_segments(self, job, &self->cells.length[0], error))
        return false;
    return sr_max(self->cells.length[0], sr_shape_elements(&self->cells)) <= SR_MOST_CELLS ||
           SR_FAIL(error, "%s: it makes more than %d cells", name, SR_MOST_CELLS);
}

bool sr_check_job(sr_checked_job *checked, const sr_job *job, sr_error *error) {
    if (!job || !job->x)
        return SR_FAIL(error, job ? "x: it is NULL" : "the job is NULL");
    if (!read_request(&checked->request, job, error) || !sr_check_tensor(&checked->x, job->x, "x", error) ||
        !read_partners(checked, job->y, error) || !read_filters(checked, job, error) ||
        !read_axes(checked, job, error) || !read_cuts(checked, job, error))
        return false;
    checked->spec = sr_spec_of(
        &checked->request, (sr_dtypes){.x = checked->x.dtype, .y = checked->y.dtype, .weight = checked->weights.dtype});
    return true;
}
