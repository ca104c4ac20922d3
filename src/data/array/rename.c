#include "data/array/rename.h"

/* A view of a joined array takes its name from the parts. */
bool sr_array_set_name(sr_array *array, const char *name, sr_error *error) {
    char *own = sr_format(error, "%s", name);
    if (!own)
        return false;
    free(array->name);
    array->name = own;
    for (size_t i = 0; i < array->part_count; i++)
        if (!sr_array_rename(array->parts[i], array->parts[i]->name ? NULL : array->parts[i]->title, own, error))
            return false;
    return true;
}

bool sr_array_rename(sr_array *array, const char *file, const char *name, sr_error *error) {
    size_t whole = strlen(array->title), kept = file ? 0 : whole - sr_min(whole, strlen(array->name));
    char *title =
        file ? sr_format(error, "%s:%s", file, name) : sr_format(error, "%.*s%s", (int)kept, array->title, name);
    if (!title)
        return false;
    free(array->title);
    array->title = title;
    return sr_array_set_name(array, name, error);
}
