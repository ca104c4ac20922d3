#include "data/catalog/grouping.h"

#include "data/catalog/concat.h"
#include "data/catalog/key_axis.h"
#include "data/catalog/key_images.h"
#include "data/catalog/key_tuples.h"
#include "data/catalog/label_view.h"
#include "data/formats/text/column_source.h"
#include "data/io/stream_source.h"

static size_t key_count(const sr_operands *operands) {
    return 1 + operands->count - operands->item_slots;
}

static size_t slot_of_key(const sr_operands *operands, size_t key) {
    return key ? operands->item_slots + key - 1 : SR_GROUP;
}

bool sr_grouping_note_input(sr_grouping *self, const char *path, sr_error *error) {
    const sr_operands *operands = self->operands;
    if (!operands->slot[SR_GROUP].array)
        return true;
    for (size_t key = 0; key < key_count(operands); key++)
        if (!SR_PUSH(&self->keys, operands->slot[slot_of_key(operands, key)].array, error))
            return false;
    sr_item item = {.name = sr_catalog_text(operands->catalog, sr_format(error, "%s", path), error)};
    return item.name && sr_operands_give(operands, &item, error) && SR_PUSH(&self->inputs, item, error);
}

bool sr_grouping_stand_in(sr_grouping *self, sr_input_items *inputs, sr_error *error) {
    sr_catalog *catalog = self->operands->catalog;
    catalog->item_list.count = 0;
    for (size_t i = 0; i < self->inputs.count; i++) {
        sr_item item = self->inputs.at[i];
        item.array = item.operand[SR_GROUP];
        if (!SR_PUSH(&catalog->item_list, item, error))
            return false;
        inputs[i] = (sr_input_items){inputs[i].file, i, i + 1, .is_picked = true};
    }
    catalog->items = catalog->item_list.at;
    catalog->count = catalog->item_list.count;
    self->stands_in = true;
    return true;
}

/* Leaves the joined keys in the place of the first input's. */
static bool join_own_keys(sr_grouping *self, sr_error *error) {
    const sr_operands *operands = self->operands;
    size_t count = key_count(operands);
    sr_array **parts = sr_catalog_new(operands->catalog, self->inputs.count, sizeof(sr_array *), error);
    for (size_t key = 0; parts && key < count; key++) {
        if (!operands->is_own[slot_of_key(operands, key)])
            continue;
        for (size_t i = 0; i < self->inputs.count; i++)
            parts[i] = self->keys.at[i * count + key];
        if (!(self->keys.at[key] = sr_concat_keys(operands->catalog, parts, self->inputs.count, error)))
            return false;
    }
    return parts != NULL;
}

/* Keys of one named axis are read in the direction of the first. x is an array that they are for. */
static sr_array *combine(sr_catalog *catalog, const sr_array *x, sr_array *const *keys, size_t count, sr_error *error) {
    if (sr_keys_span_axes(x, keys, count))
        return sr_combine_key_images(&catalog->store, x, keys, count, catalog->choices.no_align, error);
    sr_array *aligned[SR_MOST_PARTS];
    const sr_array *model = NULL;
    for (size_t k = 0; k < count; k++) {
        int axis;
        model = model ? model : keys[k]->axes ? keys[k] : NULL;
        if (!(aligned[k] = model ? sr_align_keys(catalog, model, keys[k], "--group", &axis, error) : keys[k]))
            return NULL;
    }
    return sr_combine_keys(&catalog->store, aligned, count, sr_may_drop_missing_group(catalog), error);
}

bool sr_grouping_combine(sr_grouping *self, const sr_input_items *inputs, bool joins, sr_error *error) {
    sr_catalog *catalog = self->operands->catalog;
    size_t count = key_count(self->operands);
    if (count == 1)
        return true;
    if (joins && !join_own_keys(self, error))
        return false;
    self->operands->is_own[SR_GROUP] = false;
    sr_array *combined = NULL;
    for (size_t i = 0; i < self->inputs.count; i++) {
        sr_array **keys = self->keys.at + i * count;
        bool is_new = !i || (!joins && memcmp(keys, keys - count, count * sizeof(sr_array *)) != 0);
        const sr_array *x = catalog->items[inputs[i].first < inputs[i].end ? inputs[i].first : 0].array;
        if (is_new && !(combined = combine(catalog, x, keys, count, error)))
            return false;
        for (size_t item = inputs[i].first; item < inputs[i].end; item++)
            catalog->items[item].operand[SR_GROUP] = combined;
    }
    return true;
}

/* It is none that a --missing meant for real columns would have. */
static const double ROW_VALUE = 0x1.23456789abcdep-1000;

static bool as_row(const sr_array *view, const char *text, size_t length, uint64_t *element, sr_error *error) {
    (void)view, (void)text, (void)length, (void)error;
    memcpy(element, &ROW_VALUE, sizeof ROW_VALUE);
    return true;
}

/* Only the column itself shows how many there are. */
static sr_array *rows_of_stream(sr_store *store, sr_array *keys, sr_error *error) {
    while (keys->base)
        keys = keys->base;
    sr_array *twin = sr_column_twin(store, keys, error);
    sr_array *rows = twin ? sr_view_labels(store, twin, SR_F64, (sr_label_view){.convert = as_row}, error) : NULL;
    if (rows) {
        free(rows->name);
        rows->name = NULL;
    }
    return rows;
}

/* An array of as many rows as there are keys, all of one value. */
static sr_array *rows_of_keys(sr_store *store, sr_array *keys, sr_error *error) {
    if (sr_column_streams(keys))
        return rows_of_stream(store, keys, error);
    if (!sr_array_find_length(keys, error))
        return NULL;
    sr_source *source =
        sr_store_keep(store, sr_source_of_bytes(keys->title, &ROW_VALUE, sizeof ROW_VALUE, error), error);
    sr_array *array = source ? sr_store_new_array(store, source, keys->title, NULL, error) : NULL;
    sr_strided rows = {sr_shape_pick(&keys->shape, sr_is_key_image(keys) ? UINT32_MAX : 1), {0}, sizeof ROW_VALUE};
    if (!array)
        return NULL;
    array->dtype = SR_F64;
    array->is_parsed = true;
    if (!sr_array_set_view(array, &rows, error))
        return NULL;
    for (int axis = 0; axis < array->shape.rank; axis++)
        if (!sr_array_copy_axis(array, axis, keys, axis, error))
            return NULL;
    return array;
}

bool sr_grouping_give_rows(const sr_grouping *self, sr_error *error) {
    sr_catalog *catalog = self->operands->catalog;
    for (sr_item *item = catalog->items; self->stands_in && item < catalog->items + catalog->count; item++)
        if (!(item->array = rows_of_keys(&catalog->store, item->operand[SR_GROUP], error)))
            return false;
    return true;
}

void sr_grouping_free(sr_grouping *self) {
    SR_FREE(&self->inputs);
    SR_FREE(&self->keys);
}
