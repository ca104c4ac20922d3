#include "data/codec/device_stream.h"

#include "data/codec/device_decoder.h"
#include "data/codec/zlib_inflater.h"

enum { BGZF_HEADER = 64 }; /* enough to tell one */

typedef struct {
    sr_device_stream base;
    sr_members members;
    sr_device_decoder *decoder;
    uint64_t offset; /* of the next member; in a zip, where the only one must end */
    bool in_member, ended;
    sr_zlib_inflater *header_reader;
    uint32_t *crc;
} device_stream;

static const uint8_t *bytes_at(device_stream *self, size_t least, size_t *size, sr_error *error) {
    sr_device_input *input = sr_device_decoder_input(self->decoder);
    return sr_device_input_reach(input, self->offset, least, error) ? sr_window_bytes(input, self->offset, size) : NULL;
}

static bool start_member(device_stream *self, sr_error *error) {
    sr_flow flow = {0};
    if (!(flow.from = bytes_at(self, BGZF_HEADER, &flow.size, error)))
        return false;
    sr_member_starts(&self->members, flow.from, flow.size);
    sr_zlib_start_member(self->header_reader, self->members.codec->framing, self->offset);
    for (sr_block_boundary boundary = {0}; !boundary.reached; self->offset = sr_zlib_offset(self->header_reader))
        if (!(flow.from = bytes_at(self, 1, &flow.size, error)) ||
            !sr_zlib_advance(self->header_reader, &flow, &boundary, self->members.codec, self->members.name, error))
            return false;
    sr_device_decoder_start(self->decoder, self->offset);
    self->in_member = true;
    return true;
}

static bool skip_padding(device_stream *self, sr_error *error) {
    size_t size = 0, zeros = 0;
    do {
        const uint8_t *bytes = bytes_at(self, 1, &size, error);
        if (!bytes)
            return false;
        self->offset += zeros = sr_padding_size(self->members.codec, bytes, size);
    } while (size && zeros == size);
    self->ended = size == 0;
    return !self->ended || sr_members_end(&self->members, error);
}

static bool end_member(device_stream *self, sr_error *error) {
    sr_checksum checksum;
    size_t size, trailer_size = sr_trailer_size(self->members.codec->framing);
    self->offset = sr_device_decoder_end(self->decoder, &checksum);
    const uint8_t *trailer = bytes_at(self, trailer_size, &size, error);
    if (!trailer || !sr_member_ends(&self->members, trailer, size, self->offset, checksum, error))
        return false;
    self->offset += trailer_size;
    self->in_member = false;
    return skip_padding(self, error);
}

static bool read_members(sr_stream *stream, sr_target to, size_t size, size_t *got, sr_error *error) {
    device_stream *self = (device_stream *)stream;
    for (*got = 0; *got == 0 && !self->ended;) {
        if (!self->in_member && !start_member(self, error))
            return false;
        if (!sr_device_decoder_read(self->decoder, to, size, got, error) || (*got == 0 && !end_member(self, error)))
            return false;
    }
    return true;
}

static bool read_zipped(sr_stream *stream, sr_target to, size_t size, size_t *got, sr_error *error) {
    device_stream *self = (device_stream *)stream;
    if (!sr_device_decoder_read(self->decoder, to, size, got, error))
        return false;
    if (*got)
        return true;
    sr_checksum checksum;
    uint64_t end = sr_device_decoder_end(self->decoder, &checksum);
    *self->crc = checksum.value;
    return end == self->offset ||
           sr_fail_damaged(self->members.codec, self->members.name, end, "it is not of its stated size", error);
}

static void close_stream(sr_stream *stream) {
    device_stream *self = (device_stream *)stream;
    sr_device_decoder_close(self->decoder);
    sr_zlib_free(self->header_reader);
    free(self);
}

static device_stream *open_stream(sr_source *source, const sr_codec *codec, sr_error *error) {
    device_stream *self = sr_new(1, sizeof *self, error);
    if (!self)
        return NULL;
    *self = (device_stream){{.stream = {sr_read_from_device, close_stream}},
                            {.codec = codec, .name = source->name},
                            .decoder = sr_device_decoder_open(source, codec, error)};
    if (self->decoder)
        return self;
    free(self);
    return NULL;
}

sr_stream *sr_inflate_on_device(sr_source *source, const sr_codec *codec, sr_error *error) {
    device_stream *self = open_stream(source, codec, error);
    if (!self)
        return NULL;
    self->base.deliver = read_members;
    if ((self->header_reader = sr_zlib_new()))
        return &self->base.stream;
    sr_out_of_memory(error, SR_DEFLATE_WINDOW);
    close_stream(&self->base.stream);
    return NULL;
}

sr_stream *sr_unzip_on_device(sr_source *source, uint64_t start, uint64_t end, uint32_t *crc, sr_error *error) {
    device_stream *self = open_stream(source, &sr_codec_deflate, error);
    if (!self)
        return NULL;
    self->base.deliver = read_zipped;
    self->offset = end;
    self->crc = crc;
    sr_device_decoder_start(self->decoder, start);
    return &self->base.stream;
}
