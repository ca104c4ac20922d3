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
    sr_partial state; /* that they come from, if any */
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
    if (arrays && !call_run(&self, self.job.x->device, fill_results, &out))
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

/* The parts are kept for good. */
static PyObject *know_numpy(PyObject *Py_UNUSED(module), PyObject *arguments) {
    numpy_parts parts;
    if (!PyArg_ParseTuple(arguments, "OOOO!", &parts.place, &parts.array_type, &parts.empty, &PyDict_Type,
                          &parts.dtypes))
        return NULL;
    Py_INCREF(arguments);
    numpy = parts;
    return none_if(true);
}

static const char type_name[] = "splitred type", memory_name[] = "splitred memory";

static void free_type(PyObject *capsule) {
    sr_partial_type_free(PyCapsule_GetPointer(capsule, type_name));
}

static void free_memory(PyObject *capsule) {
    free(PyCapsule_GetPointer(capsule, memory_name));
}

/* These two take what they wrap, even if they fail. */
static PyObject *wrap_type(sr_partial_type *type) {
    PyObject *capsule = PyCapsule_New(type, type_name, free_type);
    if (!capsule)
        sr_partial_type_free(type);
    return capsule;
}

static PyObject *wrap_memory(void *memory) {
    PyObject *capsule = memory ? PyCapsule_New(memory, memory_name, free_memory) : PyErr_NoMemory();
    if (capsule)
        return Py_BuildValue("NN", capsule, PyLong_FromVoidPtr(memory));
    free(memory);
    return NULL;
}

/* These two are converters for PyArg_ParseTuple. */
static int read_type(PyObject *capsule, void *type) {
    return (*(sr_partial_type **)type = PyCapsule_GetPointer(capsule, type_name)) != NULL;
}

static int read_state(PyObject *triple, void *out) {
    sr_partial *state = out;
    PyObject *address;
    int card;
    if (!PyArg_ParseTuple(triple, "O&Oi", read_type, &state->type, &address, &card))
        return false;
    state->device = (sr_tensor_device){card < 0 ? SR_DL_CPU : SR_DL_CUDA, card < 0 ? 0 : card};
    state->data = PyLong_AsVoidPtr(address);
    return !PyErr_Occurred();
}

static PyObject *new_type(const sr_job *job) {
    sr_partial_type *type;
    return succeeded(sr_partial_type_new(job, &type)) ? wrap_type(type) : NULL;
}

static PyObject *type_of(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count) {
    if (!has_arguments(count, 5))
        return NULL;
    call self;
    PyObject *capsule = read_call(&self, arguments) ? new_type(&self.job) : NULL;
    call_release(&self);
    return capsule;
}

static PyObject *type_like(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *ops, *keywords, *capsule = NULL;
    sr_partial_type *model;
    if (!PyArg_ParseTuple(arguments, "OO!O&", &ops, &PyDict_Type, &keywords, read_type, &model))
        return NULL;
    call self;
    call_start(&self, Py_None);
    if (call_read_options(&self, ops, keywords)) {
        const sr_job *like = sr_partial_job(model);
        self.job.x = like->x;
        self.job.y = like->y;
        self.job.group = like->group;
        self.job.weights = like->weights;
        self.job.where = like->where;
        capsule = new_type(&self.job);
    }
    call_release(&self);
    return capsule;
}

static PyObject *options(PyObject *Py_UNUSED(module), PyObject *capsule) {
    sr_partial_type *type;
    if (!read_type(capsule, &type))
        return NULL;
    const sr_job *job = sr_partial_job(type);
    PyObject *axes = job->axes ? PyTuple_New(job->axis_count) : none_if(true);
    for (int i = 0; axes && job->axes && i < job->axis_count; i++)
        put_item(&axes, i, PyLong_FromLong(job->axes[i]));
    return Py_BuildValue("s{sNsNsisKsz}", job->ops, "axis", axes, "groups",
                         job->group ? PyLong_FromLongLong(job->groups) : none_if(true), "skip_nan", job->skip_nan,
                         "ddof", (unsigned long long)job->ddof, "dtype", job->dtype);
}

static PyObject *size_of(PyObject *Py_UNUSED(module), PyObject *capsule) {
    sr_partial_type *type;
    return read_type(capsule, &type) ? PyLong_FromSize_t(sr_partial_size(type)) : NULL;
}

static PyObject *allocate(PyObject *Py_UNUSED(module), PyObject *capsule) {
    sr_partial_type *type;
    return read_type(capsule, &type) ? wrap_memory(malloc(sr_partial_size(type))) : NULL;
}

static PyObject *used(PyObject *Py_UNUSED(module), PyObject *triple) {
    sr_partial state;
    return read_state(triple, &state) ? PyLong_FromSize_t(sr_partial_used(state.type, state.data)) : NULL;
}

/* For work that has no job. */
static bool run_at(PyObject *place, const sr_partial *state, call_work *work, void *argument) {
    call self;
    call_start(&self, place);
    return call_run(&self, state->device, work, argument);
}

static sr_code start_state(const sr_job *Py_UNUSED(job), void *state, sr_queue *queue) {
    return sr_partial_start(context, state, queue);
}

static PyObject *start(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *place;
    sr_partial state;
    return none_if(PyArg_ParseTuple(arguments, "OO&", &place, read_state, &state) &&
                   run_at(place, &state, start_state, &state));
}

static sr_code add_rows(const sr_job *job, void *state, sr_queue *queue) {
    return sr_partial_update(context, state, job, queue);
}

static PyObject *update(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count) {
    sr_partial state;
    if (!has_arguments(count, 6) || !read_state(arguments[5], &state))
        return NULL;
    call self;
    bool ok = read_call(&self, arguments) && call_run(&self, state.device, add_rows, &state);
    call_release(&self);
    return none_if(ok);
}

static sr_code merge_pair(const sr_job *Py_UNUSED(job), void *argument, sr_queue *queue) {
    const sr_partial *pair = argument;
    return sr_partial_merge(context, &pair[0], &pair[1], queue);
}

static PyObject *merge(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *place;
    sr_partial pair[2];
    return none_if(PyArg_ParseTuple(arguments, "OO&O&", &place, read_state, &pair[0], read_state, &pair[1]) &&
                   run_at(place, pair, merge_pair, pair));
}

static sr_code finish_state(const sr_job *Py_UNUSED(job), void *argument, sr_queue *queue) {
    const results *out = argument;
    return sr_partial_finish(context, &out->state, out->tensors, out->forms.count, queue);
}

static PyObject *finish(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *place;
    results out;
    if (!PyArg_ParseTuple(arguments, "OO&", &place, read_state, &out.state))
        return NULL;
    sr_partial_forms(out.state.type, &out.forms);
    PyObject *arrays = new_results(place, &out.forms, out.state.device, out.tensors);
    if (arrays && !run_at(place, &out.state, finish_state, &out))
        Py_CLEAR(arrays);
    return arrays;
}

static PyObject *save(PyObject *Py_UNUSED(module), PyObject *triple) {
    sr_partial state;
    void *data;
    size_t size;
    if (!read_state(triple, &state))
        return NULL;
    PyThreadState *thread = PyEval_SaveThread();
    sr_code code = sr_partial_save(&state, &data, &size);
    PyEval_RestoreThread(thread);
    if (!succeeded(code))
        return NULL;
    PyObject *bytes = PyBytes_FromStringAndSize(data, (Py_ssize_t)size);
    free(data);
    return bytes;
}

static PyObject *load(PyObject *Py_UNUSED(module), PyObject *bytes) {
    Py_buffer view;
    sr_partial state;
    if (PyObject_GetBuffer(bytes, &view, PyBUF_SIMPLE) < 0)
        return NULL;
    PyThreadState *thread = PyEval_SaveThread();
    sr_code code = sr_partial_load(view.buf, (size_t)view.len, &state);
    PyEval_RestoreThread(thread);
    PyBuffer_Release(&view);
    return succeeded(code) ? Py_BuildValue("NN", wrap_type(state.type), wrap_memory(state.data)) : NULL;
}

#define FUNCTION(name, convention)                                                                                     \
    { #name, (PyCFunction)(void (*)(void))(name), convention, NULL }
static PyMethodDef functions[] = {FUNCTION(compute, METH_FASTCALL),
                                  FUNCTION(explain, METH_O),
                                  FUNCTION(know_numpy, METH_VARARGS),
                                  FUNCTION(type_of, METH_FASTCALL),
                                  FUNCTION(type_like, METH_VARARGS),
                                  FUNCTION(options, METH_O),
                                  FUNCTION(size_of, METH_O),
                                  FUNCTION(allocate, METH_O),
                                  FUNCTION(used, METH_O),
                                  FUNCTION(start, METH_VARARGS),
                                  FUNCTION(update, METH_FASTCALL),
                                  FUNCTION(merge, METH_VARARGS),
                                  FUNCTION(finish, METH_VARARGS),
                                  FUNCTION(save, METH_O),
                                  FUNCTION(load, METH_O),
                                  {NULL, NULL, 0, NULL}};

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
    if (module && (PyModule_AddStringConstant(module, "version", sr_version()) < 0 ||
                   PyModule_AddIntConstant(module, "scratch_size", SCRATCH_SIZE) < 0 ||
                   PyModule_AddIntConstant(module, "zeros_size", SR_ZEROS_SIZE) < 0 ||
                   PyModule_AddIntConstant(module, "head_size", SR_PARTIAL_HEAD) < 0))
        Py_CLEAR(module);
    return module;
}
