/* Zstandard frames. */
#include "data/codec/codec.h"

#if SR_HAVE_ZSTD
#define ZSTD_STATIC_LINKING_ONLY /* for ZSTD_decompressBound, which the shared library has exported since 1.4.0 */
#include <stdlib.h>
#include <zstd.h>

#include "base/common.h"
#include "base/memory.h"
#include "data/codec/lz/pieces.h"
#include "data/codec/lz/zstd_stream.h"

typedef struct {
    ZSTD_DCtx *context;
    bool in_frame;
    unsigned long long stated, made; /* bytes of this frame; the first may be one of the library's marks */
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

/* Step by step, libzstd 1.5.4 does not hold a frame to its stated size if the last block is empty. */
static const char *step(void *state, sr_flow *flow) {
    decoder *self = state;
    if (!self->in_frame)
        *self = (decoder){self->context, true, ZSTD_getFrameContentSize(flow->from, flow->size), 0};
    ZSTD_inBuffer in = {flow->from, flow->size, 0};
    ZSTD_outBuffer out = {flow->to, flow->room, 0};
    size_t result = ZSTD_decompressStream(self->context, &out, &in);
    *flow = (sr_flow){flow->from + in.pos, flow->to + out.pos, flow->size - in.pos, flow->room - out.pos, result == 0};
    self->made += out.pos;
    self->in_frame = result != 0;
    if (result == 0 && self->stated < ZSTD_CONTENTSIZE_ERROR && self->made != self->stated)
        return "a frame is not of its stated size";
    return ZSTD_isError(result) ? ZSTD_getErrorName(result) : NULL;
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
    enum { DESCRIPTOR = 4, WINDOW = 5, SINGLE_SEGMENT = 32 };
    if (size <= WINDOW || sr_little(bytes, 4) != ZSTD_MAGICNUMBER)
        return 0;
    uint64_t content = ZSTD_getFrameContentSize(bytes, size);
    if (bytes[DESCRIPTOR] & SINGLE_SEGMENT)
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
