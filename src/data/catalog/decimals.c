#include "data/catalog/decimals.h"

#include "data/array/converted.h"

static bool give_places(sr_store *store, sr_array **array, uint8_t places, sr_error *error) {
    if ((*array)->is_decimal && (*array)->places == places)
        return true;
    sr_conversion conversion = {SR_I64, .more_places = (uint8_t)(places - (*array)->places)};
    if (!(*array = sr_array_converted(store, *array, &conversion, error)))
        return false;
    (*array)->widened_from = SR_NO_DTYPE;
    (*array)->is_decimal = true;
    (*array)->places = places;
    return true;
}

bool sr_impose_decimal(sr_store *store, sr_array **array, const sr_storage *storage, sr_error *error) {
    const sr_array *own = *array;
    if (sr_is_float(own->dtype) || (storage->has_places && own->places > storage->places))
        return SR_FAIL(error, "%s: it is read as %s, which --dtype %s cannot hold; leave that out, or --select others",
                       own->title, sr_array_type_name(own),
                       storage->has_places ? sr_decimal_name(storage->places) : "decimal");
    return !storage->has_places || give_places(store, array, storage->places, error);
}

/* Of two arrays, the decimal one with more places. Either may be NULL. */
static const sr_array *finer(const sr_array *a, const sr_array *b) {
    return b && b->is_decimal && (!a || !a->is_decimal || b->places > a->places) ? b : a;
}

/* `model` is the finest of those that `flag` brings together. */
static bool match(sr_store *store, sr_array **array, const sr_array *model, const char *flag, sr_error *error) {
    if (!*array || !model || !model->is_decimal || (*array)->labels)
        return true;
    if (!sr_is_float((*array)->dtype))
        return give_places(store, array, model->places, error);
    return model->places == 0 ||
           SR_FAIL(error, "%s: %s cannot combine its %s exactly with the %s of %s; %s", (*array)->title, flag,
                   sr_array_type_name(*array), sr_array_type_name(model), model->title,
                   (*array)->is_parsed ? "give --dtype decimal" : "leave one out with --exclude");
}

bool sr_join_decimals(sr_store *store, sr_array **parts, size_t count, const char *flag, sr_error *error) {
    const sr_array *model = NULL;
    for (size_t i = 0; i < count; i++) {
        if (!parts[i]->is_decimal)
            return true;
        model = finer(model, parts[i]);
    }
    for (size_t i = 0; i < count; i++)
        if (!match(store, &parts[i], model, flag, error))
            return false;
    return true;
}

typedef enum { X = 1, Y = 2, WEIGHTS = 4 } side;

static sr_array **array_on(sr_item *item, side which) {
    return which == X ? &item->array : which == Y ? &item->operand[SR_WITH] : &item->weights;
}

/* Brings the arrays on these sides of the items together. */
static bool match_sides(sr_catalog *catalog, sr_item *first, sr_item *end, unsigned sides, const char *flag,
                        sr_error *error) {
    const sr_array *model = NULL;
    for (sr_item *item = first; item < end; item++)
        for (side which = X; which <= WEIGHTS; which <<= 1)
            model = sides & which ? finer(model, *array_on(item, which)) : model;
    for (sr_item *item = first; item < end; item++)
        for (side which = X; which <= WEIGHTS; which <<= 1)
            if (sides & which && !match(&catalog->store, array_on(item, which), model, flag, error))
                return false;
    return true;
}

/* The items that share a cell, or one item. */
static bool align_cell(sr_catalog *catalog, sr_item *first, sr_item *end, sr_error *error) {
    const sr_choices *choices = &catalog->choices;
    const char *flag = choices->rollup ? "--rollup" : "--total";
    if (choices->comparing_op)
        return match_sides(catalog, first, end, X | Y, choices->comparing_op, error);
    if (!choices->total || choices->only_counts)
        return true;
    return match_sides(catalog, first, end, X, flag, error) && match_sides(catalog, first, end, Y, flag, error) &&
           match_sides(catalog, first, end, WEIGHTS, flag, error);
}

bool sr_align_decimals(sr_catalog *catalog, sr_error *error) {
    sr_item *last = catalog->items + catalog->count;
    for (sr_item *first = catalog->items, *end; first < last; first = end) {
        end = first + 1;
        while (catalog->choices.total && end < last && end->total == first->total)
            end++;
        if (!align_cell(catalog, first, end, error))
            return false;
    }
    return true;
}
