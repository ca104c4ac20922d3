/* The text reader. The first two bytes and the length choose the flags, and the rest is the text. */
#include <string.h>

#include "data/array/store.h"
#include "data/formats/text/text.h"
#include "data/io/stream_source.h"

static sr_column_use use_of(void *context, const char *name) {
    bool keyed = *(const bool *)context;
    return keyed && (strcmp(name, "1") == 0 || *name == 'k') ? SR_COLUMN_KEYS
           : *name == 'u'                                    ? SR_COLUMN_UNUSED
           : *name == 'm'                                    ? SR_COLUMN_MATCHED_VALUES
           : *name == 'i'                                    ? SR_COLUMN_INTEGERS
                                                             : SR_COLUMN_VALUES;
}

/* An array that reads to its end has whole elements, and as many as its source promised. */
static void read_all(const sr_array *array, sr_error *error) {
    char piece[1001];
    uint64_t size = 0;
    for (size_t got = sizeof piece; got == sizeof piece; size += got)
        if (!sr_source_read(array->source, size, piece, sizeof piece, &got, error))
            return;
    if (size % sr_dtype_size(array->dtype) || (array->source->size != SR_UNKNOWN && array->source->size != size))
        abort();
}

static void read_text(sr_source *text, const sr_list_request *request) {
    sr_store store = {0};
    sr_error error = {0};
    bool read = sr_text_list(&store, text, request, &error);
    if (!read && !error.status)
        abort();
    for (size_t i = 0; read && i < sr_store_count(&store); i++)
        if (sr_store_array(&store, i)->dtype)
            read_all(sr_store_array(&store, i), &error);
    sr_store_free(&store);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const separators[] = {NULL, NULL, NULL, NULL, ",", ";", "\t", " "};
    static const sr_dtype dtypes[] = {SR_NO_DTYPE, SR_F32, SR_I64, SR_U8, SR_F16, SR_BF16, SR_F8E4M3, SR_BOOL};
    static const char *const decimals[7] = {",", "."}, *const totals[17] = {"drop", "drop", "drop", "keep"};
    static const sr_column_use uses[] = {SR_COLUMN_VALUES, SR_COLUMN_FLOATS, SR_COLUMN_INTEGERS, SR_COLUMN_KEYS};
    if (size < 2)
        return 0;
    bool keyed = data[0] >> 7;
    sr_string_table labels = {0};
    sr_inputs inputs = {.separator = separators[data[0] & 7],
                        .header = (sr_tristate)((data[0] >> 3 & 3) % 3),
                        .skip_lines = data[0] >> 6 & 1,
                        .text = {decimals[size % 7], size % 3 ? NULL : "x,1,2", totals[size % 17],
                                 .codes = (sr_code_reading)(size / 3 % 3), .no_quotes = size % 11 == 0,
                                 .no_comments = size % 13 == 0, .header_comment = size % 5 == 0,
                                 .keep_empty_rows = size % 4 == 0, .may_stream = size % 2},
                        .listing = data[1] >> 7};
    sr_storage storage = {.dtype = dtypes[data[1] & 7], .has_shape = data[1] >> 3 & 1, .shape = {2, {2, SR_UNKNOWN}}};
    inputs.text.reads_decimals = !storage.dtype && data[0] >> 5 & 1;
    inputs.describes = data[1] >> 4 & 1 && !inputs.listing;
    inputs.text.skips_nan = size % 7 < 4;
    inputs.text.finds_places = inputs.text.reads_decimals && size % 3 != 1;
    inputs.text.places = 2;
    sr_column_use whole = uses[data[1] >> 5 & 3];
    sr_list_request request = {
        &inputs, whole == SR_COLUMN_VALUES ? &storage : NULL, &labels, whole, keyed, .use = use_of, .context = &keyed};
    sr_error error;
    sr_source *text = sr_source_of_bytes("text", data + 2, size - 2, &error);
    sr_looks_like_text(data + 2, size - 2);
    if (text)
        read_text(text, &request);
    sr_source_free(text);
    sr_string_table_free(&labels);
    return 0;
}
