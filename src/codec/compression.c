#include "codec/compression.h"

#include <strings.h>

#include "codec/decoder.h"
#include "formats/header_tokens.h"

enum { MOST_LAYERS = 4, MAGIC_BYTES = 10 };

static const struct {
    const char *ending;
    sr_compression compression;
} endings[] = {{".gz", SR_PACKED_GZIP}, {".bgz", SR_PACKED_GZIP}, {".zst", SR_PACKED_ZSTD}, {".zz", SR_PACKED_ZLIB}};

static bool ends_with(const char *name, size_t length, const char *ending) {
    size_t own = strlen(ending);
    return length >= own && strncasecmp(name + length - own, ending, own) == 0;
}

/* `stem` is the length of the name without that ending. */
static sr_compression named_compression(const char *name, size_t *stem) {
    *stem = strlen(name);
    for (size_t i = 0; i < sizeof endings / sizeof *endings; i++)
        if (ends_with(name, *stem, endings[i].ending)) {
            *stem -= strlen(endings[i].ending);
            return endings[i].compression;
        }
    return SR_PACKED_NONE;
}

bool sr_has_ending(const char *name, const char *ending) {
    size_t stem;
    named_compression(name, &stem);
    return ends_with(name, stem, ending);
}

/* zstd data may start with a skippable frame, as pzstd's does. */
static sr_compression sniff(const uint8_t *head, size_t size) {
    uint64_t magic = size >= 4 ? sr_little(head, 4) : 0;
    if ((magic & 0xe0ffffff) == 0x00088b1f)
        return SR_PACKED_GZIP;
    return magic == 0xfd2fb528 || magic >> 4 == 0x184d2a5 ? SR_PACKED_ZSTD : SR_PACKED_NONE;
}

/* These would pass for raw numbers. */
static const char *foreign_compressor(const uint8_t *head, size_t size) {
    if (size < MAGIC_BYTES)
        return NULL;
    if (memcmp(head, "\3757zXZ\0", 6) == 0)
        return "xz";
    if (memcmp(head, "BZh", 3) == 0 && memcmp(head + 4, "1AY&SY", 6) == 0)
        return "bzip2";
    return sr_little(head, 4) == 0x184d2204 && head[4] >> 6 == 1 ? "lz4" : NULL;
}

/* A file that is too short to show its magic number is taken at its name, and so is found to be cut. */
static bool guess(sr_source *source, sr_compression named, sr_compression *compression, sr_error *error) {
    size_t got;
    const uint8_t *head = sr_source_peek(source, MAGIC_BYTES, &got, error);
    if (!head)
        return false;
    const char *tool = foreign_compressor(head, got);
    if (tool)
        return SR_FAIL(error, "%s: this is %s data; pipe it in from '%s -dc', or give --compression none", source->name,
                       tool, tool);
    *compression = sniff(head, got);
    bool may_be_cut = got == 0 || (got < 4 && (*head == 0x1f || *head == 0x28));
    if (*compression == SR_PACKED_NONE && (named == SR_PACKED_ZLIB || may_be_cut))
        *compression = named;
    if (*compression == SR_PACKED_NONE && named != SR_PACKED_NONE)
        sr_say(SR_NOTICE, "%s: despite its name it is not compressed, so it is read as it is", source->name);
    return true;
}

static sr_stream *open_gzip(sr_source *source, sr_error *error) {
    return sr_unpack(source, &sr_codec_gzip, 0, SR_UNKNOWN, error);
}

static sr_stream *open_zlib(sr_source *source, sr_error *error) {
    return sr_unpack(source, &sr_codec_zlib, 0, SR_UNKNOWN, error);
}

static sr_stream *open_zstd(sr_source *source, sr_error *error) {
#if SR_HAVE_ZSTD
    return sr_unpack(source, &sr_codec_zstd, 0, SR_UNKNOWN, error);
#else
    sr_error_set(error, SR_BAD_INPUT, "%s: this build has no zstd; pipe it in from 'zstd -dc', or build with libzstd",
                 source->name);
    return NULL;
#endif
}

static sr_source *unwrap(sr_store *store, sr_source *packed, sr_compression compression, sr_error *error) {
    static sr_stream_opener *const openers[] = {
        [SR_PACKED_GZIP] = open_gzip, [SR_PACKED_ZLIB] = open_zlib, [SR_PACKED_ZSTD] = open_zstd};
    if (compression == SR_PACKED_NONE)
        return packed;
    sr_source *source = sr_store_keep(store, sr_source_decoding(packed, openers[compression], NULL, error), error);
    if (source)
        source->is_packed = true;
    return source;
}

sr_source *sr_decompressed(sr_store *store, sr_source *file, sr_compression compression, sr_error *error) {
    if (compression != SR_PACKED_AUTO)
        return unwrap(store, file, compression, error);
    size_t stem;
    sr_compression named = named_compression(file->name, &stem);
    sr_source *source = file;
    for (int layers = 0; layers <= MOST_LAYERS; layers++, named = SR_PACKED_NONE) {
        if (!guess(source, named, &compression, error) || !(source = unwrap(store, source, compression, error)))
            return NULL;
        if (compression == SR_PACKED_NONE)
            return source;
    }
    sr_error_set(error, SR_BAD_INPUT, "%s: it is compressed more than %d times over; unpack it first", file->name,
                 MOST_LAYERS);
    return NULL;
}
