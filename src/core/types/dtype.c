#include "core/types/dtype.h"

#include <string.h>

static const struct {
    const char *name, *numpy_name, *code;
} names[SR_DTYPES] = {
    [SR_NO_DTYPE] = {"other", NULL, NULL},
    [SR_F64] = {"f64", "float64", "f8"},
    [SR_F32] = {"f32", "float32", "f4"},
    [SR_F16] = {"f16", "float16", "f2"},
    [SR_BF16] = {"bf16", "bfloat16", NULL},
    [SR_F8E4M3] = {"f8e4m3", "float8_e4m3fn", NULL},
    [SR_F8E5M2] = {"f8e5m2", "float8_e5m2", NULL},
    [SR_F8E4M3FNUZ] = {"f8e4m3fnuz", "float8_e4m3fnuz", NULL},
    [SR_F8E5M2FNUZ] = {"f8e5m2fnuz", "float8_e5m2fnuz", NULL},
    [SR_F8E8M0] = {"f8e8m0", "float8_e8m0fnu", NULL},
    [SR_I8] = {"int8", "int8", "i1"},
    [SR_I16] = {"i16", "int16", "i2"},
    [SR_I32] = {"i32", "int32", "i4"},
    [SR_I64] = {"i64", "int64", "i8"},
    [SR_U8] = {"uint8", "uint8", "u1"},
    [SR_U16] = {"u16", "uint16", "u2"},
    [SR_U32] = {"u32", "uint32", "u4"},
    [SR_U64] = {"u64", "uint64", "u8"},
    [SR_BOOL] = {"bool", "bool_", "b1"},
    [SR_C64] = {"c64", "complex64", "c8"},
    [SR_C128] = {"c128", "complex128", "c16"},
    [SR_I192] = {"integer", NULL, NULL},
};

const char *sr_dtype_name(sr_dtype dtype) {
    return names[dtype].name;
}

const char *sr_dtype_code(sr_dtype dtype) {
    return names[dtype].code;
}

sr_dtype sr_dtype_of_code(const char *code) {
    for (sr_dtype dtype = SR_F64; dtype <= SR_C128; dtype++)
        if (names[dtype].code && strcmp(code, names[dtype].code) == 0)
            return dtype;
    return SR_NO_DTYPE;
}

sr_dtype sr_dtype_of_numpy_name(const char *name) {
    for (sr_dtype dtype = SR_F64; dtype <= SR_C128; dtype++)
        if (strcmp(name, names[dtype].numpy_name) == 0)
            return dtype;
    return strcmp(name, "bool") == 0 ? SR_BOOL : SR_NO_DTYPE;
}

bool sr_dtype_parse(const char *text, sr_dtype *dtype, sr_endian *endian, sr_error *error) {
    for (*dtype = SR_F64; *dtype <= SR_C128; ++*dtype)
        if (strcmp(text, names[*dtype].name) == 0 || strcmp(text, names[*dtype].numpy_name) == 0)
            return true;
    if (*text && strchr("<>|=", *text) && (*dtype = sr_dtype_of_code(text + 1)) != SR_NO_DTYPE) {
        if (*text != '|')
            *endian = *text == '>' ? SR_BIG : SR_LITTLE;
        return true;
    }
    sr_dtype in_bytes = sr_dtype_of_code(text);
    const char *in_bits = strcmp(text, "i8") == 0   ? ", or int8 for 8 bits"
                          : strcmp(text, "u8") == 0 ? ", or uint8 for 8 bits"
                          : strcmp(text, "f8") == 0 ? ", or f8e4m3 or f8e5m2 for 8 bits"
                                                    : "";
    if (in_bytes != SR_NO_DTYPE)
        return SR_FAIL(error, "'%s' counts bytes in NumPy, but dtypes here count bits; write %s or '<%s'%s", text,
                       names[in_bytes].name, text, in_bits);
    return SR_FAIL(error,
                   "unknown dtype '%s'; use f64, f32, f16, bf16, f8e4m3, f8e5m2, f8e4m3fnuz, f8e5m2fnuz, f8e8m0, "
                   "int8, i16, i32, i64, uint8, u16, u32, u64, bool, c64, c128 or, for text, decimal",
                   text);
}
