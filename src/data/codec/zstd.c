/* Zstandard frames. */
#include "data/codec/codec.h"

#if SR_HAVE_ZSTD
#define ZSTD_STATIC_LINKING_ONLY /* for ZSTD_decompressBound, which the shared library has exported since 1.4.0 */
#include <stdlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "base/common.h"
#include "base/memory.h"
#include "base/tuning.h"
#include "data/codec/lz/pieces.h"
#include "data/codec/lz/zstd_stream.h"
#include "data/codec/xxh64.h"

enum { FLAGS_AT = 4, HAS_CHECKSUM = 4, CHECKSUM_BYTES = 4 };
enum { HASHED_SLICE = SR_TUNED(1 << 20, 300) }; /* of output: long beside the time that waking a thread takes */

typedef struct {
    ZSTD_DCtx *context;
    bool in_frame;
    unsigned long long stated, made; /* bytes of this frame; the first may be one of the library's marks */

    bool hashes; /* this frame, on another thread, where the library would do it on this one */
    sr_xxh64 hash;
    uint32_t last_input; /* its last four bytes */
    sr_loop hashing;
    const uint8_t *slice;
    size_t slice_size;
} decoder;

/* The caller holds the window to its own limit. */
static void *start(void) {
    decoder *self = calloc(1, sizeof *self);
    if (self && (self->context = ZSTD_createDCtx())) {
        ZSTD_DCtx_setParameter(self->context, ZSTD_d_windowLogMax, ZSTD_WINDOWLOG_MAX);
        return self;
    }
    free(self);
    return NULL;
}

/* False if the library is too old to do that. */
static bool leave_out_checksum(ZSTD_DCtx *context, bool leaves_out) {
#ifdef ZSTD_d_forceIgnoreChecksum
    return !ZSTD_isError(ZSTD_DCtx_setParameter(context, ZSTD_d_forceIgnoreChecksum, leaves_out)) && leaves_out;
#else
    (void)context, (void)leaves_out;
    return false;
#endif
}

static void start_frame(decoder *self, const sr_flow *flow) {
    bool has_checksum =
        flow->size > FLAGS_AT && sr_little(flow->from, 4) == ZSTD_MAGICNUMBER && flow->from[FLAGS_AT] & HAS_CHECKSUM;
    *self = (decoder){self->context, true, ZSTD_getFrameContentSize(flow->from, flow->size), .hash = sr_xxh64_start()};
    self->hashes = leave_out_checksum(self->context, has_checksum && sr_threads() > 1);
}

static void hash_slice(void *context, uint64_t index) {
    decoder *self = context;
    (void)index;
    sr_xxh64_add(&self->hash, self->slice, self->slice_size);
}

/* A slice is hashed while the next is decoded. */
static size_t decode_and_hash(decoder *self, ZSTD_outBuffer *out, ZSTD_inBuffer *in) {
    const size_t room = out->size;
    size_t result;
    for (bool goes_on = true; goes_on;) {
        const size_t first = out->pos;
        out->size = sr_min(room, first + HASHED_SLICE);
        result = ZSTD_decompressStream(self->context, out, in);
        goes_on = result && !ZSTD_isError(result) && out->pos == out->size && out->pos < room;
        sr_loop_wait(&self->hashing);
        self->slice = (uint8_t *)out->dst + first;
        self->slice_size = out->pos - first;
        if (goes_on)
            sr_loop_start(&self->hashing, 1, hash_slice, self);
    }
    hash_slice(self, 0);
    for (size_t at = in->pos - sr_min(in->pos, CHECKSUM_BYTES); at < in->pos; at++)
        self->last_input = self->last_input >> 8 | (uint32_t)((const uint8_t *)in->src)[at] << 24;
    return result;
}

/* Step by step, libzstd 1.5.4 does not hold a frame to its stated size if the last block is empty. */
static const char *check_frame(const decoder *self) {
    if (self->stated < ZSTD_CONTENTSIZE_ERROR && self->made != self->stated)
        return "a frame is not of its stated size";
    return self->hashes && (uint32_t)sr_xxh64_end(&self->hash) != self->last_input ? SR_WRONG_CHECKSUM : NULL;
}

static const char *step(void *state, sr_flow *flow) {
    decoder *self = state;
    if (!self->in_frame)
        start_frame(self, flow);
    ZSTD_inBuffer in = {flow->from, flow->size, 0};
    ZSTD_outBuffer out = {flow->to, flow->room, 0};
    size_t result = self->hashes ? decode_and_hash(self, &out, &in) : ZSTD_decompressStream(self->context, &out, &in);
    *flow = (sr_flow){flow->from + in.pos, flow->to + out.pos, flow->size - in.pos, flow->room - out.pos, result == 0};
    self->made += out.pos;
    self->in_frame = result != 0;
    if (ZSTD_getErrorCode(result) == ZSTD_error_checksum_wrong)
        return SR_WRONG_CHECKSUM;
    return ZSTD_isError(result) ? ZSTD_getErrorName(result) : result == 0 ? check_frame(self) : NULL;
}

static void stop(void *state) {
    ZSTD_freeDCtx(((decoder *)state)->context);
    free(state);
}

static size_t measure_frame(const uint8_t *bytes, size_t size, uint64_t *room) {
    size_t length = ZSTD_findFrameCompressedSize(bytes, size);
    if (ZSTD_isError(length))
        return 0;
    *room = ZSTD_decompressBound(bytes, length);
    return length;
}

static bool decode_frame(sr_flow *flow) {
    size_t made = ZSTD_decompress(flow->to, flow->room, flow->from, flow->size);
    if (ZSTD_isError(made))
        return false;
    flow->room -= made;
    return true;
}

/* RFC 8878, 3.1.1.1. The library keeps no more than the frame's content, where that is stated. */
static uint64_t window_of_frame(const uint8_t *bytes, size_t size) {
    enum { WINDOW = 5, SINGLE_SEGMENT = 32 };
    if (size <= WINDOW || sr_little(bytes, 4) != ZSTD_MAGICNUMBER)
        return 0;
    uint64_t content = ZSTD_getFrameContentSize(bytes, size);
    if (bytes[FLAGS_AT] & SINGLE_SEGMENT)
        return content < ZSTD_CONTENTSIZE_ERROR ? content : 0;
    return sr_min(content, (uint64_t)(8 + bytes[WINDOW] % 8) << (7 + bytes[WINDOW] / 8));
}

static const sr_device_codec on_device = {sr_unzstd_on_device, sr_open_zstd_pieces,
                                          .memory_a_byte = SR_LZ_MEMORY_A_BYTE};

const sr_codec sr_codec_zstd = {"zstd",
                                SR_NOT_DEFLATE,
                                start,
                                step,
                                stop,
                                decode_frame,
                                &on_device,
                                measure_frame,
                                window_of_frame,
                                UINT64_C(1) << ZSTD_WINDOWLOG_MAX};
#endif
