#include "call.h"

void call_start(call *self, PyObject *place) {
    self->job = (sr_job){0};
    self->place = place;
    self->operand_count = 0;
}

void call_release(call *self) {
    while (self->operand_count)
        operand_release(&self->operands[--self->operand_count]);
}

static bool read_array(call *self, PyObject *array, const sr_tensor **tensor) {
    operand *taken = &self->operands[self->operand_count++];
    *tensor = &taken->tensor;
    return operand_take(taken, self->place, array);
}

bool call_read_arrays(call *self, PyObject *x, PyObject *y) {
    return read_array(self, x, &self->job.x) && (y == Py_None || read_array(self, y, &self->job.y));
}

static bool read_text(PyObject *value, const char *name, const char **text) {
    if (!PyUnicode_Check(value))
        return PyErr_Format(PyExc_TypeError, "%s must be a string, not %R", name, value);
    return PyArg_Parse(value, "s", text);
}

static bool read_integer(PyObject *value, const char *name, int64_t least, int64_t most, int64_t *number) {
    if (!PyIndex_Check(value) || PyBool_Check(value))
        return PyErr_Format(PyExc_TypeError, "%s must be an integer, not %R", name, value);
    int overflow;
    *number = PyLong_AsLongLongAndOverflow(value, &overflow);
    if (overflow || *number < least || *number > most)
        if (!PyErr_Occurred())
            PyErr_Format(PyExc_ValueError, "%s cannot be %R", name, value);
    return !PyErr_Occurred();
}

static bool add_axis(call *self, PyObject *value) {
    int64_t axis = 0;
    if (self->job.axis_count == SR_MAX_RANK)
        return PyErr_Format(PyExc_ValueError, "axis names more than %d axes", SR_MAX_RANK);
    if (!read_integer(value, "axis", INT32_MIN, INT32_MAX, &axis))
        return false;
    self->axes[self->job.axis_count++] = (int32_t)axis;
    return true;
}

static bool read_axes(call *self, PyObject *value) {
    self->job.axes = self->axes;
    if (!PyTuple_Check(value) && !PyList_Check(value))
        return add_axis(self, value);
    PyObject *axes = PySequence_Tuple(value);
    bool ok = axes;
    for (Py_ssize_t i = 0; ok && i < PyTuple_Size(axes); i++)
        ok = add_axis(self, PyTuple_GetItem(axes, i));
    Py_XDECREF(axes);
    return ok;
}

typedef enum { AXIS, DTYPE, GROUP, GROUPS, OFFSETS, WEIGHTS, WHERE, SKIP_NAN, DDOF, KEYWORDS } keyword;
static const char *const keyword_names[KEYWORDS] = {"axis",    "dtype", "group",    "groups", "offsets",
                                                    "weights", "where", "skip_nan", "ddof"};

static keyword keyword_named(PyObject *name) {
    keyword found = 0;
    while (found < KEYWORDS && PyUnicode_CompareWithASCIIString(name, keyword_names[found]) != 0)
        found++;
    return found;
}

static bool read_keyword(call *self, keyword which, PyObject *value) {
    sr_job *job = &self->job;
    switch (which) {
    case AXIS:
        return read_axes(self, value);
    case DTYPE:
        return read_text(value, "dtype", &job->dtype);
    case GROUP:
        return read_array(self, value, &job->group);
    case GROUPS:
        return read_integer(value, "groups", 0, INT64_MAX, &job->groups);
    case OFFSETS:
        return read_array(self, value, &job->offsets);
    case WEIGHTS:
        return read_array(self, value, &job->weights);
    case WHERE:
        return read_array(self, value, &job->where);
    case SKIP_NAN:
        job->skip_nan = PyObject_IsTrue(value) > 0;
        return !PyErr_Occurred();
    default:
        return read_integer(value, "ddof", 0, INT64_MAX, (int64_t *)&job->ddof);
    }
}

bool call_read_options(call *self, PyObject *ops, PyObject *keywords) {
    if (!read_text(ops, "ops", &self->job.ops))
        return false;
    bool given[KEYWORDS] = {false};
    PyObject *name, *value;
    for (Py_ssize_t at = 0; PyDict_Next(keywords, &at, &name, &value);) {
        keyword which = keyword_named(name);
        if (which == KEYWORDS)
            return PyErr_Format(PyExc_TypeError, "unexpected keyword argument %R", name);
        given[which] = value != Py_None;
        if (given[which] && !read_keyword(self, which, value))
            return false;
    }
    if (self->job.x && given[GROUP] != given[GROUPS])
        return PyErr_Format(PyExc_TypeError, "group, the number of each row's cell, goes with groups, their count");
    return true;
}

static sr_code run_unlocked(call *self, call_work *work, void *argument, sr_queue *queue) {
    PyThreadState *thread = PyEval_SaveThread();
    sr_code code = work(&self->job, argument, queue);
    PyEval_RestoreThread(thread);
    return code;
}

static bool run_with_workspace(call *self, call_work *work, void *argument, sr_queue *queue, PyObject **workspace) {
    sr_code code = run_unlocked(self, work, argument, queue);
    if (code != SR_SMALL_WORKSPACE)
        return succeeded(code);
    PyObject *size = PyLong_FromSize_t(queue->workspace_size = queue->workspace_needed);
    PyObject *made = size ? PyObject_CallMethodObjArgs(self->place, methods.workspace, size, NULL) : NULL;
    Py_XDECREF(size);
    *workspace = owner_of(made, &queue->workspace);
    return *workspace && succeeded(run_unlocked(self, work, argument, queue));
}

static bool run_on_card(call *self, call_work *work, void *argument) {
    PyObject *lent = PyObject_CallMethodObjArgs(self->place, methods.queue, NULL), *stream, *faults, *scratch, *wait;
    PyObject *workspace = NULL;
    bool ok = lent && PyArg_UnpackTuple(lent, "queue", 4, 4, &stream, &faults, &scratch, &wait);
    if (ok) {
        sr_queue queue = {PyLong_AsVoidPtr(stream), .faults = PyLong_AsVoidPtr(faults),
                          .zeros = PyLong_AsVoidPtr(scratch)};
        if (queue.zeros) {
            queue.workspace = (char *)queue.zeros + SR_ZEROS_SIZE;
            queue.workspace_size = SCRATCH_SIZE - SR_ZEROS_SIZE;
        }
        ok = !PyErr_Occurred() && run_with_workspace(self, work, argument, &queue, &workspace);
    }
    if (ok && wait != Py_None) {
        PyObject *waited = PyObject_CallNoArgs(wait);
        ok = waited;
        Py_XDECREF(waited);
    }
    Py_XDECREF(workspace);
    Py_XDECREF(lent);
    return ok;
}

bool call_run(call *self, sr_tensor_device device, call_work *work, void *argument) {
    if (device.device_type == SR_DL_CUDA || device.device_type == SR_DL_CUDA_MANAGED)
        return run_on_card(self, work, argument);
    return succeeded(run_unlocked(self, work, argument, NULL));
}
