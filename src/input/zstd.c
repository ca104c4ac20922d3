/* Zstandard frames. */
#include "input/codec.h"

#if SR_HAVE_ZSTD
#define ZSTD_STATIC_LINKING_ONLY /* for ZSTD_decompressBound, which the shared library has exported since 1.4.0 */
#include <zstd.h>
#include <zstd_errors.h>

/* A frame's header alone sets the size of the decoder's window, so the library's limit of 128 MiB stays. */
static void *start(void) {
    return ZSTD_createDCtx();
}

static const char *step(void *decoder, sr_flow *flow) {
    ZSTD_inBuffer in = {flow->from, flow->size, 0};
    ZSTD_outBuffer out = {flow->to, flow->room, 0};
    size_t result = ZSTD_decompressStream(decoder, &out, &in);
    *flow = (sr_flow){flow->from + in.pos, flow->to + out.pos, flow->size - in.pos, flow->room - out.pos, result == 0};
    if (ZSTD_getErrorCode(result) == ZSTD_error_frameParameter_windowTooLarge)
        return "or its window is past the limit of 128 MiB: then pipe it in from 'zstd -dc --long=31'";
    return ZSTD_isError(result) ? ZSTD_getErrorName(result) : NULL;
}

static void stop(void *decoder) {
    ZSTD_freeDCtx(decoder);
}

static size_t measure_frame(const uint8_t *bytes, size_t size, bool last, uint64_t *room) {
    (void)last;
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

const sr_codec sr_codec_zstd = {"zstd", false, start, step, stop, measure_frame, decode_frame, NULL};
#endif
