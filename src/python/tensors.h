/* Python's arrays as the library's tensors. A function that fails returns false or NULL, with an exception set. */
#ifndef SR_PYTHON_TENSORS_H
#define SR_PYTHON_TENSORS_H

#define PY_SSIZE_T_CLEAN
#include <patchlevel.h>
/* From 3.11 on the stable ABI has buffers, so that one build serves every later Python. */
#if PY_VERSION_HEX >= 0x030B0000
#define Py_LIMITED_API 0x030B0000
#endif
#include <Python.h>

#include "splitred.h"

/* Raises what goes with the code, if anything. */
bool succeeded(sr_code code);

/* Takes the item, which may be NULL. At a failure it drops the tuple. */
void put_item(PyObject **tuple, int index, PyObject *item);

/* A `place` is one of _places.py: an array library on one device. These are the names of its methods. */
typedef struct {
    PyObject *export, *empty, *workspace, *queue;
} place_methods;
extern place_methods methods;

/* NumPy's place, once there is one, and what it would call. Going by its methods takes a seventh of a small call. */
typedef struct {
    PyObject *place, *array_type, *empty, *dtypes;
} numpy_parts;
extern numpy_parts numpy;

/* An array, held for as long as its tensor is used. */
typedef struct {
    sr_tensor tensor;
    int64_t shape[SR_MAX_RANK], strides[SR_MAX_RANK];
    PyObject *exported;
    Py_buffer view;
    char *copy;
} operand;

/* The operand must be released even if this fails. */
bool operand_take(operand *self, PyObject *place, PyObject *array);
void operand_release(operand *self);

/* Takes the pair that a place's `empty` or `workspace` gave, or NULL. Gives its owner, and where the memory lies. */
PyObject *owner_of(PyObject *made, void **data);
/* A tuple of new arrays of these forms, and their tensors, which point into the forms. */
PyObject *new_results(PyObject *place, sr_forms *forms, sr_tensor_device device, sr_tensor *tensors);

#endif
