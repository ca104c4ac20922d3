/* Deflate: bare as in a zip, as a zlib stream, and as gzip members, of which BGZF's state their size. */
#include <stdlib.h>
#define ZLIB_CONST
#include <zlib.h>
#if SR_HAVE_LIBDEFLATE
#include <libdeflate.h>
#endif

#include "base/common.h"
#include "base/memory.h"
#include "base/thread_pool.h"
#include "base/tuning.h"
#include "codec/framing.h"

enum { LEAST_MEMBER = 20, HEADER_BYTES = 10, MOST_STEP = 1 << 30 };

static const char member_start[3] = {0x1f, (char)0x8b, 8};

static void *start_inflating(int window_bits) {
    z_stream *z = calloc(1, sizeof *z);
    if (z && inflateInit2(z, window_bits) == Z_OK)
        return z;
    free(z);
    return NULL;
}

static void *start_gzip(void) {
    return start_inflating(16 + MAX_WBITS);
}

static void *start_zlib(void) {
    return start_inflating(MAX_WBITS);
}

static void *start_deflate(void) {
    return start_inflating(-MAX_WBITS);
}

static const char *step(void *decoder, sr_flow *flow) {
    z_stream *z = decoder;
    z->next_in = flow->from;
    z->avail_in = (uInt)sr_min(flow->size, MOST_STEP);
    z->next_out = flow->to;
    z->avail_out = (uInt)sr_min(flow->room, MOST_STEP);
    int result = inflate(z, Z_NO_FLUSH);
    *flow = (sr_flow){z->next_in, z->next_out, flow->size - (size_t)(z->next_in - flow->from),
                      flow->room - (size_t)(z->next_out - flow->to), result == Z_STREAM_END};
    if (flow->piece_ended)
        inflateReset(z);
    if (result == Z_OK || result == Z_STREAM_END || result == Z_BUF_ERROR)
        return NULL;
    return z->msg ? z->msg : zError(result);
}

static void stop(void *decoder) {
    inflateEnd(decoder);
    free(decoder);
}

/* Other members do not state their size, so look for the next header. With its flags, level and system, random bytes
 * pass for one about once in 2^37. */
static size_t next_header(const uint8_t *bytes, size_t size) {
    for (size_t at = LEAST_MEMBER; at + HEADER_BYTES <= size; at++) {
        const uint8_t *found = memchr(bytes + at, member_start[0], size - HEADER_BYTES + 1 - at);
        if (!found)
            break;
        at = (size_t)(found - bytes);
        if (memcmp(found, member_start, sizeof member_start) == 0 && found[3] < 32 &&
            (found[8] == 0 || found[8] == 2 || found[8] == 4) && (found[9] < 20 || found[9] == 255))
            return at;
    }
    return 0;
}

static size_t measure_member(const uint8_t *bytes, size_t size, bool last, uint64_t *room) {
    size_t length = sr_bgzf_size(bytes, size);
    if (!length)
        length = next_header(bytes, size);
    if (!length && last)
        length = size;
    if (length < LEAST_MEMBER || length > size)
        return 0;
    *room = sr_min(sr_little(bytes + length - 4, 4), (uint64_t)length * SR_DEFLATE_RATIO);
    return length;
}

#if SR_HAVE_LIBDEFLATE
static bool decode_whole(sr_flow *flow, __typeof__(libdeflate_gzip_decompress_ex) *decompress) {
    struct libdeflate_decompressor *decoder = libdeflate_alloc_decompressor();
    size_t used = 0, made = 0;
    bool sound = decoder &&
                 decompress(decoder, flow->from, flow->size, flow->to, flow->room, &used, &made) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(decoder);
    flow->room -= made;
    return sound && used == flow->size;
}

static bool decode_gzip(sr_flow *flow) {
    return decode_whole(flow, libdeflate_gzip_decompress_ex);
}

static bool decode_deflate(sr_flow *flow) {
    return decode_whole(flow, libdeflate_deflate_decompress_ex);
}

static uint32_t serial_crc(const void *data, size_t size) {
    return libdeflate_crc32(0, data, size);
}
#else
#define decode_gzip NULL
#define decode_deflate NULL

static uint32_t serial_crc(const void *data, size_t size) {
    return (uint32_t)crc32_z(0, data, size);
}
#endif

const sr_codec sr_codec_gzip = {"gzip",         true,        start_gzip,     step,           stop,
                                measure_member, decode_gzip, sr_bgzf_remark, SR_FRAMING_GZIP};
const sr_codec sr_codec_zlib = {"zlib", false, start_zlib, step, stop, NULL, NULL, NULL, SR_FRAMING_ZLIB};
const sr_codec sr_codec_deflate = {"deflated", false,          start_deflate, step,           stop,
                                   NULL,       decode_deflate, NULL,          SR_FRAMING_BARE};

typedef struct {
    const char *data;
    size_t size, piece;
    uint32_t crc[64];
} checksum;

static size_t piece_size(const checksum *job, uint64_t index) {
    return sr_min(job->piece, job->size - index * job->piece);
}

static void check_piece(void *context, uint64_t index) {
    checksum *job = context;
    job->crc[index] = serial_crc(job->data + index * job->piece, piece_size(job, index));
}

uint32_t sr_crc32(uint32_t crc, const void *data, size_t size) {
    checksum job = {.data = data, .size = size};
    job.piece = sr_max(SR_CRC_PIECE, sr_divide_up(size, sizeof job.crc / sizeof *job.crc));
    uint64_t count = sr_divide_up(size, job.piece);
    sr_parallel(count, check_piece, &job);
    for (uint64_t i = 0; i < count; i++)
        crc = (uint32_t)crc32_combine(crc, job.crc[i], (z_off_t)piece_size(&job, i));
    return crc;
}
