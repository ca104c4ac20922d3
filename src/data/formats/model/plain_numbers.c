#include "data/formats/model/plain_numbers.h"

#include "data/io/stream_source.h"

typedef struct {
    sr_dtype dtype; /* SR_F64, SR_I64, or SR_NO_DTYPE for what is no number */
    union {
        int64_t integer;
        double real;
    } value;
} number;

/* Protocol 2 has no bytes, so it spells them as a text of the characters 0 to 255. False unless there are `size`. */
static bool take_bytes(const sr_pickle *pickle, sr_py_id id, uint8_t *to, uint32_t size) {
    bool is_spelt = sr_py_is_call(pickle, id, "_codecs", "encode");
    const sr_py_value *value = sr_py(pickle, is_spelt ? sr_py_argument(pickle, id, 0) : id);
    if (value->kind != (is_spelt ? SR_PY_TEXT : SR_PY_BYTES))
        return false;
    const uint8_t *next = (const uint8_t *)value->text, *end = next + value->count;
    for (; size > 0 && next < end; size--) {
        bool is_pair = is_spelt && *next >= 0x80 && next + 1 < end;
        *to++ = (uint8_t)(is_pair ? next[0] << 6 | (next[1] & 0x3f) : *next);
        next += 1 + is_pair;
    }
    return size == 0 && next == end;
}

/* Its arguments are a dtype and the element's bytes. The dtype has a code, and its state a byte order. */
static number numpy_scalar(const sr_pickle *pickle, sr_py_id id) {
    sr_py_id type = sr_py_argument(pickle, id, 0), state = sr_py_item(pickle, sr_py_parts(pickle, type), 2);
    const sr_py_value *code = sr_py(pickle, sr_py_argument(pickle, type, 0));
    if (code->kind != SR_PY_TEXT || code->count != 2)
        return (number){0};
    sr_dtype dtype = sr_dtype_of_code((char[]){code->text[0], code->text[1], '\0'});
    uint32_t size = sr_dtype_size(dtype);
    _Alignas(uint64_t) uint8_t bytes[sizeof(uint64_t)] = {0};
    if (!(sr_is_float(dtype) || sr_is_integer(dtype)) ||
        !take_bytes(pickle, sr_py_argument(pickle, id, 1), bytes, size))
        return (number){0};
    uint64_t bits = sr_little(bytes, sizeof bytes);
    if (sr_py_is_text(pickle, sr_py_item(pickle, state, 1), ">"))
        bits = __builtin_bswap64(bits) >> (64 - 8 * size);
    memcpy(bytes, &bits, sizeof bits);
    double real = sr_load(dtype, bytes, 0).high;
    if (sr_is_float(dtype))
        return (number){SR_F64, {.real = real}};
    return (number){SR_I64, {size == sizeof bits ? (int64_t)bits : (int64_t)real}};
}

static number number_of(const sr_pickle *pickle, sr_py_id id) {
    const sr_py_value *value = sr_py(pickle, id);
    if (value->kind == SR_PY_FLOAT)
        return (number){SR_F64, {.real = value->real}};
    if (value->kind == SR_PY_INTEGER || value->kind == SR_PY_BOOL)
        return (number){SR_I64, {value->integer}};
    return sr_py_is_call(pickle, id, "numpy*", "scalar") ? numpy_scalar(pickle, id) : (number){0};
}

static sr_dtype dtype_of_items(const sr_pickle *pickle, sr_py_id id) {
    const int64_t most_exact = (int64_t)1 << 53;
    bool has_floats = false, fits_double = true;
    for (uint32_t link = sr_py_first(pickle, id); link; link = pickle->links.at[link].next) {
        number item = number_of(pickle, pickle->links.at[link].item);
        if (!item.dtype)
            return SR_NO_DTYPE;
        has_floats |= item.dtype == SR_F64;
        fits_double &= item.dtype == SR_F64 || (item.value.integer >= -most_exact && item.value.integer <= most_exact);
    }
    return !has_floats ? SR_I64 : fits_double ? SR_F64 : SR_NO_DTYPE;
}

static bool is_sequence(const sr_py_value *value) {
    return (value->kind == SR_PY_TUPLE || value->kind == SR_PY_LIST) && value->count;
}

static sr_dtype dtype_of(const sr_pickle *pickle, sr_py_id id) {
    if (sr_py(pickle, id)->kind == SR_PY_LONG)
        return SR_U8;
    return is_sequence(sr_py(pickle, id)) ? dtype_of_items(pickle, id) : number_of(pickle, id).dtype;
}

bool sr_py_is_numbers(const sr_pickle *pickle, sr_py_id id) {
    return dtype_of(pickle, id) != SR_NO_DTYPE;
}

static bool append(sr_plain_numbers *self, sr_py_id id, sr_dtype dtype, sr_error *error) {
    number own = number_of(self->pickle, id);
    if (own.dtype != dtype)
        own.value.real = (double)own.value.integer;
    return sr_bytes_append(&self->elements, &own.value, sizeof own.value, error);
}

bool sr_plain_numbers_add(sr_plain_numbers *self, const char *name, sr_py_id id, sr_error *error) {
    const sr_pickle *pickle = self->pickle;
    const sr_py_value *value = sr_py(pickle, id);
    sr_array *array = sr_store_new_array(self->store, NULL, self->file, name, error);
    if (!array)
        return false;
    self->arrays++;
    array->is_plain_number = true;
    array->dtype = dtype_of(pickle, id);
    array->offset = self->elements.size;
    if (value->kind != SR_PY_LONG && !is_sequence(value))
        return append(self, id, array->dtype, error);
    array->shape = (sr_shape){1, {value->count}};
    if (!sr_store_charge(self->store, (uint64_t)value->count * sr_dtype_size(array->dtype), self->file, error))
        return false;
    for (uint32_t link = sr_py_first(pickle, id); link; link = pickle->links.at[link].next)
        if (!append(self, pickle->links.at[link].item, array->dtype, error))
            return false;
    return value->kind != SR_PY_LONG || sr_bytes_append(&self->elements, value->text, value->count, error);
}

bool sr_plain_numbers_seal(sr_plain_numbers *self, sr_error *error) {
    if (!self->arrays)
        return true;
    sr_source *source = sr_source_of_bytes(self->file, self->elements.data, self->elements.size, error);
    if (!sr_store_keep(self->store, source, error))
        return false;
    for (size_t i = 1; i <= self->arrays; i++)
        sr_store_array(self->store, sr_store_count(self->store) - i)->source = source;
    return true;
}
