/* The dtypes that a state may name, and the values that they can hold. */
#ifndef SR_CORE_STATE_DTYPES_H
#define SR_CORE_STATE_DTYPES_H

#include "core/state/wire.h"

/* Every finite element is a multiple of 2^bottom, is under 2^top in size, and has at most `precision` bits. */
typedef struct {
    const char *name; /* in state files; it can never change */
    int bottom, top, precision;
} sr_state_dtype;

const sr_state_dtype *sr_state_dtype_of(sr_dtype dtype);
/* SR_NO_DTYPE if there is none. */
sr_dtype sr_state_dtype_named(const char *name);
/* Reads such a name. */
sr_dtype sr_get_dtype(sr_wire_reader *in);
bool sr_dtype_holds_integer(sr_dtype dtype, sr_i128 value);
/* Reads what sr_encode_element wrote, and requires that it fits the dtype. */
sr_number sr_get_element(sr_wire_reader *in, sr_dtype dtype);

#endif
