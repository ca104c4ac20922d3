/* splitred._core, whose functions splitred/_core.pyi describes. */
#include "call.h"

#include <stdlib.h>

static sr_context *context;

/* From (place, ops, x, y, keywords). The call must be released even if this fails. */
static bool read_call(call *self, PyObject *const *arguments) {
    call_start(self, arguments[0]);
    return call_read_arrays(self, arguments[2], arguments[3]) && call_read_options(self, arguments[1], arguments[4]);
}

static bool has_arguments(Py_ssize_t count, Py_ssize_t wanted) {
    return count == wanted || PyErr_Format(PyExc_TypeError, "expected %zd arguments", wanted);
}

typedef struct {
    sr_forms forms;
    sr_tensor tensors[SR_MAX_OPS];
} results;

static sr_code fill_results(const sr_job *job, void *argument, sr_queue *queue) {
    results *out = argument;
    return sr_compute(context, job, out->tensors, out->forms.count, queue);
}

static PyObject *compute(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count) {
    if (!has_arguments(count, 5))
        return NULL;
    call self;
    results out;
    PyObject *arrays = NULL;
    if (read_call(&self, arguments) && succeeded(sr_result_forms(&self.job, &out.forms)))
        arrays = new_results(self.place, &out.forms, self.job.x->device, out.tensors);
    if (arrays && !call_run(&self, fill_results, &out))
        Py_CLEAR(arrays);
    call_release(&self);
    return arrays;
}

static PyObject *none_if(bool ok) {
    return ok ? Py_BuildValue("") : NULL;
}

static PyObject *explain(PyObject *Py_UNUSED(module), PyObject *faults) {
    unsigned word;
    return none_if(PyArg_Parse(faults, "I", &word) && succeeded(sr_explain_faults(word)));
}

/* Python holds it in a capsule. */
typedef struct {
    sr_partial_type *type;
    void *state;
} partial;

static const char capsule_name[] = "splitred partial";

static void free_partial(PyObject *capsule) {
    partial *self = PyCapsule_GetPointer(capsule, capsule_name);
    sr_partial_type_free(self->type);
    free(self->state);
    free(self);
}

/* Takes the type and the state, which is NULL if there was no memory for it. */
static PyObject *wrap_partial(partial given) {
    partial *self = given.state ? malloc(sizeof *self) : NULL;
    PyObject *capsule = self ? PyCapsule_New(self, capsule_name, free_partial) : PyErr_NoMemory();
    if (self && capsule) {
        *self = given;
        return capsule;
    }
    sr_partial_type_free(given.type);
    free(given.state);
    free(self);
    return NULL;
}

/* Also a converter for PyArg_ParseTuple. */
static int read_partial(PyObject *capsule, void *out) {
    const partial *held = PyCapsule_GetPointer(capsule, capsule_name);
    if (held)
        *(partial *)out = *held;
    return held != NULL;
}

static PyObject *new_partial(const sr_job *job) {
    partial self;
    if (!succeeded(sr_partial_type_new(job, &self.type)))
        return NULL;
    self.state = malloc(sr_partial_size(self.type));
    PyObject *capsule = wrap_partial(self);
    if (capsule && !(read_partial(capsule, &self) && succeeded(sr_partial_start(self.type, self.state))))
        Py_CLEAR(capsule);
    return capsule;
}

static sr_code add_rows(const sr_job *job, void *argument, sr_queue *queue) {
    partial *to = argument;
    return sr_partial_update(context, to->type, to->state, job, queue);
}

static PyObject *update(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count) {
    if (!has_arguments(count, 6))
        return NULL;
    call self;
    partial to;
    PyObject *capsule = NULL;
    if (read_call(&self, arguments))
        capsule = arguments[5] == Py_None ? new_partial(&self.job) : Py_BuildValue("O", arguments[5]);
    if (capsule && !(read_partial(capsule, &to) && call_run(&self, add_rows, &to)))
        Py_CLEAR(capsule);
    call_release(&self);
    return capsule;
}

static PyObject *start_like(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *ops, *keywords, *capsule = NULL;
    partial model;
    if (!PyArg_ParseTuple(arguments, "OO!O&", &ops, &PyDict_Type, &keywords, read_partial, &model))
        return NULL;
    call self;
    call_start(&self, Py_None);
    if (call_read_options(&self, ops, keywords)) {
        const sr_job *like = sr_partial_job(model.type);
        self.job.x = like->x;
        self.job.y = like->y;
        self.job.group = like->group;
        self.job.weights = like->weights;
        self.job.where = like->where;
        capsule = new_partial(&self.job);
    }
    call_release(&self);
    return capsule;
}

static PyObject *options(PyObject *Py_UNUSED(module), PyObject *capsule) {
    partial self;
    if (!read_partial(capsule, &self))
        return NULL;
    const sr_job *job = sr_partial_job(self.type);
    PyObject *axes = job->axes ? PyTuple_New(job->axis_count) : none_if(true);
    for (int i = 0; axes && job->axes && i < job->axis_count; i++)
        put_item(&axes, i, PyLong_FromLong(job->axes[i]));
    return Py_BuildValue("s{sNsNsisKsz}", job->ops, "axis", axes, "groups",
                         job->group ? PyLong_FromLongLong(job->groups) : none_if(true), "skip_nan", job->skip_nan,
                         "ddof", (unsigned long long)job->ddof, "dtype", job->dtype);
}

static PyObject *merge(PyObject *Py_UNUSED(module), PyObject *arguments) {
    partial self, later;
    if (!PyArg_ParseTuple(arguments, "O&O&", read_partial, &self, read_partial, &later) ||
        !succeeded(sr_partial_types_match(self.type, later.type)))
        return NULL;
    PyThreadState *thread = PyEval_SaveThread();
    sr_code code = sr_partial_merge(self.type, self.state, later.state);
    PyEval_RestoreThread(thread);
    return none_if(succeeded(code));
}

static PyObject *finish(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *place;
    partial self;
    results out;
    if (!PyArg_ParseTuple(arguments, "OO&", &place, read_partial, &self))
        return NULL;
    sr_partial_forms(self.type, &out.forms);
    PyObject *arrays = new_results(place, &out.forms, (sr_tensor_device){SR_DL_CPU, 0}, out.tensors);
    if (!arrays)
        return NULL;
    PyThreadState *thread = PyEval_SaveThread();
    sr_code code = sr_partial_finish(self.type, self.state, out.tensors, out.forms.count);
    PyEval_RestoreThread(thread);
    if (!succeeded(code))
        Py_CLEAR(arrays);
    return arrays;
}

static PyObject *save(PyObject *Py_UNUSED(module), PyObject *capsule) {
    partial self;
    void *data;
    size_t size;
    if (!read_partial(capsule, &self))
        return NULL;
    PyThreadState *thread = PyEval_SaveThread();
    sr_code code = sr_partial_save(self.type, self.state, &data, &size);
    PyEval_RestoreThread(thread);
    if (!succeeded(code))
        return NULL;
    PyObject *bytes = PyBytes_FromStringAndSize(data, (Py_ssize_t)size);
    free(data);
    return bytes;
}

static PyObject *load(PyObject *Py_UNUSED(module), PyObject *bytes) {
    Py_buffer view;
    partial self;
    if (PyObject_GetBuffer(bytes, &view, PyBUF_SIMPLE) < 0)
        return NULL;
    PyThreadState *thread = PyEval_SaveThread();
    sr_code code = sr_partial_load(view.buf, (size_t)view.len, &self.type, &self.state);
    PyEval_RestoreThread(thread);
    PyBuffer_Release(&view);
    return succeeded(code) ? wrap_partial(self) : NULL;
}

#define FUNCTION(name, convention)                                                                                     \
    { #name, (PyCFunction)(void (*)(void))(name), convention, NULL }
static PyMethodDef functions[] = {FUNCTION(compute, METH_FASTCALL), FUNCTION(explain, METH_O),
                                  FUNCTION(update, METH_FASTCALL),  FUNCTION(start_like, METH_VARARGS),
                                  FUNCTION(options, METH_O),        FUNCTION(merge, METH_VARARGS),
                                  FUNCTION(finish, METH_VARARGS),   FUNCTION(save, METH_O),
                                  FUNCTION(load, METH_O),           {NULL, NULL, 0, NULL}};

PyMODINIT_FUNC PyInit__core(void);

/* The context lasts as long as the process: a captured graph may use its kernels at any time. */
PyMODINIT_FUNC PyInit__core(void) {
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "splitred._core", .m_size = -1,
                                     .m_methods = functions};
    methods = (place_methods){PyUnicode_InternFromString("export"), PyUnicode_InternFromString("empty"),
                              PyUnicode_InternFromString("workspace"), PyUnicode_InternFromString("queue")};
    if (PyErr_Occurred() || (!context && !succeeded(sr_context_new(0, &context))))
        return NULL;
    PyObject *module = PyModule_Create(&definition);
    if (module && PyModule_AddStringConstant(module, "version", sr_version()) < 0)
        Py_CLEAR(module);
    return module;
}
