#include "data/formats/npy_code.h"

#include <stdio.h>

#include "data/formats/header_tokens.h"

enum { MOST_WORD = 32 };

/* Each kind and size, with its other spellings. */
static const struct {
    const char *code, *aliases;
} spellings[] = {
    {"b1", " ? bool bool_ bool8 "},
    {"i1", " b byte int8 "},
    {"i2", " h short int16 "},
    {"i4", " i intc int32 "},
    {"i8", " l q n p int int_ int0 intp long longlong int64 "},
    {"u1", " B ubyte uint8 "},
    {"u2", " H ushort uint16 "},
    {"u4", " I uintc uint32 "},
    {"u8", " L Q N P uint uint0 uintp ulong ulonglong uint64 "},
    {"f2", " e half float16 "},
    {"f4", " f single float32 "},
    {"f8", " d double float float_ float64 "},
    {"f16", " g longdouble longfloat float128 "},
    {"c8", " F csingle singlecomplex complex64 "},
    {"c16", " D cdouble cfloat complex complex_ complex128 "},
    {"c32", " G clongdouble clongfloat longcomplex complex256 "},
    {"S0", " S a bytes bytes_ "},
    {"S1", " c "},
    {"U0", " U str str_ unicode "},
    {"V0", " V void "},
    {"M8", " M datetime64 "},
    {"m8", " m timedelta64 "},
    {"O8", " O object object_ "},
};

static bool classify(char kind, sr_npy_code *code) {
    static const char kinds[] = "VSaUMmO";
    static const sr_npy_class classes[] = {SR_NPY_OPAQUE, SR_NPY_BYTES, SR_NPY_BYTES, SR_NPY_UNICODE,
                                           SR_NPY_TIME,   SR_NPY_TIME,  SR_NPY_OBJECT};
    uint64_t part = kind == 'f' ? code->size : kind == 'c' && code->size % 2 == 0 ? code->size / 2 : 0;
    const char *listed = strchr(kinds, kind);
    code->class = listed ? classes[listed - kinds] : part == 12 || part == 16 ? SR_NPY_LONG_DOUBLE : SR_NPY_NUMBER;
    if (kind == 'f' && code->size == 1)
        code->class = SR_NPY_OPAQUE;
    if (kind == 'U')
        code->size = sr_times(code->size, 4);
    if (code->class != SR_NPY_NUMBER)
        return true;
    char plain[MOST_WORD];
    snprintf(plain, sizeof plain, "%c%d", kind, (int)sr_min(code->size, 99));
    return (code->dtype = sr_dtype_of_code(plain)) != SR_NO_DTYPE;
}

bool sr_npy_code_parse(const char *text, sr_npy_code *code) {
    *code = (sr_npy_code){.endian = *text == '>' ? SR_BIG : *text == '<' ? SR_LITTLE : SR_ENDIAN_UNSET};
    text += *text && strchr("<>|=", *text);
    size_t length = strcspn(text, "[");
    if (length == 0 || length > MOST_WORD - 3)
        return false;
    const char *unit = text + length;
    char word[MOST_WORD];
    snprintf(word, sizeof word, " %.*s ", (int)length, text);
    for (size_t i = 0; !memchr(text, ' ', length) && i < sizeof spellings / sizeof *spellings; i++)
        if (strstr(spellings[i].aliases, word)) {
            text = spellings[i].code;
            length = strlen(text);
            break;
        }
    sr_tokens digits = {text + 1, text + length, NULL};
    sr_tokens_take(&digits, "+");
    if (!sr_tokens_number(&digits, &code->size) || !sr_tokens_ended(&digits) || !classify(*text, code))
        return false;
    if (code->class != SR_NPY_TIME)
        return !*unit;
    snprintf(code->time_units, sizeof code->time_units, "%s64%.16s", *text == 'M' ? "datetime" : "timedelta", unit);
    return code->size == sizeof(int64_t);
}
