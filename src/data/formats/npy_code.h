/* The strings that name a NumPy dtype, such as "<f4", "d", "float32", "|S8" or "<M8[ns]". */
#ifndef SR_DATA_FORMATS_NPY_CODE_H
#define SR_DATA_FORMATS_NPY_CODE_H

#include "core/types/dtype.h"

typedef enum {
    SR_NPY_NUMBER,
    SR_NPY_LONG_DOUBLE, /* whose format is that of the machine that wrote it */
    SR_NPY_OPAQUE,      /* bytes: how NumPy saves types that are not its own */
    SR_NPY_BYTES,
    SR_NPY_UNICODE,
    SR_NPY_TIME,
    SR_NPY_OBJECT,
} sr_npy_class;

typedef struct {
    sr_npy_class class;
    sr_dtype dtype; /* of a number */
    sr_endian endian;
    uint64_t size;
    char time_units[32]; /* of a time, as data/array/times.h reads them: "datetime64[ns]" */
} sr_npy_code;

/* False if NumPy knows no such dtype. C's types have their sizes on 64-bit Linux. */
bool sr_npy_code_parse(const char *text, sr_npy_code *code);

#endif
