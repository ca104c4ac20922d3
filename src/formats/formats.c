#include "formats/formats.h"

#include "formats/npy.h"
#include "formats/npz.h"
#include "formats/raw.h"
#include "formats/safetensors.h"
#include "formats/text/dialect.h"
#include "formats/zip.h"

enum { SAMPLE_BYTES = 4096, MOST_SAMPLE_OFFSET = 64 << 10 };

static sr_input_format format_by_magic(const uint8_t *head, size_t size) {
    if (sr_is_npy(head, size))
        return SR_FROM_NPY;
    if (sr_is_zip(head, size))
        return SR_FROM_NPZ;
    return sr_is_safetensors(head, size) ? SR_FROM_SAFETENSORS : SR_FROM_AUTO;
}

static sr_input_format format_by_ending(const char *name) {
    static const struct {
        const char *ending;
        sr_input_format format;
    } endings[] = {{".txt", SR_FROM_TEXT}, {".csv", SR_FROM_TEXT}, {".tsv", SR_FROM_TEXT},
                   {".npy", SR_FROM_NPY},  {".npz", SR_FROM_NPZ},  {".safetensors", SR_FROM_SAFETENSORS}};
    for (size_t i = 0; i < sizeof endings / sizeof *endings; i++)
        if (sr_has_ending(name, endings[i].ending))
            return endings[i].format;
    return SR_FROM_AUTO;
}

/* Raw data may well have a header of text, so what counts is the data at its offset. */
static bool refuse_text(sr_source *source, const sr_layout *layout, sr_error *error) {
    uint64_t offset = layout->array_count ? sr_layout_array(layout, 0).offset : layout->storage.offset;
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
static bool choose_format(sr_source *source, const sr_text_request *request, sr_input_format *format, sr_error *error) {
    const sr_layout *layout = request->inputs->layout;
    size_t got;
    const uint8_t *head = sr_source_peek(source, SAMPLE_BYTES, &got, error);
    if (!head)
        return false;
    *format = request->storage && request->inputs->format ? request->inputs->format : format_by_magic(head, got);
    sr_input_format named = format_by_ending(source->name);
    if (!*format && named != SR_FROM_TEXT && request->storage && (layout->storage.dtype || layout->array_count)) {
        *format = SR_FROM_RAW;
        if (!refuse_text(source, layout, error))
            return false;
    }
    if (!*format && !refuse_foreign(source, head, got, error))
        return false;
    if (!*format)
        *format = named && !sr_looks_like_text(head, got) ? named : SR_FROM_TEXT;
    if (got == 0 && (*format == SR_FROM_RAW || *format == SR_FROM_TEXT))
        sr_say(SR_NOTICE, "%s: the input is empty (zero bytes)", source->name);
    return true;
}

static bool list_arrays(sr_store *store, sr_source *source, sr_input_format format, const sr_text_request *request,
                        sr_error *error) {
    static const char *const names[] = {[SR_FROM_RAW] = "raw data",
                                        [SR_FROM_NPY] = ".npy",
                                        [SR_FROM_NPZ] = ".npz",
                                        [SR_FROM_SAFETENSORS] = "safetensors",
                                        [SR_FROM_TEXT] = "text"};
    const sr_layout *layout = request->inputs->layout;
    sr_say(SR_DETAIL, "%s: reading %s%s", source->name, source->is_packed ? "compressed " : "", names[format]);
    if (format == SR_FROM_RAW)
        return sr_raw_list(store, source, source->name, layout, error);
    if (request->storage && layout->array_count)
        return SR_FAIL(error,
                       "%s: the layout's arrays describe raw data, but this is %s; leave them out, or give --from raw",
                       source->name, names[format]);
    if (format == SR_FROM_NPY)
        return sr_npy_list(store, source, source->name, NULL, error);
    if (format == SR_FROM_NPZ)
        return sr_npz_list(store, source, error);
    if (format == SR_FROM_SAFETENSORS)
        return sr_safetensors_list(store, source, error);
    return sr_text_list(store, source, request, error);
}

static bool fit(sr_array *array, sr_error *error) {
    const sr_source *source = array->source;
    if (array->dtype)
        return sr_array_fit(array, error);
    return !source || source->size == SR_UNKNOWN || sr_source_check_size(source, source->size, error);
}

bool sr_contents_list(sr_contents *contents, sr_store *store, sr_source *file, const sr_text_request *request,
                      sr_error *error) {
    *contents = (sr_contents){file ? file->name : "the layout", SR_FROM_RAW, .first = sr_store_count(store)};
    if (file) {
        sr_source *source =
            sr_decompressed(store, file, request->storage ? request->inputs->compression : SR_PACKED_AUTO, error);
        if (!source || !choose_format(source, request, &contents->format, error) ||
            !list_arrays(store, source, contents->format, request, error))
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
