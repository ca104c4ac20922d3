/* Zstandard frames. */
#include "input/codec.h"

#if SR_HAVE_ZSTD
#define ZSTD_STATIC_LINKING_ONLY /* for ZSTD_decompressBound, which the shared library has exported since 1.4.0 */
#include <zstd.h>

#include "base/system.h"
#include "exact/portable.h"

/* `zstd --long=31` writes windows past the library's default limit. They are taken if a quarter of memory holds them.
 */
static void *start(void) {
    ZSTD_DCtx *decoder = ZSTD_createDCtx();
    uint64_t affordable = (uint64_t)sr_bit_length(sr_usable_memory() / 8);
    if (decoder && affordable > ZSTD_WINDOWLOG_LIMIT_DEFAULT)
        ZSTD_DCtx_setParameter(decoder, ZSTD_d_windowLogMax, (int)sr_min(affordable, ZSTD_WINDOWLOG_MAX));
    return decoder;
}

static const char *step(void *decoder, sr_flow *flow) {
    ZSTD_inBuffer in = {flow->from, flow->size, 0};
    ZSTD_outBuffer out = {flow->to, flow->room, 0};
    size_t result = ZSTD_decompressStream(decoder, &out, &in);
    *flow = (sr_flow){flow->from + in.pos, flow->to + out.pos, flow->size - in.pos, flow->room - out.pos, result == 0};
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
