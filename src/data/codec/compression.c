#include "data/codec/compression.h"

#include <strings.h>

#include "data/codec/decoder.h"
#include "data/codec/device_codec.h"

enum { MOST_LAYERS = 4, MAGIC_BYTES = 10 };

static bool is_gzip(const uint8_t *head, size_t size) {
    return size >= 4 && (sr_little(head, 4) & 0xe0ffffff) == 0x00088b1f;
}

/* It may start with a skippable frame, as pzstd's does. */
static bool is_zstd(const uint8_t *head, size_t size) {
    return size >= 4 && (sr_little(head, 4) == 0xfd2fb528 || sr_little(head, 4) >> 4 == 0x184d2a5);
}

static bool is_xz(const uint8_t *head, size_t size) {
    return size >= MAGIC_BYTES && memcmp(head, "\3757zXZ\0", 6) == 0;
}

static bool is_bzip2(const uint8_t *head, size_t size) {
    return size >= MAGIC_BYTES && memcmp(head, "BZh", 3) == 0 && memcmp(head + 4, "1AY&SY", 6) == 0;
}

static bool is_lz4(const uint8_t *head, size_t size) {
    return size >= MAGIC_BYTES && sr_little(head, 4) == 0x184d2204 && head[4] >> 6 == 1;
}

/* Those without endings are here because they would pass for raw numbers. */
static const sr_compression table[] = {
    {.name = "none"},
    {"gzip", {".gz", ".bgz"}, is_gzip, .codec = &sr_codec_gzip},
    {"zlib", {".zz"}, .codec = &sr_codec_zlib},
#if SR_HAVE_ZSTD
    {"zstd", {".zst"}, is_zstd, .codec = &sr_codec_zstd},
#else
    {"zstd", {".zst"}, is_zstd, .cure = "build with libzstd, as this build has no zstd"},
#endif
    {"xz", .probe = is_xz, .cure = "give --compression none"},
    {"bzip2", .probe = is_bzip2, .cure = "give --compression none"},
    {"lz4", .probe = is_lz4, .cure = "give --compression none"},
};
static const sr_compression *const none = table, *const table_end = table + sizeof table / sizeof *table;

bool sr_compression_named(const char *name, const sr_compression **compression, sr_error *error) {
    char names[128] = "auto";
    *compression = NULL;
    for (const sr_compression *row = table; row < table_end && (row == none || row->endings[0]); row++) {
        stpcpy(stpcpy(strchr(names, '\0'), "|"), row->name);
        if (strcmp(name, row->name) == 0)
            *compression = row;
    }
    return *compression || strcmp(name, "auto") == 0 ||
           SR_FAIL(error, "--compression: '%s' is none of %s", name, names);
}

static bool ends_with(const char *name, size_t length, const char *ending) {
    size_t own = strlen(ending);
    return length >= own && strncasecmp(name + length - own, ending, own) == 0;
}

/* `stem` is the length of the name without that ending. */
static const sr_compression *by_ending(const char *name, size_t *stem) {
    *stem = strlen(name);
    for (const sr_compression *row = table; row < table_end; row++)
        for (size_t i = 0; i < sizeof row->endings / sizeof *row->endings && row->endings[i]; i++)
            if (ends_with(name, *stem, row->endings[i])) {
                *stem -= strlen(row->endings[i]);
                return row;
            }
    return none;
}

size_t sr_uncompressed_length(const char *name) {
    size_t stem;
    by_ending(name, &stem);
    return stem;
}

bool sr_has_ending(const char *name, const char *ending) {
    return ends_with(name, sr_uncompressed_length(name), ending);
}

/* A file that is too short to show its magic number is taken at its name, and so is found to be cut. */
static const sr_compression *guess(sr_source *source, const sr_compression *named, sr_error *error) {
    size_t got;
    const uint8_t *head = sr_source_peek(source, MAGIC_BYTES, &got, error);
    if (!head)
        return NULL;
    for (const sr_compression *row = table; row < table_end; row++)
        if (row->probe && row->probe(head, got))
            return row;
    bool may_be_cut = got == 0 || (got < 4 && (*head == 0x1f || *head == 0x28));
    if (!named->probe || may_be_cut)
        return named;
    sr_say(SR_NOTICE, "%s: despite its name it is not compressed, so it is read as it is", source->name);
    return none;
}

static sr_stream *open_decoder(sr_source *source, void *context, sr_error *error) {
    const sr_codec *codec = *(const sr_codec **)context;
    if (sr_decodes_on_device(source))
        return codec->on_device->open_stream(source, codec, error);
    return sr_unpack(source, codec, 0, SR_UNKNOWN, error);
}

const sr_codec *sr_codec_of(const sr_source *source) {
    const sr_stream_source *stream = (const sr_stream_source *)source;
    return source->kind == &sr_stream_kind && stream->open == open_decoder ? *(const sr_codec **)stream->context : NULL;
}

static sr_source *unwrap(sr_sources *owner, sr_source *packed, const sr_compression *row, sr_error *error) {
    if (row == none)
        return packed;
    if (!row->codec) {
        sr_error_set(error, SR_BAD_INPUT, "%s: this is %s data; pipe it in from '%s -dc', or %s", packed->name,
                     row->name, row->name, row->cure);
        return NULL;
    }
    const sr_codec **context = sr_new(1, sizeof(sr_codec *), error);
    if (!context)
        return NULL;
    *context = row->codec;
    sr_source *source = sr_sources_keep(owner, sr_source_decoding(packed, open_decoder, context, error), error);
    if (!source)
        return NULL;
    source->is_compressed = true;
    source->suits_device = row->codec->on_device != NULL;
    return source;
}

sr_source *sr_decompressed(sr_sources *owner, sr_source *file, const sr_compression *stated, sr_error *error) {
    if (stated)
        return unwrap(owner, file, stated, error);
    size_t stem;
    const sr_compression *named = by_ending(file->name, &stem);
    sr_source *source = file;
    for (int layers = 0; layers <= MOST_LAYERS; layers++, named = none) {
        const sr_compression *found = guess(source, named, error);
        source = found ? unwrap(owner, source, found, error) : NULL;
        if (!source || found == none)
            return source;
    }
    sr_error_set(error, SR_BAD_INPUT, "%s: it is compressed more than %d times over; unpack it first", file->name,
                 MOST_LAYERS);
    return NULL;
}
