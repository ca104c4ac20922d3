#include "data/formats/zip_member.h"

#include "data/codec/decoder.h"
#include "data/codec/device_stream.h"
#include "data/io/slice_source.h"

typedef struct {
    sr_device_stream base;
    sr_source *source;
    const sr_zip_member *member;
    sr_stream *inflater; /* NULL if it is stored */
    uint64_t position;
    uint32_t crc;
} member_stream;

/* After `got` more bytes. */
static bool check(member_stream *self, size_t got, sr_error *error) {
    const sr_zip_member *member = self->member;
    self->position += got;
    if (self->position > member->size || (got == 0 && (self->position < member->size || self->crc != member->crc)))
        return SR_FAIL(error, "%s: the member is damaged: its %s is wrong; fetch or write the file again",
                       self->source->name, self->position == member->size ? "CRC checksum" : "size");
    return true;
}

static bool read_member(sr_stream *stream, void *to, size_t size, size_t *got, sr_error *error) {
    member_stream *self = (member_stream *)stream;
    const sr_zip_member *member = self->member;
    if (self->inflater ? !self->inflater->read(self->inflater, to, size, got, error)
                       : !sr_source_read(self->source->parent, member->start + self->position, to,
                                         sr_min(size, member->size - self->position), got, error))
        return false;
    self->crc = sr_crc32(self->crc, to, *got);
    return check(self, *got, error);
}

static bool deliver_member(sr_stream *stream, sr_target to, size_t size, size_t *got, sr_error *error) {
    member_stream *self = (member_stream *)stream;
    return ((sr_device_stream *)self->inflater)->deliver(self->inflater, to, size, got, error) &&
           check(self, *got, error);
}

static void close_member(sr_stream *stream) {
    sr_stream *inflater = ((member_stream *)stream)->inflater;
    if (inflater)
        inflater->close(inflater);
    free(stream);
}

static sr_stream *open_member(sr_source *source, void *context, sr_error *error) {
    const sr_zip_member *member = context;
    member_stream *self = sr_new(1, sizeof *self, error);
    if (!self)
        return NULL;
    bool on_device = sr_decodes_on_device(source);
    uint64_t end = member->start + member->packed_size;
    *self = (member_stream){
        {{on_device ? sr_read_from_device : read_member, close_member}, deliver_member}, source, .member = member};
    if (member->is_deflated)
        self->inflater = on_device ? sr_unzip_on_device(source, member->start, end, &self->crc, error)
                                   : sr_unpack(source, &sr_codec_deflate, member->start, end, error);
    if (!member->is_deflated || self->inflater)
        return &self->base.stream;
    free(self);
    return NULL;
}

sr_source *sr_zip_member_source(sr_source *archive, const sr_zip_member *member, const char *name, sr_error *error) {
    sr_zip_member *context = sr_new(1, sizeof *context, error);
    if (!context)
        return NULL;
    *context = *member;
    context->name = NULL;
    sr_source *source = member->is_deflated
                            ? sr_source_decoding(archive, open_member, context, error)
                            : sr_source_of_slice(archive, member->start, member->size, open_member, context, error);
    if (!source)
        return NULL;
    source->size = member->size;
    source->is_compressed = source->suits_device = member->is_deflated;
    free(source->name);
    if ((source->name = sr_format(error, "%s:%s", archive->name, name)))
        return source;
    sr_source_free(source);
    return NULL;
}
