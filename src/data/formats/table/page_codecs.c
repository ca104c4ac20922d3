#include "data/formats/table/page_codecs.h"

#include <limits.h>
#if SR_HAVE_LZ4
#include <lz4.h>
#include <lz4frame.h>
#endif
#if SR_HAVE_SNAPPY
#include <snappy-c.h>
#endif

#include "data/array/chunk_filters.h"

typedef bool decoder(const uint8_t *from, size_t stored, void *to, size_t size);

static bool undo_filter(const char *name, const uint8_t *from, size_t stored, void *to, size_t size) {
    sr_filter_job job = {from, stored, to, size, 0};
    return !sr_filter_named(name)->undo(&job) && job.size == size;
}

static bool undo_gzip(const uint8_t *from, size_t stored, void *to, size_t size) {
    return undo_filter(stored && *from == 0x1f ? "gzip" : "zlib", from, stored, to, size);
}

#if SR_HAVE_ZSTD
static bool undo_zstd(const uint8_t *from, size_t stored, void *to, size_t size) {
    return undo_filter("zstd", from, stored, to, size);
}
#else
#define undo_zstd NULL
#endif

#if SR_HAVE_SNAPPY
static bool undo_snappy(const uint8_t *from, size_t stored, void *to, size_t size) {
    size_t made = size;
    return snappy_uncompress((const char *)from, stored, to, &made) == SNAPPY_OK && made == size;
}
#else
#define undo_snappy NULL
#endif

#if SR_HAVE_LZ4
static bool undo_lz4_block(const uint8_t *from, size_t stored, void *to, size_t size) {
    return stored <= INT_MAX && size <= INT_MAX &&
           LZ4_decompress_safe((const char *)from, to, (int)stored, (int)size) == (int)size;
}

static bool undo_lz4_frames(const uint8_t *from, size_t stored, void *to, size_t size) {
    const LZ4F_decompressOptions_t options = {.stableDst = 1};
    LZ4F_dctx *context;
    if (LZ4F_isError(LZ4F_createDecompressionContext(&context, LZ4F_VERSION)))
        return false;
    size_t awaited = 1, done = 0;
    for (size_t used = 1; stored && used; from += used, stored -= used) {
        size_t made = size - done;
        used = stored;
        awaited = LZ4F_decompress(context, (char *)to + done, &made, from, &used, &options);
        if (LZ4F_isError(awaited))
            break;
        done += made;
    }
    LZ4F_freeDecompressionContext(context);
    return !awaited && !stored && done == size;
}

/* Each block comes after its decoded and its stored size, big-endian. */
static bool undo_hadoop_lz4(const uint8_t *from, size_t stored, char *to, size_t size) {
    while (stored >= 8) {
        uint64_t sizes = __builtin_bswap64(sr_little(from, 8)), made = sizes >> 32, used = (uint32_t)sizes;
        if (used > stored - 8 || made > size || !undo_lz4_block(from + 8, used, to, made))
            return false;
        from += 8 + used, stored -= 8 + used;
        to += made, size -= made;
    }
    return !stored && !size;
}

static bool undo_old_lz4(const uint8_t *from, size_t stored, void *to, size_t size) {
    return undo_hadoop_lz4(from, stored, to, size) || undo_lz4_frames(from, stored, to, size) ||
           undo_lz4_block(from, stored, to, size);
}
#else
#define undo_lz4_block NULL
#define undo_lz4_frames NULL
#define undo_old_lz4 NULL
#endif

static const struct {
    const char *name;
    decoder *undo;
    const char *package; /* NULL if no build has it */
} table[] = {
    [SR_PAGE_SNAPPY] = {"snappy", undo_snappy, "libsnappy-dev"},
    [SR_PAGE_GZIP] = {"gzip", undo_gzip, NULL},
    [SR_PAGE_LZO] = {.name = "LZO"},
    [SR_PAGE_BROTLI] = {.name = "Brotli"},
    [SR_PAGE_OLD_LZ4] = {"LZ4", undo_old_lz4, "liblz4-dev"},
    [SR_PAGE_ZSTD] = {"zstd", undo_zstd, "libzstd-dev"},
    [SR_PAGE_LZ4_BLOCK] = {"LZ4", undo_lz4_block, "liblz4-dev"},
    [SR_PAGE_LZ4_FRAME] = {"LZ4", undo_lz4_frames, "liblz4-dev"},
    [SR_PAGE_UNKNOWN_CODEC] = {.name = "an unknown codec"},
};

bool sr_page_codec_check(sr_page_codec codec, sr_error *error) {
    if (codec == SR_PAGE_STORED || table[codec].undo)
        return true;
    if (table[codec].package)
        return SR_FAIL(error, "this build has no %s; install %s, and build again", table[codec].name,
                       table[codec].package);
    return SR_FAIL(error, "it is compressed with %s, which is not read; write it with zstd, snappy, gzip or LZ4",
                   table[codec].name);
}

const sr_codec *sr_page_codec_on_device(sr_page_codec codec) {
    return codec == SR_PAGE_GZIP || codec == SR_PAGE_ZSTD ? sr_filter_named(table[codec].name)->codec : NULL;
}

bool sr_page_decompress(const sr_page_job *job, sr_page_codec codec, const uint8_t *from, size_t stored, void *to,
                        size_t size) {
    return !size || table[codec].undo(from, stored, to, size) ||
           SR_FAIL(job->error, "its %s data is damaged; fetch or write it again", table[codec].name);
}
