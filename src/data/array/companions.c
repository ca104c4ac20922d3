#include "data/array/companions.h"

#include "data/array/join_axis.h"

const sr_companion *sr_companion_of(const sr_array *array, sr_role role, const char *name) {
    for (size_t i = 0; i < array->companion_count; i++) {
        const sr_companion *own = &array->companions[i];
        if (own->role == role && (!name || sr_same_text(role == SR_CELL_BOUNDS ? own->of : own->name, name)))
            return own;
    }
    return NULL;
}

static int shared_rank(const sr_companion *companion) {
    return companion->role == SR_MAPPING ? 0 : companion->array->shape.rank - (companion->role == SR_CELL_BOUNDS);
}

int sr_companion_axis(const sr_array *array, const sr_companion *companion, int own) {
    const char *name = own < shared_rank(companion) ? sr_array_axis_name(companion->array, own) : NULL;
    return name ? sr_array_axis_called(array, name) : -1;
}

uint32_t sr_companion_axes(const sr_array *array, const sr_companion *companion) {
    uint32_t axes = 0;
    for (int own = 0; own < shared_rank(companion); own++) {
        int axis = sr_companion_axis(array, companion, own);
        axes |= axis < 0 ? 0 : 1U << axis;
    }
    return axes;
}

bool sr_companion_fits(const sr_array *array, const sr_companion *companion) {
    const sr_array *own = companion->array;
    if (companion->role == SR_MAPPING)
        return true;
    bool fits = own->dtype && own->dtype < SR_C64 && !own->labels &&
                __builtin_popcount(sr_companion_axes(array, companion)) == shared_rank(companion);
    for (int k = 0; fits && k < shared_rank(companion); k++)
        fits = own->shape.length[k] == array->shape.length[sr_companion_axis(array, companion, k)];
    return fits;
}

bool sr_companion_is_kept(const sr_array *array, const sr_companion *companion, uint32_t kept) {
    if (companion->role == SR_MAPPING)
        return kept & sr_first_axes(array->shape.rank) & ~sr_time_axes(array);
    return !(sr_companion_axes(array, companion) & ~kept);
}

/* Other arrays may share the list. */
bool sr_add_companion(sr_store *store, sr_array *array, sr_companion companion, sr_error *error) {
    sr_companion *list = sr_store_new(store, array->companion_count + 1, sizeof *list, error);
    if (!list)
        return false;
    for (size_t i = 0; i < array->companion_count; i++)
        list[i] = array->companions[i];
    list[array->companion_count++] = companion;
    array->companions = list;
    return true;
}

bool sr_carry_companions(sr_store *store, sr_array *array, const sr_array *base, sr_follower *follow, void *context,
                         sr_error *error) {
    if (!base->companion_count)
        return true;
    sr_companion *list = sr_store_new(store, base->companion_count, sizeof *list, error);
    size_t count = 0;
    for (size_t i = 0; list && i < base->companion_count; i++) {
        list[count] = base->companions[i];
        if (list[count].role != SR_MAPPING && !follow(context, base, &list[count], error))
            return false;
        count += list[count].array && sr_companion_fits(array, &list[count]);
    }
    array->companions = list;
    array->companion_count = count;
    return list != NULL;
}
