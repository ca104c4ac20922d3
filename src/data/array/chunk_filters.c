#include "data/array/chunk_filters.h"

#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#ifdef __x86_64__
#include <immintrin.h>
#endif

#include "base/memory.h"

static const char too_long[] = "it holds more than a chunk", cut_short[] = "it is cut short",
                  wrong_checksum[] = SR_WRONG_CHECKSUM;

static const char *step_through(const sr_codec *codec, void *decoder, sr_flow *flow) {
    do {
        sr_flow before = *flow;
        const char *fault = codec->step(decoder, flow);
        if (fault)
            return fault;
        if (flow->size == before.size && flow->room == before.room && !flow->piece_ended)
            return flow->size ? too_long : cut_short;
    } while (flow->size || !flow->piece_ended);
    return NULL;
}

/* As in a file, the stepwise decoder alone judges damage. */
static const char *decompress(const sr_codec *codec, sr_filter_job *job) {
    sr_flow start = {job->from, job->to, job->size, job->room, false}, flow = start;
    const char *fault = NULL;
    if (!codec->decode || !codec->decode(&flow)) {
        void *decoder = codec->start();
        if (!decoder)
            return "there is no memory to decode it";
        flow = start;
        fault = step_through(codec, decoder, &flow);
        codec->stop(decoder);
    }
    job->size = job->room - flow.room;
    return fault;
}

static const char *undo_zlib(sr_filter_job *job) {
    return decompress(&sr_codec_zlib, job);
}

static const char *undo_gzip(sr_filter_job *job) {
    return decompress(&sr_codec_gzip, job);
}

#if SR_HAVE_ZSTD
static const char *undo_zstd(sr_filter_job *job) {
    return decompress(&sr_codec_zstd, job);
}
#define prepare_zstd NULL
#define zstd_codec (&sr_codec_zstd)
#else
#define zstd_codec NULL
#define undo_zstd NULL
static bool prepare_zstd(sr_error *error) {
    return SR_FAIL(error, "this build has no zstd; install libzstd-dev, and build again");
}
#endif

/* A control byte below 32 counts literals. Any other has a match's length in its top three bits, 7 meaning that a byte
 * more follows, and the top of its distance in the rest. */
static const char *undo_lzf(sr_filter_job *job) {
    const uint8_t *from = job->from, *end = from + job->size;
    size_t made = 0;
    while (from < end) {
        size_t control = *from++, length = control >> 5, left = (size_t)(end - from);
        if (left < (length == 0 ? control + 1 : length == 7 ? 2 : 1))
            return cut_short;
        length = length == 0 ? control + 1 : length + 2 + (length == 7 ? *from++ : 0);
        if (length > job->room - made)
            return too_long;
        if (control < 32) {
            memcpy(job->to + made, from, length);
            from += length;
            made += length;
            continue;
        }
        size_t distance = ((control & 31) << 8 | *from++) + 1;
        if (distance > made)
            return "a match starts before the chunk does";
        for (; length; length--, made++)
            job->to[made] = job->to[made - distance];
    }
    job->size = made;
    return NULL;
}

#ifdef __x86_64__
/* Each round interleaves the bytes of the first half of the vectors with those of the second. After log2(size) rounds,
 * 16 bytes of each plane have become 16 whole elements. */
SR_INLINE void weave_16(__m128i *rows, const uint8_t *from, size_t count, size_t size) {
    __m128i next[8];
    SR_UNROLL
    for (size_t k = 0; k < size; k++)
        rows[k] = _mm_loadu_si128((const void *)(from + k * count));
    SR_UNROLL
    for (size_t round = 1; round < size; round *= 2) {
        SR_UNROLL
        for (size_t k = 0; k < size / 2; k++) {
            next[2 * k] = _mm_unpacklo_epi8(rows[k], rows[k + size / 2]);
            next[2 * k + 1] = _mm_unpackhi_epi8(rows[k], rows[k + size / 2]);
        }
        SR_UNROLL
        for (size_t k = 0; k < size; k++)
            rows[k] = next[k];
    }
}

/* Both give how many elements they did. */
SR_INLINE size_t weave(uint8_t *to, const uint8_t *from, size_t count, size_t size) {
    size_t done = 0;
    for (__m128i rows[8]; done + 16 <= count; done += 16) {
        weave_16(rows, from + done, count, size);
        SR_UNROLL
        for (size_t k = 0; k < size; k++)
            _mm_storeu_si128((void *)(to + done * size + 16 * k), rows[k]);
    }
    return done;
}

/* Of over 8 bytes, which are taken 8 at a time. The last 8 may overlap those before. */
static size_t weave_records(uint8_t *to, const uint8_t *from, size_t count, size_t size) {
    size_t done = 0;
    for (__m128i rows[8]; done + 16 <= count; done += 16)
        for (size_t next = 0; next < size; next += 8) {
            const size_t plane = sr_min(next, size - 8);
            weave_16(rows, from + plane * count + done, count, 8);
            SR_UNROLL
            for (size_t k = 0; k < 16; k++)
                memcpy(to + (done + k) * size + plane, (const char *)rows + 8 * k, 8);
        }
    return done;
}
#else
#define weave(to, from, count, size) 0
#define weave_records weave
#endif

/* Bytes that make no whole element stay as they are. */
static const char *undo_shuffle(sr_filter_job *job) {
    size_t size = sr_max(1, job->element_size), count = job->size / size;
    if (job->size > job->room)
        return too_long;
    size_t done = size > 8    ? weave_records(job->to, job->from, count, size)
                  : size == 2 ? weave(job->to, job->from, count, 2)
                  : size == 4 ? weave(job->to, job->from, count, 4)
                  : size == 8 ? weave(job->to, job->from, count, 8)
                              : 0;
    for (; done < count; done++)
        for (size_t k = 0; k < size; k++)
            job->to[done * size + k] = job->from[k * count + done];
    memcpy(job->to + count * size, job->from + count * size, job->size - count * size);
    return NULL;
}

/* Modulo 65535, but only 0 gives 0. */
static uint64_t fold(uint64_t sum) {
    return sum ? (sum - 1) % 65535 + 1 : 0;
}

/* Of big-endian 16-bit words. Over 2^20 of them, the sum of sums stays below 2^56. */
static uint32_t fletcher32(const uint8_t *bytes, size_t size) {
    enum { BYTES_A_FOLD = 2 << 20 };
    uint64_t sum = 0, sums = 0;
    for (size_t at = 0; at < size; sum = fold(sum), sums = fold(sums))
        for (size_t end = sr_min(size, at + BYTES_A_FOLD); at < end; at += 2) {
            sum += (uint64_t)bytes[at] << 8 | (at + 1 < size ? bytes[at + 1] : 0);
            sums += sum;
        }
    return (uint32_t)(sums << 16 | sum);
}

/* HDF5 before 1.6.3 wrote each half with its bytes swapped. */
static const char *undo_fletcher32(sr_filter_job *job) {
    if (job->size < 4)
        return cut_short;
    job->size -= 4;
    uint32_t stored = (uint32_t)sr_little(job->from + job->size, 4), found = fletcher32(job->from, job->size);
    return stored == found || stored == ((found & 0xff00ff) << 8 | (found >> 8 & 0xff00ff)) ? NULL : wrong_checksum;
}

static uint32_t crc32c_by_bits(uint32_t crc, const uint8_t *bytes, size_t size) {
    for (size_t i = 0; i < size; i++) {
        crc ^= bytes[i];
        for (int bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (crc & 1 ? 0x82f63b78 : 0);
    }
    return crc;
}

#ifdef __x86_64__
__attribute__((target("sse4.2"))) static uint32_t crc32c_by_words(uint32_t crc, const uint8_t *bytes, size_t size) {
    for (uint64_t word; size >= sizeof word; bytes += sizeof word, size -= sizeof word) {
        memcpy(&word, bytes, sizeof word);
        crc = (uint32_t)_mm_crc32_u64(crc, word);
    }
    return crc32c_by_bits(crc, bytes, size);
}
#endif

static uint32_t crc32c(const uint8_t *bytes, size_t size) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("sse4.2"))
        return ~crc32c_by_words(UINT32_MAX, bytes, size);
#endif
    return ~crc32c_by_bits(UINT32_MAX, bytes, size);
}

static const char *undo_crc32c(sr_filter_job *job) {
    if (job->size < 4)
        return cut_short;
    job->size -= 4;
    return sr_little(job->from + job->size, 4) == crc32c(job->from, job->size) ? NULL : wrong_checksum;
}

static int (*blosc_decompress_ctx)(const void *from, void *to, size_t room, int threads);

static void load_blosc(void) {
    void *library = dlopen("libblosc.so.1", RTLD_NOW | RTLD_LOCAL);
    if (library)
        *(void **)&blosc_decompress_ctx = dlsym(library, "blosc_decompress_ctx");
}

static bool prepare_blosc(sr_error *error) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_blosc);
    return blosc_decompress_ctx || SR_FAIL(error, "blosc needs libblosc.so.1; install the package libblosc-dev");
}

/* The library trusts the two sizes in the header. */
static const char *undo_blosc(sr_filter_job *job) {
    enum { HEADER_BYTES = 16, DECODED_AT = 4, ENCODED_AT = 12 };
    if (job->size < HEADER_BYTES || sr_little(job->from + ENCODED_AT, 4) > job->size)
        return cut_short;
    uint64_t size = sr_little(job->from + DECODED_AT, 4);
    if (size > sr_min(job->room, INT_MAX))
        return too_long;
    job->size = size;
    return blosc_decompress_ctx(job->from, job->to, size, 1) == (int)size ? NULL : "libblosc cannot decode it";
}

static const sr_filter table[] = {
    {"deflate", 1, "zlib", .undo = undo_zlib, .codec = &sr_codec_zlib},
    {"shuffle", 2, "shuffle", .undo = undo_shuffle, .is_shuffle = true},
    {"Fletcher-32", 3, "fletcher32", .undo = undo_fletcher32, .is_checksum = true},
    {"LZF", 32000, NULL, .undo = undo_lzf},
    {"blosc", 32001, "blosc", .undo = undo_blosc, .codec = &sr_codec_blosc, .prepare = prepare_blosc},
    {"zstd", 32015, "zstd", .undo = undo_zstd, .codec = zstd_codec, .prepare = prepare_zstd},
    {"gzip", 0, "gzip", .undo = undo_gzip, .codec = &sr_codec_gzip},
    {"crc32c", 0, "crc32c", .undo = undo_crc32c, .is_checksum = true},
};
static const sr_filter *const table_end = table + sizeof table / sizeof *table;

const sr_filter *sr_filter_numbered(uint32_t hdf5_number) {
    for (const sr_filter *row = table; hdf5_number && row < table_end; row++)
        if (row->hdf5_number == hdf5_number)
            return row;
    return NULL;
}

const sr_filter *sr_filter_named(const char *zarr_name) {
    for (const sr_filter *row = table; row < table_end; row++)
        if (row->zarr_name && strcmp(row->zarr_name, zarr_name) == 0)
            return row;
    return NULL;
}
