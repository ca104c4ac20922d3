/* NumPy's .npy format. */
#ifndef SR_INPUT_NPY_H
#define SR_INPUT_NPY_H

#include "input/array.h"

bool sr_is_npy(const uint8_t *head, size_t size);
/* Fills in an array from the header of its source. */
bool sr_npy_describe(sr_array *array, sr_error *error);

#endif
