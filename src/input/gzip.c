#include "input/gzip.h"

#include <zlib.h>

#include "exact/portable.h"

typedef struct {
    sr_stream stream;
    sr_source *from;
    z_stream z;
    uint64_t offset;
    bool between_members;
    uint8_t input[128 << 10];
} gzip;

static bool read_gzip(sr_stream *stream, void *to, size_t size, size_t *got, sr_error *error) {
    gzip *self = (gzip *)stream;
    self->z.next_out = to;
    self->z.avail_out = (uInt)sr_min(size, 1 << 30);
    while (self->z.next_out == to) {
        if (self->z.avail_in == 0) {
            size_t count;
            if (!sr_source_read(self->from, self->offset, self->input, sizeof self->input, &count, error))
                return false;
            if (count == 0 && self->between_members)
                break;
            self->offset += count;
            self->z.next_in = self->input;
            self->z.avail_in = (uInt)count;
        }
        int result = inflate(&self->z, Z_NO_FLUSH);
        if (result == Z_BUF_ERROR)
            return SR_FAIL(error, "%s: the gzip data is cut short; fetch or write the file again", self->from->name);
        if (result != Z_OK && result != Z_STREAM_END)
            return SR_FAIL(error, "%s: the gzip data is damaged (%s)", self->from->name,
                           self->z.msg ? self->z.msg : zError(result));
        self->between_members = result == Z_STREAM_END;
        if (self->between_members)
            inflateReset(&self->z);
    }
    *got = (size_t)(self->z.next_out - (uint8_t *)to);
    return true;
}

static void close_gzip(sr_stream *stream) {
    inflateEnd(&((gzip *)stream)->z);
    free(stream);
}

sr_stream *sr_gzip_open(sr_source *source, sr_error *error) {
    gzip *self = sr_new(1, sizeof *self, error);
    if (!self)
        return NULL;
    self->stream = (sr_stream){read_gzip, close_gzip};
    self->from = source->parent;
    if (inflateInit2(&self->z, 16 + MAX_WBITS) == Z_OK)
        return &self->stream;
    free(self);
    sr_out_of_memory(error, 1 << MAX_WBITS);
    return NULL;
}
