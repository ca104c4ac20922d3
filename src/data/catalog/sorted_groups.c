#include "data/catalog/sorted_groups.h"

#include "base/tuning.h"
#include "data/array/chunks.h"
#include "data/array/reader.h"
#include "data/array/view.h"

enum {
    LEAST_CELLS = SR_TUNED(1 << 14, 2), /* of a group. With fewer, the cells of all groups cost little */
    /* A stretch of rows gets a reader of its own, whose threads need chunks to share. On average it must have so many
     * bytes, and so many times the rows of a chunk. */
    LEAST_STRETCH_BYTES = SR_TUNED(4 << 20, 1),
    LEAST_STRETCH_CHUNKS = SR_TUNED(4, 1)
};

/* Neighbouring rows with one key. */
typedef struct {
    sr_i128 key;
    uint64_t first, count;
} stretch;

typedef struct {
    sr_dtype dtype;
    uint64_t rows;
    bool rises;
    SR_VECTOR(stretch) stretches;
} survey;

static bool see_keys(void *context, const void *keys, uint64_t count, sr_error *error) {
    survey *self = context;
    for (uint64_t i = 0; i < count; i++, self->rows++) {
        stretch next = {sr_number_to_integer(sr_load(self->dtype, keys, i)), self->rows, 1};
        stretch *last = self->rows ? &self->stretches.at[self->stretches.count - 1] : NULL;
        self->rises &= !last || last->key <= next.key;
        if (last && last->key == next.key)
            last->count++;
        else if (!SR_PUSH(&self->stretches, next, error))
            return false;
    }
    return true;
}

/* Texts sort in another order than their numbers. A condition on whole rows may leave a group unlisted, as it never
 * does a streak. */
static bool may_be_streaks(const sr_item *item) {
    const sr_array *x = item->array, *keys = item->operand[SR_GROUP];
    bool may = keys && sr_is_integer(keys->dtype) && !keys->labels && keys->shape.rank == 1 && x->shape.rank &&
               sr_shape_unknown_axis(&x->shape) < 0 && keys->shape.length[0] == x->shape.length[0] &&
               sr_shape_elements(&x->shape) && sr_shape_product(&x->shape, ~item->reduced) >= LEAST_CELLS;
    for (size_t i = 0; may && i < item->condition_count; i++)
        may = !item->conditions[i].array || sr_shape_product(&item->conditions[i].array->shape, ~1U) > 1;
    return may;
}

/* The rows of one of its chunks, or 0 unless it is chunks whose first axis is its own. */
static uint64_t chunk_rows(const sr_array *array) {
    const char *name = sr_array_axis_name(array, 0);
    if (sr_chunks_of(array))
        return sr_chunks_of(array)->chunk.shape.length[0];
    uint64_t most = 0;
    for (size_t i = 0; i < array->part_count; i++) {
        uint64_t own = chunk_rows(array->parts[i]);
        if (!own)
            return 0;
        most = sr_max(most, sr_min(own, array->parts[i]->shape.length[0]));
    }
    return array->base && name && sr_same_text(name, sr_array_axis_name(array->base, 0)) ? chunk_rows(array->base)
                                                                                         : most;
}

/* A position, also that of a bad weight, counts in the stored order. */
static bool may_reorder(const sr_choices *choices, const sr_item *item, size_t stretches) {
    const sr_array *x = item->array;
    uint64_t depth = chunk_rows(x);
    bool may = !choices->gives_positions && !item->operand[SR_WITH] && !item->weights && depth &&
               x->shape.length[0] / stretches / depth >= LEAST_STRETCH_CHUNKS &&
               sr_array_bytes(x) / stretches >= LEAST_STRETCH_BYTES;
    for (size_t i = 0; may && i < item->condition_count; i++)
        may = !item->conditions[i].array || item->conditions[i].array->shape.length[0] == 1;
    return may;
}

static int compare_stretches(const void *left, const void *right) {
    const stretch *a = left, *b = right;
    return a->key != b->key ? (a->key > b->key) - (a->key < b->key) : (a->first > b->first) - (a->first < b->first);
}

/* It keeps the coordinate and the companions of x as they are: the output asks only which steps a group has. */
static sr_array *rows_in_order(sr_store *store, sr_array *x, const survey *found, sr_error *error) {
    sr_arrays parts = {0};
    bool viewed = true;
    for (const stretch *own = found->stretches.at; viewed && own < found->stretches.at + found->stretches.count;
         own++) {
        sr_slice slice = sr_slice_whole(&x->shape);
        slice.range[0] = (sr_range){own->first, own->count, 1};
        sr_view view = sr_view_of_slice(&slice);
        sr_array *part = sr_view_apply(store, x, &view, error);
        viewed = part && SR_PUSH(&parts, part, error);
    }
    sr_array *whole = viewed ? sr_join_arrays(store, parts.at, parts.count, error) : NULL;
    SR_FREE(&parts);
    if (!whole || !sr_array_copy_axis(whole, 0, x, 0, error))
        return NULL;
    whole->companions = x->companions;
    whole->companion_count = x->companion_count;
    whole->cut = x->cut;
    whole->cut_axis = x->cut_axis;
    return whole;
}

static sr_array *keys_in_order(sr_store *store, const sr_array *keys, const survey *found, sr_error *error) {
    sr_spool spool = {0};
    bool written = true;
    for (const stretch *own = found->stretches.at; own < found->stretches.at + found->stretches.count; own++)
        for (uint64_t i = 0; written && i < own->count; i++)
            written = sr_spool_write(&spool, &own->key, sr_dtype_size(keys->dtype), error);
    sr_array *sorted = written ? sr_store_spooled(store, keys->title, keys->dtype, &keys->shape, &spool, error) : NULL;
    sr_spool_free(&spool);
    return sorted;
}

static bool become_streaks(sr_store *store, sr_item *item, survey *found, sr_error *error) {
    if (!found->rises) {
        qsort(found->stretches.at, found->stretches.count, sizeof(stretch), compare_stretches);
        if (!(item->array = rows_in_order(store, item->array, found, error)))
            return false;
    }
    item->operand[SR_KEYS] = keys_in_order(store, item->operand[SR_GROUP], found, error);
    item->operand[SR_GROUP] = NULL;
    return item->operand[SR_KEYS] != NULL;
}

bool sr_sort_groups(sr_catalog *catalog, sr_item *item, sr_error *error) {
    if (catalog->choices.writes_state || !may_be_streaks(item))
        return true;
    sr_array *keys = item->operand[SR_GROUP];
    survey found = {keys->dtype, .rises = true};
    bool done = sr_array_hold(keys, error) && sr_array_pour(keys, see_keys, &found, error) &&
                (!(found.rises || may_reorder(&catalog->choices, item, found.stretches.count)) ||
                 become_streaks(&catalog->store, item, &found, error));
    SR_FREE(&found.stretches);
    return done;
}
