#include "data/catalog/key_axis.h"

#include "data/array/reader.h"
#include "data/catalog/align.h"
#include "data/catalog/null_keys.h"
#include "data/catalog/slice_item.h"
#include "data/formats/text/column_source.h"
#include "data/io/stream_source.h"

enum { KEYS_A_READ = 1 << 18 };

sr_array **sr_item_keys(sr_item *item) {
    return item->operand[SR_GROUP] ? &item->operand[SR_GROUP] : item->operand[SR_KEYS] ? &item->operand[SR_KEYS] : NULL;
}

/* Keys as an operand of x's rank. */
static sr_view along(const sr_array *x, int axis, const sr_array *keys) {
    sr_view view = sr_view_across(&keys->shape, x->shape.rank);
    view.from[axis] = 0;
    view.shape.length[axis] = keys->shape.length[0];
    return view;
}

sr_array *sr_align_keys(sr_catalog *catalog, const sr_array *x, sr_array *keys, const char *flag, int *axis,
                        sr_error *error) {
    const char *name = keys->shape.rank ? sr_array_axis_name(keys, 0) : NULL;
    *axis = 0;
    if (!name || !x->axes || catalog->choices.no_align)
        return keys;
    *axis = sr_array_axis_called(x, name) < 0 ? 0 : sr_array_axis_called(x, name);
    sr_alignment alignment = {.view = along(x, *axis, keys)};
    if (!sr_align_coordinates(&catalog->store, x, keys, 0, &alignment, error) ||
        !sr_alignment_check(&alignment, x, keys, flag, error))
        return NULL;
    sr_view view = sr_view_whole(&keys->shape);
    view.reversed = alignment.view.reversed != 0;
    return sr_view_apply(&catalog->store, keys, &view, error);
}

static bool move_axis(sr_store *store, sr_array **array, int axis, sr_error *error) {
    sr_view view = sr_view_moving(&(*array)->shape, axis, 0);
    return (*array = sr_view_apply(store, *array, &view, error)) != NULL;
}

bool sr_move_cut_axis(sr_store *store, sr_item *item, sr_error *error) {
    int axis = item->key_axis;
    if (axis == 0)
        return true;
    for (size_t slot = 0; slot < sr_item_slots(item); slot++) {
        sr_array **operand = sr_item_slot(item, slot);
        bool is_apart = slot == SR_KEYS || slot == SR_GROUP || (slot == SR_WITH && item->operand[SR_GATHER]);
        if (!*operand || is_apart)
            continue;
        if (!sr_check_paired_shape(item, slot, error) || !move_axis(store, operand, axis, error))
            return false;
    }
    if (!move_axis(store, &item->array, axis, error))
        return false;
    item->array->cut_axis = axis;
    item->key_axis = 0;
    uint32_t before = sr_first_axes(axis), after = ~sr_first_axes(axis + 1);
    item->reduced = (item->reduced & after) | (item->reduced & before) << 1 | 1;
    return true;
}

/* One pass over the keys. */
typedef struct {
    sr_array *keys;
    uint64_t missing;
    uint64_t neighbour; /* the last key that was not missing */
    sr_spool *bridged;  /* or NULL */
} key_pass;

/* Its neighbour becomes the first key that is not missing. */
static void count_missing(key_pass *self, const void *keys, uint64_t count) {
    const uint64_t mark = self->keys->missing_bits;
    uint64_t missing = 0;
    SR_UNROLL
    for (uint32_t size = 1; size <= 8; size *= 2)
        if (size == sr_dtype_size(self->keys->dtype))
            for (uint64_t i = 0; i < count; i++)
                missing += sr_bits_at(keys, size, i) == mark;
    for (uint64_t i = 0; self->neighbour == mark && i < count; i++)
        self->neighbour = sr_bits_at(keys, sr_dtype_size(self->keys->dtype), i);
    self->missing += missing;
}

static bool bridge_missing(key_pass *self, char *keys, uint64_t count, sr_error *error) {
    uint32_t size = sr_dtype_size(self->keys->dtype);
    for (uint64_t i = 0; i < count; i++) {
        uint64_t key = sr_bits_at(keys, size, i);
        self->neighbour = key == self->keys->missing_bits ? self->neighbour : key;
        memcpy(keys + i * size, &self->neighbour, size);
    }
    return sr_spool_write(self->bridged, keys, count * size, error);
}

static bool pass_over_keys(key_pass *self, sr_error *error) {
    uint64_t most = sr_min(KEYS_A_READ, self->keys->shape.length[0] + 1);
    void *keys = sr_new(most, sr_dtype_size(self->keys->dtype), error);
    sr_reader *reader = keys ? sr_reader_open(self->keys, (sr_selection){0}, error) : NULL;
    bool read = reader != NULL;
    for (uint64_t got = most; read && got == most;) {
        read = sr_reader_read(reader, keys, most, &got, error) &&
               (!self->bridged || bridge_missing(self, keys, got, error));
        if (read && !self->bridged)
            count_missing(self, keys, got);
    }
    read = read && sr_reader_finish(reader, error);
    sr_reader_close(reader);
    free(keys);
    return read;
}

/* A streak goes on across missing keys, and those at the start belong to the first streak. */
static sr_array *bridged_keys(sr_store *store, key_pass *pass, sr_error *error) {
    sr_spool spool = {0};
    pass->bridged = &spool;
    sr_source *source = pass_over_keys(pass, error)
                            ? sr_store_keep(store, sr_source_of_spool(pass->keys->title, &spool, error), error)
                            : NULL;
    pass->bridged = NULL;
    sr_spool_free(&spool);
    sr_array *array = source ? sr_store_new_like(store, pass->keys, error) : NULL;
    if (array) {
        array->source = source;
        array->shape = pass->keys->shape;
    }
    return array;
}

static bool survey_keys(sr_store *store, sr_array *keys, bool are_streaks, sr_key_survey *survey, sr_error *error) {
    key_pass pass = {keys, .neighbour = keys->missing_bits};
    if (!sr_array_hold(keys, error) || !pass_over_keys(&pass, error))
        return false;
    *survey = (sr_key_survey){keys, .missing = pass.missing};
    return !are_streaks || !pass.missing || (survey->bridged = bridged_keys(store, &pass, error)) != NULL;
}

/* Every value but a missing one is unequal to nan. */
static bool add_condition(sr_catalog *catalog, sr_item *item, sr_array *keys, sr_error *error) {
    sr_view view = along(item->array, 0, keys);
    sr_condition *conditions = sr_catalog_new(catalog, item->condition_count + 1, sizeof *conditions, error);
    if (!conditions || !(keys = sr_view_apply(&catalog->store, keys, &view, error)))
        return false;
    for (size_t i = 0; i < item->condition_count; i++)
        conditions[i] = item->conditions[i];
    conditions[item->condition_count++] = (sr_condition){.array = keys, .comparison = SR_UNEQUAL, .value = "nan"};
    item->conditions = conditions;
    return true;
}

static bool drop_all_rows(sr_store *store, sr_item *item, sr_error *error) {
    if (!sr_array_find_length(item->array, error))
        return false;
    sr_slice none = sr_slice_whole(&item->array->shape);
    int cut_axis = item->array->cut_axis;
    none.range[0].count = 0;
    if (!sr_slice_item(store, item, &none, error))
        return false;
    item->array->cut_axis = cut_axis;
    return true;
}

bool sr_may_drop_missing_group(const sr_catalog *catalog) {
    return !catalog->choices.weights && !catalog->choices.checks_finite;
}

/* A condition makes the job slower, and most keys that could be missing are not, so they are looked at first. */
bool sr_leave_out_missing_keys(sr_catalog *catalog, sr_item *item, sr_key_survey *survey, sr_error *error) {
    sr_array **place = sr_item_keys(item), *keys = place ? *place : NULL;
    if (!keys || !keys->has_missing || !keys->shape.rank || !item->array->shape.rank ||
        sr_shape_product(&keys->shape, ~1U) != 1)
        return true;
    if (keys->missing_is_null) {
        if (survey->keys != keys)
            *survey = (sr_key_survey){keys, .bridged = sr_keep_null_keys(&catalog->store, keys, error)};
        return (*place = survey->bridged) != NULL;
    }
    if (item->operand[SR_GROUP] && sr_column_streams(keys) && sr_may_drop_missing_group(catalog))
        return true;
    if (survey->keys != keys && !survey_keys(&catalog->store, keys, !item->operand[SR_GROUP], survey, error))
        return false;
    if (survey->missing == 0)
        return true;
    if (survey->bridged && survey->missing == keys->shape.length[0])
        return drop_all_rows(&catalog->store, item, error);
    *place = survey->bridged ? survey->bridged : keys;
    return add_condition(catalog, item, keys, error);
}
