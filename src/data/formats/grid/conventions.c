#include "data/formats/grid/conventions.h"

#include <ctype.h>

#include "data/array/chunk_reader.h"
#include "data/formats/derived.h"
#include "data/formats/grid/cf.h"
#include "data/formats/grid/paths.h"
#include "data/formats/grid/strings.h"

typedef struct {
    sr_array *array;
    sr_chunks *chunks;
    sr_attribute *attribute; /* by key */
    sr_file_traits file;
} variable;

/* `list` has a blank before and after each word. */
static bool is_among(const char *word, const char *list) {
    size_t length = word ? strlen(word) : 0;
    for (const char *at = list; length && (at = strstr(at + 1, word));)
        if (at[-1] == ' ' && at[length] == ' ')
            return true;
    return false;
}

static bool says(const variable *self, sr_attribute_key key, const char *list) {
    return is_among(self->attribute[key].text, list);
}

static bool is_called(const variable *self, const char *name) {
    return self->array->name && strcmp(sr_last_part(self->array->name), name) == 0;
}

static bool lies_in(const variable *self, const char *group) {
    return self->array->name && strncmp(self->array->name, group, strlen(group)) == 0;
}

static void add_missing(variable *self, sr_number number) {
    sr_attribute_add_number(&self->attribute[SR_MISSING_VALUE], number, false);
}

static sr_number least_integer(sr_dtype dtype) {
    return sr_number_of(-ldexp(1, 8 * (int)sr_dtype_size(dtype) - 1));
}

/* MATLAB calls its integers as NumPy does. */
static sr_dtype matlab_dtype(const variable *self) {
    const char *name = self->attribute[SR_MATLAB_CLASS].text;
    return is_among(name, " double ")    ? SR_F64
           : is_among(name, " single ")  ? SR_F32
           : is_among(name, " logical ") ? SR_U8
                                         : sr_dtype_of_numpy_name(name);
}

/* In place of its elements, an empty array has the lengths of its axes. Those of any other are stored in reverse. */
static bool is_matlab_empty(variable *self) {
    const sr_attribute *lengths = &self->attribute[SR_MATLAB_EMPTY];
    sr_shape shape = {.rank = (int)sr_min(lengths->count, SR_MOST_FILLS)};
    uint64_t elements = 1;
    for (int axis = 0; axis < shape.rank; axis++) {
        if (!sr_element_of(lengths->numbers[shape.rank - 1 - axis], SR_U32, &shape.length[axis]))
            shape.length[axis] = 0;
        elements = sr_times(elements, sr_max(1, shape.length[axis]));
    }
    if (!lengths->count || !self->attribute[SR_MATLAB_CLASS].text)
        return false;
    if (elements >> 60 || sr_shape_elements(&shape))
        shape = (sr_shape){.rank = 1};
    sr_array_forget_axes(self->array);
    self->array->shape = self->chunks->shape = shape;
    self->chunks->decoding = sr_decoding_of(matlab_dtype(self) ? matlab_dtype(self) : SR_U16, false);
    sr_chunks_set_flat(self->chunks, &shape, sr_dtype_size(self->chunks->decoding.stored), 0);
    return true;
}

static bool is_matlab_text(variable *self) {
    return says(self, SR_MATLAB_CLASS, " char ") && self->chunks->decoding.stored == SR_U16;
}

/* The numbers of an object only say where its parts are. */
static bool is_matlab_object(variable *self) {
    return (self->attribute[SR_MATLAB_CLASS].text && !matlab_dtype(self)) || self->attribute[SR_MATLAB_OBJECT].is_set ||
           (self->file.has_matlab_objects && lies_in(self, "#subsystem#/"));
}

static bool may_be_part_of_matlab_object(variable *self) {
    return self->file.has_matlab_objects && lies_in(self, "#refs#/");
}

static bool is_matlab_sparse(variable *self) {
    return self->attribute[SR_MATLAB_SPARSE].is_set;
}

static bool has_anndata_mask(variable *self) {
    return says(self, SR_ANNDATA_ENCODING, " nullable-integer nullable-boolean nullable-float ") &&
           is_called(self, "values");
}

static bool has_anndata_codes(variable *self) {
    bool has = says(self, SR_ANNDATA_ENCODING, " categorical ") && is_called(self, "codes");
    if (has)
        add_missing(self, sr_number_of(-1));
    return has;
}

/* Only a radar's data is given attributes of `what`. */
static bool is_odim(variable *self) {
    static const sr_attribute_key same[][2] = {{SR_ODIM_GAIN, SR_SCALE_FACTOR},
                                               {SR_ODIM_OFFSET, SR_ADD_OFFSET},
                                               {SR_ODIM_NODATA, SR_FILL_VALUE},
                                               {SR_ODIM_UNDETECT, SR_MISSING_VALUE}};
    bool is = false;
    for (size_t i = 0; i < sizeof same / sizeof *same; i++) {
        sr_attribute *own = &self->attribute[same[i][0]], *cf = &self->attribute[same[i][1]], replaced = *cf;
        if (!own->is_set)
            continue;
        *cf = *own;
        *own = replaced;
        is = true;
    }
    return is;
}

/* A number may end with the letter by which CDL gives its type, as in -999.f. The list may be in brackets. */
static bool parse_numbers(sr_attribute *attribute) {
    static const char between[] = " \t\r\n,;[]()";
    sr_attribute parsed = *attribute;
    for (const char *text = attribute->text, *end; *(text += strspn(text, between)); text = end) {
        sr_number number;
        bool is_float;
        end = text + strcspn(text, between);
        if (!sr_parse_number(text, end, &number, &is_float) &&
            !(strchr("bsLfdBSFD", end[-1]) && sr_parse_number(text, end - 1, &number, &is_float)))
            return false;
        sr_attribute_add_number(&parsed, number, is_float);
    }
    *attribute = parsed;
    return true;
}

static bool has_numbers_as_text(variable *self) {
    bool has = false;
    for (int key = 0; key <= SR_ADD_OFFSET; key++)
        has |= self->attribute[key].text && !self->attribute[key].count && parse_numbers(&self->attribute[key]);
    return has;
}

/* Such as "none", which no element can equal. */
static bool is_only_words(const char *text) {
    while (isprint((unsigned char)*text) && !isdigit((unsigned char)*text))
        text++;
    return !*text;
}

/* The comma in 1,5 may be a decimal mark. */
static bool may_be_one_number(const sr_attribute *attribute) {
    const char *comma = attribute->text ? strchr(attribute->text, ',') : NULL;
    return attribute->count == 2 && comma && isdigit((unsigned char)comma[1]) && !strchr(attribute->text, '.');
}

static bool is_clear(const sr_attribute *attribute, sr_attribute_key key) {
    bool packs = key >= SR_SCALE_FACTOR;
    if (!attribute->count)
        return !attribute->text || (packs ? !*attribute->text : is_only_words(attribute->text));
    if (key <= SR_MISSING_VALUE)
        return !may_be_one_number(attribute);
    return attribute->count == (key == SR_VALID_RANGE ? 2 : 1) && (!packs || isfinite(attribute->numbers[0].high));
}

static bool has_obscure_numbers(variable *self) {
    for (sr_attribute_key key = SR_FILL_VALUE; key <= SR_ADD_OFFSET; key++)
        if (!is_clear(&self->attribute[key], key))
            return true;
    return false;
}

/* Classic NetCDF has no unsigned types. A range such as 0 to 255 says that bytes are, and so does one such as 0 to -1,
 * which would otherwise hold nothing. Float limits on packed integers are of the unpacked values. */
static bool is_unsigned_by_range(variable *self) {
    const sr_attribute *range = &self->attribute[SR_VALID_RANGE], *low = &self->attribute[SR_VALID_MIN],
                       *high = range->count ? range : &self->attribute[SR_VALID_MAX];
    sr_dtype *dtype = &self->chunks->decoding.stored;
    bool is_packed = self->attribute[SR_SCALE_FACTOR].count || self->attribute[SR_ADD_OFFSET].count;
    if (!sr_is_integer(*dtype) || self->attribute[SR_UNSIGNED].is_set || !high->count || (is_packed && high->is_float))
        return false;
    low = range->count ? range : low;
    double least = low->count ? low->numbers[0].high : 0, most = high->numbers[high->count - 1].high;
    bool is = least >= 0 && ((*dtype == SR_I8 && most > INT8_MAX && most <= UINT8_MAX) || (low->count && most < 0));
    if (is)
        sr_attribute_add_number(&self->attribute[SR_UNSIGNED], sr_number_of(1), false);
    return is;
}

/* xarray writes times and durations as i64, and NaT as the least of them. */
static bool has_xarray_times(variable *self) {
    const char *units = self->attribute[SR_UNITS].text;
    bool has = self->chunks->decoding.stored == SR_I64 && units &&
               (strstr(units, " since ") ||
                is_among(units, " days hours minutes seconds milliseconds microseconds nanoseconds "));
    if (has)
        add_missing(self, least_integer(SR_I64));
    return has;
}

/* R's NA is the least integer, or a NaN. */
static bool has_r_values(variable *self) {
    const sr_attribute *mark = &self->attribute[SR_R_NA];
    sr_dtype dtype = self->chunks->decoding.stored;
    bool is_marked = mark->is_set && (!mark->count || mark->numbers[0].high != 0);
    bool has = (is_marked || says(self, SR_R_MODE, " logical ")) && !sr_is_unsigned(dtype);
    if (has)
        add_missing(self, sr_is_float(dtype) ? sr_number_of(SR_NAN) : least_integer(dtype));
    return has;
}

static bool has_na_label(variable *self) {
    for (size_t i = 0; i < self->array->enum_labels.count; i++)
        if (strcmp(self->array->enum_labels.at[i].label, "NA") == 0) {
            add_missing(self, sr_load(self->chunks->decoding.stored, &self->array->enum_labels.at[i].value, 0));
            return true;
        }
    return false;
}

/* In order. Where a convention is applied, `holds` also restates it, mostly in the attributes of CF. Any other outcome
 * is final. */
static const struct convention {
    const char *name;
    bool (*holds)(variable *self);
    enum { APPLIED, TEXT, NO_NUMBERS, UNREADABLE } outcome;
} conventions[] = {
    {"it is an empty array of MATLAB", is_matlab_empty, APPLIED},
    {"it is text of MATLAB", is_matlab_text, TEXT},
    {"it is an object of MATLAB", is_matlab_object, NO_NUMBERS},
    {"it may be a part of a MATLAB object", may_be_part_of_matlab_object, UNREADABLE},
    {"it is a part of a sparse matrix of MATLAB", is_matlab_sparse, UNREADABLE},
    {"AnnData's mask beside it says which of its values are missing", has_anndata_mask, UNREADABLE},
    {"it holds AnnData's codes, of which -1 is missing", has_anndata_codes, APPLIED},
    {"it is packed as ODIM's group 'what' says", is_odim, APPLIED},
    {"it has attributes whose numbers are written as text", has_numbers_as_text, APPLIED},
    {"its attributes for missing or packed values cannot be understood", has_obscure_numbers, UNREADABLE},
    {"its valid range makes it unsigned", is_unsigned_by_range, APPLIED},
    {"it holds times, of which NaT is missing", has_xarray_times, APPLIED},
    {"R's NA is missing in it", has_r_values, APPLIED},
    {"its label NA is missing", has_na_label, APPLIED},
};

static bool mark(sr_array *array, const struct convention *row, sr_error *error) {
    char *why = sr_format(error, "%s; --no-decode gives the numbers that are stored", row->name);
    array->type_name = "other";
    if (row->outcome == TEXT)
        sr_mark_strings(array);
    if (row->outcome == UNREADABLE)
        return sr_mark_unreadable(array, why);
    array->first_word = why;
    return why != NULL;
}

bool sr_apply_conventions(sr_array *array, sr_attributes *attributes, sr_file_traits file, sr_error *error) {
    variable self = {array, sr_chunks_of(array), attributes->at, file};
    for (size_t i = 0; i < sizeof conventions / sizeof *conventions; i++) {
        if (!conventions[i].holds(&self))
            continue;
        if (conventions[i].outcome != APPLIED)
            return mark(array, &conventions[i], error);
        sr_say(SR_DETAIL, "%s: %s", array->title, conventions[i].name);
    }
    if (!sr_apply_cf(self.chunks, attributes, file.has_default_fills, error))
        return false;
    sr_chunks_attach(array);
    return true;
}
