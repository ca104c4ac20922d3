#include "formats/formats.h"

#include "formats/folder.h"
#include "formats/npy.h"
#include "formats/npz.h"
#include "formats/raw.h"
#include "formats/safetensors.h"
#include "formats/text/dialect.h"
#include "formats/text/text.h"
#include "formats/zip.h"

enum { SAMPLE_BYTES = 4096, MOST_SAMPLE_OFFSET = 64 << 10 };

static bool list_raw(sr_store *store, sr_source *source, const sr_list_request *request, sr_error *error) {
    return sr_raw_list(store, source, source->name, request->inputs->layout, error);
}

static bool list_npy(sr_store *store, sr_source *source, const sr_list_request *request, sr_error *error) {
    (void)request;
    return sr_npy_list(store, source, source->name, NULL, error);
}

/* Magic numbers are tried in this order. */
static const sr_file_format table[] = {
    {"raw", "raw data", .list = list_raw},
    {"npy", ".npy", {".npy"}, sr_is_npy, list_npy, .has_header = true},
    {"npz", ".npz", {".npz"}, sr_is_zip, sr_npz_list, .has_header = true, .has_members = true},
    {"safetensors", "safetensors", {".safetensors"}, sr_is_safetensors, sr_safetensors_list, .has_header = true},
    {"text", "text", {".txt", ".csv", ".tsv"}, .list = sr_text_list},
};
static const sr_file_format *const table_end = table + sizeof table / sizeof *table;

const sr_file_format *sr_format_named(const char *name) {
    for (const sr_file_format *row = table; row < table_end; row++)
        if (strcmp(name, row->name) == 0)
            return row;
    return NULL;
}

sr_format_names sr_spell_formats(void) {
    sr_format_names names;
    char *end = names.text;
    for (const sr_file_format *row = table; row < table_end; row++)
        end = stpcpy(stpcpy(end, row == table ? "" : "|"), row->name);
    return names;
}

static const sr_file_format *format_by_magic(const uint8_t *head, size_t size) {
    for (const sr_file_format *row = table; row < table_end; row++)
        if (row->probe && row->probe(head, size))
            return row;
    return NULL;
}

static const sr_file_format *format_by_ending(const char *name) {
    for (const sr_file_format *row = table; row < table_end; row++)
        for (size_t i = 0; i < sizeof row->endings / sizeof *row->endings && row->endings[i]; i++)
            if (sr_has_ending(name, row->endings[i]))
                return row;
    return NULL;
}

/* Raw data may well have a header of text, so what counts is the data at its offset. */
static bool refuse_text(sr_source *source, const sr_layout *layout, sr_error *error) {
    uint64_t offset = layout->arrays.count ? sr_layout_array(layout, 0).offset : layout->storage.offset;
    size_t got;
    if (offset > MOST_SAMPLE_OFFSET)
        return true;
    const uint8_t *head = sr_source_peek(source, offset + SAMPLE_BYTES, &got, error);
    if (!head)
        return false;
    return got <= offset || !sr_looks_like_text(head + offset, got - offset) ||
           SR_FAIL(error, "%s: there is a dtype, but the data looks like text; give --from text or --from raw",
                   source->name);
}

/* Formats that are not read. With a dtype they are raw data like any other, since arrays lie in many of them. */
static bool refuse_foreign(const sr_source *source, const uint8_t *head, size_t size, sr_error *error) {
    static const struct {
        size_t at;
        const char *magic, *advice;
    } formats[] = {
        {0, "\x89SRD\r\n", "a state, which only splitred merge reads"},
        {0, "\x89HDF\r\n", "HDF5 or netCDF, which is not read; save the arrays as .npy"},
        {0, "CDF\1", "netCDF, which is not read; save the arrays as .npy"},
        {0, "CDF\2", "netCDF, which is not read; save the arrays as .npy"},
        {0, "PAR1\x15", "Parquet, which is not read; save the table as CSV or .npz"},
        {0, "\xd0\xcf\x11\xe0", "a spreadsheet, which is not read; save it as CSV"},
        {257, "ustar", "a tar archive, which is not read; pipe one file in from 'tar -xOf'"},
    };
    for (size_t i = 0; sr_is_binary((const char *)head, size) && i < sizeof formats / sizeof *formats; i++) {
        size_t at = formats[i].at, length = strlen(formats[i].magic);
        if (size >= at + length && memcmp(head + at, formats[i].magic, length) == 0)
            return SR_FAIL(error, "%s: this is %s", source->name, formats[i].advice);
    }
    return true;
}

/* A file that shows no magic number, but is named as if it should, is read as that format to say what is wrong. */
static bool choose_format(sr_source *source, const sr_list_request *request, const sr_file_format **format,
                          sr_error *error) {
    const sr_layout *layout = request->inputs->layout;
    size_t got;
    const uint8_t *head = sr_source_peek(source, SAMPLE_BYTES, &got, error);
    if (!head)
        return false;
    *format = request->storage && request->inputs->format ? request->inputs->format : format_by_magic(head, got);
    const sr_file_format *named = format_by_ending(source->name), *raw = sr_format_named("raw"),
                         *text = sr_format_named("text");
    if (!*format && named != text && request->storage && (layout->storage.dtype || layout->arrays.count)) {
        *format = raw;
        if (!refuse_text(source, layout, error))
            return false;
    }
    if (!*format && !refuse_foreign(source, head, got, error))
        return false;
    if (!*format)
        *format = named && !sr_looks_like_text(head, got) ? named : text;
    if (got == 0 && (*format == raw || *format == text))
        sr_say(SR_NOTICE, "%s: the input is empty (zero bytes)", source->name);
    return true;
}

static bool choose_folder_format(const sr_source *folder, const sr_list_request *request, const sr_file_format **format,
                                 sr_error *error) {
    *format = request->storage ? request->inputs->format : NULL;
    if (*format && (*format)->probe_folder)
        return true;
    for (*format = table; *format < table_end; ++*format)
        if ((*format)->probe_folder && (*format)->probe_folder(folder->name))
            return true;
    return SR_FAIL(error, "%s: Is a directory, with no model or Zarr store in it; name its files", folder->name);
}

/* Gives the source of the format's own bytes. */
static sr_source *unwrap(sr_store *store, sr_source *file, const sr_list_request *request,
                         const sr_file_format **format, sr_error *error) {
    if (sr_source_is_folder(file))
        return choose_folder_format(file, request, format, error) ? file : NULL;
    sr_source *source =
        sr_decompressed(&store->sources, file, request->storage ? request->inputs->compression : NULL, error);
    return source && choose_format(source, request, format, error) ? source : NULL;
}

static bool list_arrays(sr_store *store, sr_source *source, const sr_file_format *format,
                        const sr_list_request *request, sr_error *error) {
    sr_say(SR_DETAIL, "%s: reading %s%s", source->name, source->is_compressed ? "compressed " : "",
           format->description);
    if (format->list != list_raw && request->storage && request->inputs->layout->arrays.count)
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
        sr_source *source = unwrap(store, file, request, &contents->format, error);
        if (!source || !list_arrays(store, source, contents->format, request, error))
            return false;
        sr_source_rest(source);
    } else if (!sr_raw_list(store, NULL, contents->file, request->inputs->layout, error)) {
        return false;
    }
    contents->end = sr_store_count(store);
    for (size_t i = contents->first; i < contents->end; i++)
        if (!fit(sr_store_array(store, i), error))
            return false;
    return true;
}

void sr_contents_rest(const sr_contents *contents, const sr_store *store) {
    for (size_t i = contents->first; i < contents->end; i++)
        sr_source_rest(sr_store_array(store, i)->source);
}
