#include "data/catalog/totals.h"

#include "data/catalog/kinds.h"

static const char *flag_of(const sr_choices *choices) {
    return choices->rollup ? "--rollup" : "--total";
}

/* Whether an array of the --with file would be reduced, if an input had it. */
static bool is_selected(const sr_chooser *chooser, const sr_array *array) {
    const sr_patterns *paired = &chooser->operands.paired;
    bool has_numbers = array->unreadable || (array->dtype && !array->labels);
    return array->name && has_numbers && !array->is_coordinate && sr_only_keeps(&chooser->catalog->choices, array) &&
           (!paired->count || sr_patterns_match(paired, array->name)) &&
           !sr_patterns_match(&chooser->excluded, array->name);
}

static const sr_array *first_unpaired(const sr_chooser *chooser, const sr_names *of_inputs) {
    const sr_contents *references = &chooser->operands.references.contents;
    for (size_t i = references->first; i < references->end; i++) {
        const sr_array *array = sr_store_array(&chooser->catalog->store, i);
        if (is_selected(chooser, array) && !sr_names_find(of_inputs, array->name))
            return array;
    }
    return NULL;
}

/* An input with no name takes the operand's only array, whatever that is called. */
static bool check_operand(const sr_chooser *chooser, size_t first, sr_error *error) {
    const sr_catalog *catalog = chooser->catalog;
    for (size_t i = 0; i < catalog->count; i++)
        if (!catalog->items[i].array->name)
            return true;
    sr_names of_inputs = {0};
    bool listed = true;
    for (size_t i = first; listed && i < sr_store_count(&catalog->store); i++) {
        const char *name = sr_store_array(&catalog->store, i)->name;
        listed = !name || sr_names_add(&of_inputs, name, i, error);
    }
    sr_names_sort(&of_inputs);
    const sr_array *unpaired = listed ? first_unpaired(chooser, &of_inputs) : NULL;
    SR_FREE(&of_inputs);
    return listed && (!unpaired || SR_FAIL(error,
                                           "%s: no input has an array '%s', so %s would lack it; to leave it out, "
                                           "give --exclude",
                                           unpaired->title, unpaired->name, flag_of(&catalog->choices)));
}

bool sr_check_total_is_whole(const sr_chooser *chooser, size_t first, sr_error *error) {
    const sr_arrays *unreadable = &chooser->passed_over.unreadable;
    if (unreadable->count)
        return SR_FAIL(error, "%s: %s cannot count it: %s; to leave it out, give --exclude", unreadable->at[0]->title,
                       flag_of(&chooser->catalog->choices), sr_why_unreadable(unreadable->at[0]));
    return !chooser->operands.pairs_by_name || check_operand(chooser, first, error);
}

bool sr_check_total_is_unmixed(const sr_catalog *catalog, sr_error *error) {
    const sr_array *integers = NULL, *floats = NULL;
    for (size_t i = 0; !catalog->choices.kind_count && i < catalog->count; i++) {
        const sr_array *array = catalog->items[i].array;
        if (i && catalog->items[i].total != catalog->items[i - 1].total)
            integers = floats = NULL;
        if (array->is_tensor)
            *(sr_is_float(array->dtype) ? &floats : &integers) = array;
        if (integers && floats)
            return SR_FAIL(error,
                           "%s: %s would mix this tensor of %s with floats, such as %s; give --only floats, --only "
                           "integers, or --only numbers for both",
                           integers->title, flag_of(&catalog->choices), sr_array_type_name(integers), floats->title);
    }
    return true;
}

void sr_mark_totals_without_ulps(sr_catalog *catalog) {
    for (sr_item *first = catalog->items, *end = first; first < catalog->items + catalog->count;) {
        bool lacks = false;
        for (; end < catalog->items + catalog->count && end->total == first->total; end++)
            lacks |= !sr_arrays_share_type(end->array, end->operand[SR_WITH]);
        while (first < end)
            first++->total_lacks_ulps = lacks;
    }
}
