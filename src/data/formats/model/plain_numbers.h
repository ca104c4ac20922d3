/* The numbers that a checkpoint's pickle holds outside its tensors, such as a step or a learning rate. */
#ifndef SR_DATA_FORMATS_MODEL_PLAIN_NUMBERS_H
#define SR_DATA_FORMATS_MODEL_PLAIN_NUMBERS_H

#include "data/array/store.h"
#include "data/formats/model/pickle.h"

/* Starts zeroed, but for its first three members. */
typedef struct {
    sr_store *store;
    const char *file;
    const sr_pickle *pickle;
    sr_bytes elements; /* of all of its arrays, which are the newest in the store */
    size_t arrays;
} sr_plain_numbers;

/* Whether it is a number of Python or NumPy, or a list or tuple of numbers that one dtype holds exactly. */
bool sr_py_is_numbers(const sr_pickle *pickle, sr_py_id id);
/* Makes an array of such a value: f64 or i64, or the bytes of an integer that is longer. */
bool sr_plain_numbers_add(sr_plain_numbers *numbers, const char *name, sr_py_id id, sr_error *error);
/* After the last: gives the arrays their source. */
bool sr_plain_numbers_seal(sr_plain_numbers *numbers, sr_error *error);

#endif
