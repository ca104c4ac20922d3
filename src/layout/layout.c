/* The keys of a layout. A flag's text becomes the JSON value that it stands for, so both take the same checks. */
#include "layout/layout.h"

#include <cjson/cJSON.h>
#include <errno.h>
#include <stdio.h>
#include <strings.h>

enum { MOST_BYTES = 64 << 20, MOST_DEPTH = 64 };

typedef struct {
    sr_layout *layout;
    sr_storage *storage;
    const char *folder;
    int folder_length;
    sr_endian stated; /* by a key of the object being read */
    sr_error *error;
} target;

/* cJSON holds numbers as doubles, so from 2^53 on it may already have rounded. */
static bool whole_number(const cJSON *value, int64_t least, int64_t *number, sr_error *error) {
    if (!cJSON_IsNumber(value) || value->valuedouble != floor(value->valuedouble))
        return SR_FAIL(error, "needs whole numbers");
    if (value->valuedouble < (double)least || value->valuedouble >= 0x1p53)
        return SR_FAIL(error, "%.17g is out of range: it must be from %lld and below 2^53", value->valuedouble,
                       (long long)least);
    *number = (int64_t)value->valuedouble;
    return true;
}

/* A list of up to SR_MOST_AXES numbers, or one alone. */
static bool number_list(const cJSON *value, int64_t least, sr_shape *list, sr_error *error) {
    bool is_list = cJSON_IsArray(value);
    list->rank = 0;
    for (const cJSON *item = is_list ? value->child : value; item; item = is_list ? item->next : NULL) {
        int64_t number;
        if (list->rank == SR_MOST_AXES)
            return SR_FAIL(error, "more than %d axes", SR_MOST_AXES);
        if (!whole_number(item, least, &number, error))
            return false;
        list->length[list->rank++] = (uint64_t)number;
    }
    return true;
}

static bool is_word(const cJSON *value, const char *word) {
    return cJSON_IsString(value) && strcasecmp(value->valuestring, word) == 0;
}

static bool state_endian(target *to, sr_endian endian) {
    if (endian == SR_ENDIAN_UNSET)
        return true;
    if (to->stated != SR_ENDIAN_UNSET && to->stated != endian)
        return SR_FAIL(to->error, "the dtype's byte order and endian disagree");
    to->stated = to->storage->endian = endian;
    return true;
}

static bool set_dtype(target *to, const cJSON *value) {
    sr_endian endian = SR_ENDIAN_UNSET;
    if (!cJSON_IsString(value))
        return SR_FAIL(to->error, "needs a name such as \"f32\"");
    return sr_dtype_parse(value->valuestring, &to->storage->dtype, &endian, to->error) && state_endian(to, endian);
}

static bool set_endian(target *to, const cJSON *value) {
    if (!is_word(value, "little") && !is_word(value, "big"))
        return SR_FAIL(to->error, "must be little or big");
    return state_endian(to, is_word(value, "big") ? SR_BIG : SR_LITTLE);
}

static bool set_order(target *to, const cJSON *value) {
    to->storage->order = is_word(value, "C") ? SR_C_ORDER : is_word(value, "F") ? SR_F_ORDER : SR_ORDER_UNSET;
    return to->storage->order != SR_ORDER_UNSET || SR_FAIL(to->error, "must be C or F");
}

static bool set_shape(target *to, const cJSON *value) {
    sr_shape *shape = &to->storage->shape;
    to->storage->has_shape = true;
    if (!number_list(value, -1, shape, to->error))
        return false;
    for (int axis = sr_shape_unknown_axis(shape) + 1; axis < shape->rank; axis++)
        if (shape->length[axis] == SR_UNKNOWN)
            return SR_FAIL(to->error, "only one length can be -1");
    return true;
}

static bool set_strides(target *to, const cJSON *value) {
    to->storage->has_strides = true;
    return number_list(value, 1, &to->storage->strides, to->error);
}

static bool set_offset(target *to, const cJSON *value) {
    to->storage->has_offset = true;
    return whole_number(value, 0, (int64_t *)&to->storage->offset, to->error);
}

static bool set_name(target *to, const cJSON *value) {
    if (!cJSON_IsString(value) || !*value->valuestring)
        return SR_FAIL(to->error, "needs a string that is not empty");
    return (to->storage->name = sr_format(to->error, "%s", value->valuestring)) != NULL;
}

static bool set_axis(target *to, const cJSON *value) {
    sr_shape list;
    if (!number_list(value, -SR_MOST_AXES, &list, to->error))
        return false;
    to->layout->has_axes = true;
    to->layout->axis_count = list.rank;
    for (int i = 0; i < list.rank; i++) {
        if ((int64_t)list.length[i] >= SR_MOST_AXES)
            return SR_FAIL(to->error, "an array has at most %d axes", SR_MOST_AXES);
        to->layout->axes[i] = (int)(int64_t)list.length[i];
    }
    return true;
}

static bool set_every(target *to, const cJSON *value) {
    return whole_number(value, 1, (int64_t *)&to->layout->every, to->error);
}

static bool set_operand(target *to, const cJSON *value, char **operand) {
    if (!cJSON_IsString(value) || !*value->valuestring)
        return SR_FAIL(to->error, "needs FILE, FILE:NAME or :NAME");
    const char *text = value->valuestring;
    bool relative = *text != '/' && *text != ':' && strcmp(text, "-") != 0;
    free(*operand);
    return (*operand = sr_format(to->error, "%.*s%s", relative ? to->folder_length : 0, to->folder, text)) != NULL;
}

static bool set_offsets(target *to, const cJSON *value) {
    sr_layout *layout = to->layout;
    sr_bytes_free(&layout->offset_list);
    free(layout->offsets);
    layout->offsets = NULL;
    if (!cJSON_IsArray(value))
        return set_operand(to, value, &layout->offsets);
    for (const cJSON *item = value->child; item; item = item->next) {
        int64_t offset;
        if (!whole_number(item, 0, &offset, to->error) ||
            !sr_bytes_append(&layout->offset_list, &offset, sizeof offset, to->error))
            return false;
    }
    return sr_bytes_reserve(&layout->offset_list, 0, to->error);
}

static bool set_keys(target *to, const cJSON *value) {
    return set_operand(to, value, &to->layout->keys);
}

static bool set_group(target *to, const cJSON *value) {
    return set_operand(to, value, &to->layout->group);
}

static bool set_arrays(target *to, const cJSON *value);

enum { TOP = 1, IN_ARRAY = 2, NUMBERS = 4 };

static const struct {
    const char *name;
    bool (*set)(target *to, const cJSON *value);
    int traits;
} keys[] = {
    {"dtype", set_dtype, TOP | IN_ARRAY},
    {"shape", set_shape, TOP | IN_ARRAY | NUMBERS},
    {"order", set_order, TOP | IN_ARRAY},
    {"endian", set_endian, TOP | IN_ARRAY},
    {"offset", set_offset, TOP | IN_ARRAY | NUMBERS},
    {"strides", set_strides, TOP | IN_ARRAY | NUMBERS},
    {"name", set_name, IN_ARRAY},
    {"arrays", set_arrays, TOP},
    {"axis", set_axis, TOP | NUMBERS},
    {"every", set_every, TOP | NUMBERS},
    {"offsets", set_offsets, TOP},
    {"keys", set_keys, TOP},
    {"group", set_group, TOP},
};

enum { KEYS = sizeof keys / sizeof *keys };

static int find_key(const char *name, int place) {
    int key = 0;
    while (key < KEYS && !(keys[key].traits & place && strcmp(name, keys[key].name) == 0))
        key++;
    return key;
}

static bool read_object(target *to, const cJSON *object, int place) {
    unsigned seen = 0;
    if (!cJSON_IsObject(object))
        return SR_FAIL(to->error, "needs a JSON object, such as {\"dtype\": \"f32\"}");
    for (const cJSON *item = object->child; item; item = item->next) {
        int key = find_key(item->string, place);
        if (key == KEYS)
            return SR_FAIL(to->error, "unknown key '%s'; splitred-layout(5) lists the keys", item->string);
        if (seen >> key & 1)
            return SR_FAIL(to->error, "the key '%s' is repeated", item->string);
        seen |= 1U << key;
        if (!keys[key].set(to, item))
            return SR_FAIL_IN(to->error, "%s", item->string);
    }
    return true;
}

static bool set_arrays(target *to, const cJSON *value) {
    sr_layout *layout = to->layout;
    if (!cJSON_IsArray(value) || !value->child)
        return SR_FAIL(to->error, "needs a list of objects");
    layout->arrays = sr_new((size_t)cJSON_GetArraySize(value), sizeof *layout->arrays, to->error);
    for (const cJSON *item = value->child; layout->arrays && item; item = item->next) {
        target entry = {.layout = layout, .storage = &layout->arrays[layout->array_count++], .error = to->error};
        if (!read_object(&entry, item, IN_ARRAY) || (!entry.storage->name && !SR_FAIL(to->error, "it has no name")))
            return SR_FAIL_IN(to->error, "entry %zu", layout->array_count);
    }
    return layout->arrays != NULL;
}

static bool is_too_deep(const char *text, size_t size) {
    int depth = 0;
    bool quoted = false;
    for (size_t i = 0; i < size && depth <= MOST_DEPTH; i++) {
        if (quoted && text[i] == '\\')
            i++;
        else if (text[i] == '"')
            quoted = !quoted;
        else if (!quoted)
            depth += (text[i] == '[' || text[i] == '{') - (text[i] == ']' || text[i] == '}');
    }
    return depth > MOST_DEPTH;
}

bool sr_layout_parse(sr_layout *layout, const char *text, size_t size, const char *origin, size_t folder_length,
                     sr_error *error) {
    if (size > MOST_BYTES)
        return SR_FAIL(error, "%s: a layout may have at most 64 MiB", origin);
    if (is_too_deep(text, size))
        return SR_FAIL(error, "%s: a layout may be nested at most %d deep", origin, MOST_DEPTH);
    const char *end = text;
    cJSON *root = cJSON_ParseWithLengthOpts(text, size, &end, false);
    while (root && end < text + size && *end && strchr(" \t\r\n", *end))
        end++;
    bool read = root && end == text + size;
    if (read) {
        target to = {layout, &layout->storage, origin, (int)folder_length, SR_ENDIAN_UNSET, error};
        read = read_object(&to, root, TOP) || SR_FAIL_IN(error, "%s", origin);
    } else {
        size_t line = 1;
        for (const char *c = text; c < end; c++)
            line += *c == '\n';
        sr_error_set(error, SR_BAD_INPUT, "%s: line %zu: this is not valid JSON", origin, line);
    }
    cJSON_Delete(root);
    return read;
}

bool sr_layout_load(sr_layout *layout, const char *argument, sr_error *error) {
    if (argument[strspn(argument, " \t\r\n")] == '{')
        return sr_layout_parse(layout, argument, strlen(argument), "--layout", 0, error);
    FILE *file = fopen(argument, "re");
    if (!file)
        return SR_FAIL_ERRNO(error, argument);
    sr_bytes text = {0};
    bool read = true;
    while (read && text.size <= MOST_BYTES && !feof(file)) {
        char piece[16384];
        read = sr_bytes_append(&text, piece, fread(piece, 1, sizeof piece, file), error) &&
               (!ferror(file) || SR_FAIL_ERRNO(error, argument));
    }
    fclose(file);
    const char *slash = strrchr(argument, '/');
    read = read &&
           sr_layout_parse(layout, text.data, text.size, argument, slash ? (size_t)(slash + 1 - argument) : 0, error);
    sr_bytes_free(&text);
    return read;
}

/* "3" is a number; "2,3", "(2, 3)", "[3]" and "" are lists. NULL if it is neither. */
static cJSON *numbers_of(const char *text) {
    cJSON *list = cJSON_CreateArray();
    const char *next = text + strspn(text, "([ ");
    while (list && next[strspn(next, ")] ")]) {
        char *end;
        double number = (double)strtoll(next, &end, 10);
        if (end == next || !strchr(",)] ", *end) || !cJSON_AddItemToArray(list, cJSON_CreateNumber(number))) {
            cJSON_Delete(list);
            return NULL;
        }
        next = end + (*end == ',');
    }
    if (cJSON_GetArraySize(list) != 1)
        return list;
    cJSON *only = cJSON_DetachItemFromArray(list, 0);
    cJSON_Delete(list);
    return only;
}

bool sr_layout_set(sr_layout *layout, const char *key, const char *value, sr_error *error) {
    int found = find_key(key, TOP);
    if (found == KEYS)
        return SR_FAIL(error, "--%s is no layout key", key);
    bool numbers = keys[found].traits & NUMBERS, list = keys[found].set == set_offsets && *value == '[';
    cJSON *json = numbers ? numbers_of(value)
                  : list  ? cJSON_ParseWithOpts(value, NULL, true)
                          : cJSON_CreateString(value);
    if (!json)
        return SR_FAIL(error, "--%s: '%s' is not a whole number, or several with commas", key, value);
    target to = {layout, &layout->storage, "", 0, SR_ENDIAN_UNSET, error};
    bool set = keys[found].set(&to, json);
    cJSON_Delete(json);
    return set || SR_FAIL_IN(error, "--%s", key);
}

void sr_layout_free(sr_layout *layout) {
    for (size_t i = 0; i < layout->array_count; i++)
        free(layout->arrays[i].name);
    free(layout->arrays);
    free(layout->offsets);
    free(layout->keys);
    free(layout->group);
    sr_bytes_free(&layout->offset_list);
    *layout = (sr_layout){0};
}

bool sr_layout_axes(const sr_layout *layout, int rank, uint32_t otherwise, uint32_t *axes, sr_error *error) {
    *axes = layout->has_axes ? 0 : otherwise & (uint32_t)(((uint64_t)1 << rank) - 1);
    for (int i = 0; i < layout->axis_count; i++) {
        int given = layout->axes[i], axis = given < 0 ? given + rank : given;
        if (axis < 0 || axis >= rank)
            return SR_FAIL(error, "there is no axis %d: the array has %d; check --axis and --shape", given, rank);
        if (*axes >> axis & 1)
            return SR_FAIL(error, "axis %d is listed twice", axis);
        *axes |= 1U << axis;
    }
    return true;
}
