#include "data/catalog/transposition.h"

#include "data/array/view.h"

static bool transpose(const sr_chooser *chooser, const sr_patterns *patterns, sr_array **array, sr_error *error) {
    sr_array *base = *array;
    int rank = base->shape.rank;
    if (!sr_patterns_match(patterns, base->name ? base->name : chooser->path) || rank < 2 || !base->dtype)
        return true;
    if (!sr_array_find_length(base, error))
        return false;
    sr_view view = sr_view_whole(&base->shape);
    for (int axis = 0; axis < rank; axis++) {
        view.from[axis] = rank - 1 - axis;
        view.shape.length[axis] = base->shape.length[rank - 1 - axis];
    }
    return (*array = sr_view_apply(&chooser->catalog->store, base, &view, error)) != NULL;
}

bool sr_transpose_item(const sr_chooser *chooser, const sr_patterns *patterns, sr_item *item, sr_error *error) {
    if (!patterns->count || chooser->is_reference)
        return true;
    for (size_t slot = 0; slot < sr_item_slots(item); slot++)
        if (chooser->operands.is_own[slot] && !transpose(chooser, patterns, sr_item_slot(item, slot), error))
            return false;
    return transpose(chooser, patterns, &item->array, error);
}

bool sr_check_transposed(const sr_patterns *patterns, bool is_diff, sr_error *error) {
    for (size_t i = 0; i < patterns->count; i++)
        if (!patterns->by_name[i])
            return SR_FAIL(error, "--transpose '%s' matches no selected array%s; 'splitred info' lists them",
                           patterns->text[i], is_diff ? " of the first input" : "");
    return true;
}
