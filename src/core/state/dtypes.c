#include "core/state/dtypes.h"

static const sr_state_dtype dtypes[SR_DTYPES] = {
    [SR_NO_DTYPE] = {"", 0, 0, 0},
    [SR_F64] = {"f64", -1074, 1024, 53},
    [SR_F32] = {"f32", -149, 128, 24},
    [SR_F16] = {"f16", -24, 16, 11},
    [SR_BF16] = {"bf16", -133, 128, 8},
    [SR_F8E4M3] = {"f8e4m3", -9, 9, 4},
    [SR_F8E5M2] = {"f8e5m2", -16, 16, 3},
    [SR_F8E4M3FNUZ] = {"f8e4m3fnuz", -10, 8, 4},
    [SR_F8E5M2FNUZ] = {"f8e5m2fnuz", -17, 16, 3},
    [SR_F8E8M0] = {"f8e8m0", -127, 128, 1},
    [SR_I8] = {"int8", 0, 8, 8},
    [SR_I16] = {"i16", 0, 16, 16},
    [SR_I32] = {"i32", 0, 32, 32},
    [SR_I64] = {"i64", 0, 64, 64},
    [SR_U8] = {"uint8", 0, 8, 8},
    [SR_U16] = {"u16", 0, 16, 16},
    [SR_U32] = {"u32", 0, 32, 32},
    [SR_U64] = {"u64", 0, 64, 64},
    [SR_BOOL] = {"bool", 0, 1, 1},
};

const sr_state_dtype *sr_state_dtype_of(sr_dtype dtype) {
    return &dtypes[dtype];
}

sr_dtype sr_state_dtype_named(const char *name) {
    for (sr_dtype dtype = SR_NO_DTYPE; dtype < SR_DTYPES; dtype++)
        if (dtypes[dtype].name && strcmp(dtypes[dtype].name, name) == 0)
            return dtype;
    return SR_NO_DTYPE;
}

sr_dtype sr_get_dtype(sr_wire_reader *in) {
    const char *name = sr_get_plain_text(in);
    sr_dtype dtype = sr_state_dtype_named(name);
    sr_wire_require_known(in, dtype || !*name, "a dtype");
    return dtype;
}

bool sr_dtype_holds_integer(sr_dtype dtype, sr_i128 value) {
    sr_i128 values = (sr_i128)1 << dtypes[dtype].top, least = sr_is_unsigned(dtype) ? 0 : -values / 2;
    return value >= least && value < least + values;
}

sr_number sr_get_element(sr_wire_reader *in, sr_dtype dtype) {
    static const char flaw[] = "a value does not fit its dtype";
    const sr_state_dtype *range = &dtypes[dtype];
    sr_exact x;
    sr_get_exact(in, &x);
    bool fits = x.exponent >= range->bottom && x.top <= range->top && x.top - x.exponent <= range->precision;
    if (!sr_wire_require(in, fits, flaw) || x.kind == SR_ABSENT)
        return sr_number_of(SR_NAN);
    uint64_t mantissa = sr_exact_bytes(&x, 0, 8);
    if (sr_is_float(dtype)) {
        double size = x.kind == SR_INFINITE ? SR_INFINITY : ldexp((double)mantissa, x.exponent);
        return sr_number_of(x.negative ? -size : size);
    }
    sr_i128 value = (x.negative ? -1 : 1) * (sr_i128)(mantissa << x.exponent);
    uint64_t bits = (uint64_t)value;
    sr_wire_require(in, x.kind == SR_FINITE && x.negative == (value < 0) && sr_dtype_holds_integer(dtype, value), flaw);
    return sr_load(x.negative ? SR_I64 : SR_U64, &bits, 0);
}
