#include "data/formats/grid/zarr_values.h"

#include "data/formats/grid/paths.h"
#include "data/formats/grid/zarr_folder.h"

static bool read_special(const char *text, sr_number *number) {
    *number = sr_number_of(strcmp(text, "NaN") == 0 ? SR_NAN : *text == '-' ? -SR_INFINITY : SR_INFINITY);
    return strcmp(text, "NaN") == 0 || strcmp(text + (*text == '-'), "Infinity") == 0;
}

/* `bytes` has room for as many as the text has characters. Gives their count, or SR_UNKNOWN if it is no base64. */
static uint64_t read_base64(const char *text, char *bytes) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    size_t length = strspn(text, digits), count = 0;
    if (text[length + strspn(text + length, "=")] || strlen(text) % 4)
        return SR_UNKNOWN;
    for (uint64_t i = 0, bits = 0; i < length; i++) {
        bits = bits << 6 | (uint64_t)(strchr(digits, text[i]) - digits);
        if (i % 4)
            bytes[count++] = (char)(bits >> 2 * (3 - i % 4));
    }
    return count;
}

static bool read_number(const cJSON *item, sr_number *number, bool *is_float) {
    const char *text = sr_json_text(item);
    *is_float = text != NULL;
    *number = sr_number_of(cJSON_IsTrue(item));
    return text ? read_special(text, number) : cJSON_IsBool(item) || sr_json_number(item, number, is_float);
}

/* In the host's byte order. */
static bool read_bits(const cJSON *item, sr_dtype dtype, uint64_t *bits) {
    const char *text = sr_json_text(item);
    sr_number number;
    bool is_float;
    *bits = 0;
    if (!item || cJSON_IsNull(item))
        return true;
    if (text && dtype == SR_I64 && strcmp(text, "NaT") == 0) {
        *bits = (uint64_t)INT64_MIN;
        return true;
    }
    if (text && strncmp(text, "0x", 2) == 0 && strlen(text + 2) == 2 * sr_dtype_size(dtype) &&
        !text[2 + strspn(text + 2, "0123456789abcdefABCDEF")]) {
        *bits = strtoull(text, NULL, 16);
        return true;
    }
    return read_number(item, &number, &is_float) && (sr_element_of(number, dtype, bits) || sr_is_float(dtype));
}

static bool append_word(sr_attribute *attribute, const char *word, sr_bytes *text, sr_error *error) {
    if (text->size)
        text->data[text->size - 1] = ' ';
    bool appended = sr_bytes_append(text, word, strlen(word) + 1, error);
    attribute->text = text->data;
    return appended;
}

static bool read_attribute(const cJSON *value, sr_attribute *attribute, sr_error *error) {
    sr_bytes text = {0};
    bool is_list = value && cJSON_IsArray(value);
    attribute->is_set = value && !cJSON_IsNull(value);
    for (const cJSON *item = is_list ? value->child : value; item; item = is_list ? item->next : NULL) {
        const char *word = cJSON_IsBool(item) ? (cJSON_IsTrue(item) ? "true" : "false") : sr_json_text(item);
        sr_number number;
        bool is_float;
        if (word && !append_word(attribute, word, &text, error))
            return false;
        if (read_number(item, &number, &is_float))
            sr_attribute_add_number(attribute, number, is_float);
    }
    return true;
}

bool sr_zarr_read_attributes(const sr_zarr_node *node, sr_attributes *attributes, sr_error *error) {
    const sr_zarr_node *group = node->group;
    for (int key = 0; key < SR_ATTRIBUTES; key++) {
        sr_attribute_holder holder = sr_attribute_table[key].holder;
        const sr_zarr_node *owner = holder == SR_OF_ARRAY ? node : holder == SR_OF_GROUP ? group : NULL;
        if (owner && sr_attribute_is_sought(attributes, key, holder) &&
            !read_attribute(sr_json_get(owner->attributes, sr_attribute_table[key].name), &attributes->at[key], error))
            return false;
    }
    return true;
}

static bool lists_level(const sr_zarr_node *group, const char *path) {
    const cJSON *pyramids = sr_json_get(group->attributes, "multiscales"), *pyramid, *level;
    path += strlen(group->path) + (*group->path != '\0');
    cJSON_ArrayForEach(pyramid, pyramids) {
        const cJSON *levels = sr_json_get(pyramid, "datasets");
        cJSON_ArrayForEach(level, levels) {
            const char *listed = sr_json_text(sr_json_get(level, "path"));
            if (listed && strcmp(listed, path) == 0)
                return true;
        }
    }
    return false;
}

/* The group of a level that is given alone is never opened, but its folder is called 0 or s0, and its last axis x. */
static bool looks_like_level(const sr_zarr_node *node, const char *store) {
    const cJSON *axes = sr_json_get(node->attributes, "_ARRAY_DIMENSIONS");
    const char *last = sr_json_text(cJSON_GetArrayItem(axes, cJSON_GetArraySize(axes) - 1));
    const char *name = store + sr_group_above(store, strlen(store));
    name += *name == 's';
    size_t digits = strspn(name, "0123456789");
    return digits && digits < 3 && (!name[digits] || name[digits] == '/') && last && strcmp(last, "x") == 0;
}

/* Whether it is a level of an OME-Zarr image, which names its axes as xarray does. */
static bool is_image(const sr_zarr_node *node, const char *store) {
    for (const sr_zarr_node *group = node->group; group; group = group->group)
        if (lists_level(group, node->path))
            return true;
    return !node->group && looks_like_level(node, store);
}

static bool read_fill_text(const char *text, sr_zarr_array *zarr, sr_error *error) {
    if (!text)
        return true;
    char *copy = zarr->chunks.fill_text = sr_format(error, "%s", text);
    uint64_t size = copy && zarr->strings.kind == SR_BYTE_STRINGS ? read_base64(text, copy) : SR_UNKNOWN;
    if (size != SR_UNKNOWN)
        copy[size] = '\0';
    return copy != NULL;
}

/* xarray keeps the _FillValue as version 2's fill_value. In version 3 it spells a float one as the base64 of an f64. */
bool sr_zarr_read_fill(const sr_zarr_node *node, sr_zarr_array *zarr, sr_attribute *attribute, sr_error *error) {
    enum { DIGITS_OF_F64 = 12 };
    const cJSON *item = sr_json_get(node->metadata, "fill_value");
    const sr_decoding *decoding = &zarr->chunks.decoding;
    uint64_t fill, spelt[2];
    if (zarr->strings.kind)
        return read_fill_text(sr_json_text(item), zarr, error);
    if (!read_bits(item, decoding->stored, &fill))
        return sr_zarr_invalid("fill_value", error);
    zarr->chunks.fill = sr_as_stored(fill, sr_dtype_size(decoding->stored), decoding->big_endian);
    if (node->version == 2 && sr_json_get(node->attributes, "_ARRAY_DIMENSIONS") && item && !cJSON_IsNull(item) &&
        !is_image(node, zarr->store)) {
        attribute->count = 0;
        sr_attribute_add_number(attribute, sr_load(decoding->stored, &fill, 0), false);
    } else if (sr_is_float(decoding->stored) && attribute->text && !attribute->count &&
               strlen(attribute->text) == DIGITS_OF_F64 &&
               read_base64(attribute->text, (char *)spelt) == sizeof *spelt) {
        sr_attribute_add_number(attribute, sr_number_of(sr_double(*spelt)), true);
    }
    return true;
}
