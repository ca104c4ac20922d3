#include "data/array/converted.h"

#include "base/tuning.h"
#include "data/array/reader.h"

typedef struct {
    sr_reader reader;
    sr_reader *inner;
    sr_bytes window;
} converter;

static void widen_floats(sr_dtype dtype, const void *from, sr_dtype wide, void *to, uint64_t count) {
    if (dtype == SR_F32)
        for (uint64_t i = 0; i < count; i++)
            ((double *)to)[i] = ((const float *)from)[i];
    else if (wide == SR_F64)
        for (uint64_t i = 0; i < count; i++)
            ((double *)to)[i] = sr_load(dtype, from, i).high;
    else
        for (uint64_t i = 0; i < count; i++)
            ((float *)to)[i] = (float)sr_load(dtype, from, i).high;
}

/* Such a conversion needs no care for missing elements: their mark is widened like any other value. */
static bool only_widens(const sr_array *base, const sr_conversion *conversion) {
    return sr_is_float(base->dtype) && !conversion->rebases;
}

/* Gives the bits of an f64 or an i64. False if that cannot hold it. */
static bool convert_number(const sr_conversion *conversion, sr_number value, uint64_t *bits) {
    sr_converted_time time = {.f64 = value.high};
    bool converts = conversion->rebases && sr_is_finite(value.high);
    if (converts && !sr_time_convert(&conversion->from, value, &conversion->to, &time))
        return false;
    if (conversion->dtype == SR_F64) {
        *bits = sr_bits(time.f64);
        return true;
    }
    sr_i128 whole = converts ? time.whole : sr_number_to_integer(value) * sr_ten_to(conversion->more_places);
    *bits = (uint64_t)whole;
    return whole > INT64_MIN && whole <= INT64_MAX;
}

static bool refuse_size(const sr_array *array, double value, sr_error *error) {
    if (array->is_decimal)
        return SR_FAIL(error,
                       "%s: %g has too many digits for %s, in which it meets the other arrays; reduce them apart",
                       array->title, value / (double)sr_ten_to(array->base->places), sr_array_type_name(array));
    return SR_FAIL(error, "%s: %g is too large to be joined with the values of the other inputs", array->title, value);
}

static bool convert(const sr_array *array, const void *from, void *to, uint64_t count, sr_error *error) {
    const sr_array *base = array->base;
    if (only_widens(base, array->own)) {
        widen_floats(base->dtype, from, array->dtype, to, count);
        return true;
    }
    for (uint64_t i = 0, *bits = to; i < count; i++)
        if (base->has_missing && sr_bits_at(from, sr_dtype_size(base->dtype), i) == base->missing_bits)
            bits[i] = array->missing_bits;
        else if (!convert_number(array->own, sr_load(base->dtype, from, i), &bits[i]))
            return refuse_size(array, sr_load(base->dtype, from, i).high, error);
    return true;
}

static bool read_converted(sr_reader *reader, void *to, uint64_t count, uint64_t *got, sr_error *error) {
    converter *self = (converter *)reader;
    uint64_t most = SR_PICK_WINDOW / sizeof(uint64_t), more = most, size = sr_dtype_size(reader->array->dtype);
    if (!sr_bytes_reserve(&self->window, sr_min(most, count) * sizeof(uint64_t), error))
        return false;
    for (*got = 0; *got < count && more == most; *got += more)
        if (!sr_reader_read(self->inner, self->window.data, sr_min(most, count - *got), &more, error) ||
            !convert(reader->array, self->window.data, (char *)to + *got * size, more, error))
            return false;
    return true;
}

static bool finish_converted(sr_reader *reader, sr_error *error) {
    return sr_reader_finish(((converter *)reader)->inner, error);
}

static void close_converted(sr_reader *reader) {
    converter *self = (converter *)reader;
    self->inner->is_part = reader->is_part;
    sr_reader_close(self->inner);
    sr_bytes_free(&self->window);
}

/* Takes `inner`, which is NULL after a failure. */
static sr_reader *wrap(sr_array *array, sr_reader *inner, sr_error *error) {
    static const sr_reader_kind kind = {.read = read_converted, .finish = finish_converted, .close = close_converted};
    converter *self = inner ? sr_new(1, sizeof *self, error) : NULL;
    if (!self) {
        sr_reader_close(inner);
        return NULL;
    }
    *self = (converter){{.kind = &kind, .array = array}, .inner = inner};
    return &self->reader;
}

static sr_reader *open_rows(sr_array *array, sr_selection selection, sr_error *error) {
    selection.as_stored = selection.any_true = false;
    return wrap(array, sr_reader_open(array->base, selection, error), error);
}

static sr_reader *open_slice(sr_array *array, const sr_slice *slice, sr_error *error) {
    return wrap(array, array->base->open_slice(array->base, slice, error), error);
}

static uint64_t mark_of_missing(const sr_array *base, const sr_conversion *conversion) {
    sr_element mark = {base->missing_bits}, wide = {0};
    if (!only_widens(base, conversion))
        return conversion->dtype == SR_F64 ? sr_bits(SR_NAN) : (uint64_t)INT64_MIN;
    widen_floats(base->dtype, &mark, conversion->dtype, &wide, 1);
    return wide.bits;
}

sr_array *sr_array_converted(sr_store *store, sr_array *base, const sr_conversion *conversion, sr_error *error) {
    sr_array *array = sr_array_find_length(base, error) ? sr_store_new_like(store, base, error) : NULL;
    if (!array || !(array->own = sr_new(1, sizeof *conversion, error)))
        return NULL;
    *(sr_conversion *)array->own = *conversion;
    array->free_own = free;
    array->dtype = conversion->dtype;
    array->missing_bits = mark_of_missing(base, conversion);
    array->shape = base->shape;
    array->cut_axis = base->cut_axis;
    array->companions = base->companions;
    array->companion_count = base->companion_count;
    array->base = base;
    array->open_reader = open_rows;
    array->open_slice = base->open_slice ? open_slice : NULL;
    array->is_encoded = sr_array_is_decoded(base);
    for (int axis = 0; axis < base->shape.rank; axis++) {
        if (!sr_array_copy_axis(array, axis, base, axis, error))
            return NULL;
        if (sr_array_coordinate(base, axis) == base)
            array->axes[axis].coordinate = array;
    }
    return array;
}
