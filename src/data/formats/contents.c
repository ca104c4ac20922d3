#include "data/formats/contents.h"

#include "data/formats/formats.h"
#include "data/formats/guess.h"
#include "data/formats/model/packed_weights.h"
#include "data/formats/model/split_gguf.h"
#include "data/formats/raw.h"

static bool list_arrays(sr_store *store, sr_source *source, const sr_file_format *format,
                        const sr_list_request *request, sr_error *error) {
    sr_say(SR_DETAIL, "%s: reading %s%s", source->name, source->is_compressed ? "compressed " : "",
           format->description);
    if (!format->needs_layout && request->storage && request->inputs->layout->arrays.count)
        return SR_FAIL(error,
                       "%s: the layout's arrays describe raw data, but this is %s; leave them out, or give --from raw",
                       source->name, format->description);
    return format->list(store, source, request, error);
}

static bool fit(sr_array *array, sr_error *error) {
    const sr_source *source = array->source;
    if (array->dtype)
        return sr_array_fit(array, error);
    return !source || source->size == SR_UNKNOWN || sr_source_check_size(source, source->size, error);
}

bool sr_contents_list(sr_contents *contents, sr_store *store, sr_source *file, const sr_list_request *request,
                      sr_error *error) {
    *contents = (sr_contents){file ? file->name : "the layout", sr_format_named("raw"), .first = sr_store_count(store)};
    if (file) {
        sr_source *source = sr_unwrap(store, file, request, &contents->format, error);
        if (!source || !list_arrays(store, source, contents->format, request, error))
            return false;
        sr_source_suspend(source);
    } else if (!sr_raw_list(store, NULL, contents->file, request->inputs->layout, error)) {
        return false;
    }
    contents->end = sr_store_count(store);
    contents->end -= contents->end > contents->first && sr_is_other_parts(sr_store_array(store, contents->end - 1));
    for (size_t i = contents->first; i < contents->end; i++)
        if (!fit(sr_store_array(store, i), error))
            return false;
    const char *lone_file = contents->format->probe_folder ? NULL : contents->file;
    return request->inputs->no_decode || sr_unpack_weights(store, contents->first, &contents->end, lone_file, error);
}

void sr_contents_suspend(const sr_contents *contents, const sr_store *store) {
    for (size_t i = contents->first; i < contents->end; i++)
        sr_source_suspend(sr_store_array(store, i)->source);
}
