/* The keys of a layout. A flag's text becomes the JSON value that it stands for, so both take the same checks. */
#include "data/array/layout.h"

#include <cjson/cJSON.h>
#include <errno.h>
#include <strings.h>

#include "base/string_table.h"
#include "base/suggest.h"
#include "core/types/decimals.h"
#include "data/array/layout_json.h"

typedef struct {
    sr_layout *layout;
    sr_storage *storage;
    const char *folder;
    int folder_length;
    sr_endian stated; /* by a key of the object being read */
    sr_error *error;
    sr_integers *plain_offsets; /* see sr_document; may be NULL */
} target;

/* cJSON holds numbers as doubles, so from 2^53 on it may already have rounded. */
static bool whole_number(const cJSON *value, int64_t least, int64_t *number, sr_error *error) {
    if (!cJSON_IsNumber(value) || value->valuedouble != floor(value->valuedouble))
        return SR_FAIL(error, "needs whole numbers");
    if (value->valuedouble < (double)least)
        return SR_FAIL(error, "%.17g is out of range: the least is %lld", value->valuedouble, (long long)least);
    if (value->valuedouble >= 0x1p53)
        return SR_FAIL(error, "%.17g is out of range: a number must be below 2^53, and an array below 2^63 bytes",
                       value->valuedouble);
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
    sr_storage *storage = to->storage;
    int places = sr_decimal_named(value->valuestring);
    storage->dtype = SR_NO_DTYPE;
    storage->has_places = places >= 0;
    storage->places = (uint8_t)(storage->has_places ? places : 0);
    storage->is_decimal = storage->has_places || strcmp(value->valuestring, "decimal") == 0;
    if (!storage->is_decimal && !sr_dtype_parse(value->valuestring, &storage->dtype, &endian, to->error))
        return false;
    if (storage->endian_is_dtypes)
        storage->endian = to->stated = SR_ENDIAN_UNSET;
    storage->endian_is_dtypes = endian && !to->stated;
    return state_endian(to, endian);
}

static bool set_endian(target *to, const cJSON *value) {
    if (!is_word(value, "little") && !is_word(value, "big"))
        return SR_FAIL(to->error, "must be little or big");
    if (!to->storage->endian_is_dtypes)
        to->stated = SR_ENDIAN_UNSET;
    to->storage->endian_is_dtypes = false;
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

static void forget_axes(sr_layout *layout) {
    for (int i = 0; i < SR_MOST_AXES; i++) {
        free(layout->axis_names[i]);
        layout->axis_names[i] = NULL;
    }
    layout->axis_count = 0;
}

static bool add_axis(target *to, const cJSON *value) {
    sr_layout *layout = to->layout;
    int64_t number = 0;
    if (layout->axis_count == SR_MOST_AXES)
        return SR_FAIL(to->error, "more than %d axes", SR_MOST_AXES);
    if (cJSON_IsString(value) && *value->valuestring) {
        if (!(layout->axis_names[layout->axis_count] = sr_format(to->error, "%s", value->valuestring)))
            return false;
    } else if (!whole_number(value, -SR_MOST_AXES, &number, to->error)) {
        return false;
    }
    if (number >= SR_MOST_AXES)
        return SR_FAIL(to->error, "an array has at most %d axes", SR_MOST_AXES);
    layout->axes[layout->axis_count++] = (int)number;
    return true;
}

static bool set_axes(target *to, const cJSON *value, bool keeps) {
    bool is_list = cJSON_IsArray(value);
    if (to->layout->has_axes && to->layout->keeps_axes != keeps)
        return SR_FAIL(to->error, "--keep stands in for --axis and a layout's axis; give one");
    forget_axes(to->layout);
    to->layout->has_axes = true;
    to->layout->keeps_axes = keeps;
    for (const cJSON *item = is_list ? value->child : value; item; item = is_list ? item->next : NULL)
        if (!add_axis(to, item))
            return false;
    return true;
}

static bool set_axis(target *to, const cJSON *value) {
    return set_axes(to, value, false);
}

static bool set_keep(target *to, const cJSON *value) {
    return set_axes(to, value, true);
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
    SR_FREE(&layout->offset_list);
    free(layout->offsets);
    layout->offsets = NULL;
    if (!cJSON_IsArray(value))
        return set_operand(to, value, &layout->offsets);
    if (to->plain_offsets) {
        layout->offset_list = *to->plain_offsets;
        *to->plain_offsets = (sr_integers){0};
    }
    for (const cJSON *item = value->child; item; item = item->next) {
        int64_t offset;
        if (!whole_number(item, 0, &offset, to->error) || !SR_PUSH(&layout->offset_list, offset, to->error))
            return false;
    }
    return SR_RESERVE(&layout->offset_list, 0, to->error);
}

static bool set_keys(target *to, const cJSON *value) {
    return set_operand(to, value, &to->layout->keys);
}

static void forget_later_groups(sr_layout *layout) {
    for (size_t i = 0; i < layout->later_groups.count; i++)
        free(layout->later_groups.at[i]);
    SR_FREE(&layout->later_groups);
}

static bool set_group(target *to, const cJSON *value) {
    sr_layout *layout = to->layout;
    bool is_list = cJSON_IsArray(value);
    forget_later_groups(layout);
    if (!set_operand(to, is_list ? value->child : value, &layout->group))
        return false;
    for (const cJSON *item = is_list && value->child ? value->child->next : NULL; item; item = item->next)
        if (!SR_PUSH(&layout->later_groups, NULL, to->error) ||
            !set_operand(to, item, &layout->later_groups.at[layout->later_groups.count - 1]))
            return false;
    return true;
}

static bool set_arrays(target *to, const cJSON *value);

enum { TOP = 1, IN_ARRAY = 2, ONLY_FLAG = 4, NUMBERS = 8, NAMES = 16 };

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
    {"axis", set_axis, TOP | NUMBERS | NAMES},
    {"keep", set_keep, ONLY_FLAG | NUMBERS | NAMES},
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

static bool refuse_key(const char *name, int place, sr_error *error) {
    const char *names[KEYS];
    size_t count = 0;
    for (int key = 0; key < KEYS; key++)
        if (keys[key].traits & place)
            names[count++] = keys[key].name;
    if (find_key(name, TOP | IN_ARRAY) < KEYS)
        return SR_FAIL(error, "the key '%s' belongs %s", name,
                       place == TOP ? "in an entry of 'arrays'" : "at the top level");
    const char *near = sr_nearest_word(name, strlen(name), names, count);
    return near ? SR_FAIL(error, "unknown key '%s'; did you mean '%s'?", name, near)
                : SR_FAIL(error, "unknown key '%.200s'; splitred-layout(5) lists the keys", name);
}

static bool read_object(target *to, const cJSON *object, int place) {
    unsigned seen = 0;
    if (!cJSON_IsObject(object))
        return SR_FAIL(to->error, "needs a JSON object, such as {\"dtype\": \"f32\"}");
    for (const cJSON *item = object->child; item; item = item->next) {
        int key = find_key(item->string, place);
        if (key == KEYS)
            return refuse_key(item->string, place, to->error);
        if (seen >> key & 1)
            return SR_FAIL(to->error, "the key '%s' is repeated", item->string);
        seen |= 1U << key;
        if (!keys[key].set(to, item))
            return SR_FAIL_IN(to->error, "%s", item->string);
    }
    return true;
}

static bool add_array(target *to, const cJSON *object, sr_string_table *names) {
    sr_layout *layout = to->layout;
    target entry = {.layout = layout, .storage = SR_EXTEND(&layout->arrays, 1, to->error), .error = to->error};
    if (!entry.storage)
        return false;
    *entry.storage = (sr_storage){0};
    if (!read_object(&entry, object, IN_ARRAY))
        return false;
    const char *name = entry.storage->name;
    uint32_t number;
    if (!name)
        return SR_FAIL(to->error, "it has no name");
    return sr_string_table_intern(names, name, strlen(name), &number, to->error) &&
           (names->count == layout->arrays.count || SR_FAIL(to->error, "the name '%s' is repeated", name));
}

static void free_arrays(sr_layout *layout) {
    for (size_t i = 0; i < layout->arrays.count; i++)
        free(layout->arrays.at[i].name);
    SR_FREE(&layout->arrays);
}

static bool set_arrays(target *to, const cJSON *value) {
    if (!cJSON_IsArray(value) || !value->child)
        return SR_FAIL(to->error, "needs a list of objects");
    free_arrays(to->layout);
    sr_string_table names = {0};
    bool read = true;
    for (const cJSON *item = value->child; read && item; item = item->next)
        read = add_array(to, item, &names) || SR_FAIL_IN(to->error, "entry %zu", to->layout->arrays.count);
    sr_string_table_free(&names);
    return read;
}

bool sr_layout_parse(sr_layout *layout, const char *text, size_t size, const char *origin, size_t folder_length,
                     sr_error *error) {
    sr_document document = {.memory = layout->memory};
    target to = {layout, &layout->storage, origin, (int)folder_length, SR_ENDIAN_UNSET, error, &document.offsets};
    bool read = sr_document_parse(&document, text, size, error) && read_object(&to, document.root, TOP);
    sr_document_free(&document);
    return read || SR_FAIL_IN(error, "%s", origin);
}

bool sr_layout_load(sr_layout *layout, const char *argument, sr_error *error) {
    if (argument[strspn(argument, " \t\r\n")] == '{')
        return sr_layout_parse(layout, argument, strlen(argument), "--layout", 0, error);
    sr_bytes text = {0};
    /* The folder of /dev/stdin or of a shell's <(...) is nowhere that the user means. */
    bool has_folder = strncmp(argument, "/dev/fd/", 8) != 0 && strcmp(argument, "/dev/stdin") != 0;
    const char *slash = has_folder ? strrchr(argument, '/') : NULL;
    bool read =
        sr_document_load(argument, &text, error) &&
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

/* "time,-1" is a list of a name and a number. */
static cJSON *names_of(const char *text) {
    cJSON *list = cJSON_CreateArray();
    for (const char *next = text; list && *next; next += *next == ',') {
        next += strspn(next, " ");
        size_t length = strcspn(next, ",");
        char *word = strndup(next, length);
        cJSON *item = !word                                      ? NULL
                      : strspn(word, "+-.0123456789 ") == length ? numbers_of(word)
                                                                 : cJSON_CreateString(word);
        free(word);
        if (!cJSON_AddItemToArray(list, item)) {
            cJSON_Delete(list);
            return NULL;
        }
        next += length;
    }
    return list;
}

bool sr_layout_set(sr_layout *layout, const char *key, const char *value, sr_error *error) {
    int found = find_key(key, TOP | ONLY_FLAG);
    if (found == KEYS)
        return SR_FAIL(error, "--%s is no layout key", key);
    bool numbers = keys[found].traits & NUMBERS, list = keys[found].set == set_offsets && *value == '[';
    errno = 0;
    cJSON *json = numbers ? numbers_of(value)
                  : list  ? cJSON_ParseWithOpts(value, NULL, true)
                          : cJSON_CreateString(value);
    if (!json && keys[found].traits & NAMES)
        json = names_of(value);
    if (!json && errno == ENOMEM)
        return SR_FAIL(error, "--%s: out of memory", key);
    if (!json)
        return SR_FAIL(error, "--%s: '%s' is not a whole number, or several with commas", key, value);
    target to = {layout, &layout->storage, "", 0, layout->flagged, error, NULL};
    bool set = keys[found].set(&to, json);
    layout->flagged = to.stated;
    layout->group_is_flag |= keys[found].set == set_group;
    cJSON_Delete(json);
    return set || SR_FAIL_IN(error, "--%s", key);
}

void sr_layout_free(sr_layout *layout) {
    free_arrays(layout);
    forget_axes(layout);
    forget_later_groups(layout);
    free(layout->offsets);
    free(layout->keys);
    free(layout->group);
    SR_FREE(&layout->offset_list);
    *layout = (sr_layout){0};
}

sr_storage sr_layout_array(const sr_layout *layout, size_t index) {
    const sr_storage *top = &layout->storage;
    sr_storage own = layout->arrays.at[index];
    if (!own.endian && !(own.dtype && top->endian_is_dtypes))
        own.endian = top->endian;
    own.dtype = own.dtype ? own.dtype : top->dtype;
    own.order = own.order ? own.order : top->order;
    own.shape = own.has_shape ? own.shape : top->shape;
    own.strides = own.has_strides ? own.strides : top->strides;
    own.offset = own.has_offset ? own.offset : top->offset;
    own.has_shape |= top->has_shape;
    own.has_strides |= top->has_strides;
    own.has_offset |= top->has_offset;
    return own;
}
