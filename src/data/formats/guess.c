#include "data/formats/guess.h"

#include <strings.h>

#include "data/formats/folder.h"
#include "data/formats/foreign.h"
#include "data/formats/formats.h"
#include "data/formats/fortran.h"
#include "data/formats/model/sharded.h"
#include "data/formats/npz.h"
#include "data/formats/text/dialect.h"
#include "data/formats/text/text.h"
#include "data/formats/zip.h"

enum { SAMPLE_BYTES = SR_FOREIGN_HEAD, MOST_SAMPLE_OFFSET = 64 << 10, SIGNATURE_BYTES = 10, RAW_SAMPLE_BYTES = 1024 };

static const sr_file_format *format_by_magic(const uint8_t *head, size_t size) {
    for (const sr_file_format *row = sr_formats; row < sr_formats_end; row++)
        if (row->probe && row->probe(head, size))
            return row;
    return NULL;
}

const sr_file_format *sr_format_by_ending(const char *name) {
    for (const sr_file_format *row = sr_formats; row < sr_formats_end; row++)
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
    for (const sr_file_format *row = sr_formats; row < *best; row++)
        if (row->probe_member && row->probe_member(name))
            *best = row;
    return !sr_is_npz_member(name);
}

static bool format_by_search(sr_source *source, const sr_file_format **format, sr_error *error) {
    for (const sr_file_format *row = sr_formats; !*format && row < sr_formats_end; row++) {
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
    const sr_file_format *claimed = sr_formats_end;
    if (sr_is_zip(head, got) && !sr_zip_names(source, see_member, &claimed, error))
        return false;
    *format = claimed < sr_formats_end ? claimed : *format;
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
    if (!request->storage || named == sr_format_named("text") || !(layout->storage.dtype || layout->arrays.count))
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
    const sr_file_format *named = sr_format_by_ending(source->name);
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
    const sr_layout *layout = request->inputs->layout;
    return !raw || (refuse_text(source, layout, error) &&
                    (raw == SAID_TO_BE_RAW || sr_refuse_fortran(source, layout->storage.dtype, error)));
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
    const sr_file_format *named = sr_format_by_ending(source->name);
    if (got == 0 && !(*format)->has_header)
        sr_say(SR_NOTICE, "%s: the input is empty (zero bytes)", source->name);
    else if (*format == sr_format_named("raw") && named && named->probe && !format_by_magic(head, got))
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
    *format = sr_formats;
    while (!(*format)->probe_folder || !(*format)->probe_folder(folder->name)) /* the last takes any */
        ++*format;
    return true;
}

sr_source *sr_unwrap(sr_store *store, sr_source *file, const sr_list_request *request, const sr_file_format **format,
                     sr_error *error) {
    if (sr_source_is_folder(file))
        return choose_folder_format(file, request, format, error) ? file : NULL;
    const sr_compression *compression = request->storage ? request->inputs->compression : NULL;
    bool is_settled = compression || (request->storage && request->inputs->format);
    if (!is_settled && !check_compression_signature(file, error))
        return NULL;
    sr_source *source = sr_decompressed(&store->sources, file, compression, error);
    return source && choose_format(source, request, format, error) ? source : NULL;
}
