#include "data/formats/grid/cf.h"

#include <strings.h>

#include "data/formats/grid/netcdf_types.h"

typedef struct {
    sr_decoding *decoding;
    sr_dtype declared; /* before _Unsigned */
    const sr_attributes *attributes;
    uint32_t ignored; /* a bit for each key */
    bool has_too_many;
} reading;

/* It is true or false, as a word or as a number. */
static sr_dtype with_sign(sr_dtype dtype, const sr_attribute *sign) {
    static const sr_dtype pairs[][2] = {{SR_I8, SR_U8}, {SR_I16, SR_U16}, {SR_I32, SR_U32}, {SR_I64, SR_U64}};
    const char *is_unsigned = sign->count ? (sign->numbers[0].high != 0 ? "true" : "false") : sign->text;
    for (size_t i = 0; is_unsigned && i < sizeof pairs / sizeof *pairs; i++) {
        if (dtype == pairs[i][0] && strcasecmp(is_unsigned, "true") == 0)
            return pairs[i][1];
        if (dtype == pairs[i][1] && strcasecmp(is_unsigned, "false") == 0)
            return pairs[i][0];
    }
    return dtype;
}

/* The attribute if it has from `least` to `most` numbers. Otherwise it is ignored. */
static const sr_attribute *numbers_of(reading *self, sr_attribute_key key, size_t least, size_t most) {
    const sr_attribute *attribute = &self->attributes->at[key];
    bool fits = attribute->count >= least && attribute->count <= most;
    self->ignored |= (uint32_t)(attribute->is_set && !fits) << key;
    return fits ? attribute : NULL;
}

/* Under _Unsigned, -1 and 255 are the same byte. */
static bool read_as_stored(const reading *self, sr_number *number) {
    uint64_t bits;
    if (!sr_element_of(*number, self->decoding->stored, &bits) && !sr_element_of(*number, self->declared, &bits))
        return false;
    *number = sr_load(self->decoding->stored, &bits, 0);
    return true;
}

static void add_fill(reading *self, sr_number fill) {
    sr_decoding *decoding = self->decoding;
    bool is_new = !isnan(fill.high);
    decoding->nans_are_missing |= !is_new;
    for (int k = 0; k < decoding->fill_count; k++)
        is_new &= decoding->fills[k].high != fill.high || decoding->fills[k].low != fill.low;
    self->has_too_many |= is_new && decoding->fill_count == SR_MOST_FILLS;
    if (is_new && !self->has_too_many)
        decoding->fills[decoding->fill_count++] = fill;
}

/* Whether any of it was of use. */
static bool read_fills(reading *self, sr_attribute_key key) {
    const sr_attribute *attribute = numbers_of(self, key, 1, SIZE_MAX);
    bool used = false;
    self->has_too_many |= attribute && attribute->count > SR_MOST_FILLS;
    for (size_t i = 0; attribute && i < sr_min(attribute->count, SR_MOST_FILLS); i++) {
        sr_number fill = attribute->numbers[i];
        bool fits = read_as_stored(self, &fill);
        if (fits)
            add_fill(self, fill);
        self->ignored |= (uint32_t)!fits << key;
        used |= fits;
    }
    return used;
}

static void narrow_limits(reading *self, sr_number least, sr_number most) {
    sr_decoding *decoding = self->decoding;
    decoding->nans_are_missing |= isnan(least.high) || isnan(most.high);
    if (sr_is_below(decoding->least, least))
        decoding->least = least;
    if (sr_is_below(most, decoding->most))
        decoding->most = most;
}

static void read_limits(reading *self, sr_attribute_key key) {
    sr_decoding *decoding = self->decoding;
    size_t count = key == SR_VALID_RANGE ? 2 : 1;
    const sr_attribute *attribute = numbers_of(self, key, count, count);
    if (!attribute)
        return;
    bool has_least = key != SR_VALID_MAX, has_most = key != SR_VALID_MIN, is_integer = sr_is_integer(decoding->stored);
    sr_number least = has_least ? attribute->numbers[0] : sr_number_of(-SR_INFINITY);
    sr_number most = has_most ? attribute->numbers[count - 1] : sr_number_of(SR_INFINITY);
    if (is_integer && decoding->is_packed && attribute->is_float) {
        decoding->least_value = fmax(decoding->least_value, least.high);
        decoding->most_value = fmin(decoding->most_value, most.high);
        return;
    }
    if (is_integer) {
        least.high = ceil(least.high);
        most.high = floor(most.high);
    }
    if ((!has_least || read_as_stored(self, &least)) && (!has_most || read_as_stored(self, &most)))
        narrow_limits(self, least, most);
    else
        self->ignored |= 1U << key;
}

static void read_packing(reading *self, sr_attribute_key key, sr_number *number) {
    const sr_attribute *attribute = numbers_of(self, key, 1, 1);
    if (attribute) {
        *number = attribute->numbers[0];
        self->decoding->is_packed = true;
    }
}

static bool remark_on(sr_chunks *chunks, uint32_t ignored, sr_error *error) {
    char names[SR_FIRST_NOTE * 16], *end = names;
    for (int key = 0; key < SR_FIRST_NOTE; key++)
        if (ignored >> key & 1)
            end = stpcpy(stpcpy(end, end == names ? "" : ", "), sr_attribute_table[key].name);
    chunks->remark =
        sr_format(error, "ignored, as text or out of range for %s: %s", sr_dtype_name(chunks->decoding.stored), names);
    return chunks->remark != NULL;
}

bool sr_apply_cf(sr_chunks *chunks, const sr_attributes *attributes, bool has_default_fill, sr_error *error) {
    sr_decoding *decoding = &chunks->decoding;
    reading self = {decoding, decoding->stored, attributes, 0, false};
    decoding->stored = with_sign(self.declared, &attributes->at[SR_UNSIGNED]);
    read_packing(&self, SR_SCALE_FACTOR, &decoding->scale);
    read_packing(&self, SR_ADD_OFFSET, &decoding->offset);
    decoding->offset.high += 0.0; /* an exact zero is +0 */
    if (!read_fills(&self, SR_FILL_VALUE) && has_default_fill && sr_dtype_size(self.declared) > 1 &&
        sr_netcdf_type(self.declared)) {
        uint64_t bits = sr_netcdf_default_fill(self.declared);
        add_fill(&self, sr_load(decoding->stored, &bits, 0));
    }
    read_fills(&self, SR_MISSING_VALUE);
    for (sr_attribute_key key = SR_VALID_RANGE; key <= SR_VALID_MAX; key++)
        read_limits(&self, key);
    if (self.has_too_many)
        return sr_chunks_refuse(chunks, error, "it is past the limit of %d missing values; use --no-decode",
                                SR_MOST_FILLS);
    return !self.ignored || remark_on(chunks, self.ignored, error);
}

uint64_t sr_netcdf_fill(const sr_attributes *attributes, sr_dtype dtype) {
    const sr_attribute *fill = &attributes->at[SR_FILL_VALUE];
    uint64_t bits;
    return fill->count && sr_element_of(fill->numbers[0], dtype, &bits) ? bits : sr_netcdf_default_fill(dtype);
}
