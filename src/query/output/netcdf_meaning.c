#include "query/output/netcdf_meaning.h"

#include "data/array/times.h"
#include "data/catalog/align.h"
#include "query/output/netcdf_coordinates.h"

/* A result may be in the elements' units. Only one that lies among the elements can also be a time as they are. */
typedef enum { OTHER_UNITS, SAME_UNITS, SAME_SCALE } relation;

typedef struct {
    const char *op, *method; /* as CF calls it, or NULL */
    relation relation;
} meaning;

static meaning meaning_of(const sr_table *table, int column) {
    static const meaning meanings[] = {{"sum", "sum", SAME_UNITS},
                                       {"asum", NULL, SAME_UNITS},
                                       {"sumsq", "sum_of_squares", OTHER_UNITS},
                                       {"norm", NULL, SAME_UNITS},
                                       {"mean", "mean", SAME_SCALE},
                                       {"rms", "root_mean_square", SAME_UNITS},
                                       {"var", "variance", OTHER_UNITS},
                                       {"std", "standard_deviation", SAME_UNITS},
                                       {"min", "minimum", SAME_SCALE},
                                       {"max", "maximum", SAME_SCALE},
                                       {"range", "range", SAME_UNITS},
                                       {"absmin", "minimum_absolute_value", SAME_UNITS},
                                       {"absmax", "maximum_absolute_value", SAME_UNITS},
                                       {"median", "median", SAME_SCALE},
                                       {"dist", NULL, SAME_UNITS},
                                       {"maxdiff", NULL, SAME_UNITS}};
    const char *op = table->column[column].heading;
    meaning found = {op, NULL, *op == 'p' ? SAME_SCALE : OTHER_UNITS};
    for (size_t i = 0; i < sizeof meanings / sizeof *meanings; i++)
        found = strcmp(op, meanings[i].op) == 0 ? meanings[i] : found;
    const sr_spec *spec = table->origin.spec;
    if (spec && spec->weight_dtype && strcmp(op, "sum") == 0)
        found.relation = OTHER_UNITS;
    return found;
}

static bool append(sr_bytes *text, const char *more, size_t length, const char *after, sr_error *error) {
    return sr_bytes_append(text, more, length, error) && sr_bytes_append(text, after, strlen(after), error);
}

/* Keys with several axes leave one whose name lists theirs. */
static bool name_axis(sr_bytes *text, const char *name, sr_error *error) {
    for (size_t length; *name; name += length + (name[length] == ' '))
        if ((length = strcspn(name, " ")) && !append(text, name, length, ": ", error))
            return false;
    return true;
}

/* "time: mean", after the methods that the array already had. Nothing, unless every reduced axis has a name. */
static bool spell_methods(sr_bytes *text, const sr_origin *origin, const char *method, sr_error *error) {
    const sr_array *array = origin->array;
    const char *earlier = sr_array_note(array, "cell_methods");
    uint32_t reduced = origin->reduced & sr_first_axes(array->shape.rank);
    for (int axis = 0; axis < array->shape.rank; axis++)
        if (reduced >> axis & 1 && !sr_axis_has_real_name(array, axis))
            return true;
    if (earlier && *earlier && !append(text, earlier, strlen(earlier), reduced ? " " : "", error))
        return false;
    for (int axis = 0; axis < array->shape.rank; axis++)
        if (reduced >> axis & 1 && !name_axis(text, array->axes[axis].name, error))
            return false;
    return append(text, method, reduced ? strlen(method) : 0, "", error) && sr_bytes_append(text, "", 1, error);
}

bool sr_netcdf_add_meaning(sr_netcdf_variable *variable, const sr_table *table, int column, sr_bytes *methods,
                           sr_error *error) {
    const sr_array *array = table->origin.array;
    const meaning own = meaning_of(table, column);
    if (!array)
        return true;
    if (own.relation >= (sr_array_is_time(array) ? SAME_SCALE : SAME_UNITS))
        sr_netcdf_add_units(variable, array);
    sr_netcdf_add_text(variable, "long_name", sr_array_note(array, "long_name"));
    if (!own.method)
        return true;
    sr_netcdf_add_text(variable, "standard_name", sr_array_note(array, "standard_name"));
    if (!spell_methods(methods, &table->origin, own.method, error))
        return false;
    sr_netcdf_add_text(variable, "cell_methods", methods->data);
    return true;
}
