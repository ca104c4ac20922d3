#include "info.h"

#include "query/output/escape.h"

static bool write_text(const char *text, sr_spelling spelling, const char *before, sr_file *to, sr_error *error) {
    size_t length = strlen(text);
    char *field = sr_new(SR_ESCAPED_BYTES(length) + 1, 1, error);
    if (!field)
        return false;
    sr_escape(field, text, length, spelling);
    bool written = sr_file_print(to, error, "%s%s", before, field);
    free(field);
    return written;
}

/* An axis with no name among named ones has the empty one. */
static bool write_axes(const sr_array *array, sr_spelling spelling, const char *before, sr_file *to, sr_error *error) {
    for (int axis = 0; array->axes && axis < array->shape.rank; axis++) {
        const char *name = array->axes[axis].name;
        if (!write_text(name ? name : "", spelling, axis ? "," : before, to, error))
            return false;
    }
    return true;
}

/* `name` may be NULL. */
static bool write_line(const char *name, const sr_array *array, const sr_shape *shape, sr_file *to, sr_error *error) {
    if (name && !write_text(name, SR_AS_TEXT, "", to, error))
        return false;
    return sr_file_print(to, error, "%s%s\t%s", name ? "\t" : "", sr_array_type_name(array),
                         sr_shape_spell(shape).text) &&
           write_axes(array, SR_AS_TEXT, "\t", to, error) && sr_file_print(to, error, "\n");
}

static bool write_object(const char *name, const sr_array *array, const sr_shape *shape, sr_file *to, sr_error *error) {
    if (name && !write_text(name, SR_AS_JSON, "{\"name\":", to, error))
        return false;
    return sr_file_print(to, error, "%s\"dtype\":\"%s\",\"shape\":[%s]", name ? "," : "{", sr_array_type_name(array),
                         sr_shape_spell(shape).text) &&
           write_axes(array, SR_AS_JSON, ",\"axes\":[", to, error) &&
           sr_file_print(to, error, "%s}\n", array->axes ? "]" : "");
}

/* A stream is counted as it goes by, so that none of it has to be kept. */
static bool find_shape(sr_array *array, sr_shape *shape, sr_error *error) {
    uint64_t size;
    if (array->source && sr_shape_unknown_axis(&array->shape) >= 0)
        return sr_source_measure(array->source, SR_UNKNOWN, &size, error) && sr_array_fit_to(array, size, shape, error);
    bool known = sr_array_find_length(array, error);
    *shape = array->shape;
    return known;
}

bool list_arrays(const options *parsed, const sr_catalog *catalog, sr_file *to, sr_error *error) {
    sr_output_format format;
    if (!sr_output_choose(&parsed->output, &format, error))
        return false;
    for (const sr_item *item = catalog->items; item < catalog->items + catalog->count; item++) {
        sr_shape shape;
        const char *name = parsed->output.no_name ? NULL : item->name;
        if (!find_shape(item->array, &shape, error) ||
            !(format == SR_TO_JSON ? write_object : write_line)(name, item->array, &shape, to, error))
            return false;
        if (item + 1 == catalog->items + catalog->count || item[1].array->source != item->array->source)
            sr_source_suspend(item->array->source);
    }
    return true;
}
