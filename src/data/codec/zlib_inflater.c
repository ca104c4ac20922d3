#include "data/codec/zlib_inflater.h"

#include <stdlib.h>
#define ZLIB_CONST
#include <zlib.h>

#include "base/common.h"

enum { MOST_STEP = 1 << 30, GZIP_WINDOW_BITS = 16 + MAX_WBITS };
enum { UNUSED_BITS = 7, IN_LAST_BLOCK = 64, AT_BOUNDARY = 128 }; /* of z_stream's data_type */

struct sr_zlib_inflater {
    z_stream z;
    uint64_t offset; /* of the next byte of input */
    int skipped;     /* bits of that byte that lie before the start */
    bool in_header;
};

sr_zlib_inflater *sr_zlib_new(void) {
    sr_zlib_inflater *self = calloc(1, sizeof *self);
    if (self && inflateInit2(&self->z, -MAX_WBITS) == Z_OK)
        return self;
    free(self);
    return NULL;
}

void sr_zlib_free(sr_zlib_inflater *self) {
    if (self)
        inflateEnd(&self->z);
    free(self);
}

bool sr_zlib_start(sr_zlib_inflater *self, uint64_t bit, const uint8_t *window, size_t window_size) {
    self->offset = bit / 8;
    self->skipped = (int)(bit % 8);
    self->in_header = false;
    inflateReset2(&self->z, -MAX_WBITS);
    return window_size == 0 || inflateSetDictionary(&self->z, window, (uInt)window_size) == Z_OK;
}

void sr_zlib_start_member(sr_zlib_inflater *self, sr_framing framing, uint64_t offset) {
    self->offset = offset;
    self->skipped = 0;
    self->in_header = true;
    inflateReset2(&self->z, framing == SR_FRAMING_GZIP ? GZIP_WINDOW_BITS : MAX_WBITS);
}

static void advance(sr_zlib_inflater *self, sr_flow *flow, size_t used) {
    flow->from += used;
    flow->size -= used;
    self->offset += used;
}

const char *sr_zlib_step(sr_zlib_inflater *self, sr_flow *flow, sr_block_boundary *boundary) {
    z_stream *z = &self->z;
    uint8_t nowhere;
    *boundary = (sr_block_boundary){0};
    if (self->skipped && flow->size) {
        inflatePrime(z, 8 - self->skipped, *flow->from >> self->skipped);
        self->skipped = 0;
        advance(self, flow, 1);
    }
    uInt size = (uInt)sr_min(flow->size, MOST_STEP), room = (uInt)sr_min(flow->room, MOST_STEP);
    z->next_in = flow->from;
    z->avail_in = size;
    z->next_out = room ? flow->to : &nowhere;
    z->avail_out = room;
    int result = inflate(z, Z_BLOCK);
    z->next_out = NULL;
    if (size)
        advance(self, flow, size - z->avail_in);
    if (room) {
        flow->to += room - z->avail_out;
        flow->room -= room - z->avail_out;
    }
    if (result != Z_OK && result != Z_BUF_ERROR)
        return z->msg ? z->msg : zError(result);
    if (!(z->data_type & AT_BOUNDARY))
        return NULL;
    *boundary = (sr_block_boundary){true, (z->data_type & IN_LAST_BLOCK) != 0,
                                    self->offset * 8 - (uint64_t)(z->data_type & UNUSED_BITS)};
    if (self->in_header)
        sr_zlib_start(self, boundary->bit, NULL, 0);
    return NULL;
}

bool sr_zlib_advance(sr_zlib_inflater *self, sr_flow *flow, sr_block_boundary *boundary, const sr_codec *codec,
                     const char *name, sr_error *error) {
    const sr_flow before = *flow;
    const char *wrong = sr_zlib_step(self, flow, boundary);
    if (wrong)
        return sr_fail_damaged(codec, name, self->offset, wrong, error);
    bool is_stuck = flow->size == before.size && flow->room == before.room && !boundary->reached;
    return !is_stuck || sr_fail_cut_short(codec, name, error);
}

uint64_t sr_zlib_offset(const sr_zlib_inflater *self) {
    return self->offset;
}

/* A bit at a time, because it neither starts nor ends on a byte's boundary. */
void sr_zlib_replay_header(sr_zlib_inflater *self, const uint8_t *header, uint32_t first_bit, uint32_t end_bit) {
    sr_block_boundary boundary;
    for (uint32_t bit = first_bit; bit < end_bit; bit++) {
        inflatePrime(&self->z, 1, header[bit / 8] >> bit % 8 & 1);
        sr_zlib_step(self, &(sr_flow){0}, &boundary);
    }
}

size_t sr_zlib_window(sr_zlib_inflater *self, uint8_t window[SR_DEFLATE_WINDOW]) {
    uInt size = 0;
    inflateGetDictionary(&self->z, window, &size);
    return size;
}
