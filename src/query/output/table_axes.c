#include "query/output/table_axes.h"

#include <stdio.h>

static bool is_cut(const sr_table *table) {
    return table->key_dtype || table->shape.rank > sr_shape_pick(&table->origin.shape, ~table->origin.reduced).rank;
}

bool sr_is_cut_axis(const sr_table *table, int place) {
    return place == table->key_place && is_cut(table);
}

const sr_axis *sr_kept_axis(const sr_table *table, int place) {
    const sr_array *array = table->origin.array;
    int before = place - (is_cut(table) && table->key_place < place);
    for (int axis = 0; array && axis < array->shape.rank; axis++)
        if (!(table->origin.reduced >> axis & 1) && before-- == 0)
            return sr_array_axis_name(array, axis) ? &array->axes[axis] : NULL;
    return NULL;
}

const char *sr_kept_axis_name(const sr_table *table, int place, sr_axis_number *room) {
    const sr_axis *axis = sr_kept_axis(table, place);
    snprintf(room->text, sizeof room->text, "dim%d", place);
    return axis ? axis->name : room->text;
}
