#include "formats/formats.h"

#include <strings.h>

#include "formats/folder.h"
#include "formats/foreign.h"
#include "formats/grid/hdf5.h"
#include "formats/grid/netcdf.h"
#include "formats/grid/zarr.h"
#include "formats/model/gguf.h"
#include "formats/model/safetensors.h"
#include "formats/model/sharded.h"
#include "formats/model/torch.h"
#include "formats/npy.h"
#include "formats/npz.h"
#include "formats/raw.h"
#include "formats/text/dialect.h"
#include "formats/text/text.h"
#include "formats/zip.h"

enum { SAMPLE_BYTES = SR_FOREIGN_HEAD, MOST_SAMPLE_OFFSET = 64 << 10, SIGNATURE_BYTES = 10, RAW_SAMPLE_BYTES = 1024 };

static bool list_raw(sr_store *store, sr_source *source, const sr_list_request *request, sr_error *error) {
    return sr_raw_list(store, source, source->name, request->inputs->layout, error);
}

static bool list_npy(sr_store *store, sr_source *source, const sr_list_request *request, sr_error *error) {
    return sr_npy_list(store, source, source->name, NULL, &request->inputs->layout->storage, error);
}

static bool is_zarr_member(const char *name) {
    const char *slash = strrchr(name, '/'), *last = slash ? slash + 1 : name;
    return strcmp(last, ".zarray") == 0 || strcmp(last, ".zgroup") == 0 || strcmp(last, "zarr.json") == 0;
}

static bool refuse_zipped_zarr(sr_store *store, sr_source *source, const sr_list_request *request, sr_error *error) {
    (void)store, (void)request;
    return SR_FAIL(error, "%s: this is a zipped Zarr store, which is not read; unzip it, and name the folder",
                   source->name);
}

/* Probes are tried in this order. */
static const sr_file_format table[] = {
    {"raw", "raw data", .list = list_raw},
    {"npy",
     ".npy",
     {".npy"},
     sr_is_npy,
     list_npy,
     .has_header = true,
     .has_opaque_dtypes = true,
     .overrules_layout = true},
    {"npz",
     ".npz",
     {".npz"},
     sr_is_zip,
     sr_npz_list,
     .has_header = true,
     .has_members = true,
     .has_opaque_dtypes = true,
     .overrules_layout = true,
     .probe_member = sr_is_npz_member},
    {"safetensors",
     "safetensors",
     {".safetensors"},
     sr_is_safetensors,
     sr_safetensors_list,
     .has_header = true,
     .overrules_layout = true},
    {"torch",
     "a file of torch.save",
     {".pt", ".pth", ".ckpt"},
     sr_is_old_torch,
     sr_torch_list,
     .has_header = true,
     .probe_member = sr_is_torch_member},
    {"gguf", "GGUF", {".gguf"}, sr_is_gguf, sr_gguf_list, .has_header = true},
    {"netcdf", "NetCDF", {".nc", ".nc4"}, sr_is_netcdf, sr_netcdf_list, .has_header = true},
    {"hdf5", "HDF5", {".h5", ".hdf5"}, sr_is_hdf5, sr_hdf5_list, .has_header = true, .search = sr_hdf5_search},
    {"zarr", "Zarr", .list = sr_zarr_list, .has_header = true, .probe_folder = sr_is_zarr},
    {NULL, "a zipped Zarr store", .list = refuse_zipped_zarr, .probe_member = is_zarr_member},
    {NULL,
     "a model's folder or index",
     {".index.json"},
     .list = sr_sharded_list,
     .has_header = true,
     .probe_folder = sr_is_model_folder},
    {"text", "text", {".txt", ".csv", ".tsv"}, .list = sr_text_list},
};
static const sr_file_format *const table_end = table + sizeof table / sizeof *table;

const sr_file_format *sr_format_named(const char *name) {
    for (const sr_file_format *row = table; row < table_end; row++)
        if (row->name && strcmp(name, row->name) == 0)
            return row;
    return NULL;
}

sr_format_names sr_spell_formats(void) {
    sr_format_names names;
    char *end = names.text;
    for (const sr_file_format *row = table; row < table_end; row++)
        if (row->name)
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

/* The first row that claims any member wins, so one .npy settles it. */
static bool see_member(void *context, const char *name) {
    const sr_file_format **best = context;
    for (const sr_file_format *row = table; row < *best; row++)
        if (row->probe_member && row->probe_member(name))
            *best = row;
    return !sr_is_npz_member(name);
}

static bool format_by_search(sr_source *source, const sr_file_format **format, sr_error *error) {
    for (const sr_file_format *row = table; !*format && row < table_end; row++) {
        bool found = false;
        if (row->search && !row->search(source, &found, error))
            return false;
        *format = found ? row : NULL;
    }
    return true;
}

/* Leaves NULL if it shows none. */
static bool format_by_content(sr_source *source, const sr_file_format **format, sr_error *error) {
    size_t got;
    const uint8_t *head = sr_source_peek(source, SAMPLE_BYTES, &got, error);
    if (!head)
        return false;
    *format = format_by_magic(head, got);
    const sr_file_format *claimed = table_end;
    if (sr_is_zip(head, got) && !sr_zip_names(source, see_member, &claimed, error))
        return false;
    *format = claimed < table_end ? claimed : *format;
    if (*format && !(*format)->search)
        return true;
    if (sr_is_tar(head, got)) { /* what lies behind its header is a member */
        *format = NULL;
        return true;
    }
    return *format || got < SAMPLE_BYTES || format_by_search(source, format, error);
}

/* For a file whose name promises what `probe` looks for. Fails if it lacks that by just one byte. */
static bool check_signature(sr_source *source, bool (*probe)(const uint8_t *head, size_t size), const char *format,
                            const char *flag, sr_error *error) {
    uint8_t mended[SIGNATURE_BYTES];
    size_t got;
    const uint8_t *head = sr_source_peek(source, sizeof mended, &got, error);
    if (!head || probe(head, got))
        return head != NULL;
    for (size_t at = 0; at < got; at++) {
        memcpy(mended, head, got);
        while (++mended[at] != head[at])
            if (probe(mended, got))
                return SR_FAIL(error,
                               "%s: byte %zu: the signature of %s is damaged; fetch or write the file again, or "
                               "give %s",
                               source->name, at, format, flag);
    }
    return true;
}

static bool check_compression_signature(sr_source *file, sr_error *error) {
    static const char *const names[] = {"gzip", "zstd"};
    const char *ending = strrchr(file->name, '.');
    for (size_t i = 0; ending && i < sizeof names / sizeof *names; i++) {
        const sr_compression *row;
        if (!sr_compression_named(names[i], &row, error))
            return false;
        for (size_t k = 0; k < sizeof row->endings / sizeof *row->endings && row->endings[k]; k++)
            if (strcasecmp(ending, row->endings[k]) == 0)
                return check_signature(file, row->probe, row->name, "--compression none", error);
    }
    return true;
}

typedef enum { NOT_RAW, MAY_BE_RAW, SAID_TO_BE_RAW } rawness;

/* A dtype alone may be a slip, but whoever says where the elements lie knows the file. */
static rawness rawness_of(const sr_list_request *request, const sr_file_format *named) {
    const sr_layout *layout = request->inputs->layout;
    if (!request->storage || (named && named->list == sr_text_list) || !(layout->storage.dtype || layout->arrays.count))
        return NOT_RAW;
    return layout->storage.has_offset || layout->storage.has_strides || layout->arrays.count ? SAID_TO_BE_RAW
                                                                                             : MAY_BE_RAW;
}

/* UTF-16 and UTF-32 have control bytes too, but start with their mark. */
static bool can_only_be_raw(const uint8_t *head, size_t size) {
    size_t start = sr_min(size, 4);
    return sr_is_binary((const char *)head, sr_min(size, RAW_SAMPLE_BYTES)) && !memmem(head, start, "\xff\xfe", 2) &&
           !memmem(head, start, "\xfe\xff", 2);
}

/* For a file that shows no format that is read. If it is named as if it should, it is read as that, to say what is
 * wrong. */
static bool guess_unmarked(sr_source *source, const sr_list_request *request, const sr_file_format **format,
                           sr_error *error) {
    const sr_file_format *named = format_by_ending(source->name);
    rawness raw = rawness_of(request, named);
    if (named && named->probe && !check_signature(source, named->probe, named->description, "--from raw", error))
        return false;
    size_t got;
    const uint8_t *head = sr_source_peek(source, SAMPLE_BYTES, &got, error);
    if (!head || (raw != SAID_TO_BE_RAW && !sr_refuse_foreign(source, head, got, error)))
        return false;
    *format = named;
    if (named && named->list == sr_sharded_list && raw != SAID_TO_BE_RAW)
        return true;
    if (raw != SAID_TO_BE_RAW && !request->inputs->skip_lines && !sr_refuse_json(source, head, got, !raw, error))
        return false;
    if (!request->storage && !named && !request->inputs->separator && can_only_be_raw(head, got))
        return SR_FAIL(error,
                       "%s: this is no known format, and an operand cannot be raw data; convert such data with "
                       "'splitred max %s --dtype TYPE --shape N,... --every 1 -o FILE.npy'",
                       source->name, source->name);
    if (raw || !named || sr_looks_like_text(head, got))
        *format = sr_format_named(raw ? "raw" : "text");
    return !raw || refuse_text(source, request->inputs->layout, error);
}

static bool guess_format(sr_source *source, const sr_list_request *request, const sr_file_format **format,
                         sr_error *error) {
    if (!format_by_content(source, format, error))
        return false;
    if (!*format)
        return guess_unmarked(source, request, format, error);
    if (!(*format)->overrules_layout && rawness_of(request, NULL) == SAID_TO_BE_RAW)
        *format = sr_format_named("raw");
    return true;
}

static bool choose_format(sr_source *source, const sr_list_request *request, const sr_file_format **format,
                          sr_error *error) {
    *format = request->storage ? request->inputs->format : NULL;
    if (!*format && !guess_format(source, request, format, error))
        return false;
    size_t got;
    const uint8_t *head = sr_source_peek(source, SAMPLE_BYTES, &got, error);
    if (!head)
        return false;
    const sr_file_format *named = format_by_ending(source->name);
    if (got == 0 && !(*format)->has_header)
        sr_say(SR_NOTICE, "%s: the input is empty (zero bytes)", source->name);
    else if ((*format)->list == list_raw && named && named->probe && !format_by_magic(head, got))
        sr_say(SR_NOTICE, "%s: despite its name it does not start as %s does, and is read as raw data", source->name,
               named->description);
    return true;
}

static bool choose_folder_format(const sr_source *folder, const sr_list_request *request, const sr_file_format **format,
                                 sr_error *error) {
    *format = request->storage ? request->inputs->format : NULL;
    if (*format && (*format)->probe_folder)
        return true;
    if (*format && !(*format)->has_header)
        return SR_FAIL(error, "%s: Is a directory, which cannot be %s; name its files", folder->name,
                       (*format)->description);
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
    const sr_compression *compression = request->storage ? request->inputs->compression : NULL;
    bool is_settled = compression || (request->storage && request->inputs->format);
    if (!is_settled && !check_compression_signature(file, error))
        return NULL;
    sr_source *source = sr_decompressed(&store->sources, file, compression, error);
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
