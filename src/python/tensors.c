#include "tensors.h"

#include <string.h>

place_methods methods;
numpy_parts numpy;

bool succeeded(sr_code code) {
    if (code != SR_SUCCESS)
        PyErr_Format(code == SR_INVALID     ? PyExc_ValueError
                     : code == SR_OVERFLOW  ? PyExc_OverflowError
                     : code == SR_NO_MEMORY ? PyExc_MemoryError
                                            : PyExc_RuntimeError,
                     "%s", sr_last_error());
    return code == SR_SUCCESS;
}

static bool rank_fits(int rank) {
    if (rank < 0 || rank > SR_MAX_RANK)
        PyErr_Format(PyExc_ValueError, "an array has %d axes; the most is %d", rank, SR_MAX_RANK);
    return rank >= 0 && rank <= SR_MAX_RANK;
}

/* DLPack's DLManagedTensorVersioned. Its older DLManagedTensor starts with the tensor. */
typedef struct {
    uint32_t major, minor;
    void *manager, (*deleter)(void *);
    uint64_t flags;
    sr_tensor tensor;
} versioned_tensor;

static const sr_tensor *tensor_in(PyObject *capsule) {
    if (PyCapsule_IsValid(capsule, "dltensor"))
        return PyCapsule_GetPointer(capsule, "dltensor");
    const versioned_tensor *managed = PyCapsule_GetPointer(capsule, "dltensor_versioned");
    if (managed && managed->major == 1)
        return &managed->tensor;
    PyErr_SetString(PyExc_TypeError, "__dlpack__ gave no tensor of DLPack 0 or 1");
    return NULL;
}

/* The capsule is not marked as used, so it frees its tensor itself. */
static bool take_capsule(operand *self) {
    const sr_tensor *given = tensor_in(self->exported);
    if (!given || !rank_fits(given->ndim))
        return false;
    self->tensor = *given;
    int size = given->dtype.bits / 8;
    if (given->strides && size) {
        /* Some producers divide a negative stride in bytes as if it were unsigned. This undoes that. */
        for (int axis = 0; axis < given->ndim; axis++)
            self->strides[axis] = (int64_t)((uint64_t)given->strides[axis] * (uint64_t)size) / size;
        self->tensor.strides = self->strides;
    }
    return true;
}

/* DLPack's kind for a format of the struct module, or -1. */
static int kind_of_format(const char *format) {
    format += *format && strchr("@=<>!", *format);
    if (!*format || format[1])
        return -1;
    return strchr("efd", *format)      ? SR_DL_FLOAT
           : strchr("bhilqn", *format) ? SR_DL_INT
           : strchr("BHILQN", *format) ? SR_DL_UINT
           : *format == '?'            ? SR_DL_BOOL
                                       : -1;
}

static void swap_bytes(char *data, Py_ssize_t length, Py_ssize_t size) {
    for (char *element = data; element < data + length; element += size)
        for (char *low = element, *high = element + size - 1; low < high; low++, high--) {
            char byte = *low;
            *low = *high;
            *high = byte;
        }
}

/* For what a tensor cannot describe: big-endian elements, and strides that are not whole elements. */
static bool copy_buffer(operand *self, bool big_endian) {
    Py_buffer *view = &self->view;
    if (!(self->copy = PyMem_Malloc((size_t)view->len)))
        return PyErr_NoMemory();
    if (PyBuffer_ToContiguous(self->copy, view, view->len, 'C') < 0)
        return false;
    if (big_endian)
        swap_bytes(self->copy, view->len, view->itemsize);
    self->tensor.data = self->copy;
    self->tensor.strides = NULL;
    return true;
}

/* With a negative kind, the buffer's format tells it. */
static bool take_buffer(operand *self, PyObject *array, int kind) {
    Py_buffer *view = &self->view;
    if (PyObject_GetBuffer(array, view, PyBUF_RECORDS_RO) < 0 || !rank_fits(view->ndim))
        return false;
    const char *format = view->format ? view->format : "B";
    if (kind < 0 && (kind = kind_of_format(format)) < 0)
        return PyErr_Format(PyExc_TypeError, "elements must be floats, integers or bools, not of format '%s'", format);
    self->tensor = (sr_tensor){.data = view->buf,
                               .device = {SR_DL_CPU, 0},
                               .ndim = view->ndim,
                               .dtype = {(uint8_t)kind, (uint8_t)(8 * view->itemsize), 1},
                               .shape = self->shape,
                               .strides = view->strides ? self->strides : NULL};
    bool big_endian = *format == '>' || *format == '!', whole = true;
    for (int axis = 0; axis < view->ndim; axis++) {
        self->shape[axis] = view->shape[axis];
        if (view->strides) {
            self->strides[axis] = view->strides[axis] / view->itemsize;
            whole &= view->strides[axis] % view->itemsize == 0;
        }
    }
    return (whole && !big_endian) || copy_buffer(self, big_endian);
}

bool operand_take(operand *self, PyObject *place, PyObject *array) {
    self->view.obj = NULL;
    self->copy = NULL;
    self->exported = NULL;
    if (place == numpy.place && (PyObject *)Py_TYPE(array) == numpy.array_type) {
        if (take_buffer(self, array, -1) || self->view.obj)
            return !PyErr_Occurred();
        PyErr_Clear(); /* it has no buffer, as with the dtypes of ml_dtypes */
    }
    if (!(self->exported = PyObject_CallMethodObjArgs(place, methods.export, array, NULL)))
        return false;
    if (PyCapsule_CheckExact(self->exported))
        return take_capsule(self);
    int kind = -1;
    array = self->exported;
    if (PyTuple_CheckExact(array) && !PyArg_ParseTuple(self->exported, "Oi", &array, &kind))
        return false;
    return take_buffer(self, array, kind);
}

void operand_release(operand *self) {
    if (self->view.obj)
        PyBuffer_Release(&self->view);
    PyMem_Free(self->copy);
    Py_XDECREF(self->exported);
}

/* Of an address, or of a buffer that cannot move while its array lives. */
static bool find_memory(PyObject *memory, void **data) {
    if (PyLong_Check(memory))
        return (*data = PyLong_AsVoidPtr(memory)) || !PyErr_Occurred();
    Py_buffer view;
    if (PyObject_GetBuffer(memory, &view, PyBUF_WRITABLE) < 0)
        return false;
    *data = view.buf;
    PyBuffer_Release(&view);
    return true;
}

PyObject *owner_of(PyObject *made, void **data) {
    PyObject *memory = made ? PyTuple_GetItem(made, 1) : NULL;
    PyObject *owner = memory && find_memory(memory, data) ? PySequence_GetItem(made, 0) : NULL;
    Py_XDECREF(made);
    return owner;
}

static PyObject *new_numpy_array(PyObject *shape, PyObject *dtype, void **data) {
    PyObject *array = PyObject_CallFunctionObjArgs(numpy.empty, shape, dtype, NULL);
    if (array && !find_memory(array, data))
        Py_CLEAR(array);
    return array;
}

static PyObject *new_array(PyObject *place, PyObject *shape, sr_tensor_dtype dtype, void **data) {
    PyObject *number = PyLong_FromLong(dtype.code << 8 | dtype.bits);
    if (!number)
        return NULL;
    PyObject *known = place == numpy.place ? PyDict_GetItem(numpy.dtypes, number) : NULL;
    PyObject *array = known ? new_numpy_array(shape, known, data)
                            : owner_of(PyObject_CallMethodObjArgs(place, methods.empty, shape, number, NULL), data);
    Py_DECREF(number);
    return array;
}

void put_item(PyObject **tuple, int index, PyObject *item) {
    if (!item || PyTuple_SetItem(*tuple, index, item) < 0)
        Py_CLEAR(*tuple);
}

PyObject *new_results(PyObject *place, sr_forms *forms, sr_tensor_device device, sr_tensor *tensors) {
    PyObject *shape = PyTuple_New(forms->ndim);
    for (int axis = 0; shape && axis < forms->ndim; axis++)
        put_item(&shape, axis, PyLong_FromLongLong(forms->shape[axis]));
    PyObject *results = shape ? PyTuple_New(forms->count) : NULL;
    for (int i = 0; results && i < forms->count; i++) {
        tensors[i] =
            (sr_tensor){.device = device, .ndim = forms->ndim, .dtype = forms->dtypes[i], .shape = forms->shape};
        put_item(&results, i, new_array(place, shape, forms->dtypes[i], &tensors[i].data));
    }
    Py_XDECREF(shape);
    return results;
}
