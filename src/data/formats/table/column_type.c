#include "data/formats/table/column_type.h"

#include "data/array/array.h"

enum { MOST_DIGITS = 18, DIGITS_BELOW_MARK = 15 };

sr_column_type sr_type_of_numbers(sr_dtype dtype) {
    return (sr_column_type){SR_HOLDS_NUMBERS, .dtype = dtype};
}

sr_column_type sr_type_of_integers(int64_t bits, bool is_signed) {
    for (sr_dtype dtype = is_signed ? SR_I8 : SR_U8, last = is_signed ? SR_I64 : SR_U64; dtype <= last; dtype++)
        if (8 * sr_dtype_size(dtype) == bits)
            return sr_type_of_numbers(dtype);
    return sr_type_unreadable("integer", "its integers are not of 8, 16, 32 or 64 bits");
}

sr_column_type sr_type_of_decimals(int64_t digits, int64_t places) {
    if (digits < 1 || digits > MOST_DIGITS || places < 0 || places > MOST_DIGITS)
        return sr_type_unreadable("decimal", "a decimal may have at most 18 digits, and from 0 to 18 places; cast it "
                                             "to such a type, or to a double");
    return (sr_column_type){SR_HOLDS_NUMBERS, SR_I64, .digits = (uint8_t)digits, .places = (uint8_t)places};
}

sr_column_type sr_type_of_text(void) {
    return (sr_column_type){SR_HOLDS_TEXT, SR_U32, .name = "text", .why = "it is text, which 'splitred counts' takes"};
}

sr_column_type sr_type_of_times(sr_time_step step, bool is_duration) {
    static const char *const units[2][SR_DAYS + 1] = {
        {"datetime64[s]", "datetime64[ms]", "datetime64[us]", "datetime64[ns]", "datetime64[D]"},
        {"timedelta64[s]", "timedelta64[ms]", "timedelta64[us]", "timedelta64[ns]", "timedelta64[D]"}};
    const char *instant = step == SR_DAYS ? "date" : "timestamp";
    return (sr_column_type){SR_HOLDS_TIMES, SR_I64, .name = is_duration ? "duration" : instant,
                            .units = units[is_duration][step],
                            .why = "it holds dates or times, which serve as keys and in conditions"};
}

sr_column_type sr_type_of_other(const char *name) {
    return (sr_column_type){SR_HOLDS_OTHER, .name = name};
}

sr_column_type sr_type_unreadable(const char *name, const char *why) {
    return (sr_column_type){SR_HOLDS_UNREADABLE, .name = name, .why = why};
}

sr_column_type sr_type_in_lists(sr_column_type item, unsigned lists, bool in_map) {
    const char *name = in_map ? "map" : "list";
    if (lists && item.holds != SR_HOLDS_NUMBERS && item.holds != SR_HOLDS_UNREADABLE)
        item = sr_type_of_other(name);
    else if (in_map || lists > 1)
        item = sr_type_unreadable(name, in_map ? "its numbers are in maps" : "its numbers are in lists of lists");
    item.is_list = lists > 0;
    return item;
}

bool sr_column_types_agree(const sr_column_type *a, const sr_column_type *b) {
    return a->holds == b->holds && a->dtype == b->dtype && a->is_list == b->is_list && !a->digits == !b->digits &&
           a->places == b->places && sr_same_text(a->units, b->units);
}

/* Those of 64-bit integers are under 2^53, where the fast paths take them. The floats are arbitrary numbers near the
 * lowest, since the lowest itself is a common fill. */
uint64_t sr_usual_mark(const sr_column_type *type) {
    const uint64_t arbitrary = 0x1a17ed0c0ffee5, top_bit = (uint64_t)1 << (8 * sr_dtype_size(type->dtype) - 1) % 64;
    if (type->holds == SR_HOLDS_TIMES || type->digits > DIGITS_BELOW_MARK)
        return top_bit;
    switch (type->dtype) {
    case SR_F64:
        return 0xffe5a17ed0c0ffee;
    case SR_F32:
        return 0xff5a17ed;
    case SR_F16:
        return 0xfbd7;
    case SR_I64:
        return -arbitrary;
    case SR_U64:
        return arbitrary;
    default:
        return sr_is_unsigned(type->dtype) ? 2 * top_bit - 1 : top_bit;
    }
}

sr_dtype sr_wider_dtype(const sr_column_type *type) {
    static const sr_dtype wider[SR_DTYPES] = {
        [SR_BOOL] = SR_U8, [SR_I8] = SR_I16,  [SR_I16] = SR_I32, [SR_I32] = SR_I64,
        [SR_U8] = SR_U16,  [SR_U16] = SR_U32, [SR_U32] = SR_U64, [SR_F16] = SR_F32};
    return type->holds == SR_HOLDS_NUMBERS ? wider[type->dtype] : SR_NO_DTYPE;
}
