/* Deflate: bare as in a zip, as a zlib stream, and as gzip members. These decode a piece alone;
 * inflate_stream.c is for whole inputs. */
#include <stdlib.h>
#define ZLIB_CONST
#include <zlib.h>

#include "base/common.h"
#include "data/codec/device_members.h"
#include "data/codec/device_stream.h"
#include "data/codec/framing.h"
#include "data/codec/inflater.h"

enum { MOST_STEP = 1 << 30 };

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

static bool decode_whole(sr_framing framing, sr_flow *flow) {
    sr_member_header header = sr_parse_member_header(framing, flow->from, flow->size);
    if (header.status != SR_HEADER_WHOLE)
        return false;
    sr_packed packed = {flow->from, 0, flow->size};
    sr_symbols output = {flow->to, flow->to, flow->to + flow->room, false};
    sr_inflater inflater = {.bit = header.size * 8};
    while (inflater.stage != SR_AT_TRAILER)
        if (sr_inflate_block(&inflater, &packed, &output) != SR_BLOCK_ENDED)
            return false;
    size_t trailer = sr_divide_up(inflater.bit, 8), made = (size_t)(output.next - flow->to);
    if (trailer + sr_trailer_size(framing) != flow->size ||
        sr_check_trailer(framing, flow->from + trailer, sr_checksum_of(framing, flow->to, made)))
        return false;
    flow->room -= made;
    return true;
}

static bool decode_gzip(sr_flow *flow) {
    return decode_whole(SR_FRAMING_GZIP, flow);
}

static bool decode_zlib(sr_flow *flow) {
    return decode_whole(SR_FRAMING_ZLIB, flow);
}

static bool decode_deflate(sr_flow *flow) {
    return decode_whole(SR_FRAMING_BARE, flow);
}

/* A byte takes a symbol of two bytes, and its place in the output. */
static const sr_device_codec on_device = {sr_inflate_on_device, sr_open_device_members, .memory_a_byte = 3};

const sr_codec sr_codec_gzip = {"gzip", SR_FRAMING_GZIP, start_gzip, step, stop, decode_gzip, .on_device = &on_device};
const sr_codec sr_codec_zlib = {"zlib", SR_FRAMING_ZLIB, start_zlib, step, stop, decode_zlib, .on_device = &on_device};
const sr_codec sr_codec_deflate = {"deflated", SR_FRAMING_BARE, start_deflate, step, stop, .decode = decode_deflate};
