#include "input/catalog.h"

#include "input/gzip.h"
#include "input/npy.h"
#include "input/text.h"

static sr_source *keep(sr_catalog *catalog, sr_source *source, sr_error *error) {
    if (source && sr_bytes_append(&catalog->sources, &source, sizeof(sr_source *), error))
        return source;
    sr_source_free(source);
    return NULL;
}

static sr_array *new_array(sr_catalog *catalog, const char *title, sr_error *error) {
    sr_array *array = sr_new(1, sizeof *array, error);
    if (!array || !sr_bytes_append(&catalog->arrays, &array, sizeof(sr_array *), error)) {
        free(array);
        return NULL;
    }
    array->shape = (sr_shape){1, {SR_UNKNOWN}};
    array->ends_source = true;
    return (array->title = sr_format(error, "%s", title)) ? array : NULL;
}

static void describe_raw(sr_array *array, const sr_storage *storage) {
    array->dtype = storage->dtype;
    array->shape = storage->has_shape ? storage->shape : array->shape;
    array->fortran = storage->order == SR_F_ORDER;
    array->big_endian = storage->endian == SR_BIG;
    array->offset = storage->offset;
}

static bool describe(sr_catalog *catalog, sr_array *array, const sr_storage *storage, sr_input_format format,
                     sr_dtype text_dtype, sr_error *error) {
    size_t got;
    const uint8_t *head = sr_source_peek(array->source, 6, &got, error);
    if (head && got >= 3 && memcmp(head, "\x1f\x8b\x08", 3) == 0) {
        array->source = keep(catalog, sr_source_decoding(array->source, sr_gzip_open, NULL, error), error);
        head = array->source ? sr_source_peek(array->source, 6, &got, error) : NULL;
    }
    if (!head)
        return false;
    if (format == SR_FROM_NPY || (format == SR_FROM_AUTO && sr_is_npy(head, got)))
        return sr_npy_describe(array, error) &&
               (!storage->dtype || storage->dtype == array->dtype ||
                SR_FAIL(error, "%s: the dtype contradicts the file's own header", array->title));
    describe_raw(array, storage);
    if (storage->dtype && format != SR_FROM_TEXT)
        return true;
    array->dtype = storage->dtype ? storage->dtype : text_dtype;
    return (array->source = keep(catalog, sr_text_numbers(array->source, array->dtype, error), error)) != NULL;
}

static sr_array *open_array(sr_catalog *catalog, const char *path, const sr_storage *storage, sr_input_format format,
                            sr_dtype text_dtype, sr_error *error) {
    sr_source *source = keep(catalog, sr_source_of_path(path, error), error);
    sr_array *array = source ? new_array(catalog, source->name, error) : NULL;
    if (!array)
        return NULL;
    array->source = source;
    if (!describe(catalog, array, storage, format, text_dtype, error))
        return NULL;
    if (!sr_is_float(array->dtype) && !sr_is_integer(array->dtype)) {
        sr_error_set(error, SR_BAD_INPUT, "%s: the array does not hold real numbers", array->title);
        return NULL;
    }
    sr_source_rest(array->source);
    return sr_array_fit(array, error) ? array : NULL;
}

static bool open_operands(sr_catalog *catalog, const sr_inputs *inputs, sr_item *item, sr_error *error) {
    const sr_layout *layout = inputs->layout;
    const char *paths[SR_OPERANDS] = {inputs->with, inputs->gather, layout->offsets, layout->keys, layout->group};
    const sr_storage none = {0};
    for (int k = 0; k < SR_OPERANDS; k++)
        if (paths[k] && !(item->operand[k] = open_array(catalog, paths[k], &none, SR_FROM_AUTO,
                                                        k == SR_WITH ? SR_F64 : SR_I64, error)))
            return false;
    if (!layout->offset_list.data)
        return true;
    sr_array *list = item->operand[SR_OFFSETS] = new_array(catalog, "offsets", error);
    if (!list)
        return false;
    list->dtype = SR_I64;
    list->source =
        keep(catalog, sr_source_of_bytes("offsets", layout->offset_list.data, layout->offset_list.size, error), error);
    return list->source && sr_array_fit(list, error);
}

static bool join(sr_catalog *catalog, sr_error *error) {
    const sr_array *first = catalog->items[0].array;
    sr_array *whole = new_array(catalog, first->title, error);
    if (!whole || !(whole->parts = sr_new(catalog->count, sizeof(sr_array *), error)))
        return false;
    whole->dtype = first->dtype;
    whole->shape = first->shape;
    whole->shape.length[0] = 0;
    for (; whole->part_count < catalog->count; whole->part_count++) {
        sr_array *part = whole->parts[whole->part_count] = catalog->items[whole->part_count].array;
        sr_shape row = sr_shape_pick(&part->shape, ~1U), first_row = sr_shape_pick(&first->shape, ~1U);
        if (part->dtype != first->dtype || part->shape.rank == 0 || !sr_shapes_match(&row, &first_row))
            return SR_FAIL(error, "%s: --concat needs the same dtype and other axes as in %s", part->title,
                           first->title);
        if (__builtin_add_overflow(whole->shape.length[0], part->shape.length[0], &whole->shape.length[0]))
            whole->shape.length[0] = SR_UNKNOWN;
    }
    catalog->items[0].array = whole;
    catalog->count = 1;
    return true;
}

bool sr_catalog_open(sr_catalog *catalog, const sr_inputs *inputs, sr_error *error) {
    sr_item item = {0};
    if (!open_operands(catalog, inputs, &item, error))
        return false;
    for (size_t i = 0; i < sr_max(1, inputs->path_count); i++) {
        const sr_storage *storage = &inputs->layout->storage;
        const char *path = inputs->path_count ? inputs->paths[i] : "the layout";
        if (inputs->path_count)
            item.array = open_array(catalog, path, storage, inputs->format, SR_F64, error);
        else if ((item.array = new_array(catalog, path, error)))
            describe_raw(item.array, storage);
        if (!item.array || !sr_bytes_reserve(&catalog->item_list, catalog->item_list.size + sizeof item, error) ||
            !(item.name = sr_format(error, "%s", path)) ||
            !sr_bytes_append(&catalog->item_list, &item, sizeof item, error))
            return false;
        catalog->items = catalog->item_list.data;
        catalog->count++;
    }
    return !inputs->concat || join(catalog, error);
}

void sr_catalog_free(sr_catalog *catalog) {
    for (size_t i = 0; i < catalog->item_list.size / sizeof(sr_item); i++)
        free(((sr_item *)catalog->item_list.data)[i].name);
    for (size_t i = 0; i < catalog->arrays.size / sizeof(sr_array *); i++) {
        sr_array *array = ((sr_array **)catalog->arrays.data)[i];
        free(array->name);
        free(array->title);
        free(array->parts);
        free(array);
    }
    for (size_t i = catalog->sources.size / sizeof(sr_source *); i > 0; i--)
        sr_source_free(((sr_source **)catalog->sources.data)[i - 1]);
    sr_bytes_free(&catalog->item_list);
    sr_bytes_free(&catalog->arrays);
    sr_bytes_free(&catalog->sources);
    sr_labels_free(&catalog->labels);
}
