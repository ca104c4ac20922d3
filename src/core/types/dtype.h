/* The names of element types, and values spelt in them. */
#ifndef SR_CORE_TYPES_DTYPE_H
#define SR_CORE_TYPES_DTYPE_H

#include "base/error.h"
#include "core/exact/number.h"

typedef enum { SR_ENDIAN_UNSET, SR_LITTLE, SR_BIG } sr_endian;

/* As a layout spells it: "f32", "int8". */
const char *sr_dtype_name(sr_dtype dtype);
/* NumPy's code without its byte order, such as "f4"; NULL if NumPy has no such type. */
const char *sr_dtype_code(sr_dtype dtype);
/* From such a code; SR_NO_DTYPE if it is none. */
sr_dtype sr_dtype_of_code(const char *code);
/* From a name that NumPy, ml_dtypes and PyTorch share, such as "float32"; SR_NO_DTYPE if it is none. */
sr_dtype sr_dtype_of_numpy_name(const char *name);
/* Takes every spelling that a layout may use. *endian is set only by one that has a byte order. */
bool sr_dtype_parse(const char *text, sr_dtype *dtype, sr_endian *endian, sr_error *error);

/* Room for one element, which sr_load may read as any real dtype. */
typedef union {
    uint64_t bits;
    uint32_t word;
    uint16_t half;
    double f64;
    float f32;
} sr_element;

/* Reads all of [text, end) as one element of a real dtype, into its low bytes; a float is rounded once. False if it is
 * no number, or an integer dtype cannot hold it. */
bool sr_element_parse(const char *text, const char *end, sr_dtype dtype, uint64_t *element);

#endif
