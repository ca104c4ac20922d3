#include "formats/npz.h"

#include "codec/decoder.h"
#include "formats/npy.h"
#include "formats/zip.h"

/* A member's bytes, checked against its size and CRC at their end. */
typedef struct {
    sr_stream stream;
    sr_source *source;
    sr_stream *inflater; /* NULL if it is stored */
    uint64_t position;
    uint32_t crc;
} member_stream;

static bool read_member(sr_stream *stream, void *to, size_t size, size_t *got, sr_error *error) {
    member_stream *self = (member_stream *)stream;
    const sr_zip_member *member = self->source->context;
    if (self->inflater ? !self->inflater->read(self->inflater, to, size, got, error)
                       : !sr_source_read(self->source->parent, member->start + self->position, to,
                                         sr_min(size, member->size - self->position), got, error))
        return false;
    self->crc = sr_crc32(self->crc, to, *got);
    self->position += *got;
    if (self->position > member->size || (*got == 0 && (self->position < member->size || self->crc != member->crc)))
        return SR_FAIL(error, "%s: the member is damaged: its %s is wrong; fetch or write the file again",
                       self->source->name, self->position == member->size ? "CRC checksum" : "size");
    return true;
}

static void close_member(sr_stream *stream) {
    sr_stream *inflater = ((member_stream *)stream)->inflater;
    if (inflater)
        inflater->close(inflater);
    free(stream);
}

static sr_stream *open_member(sr_source *source, sr_error *error) {
    const sr_zip_member *member = source->context;
    member_stream *self = sr_new(1, sizeof *self, error);
    if (!self)
        return NULL;
    *self = (member_stream){.stream = {read_member, close_member}, .source = source};
    if (member->is_deflated && !(self->inflater = sr_unpack(source, &sr_codec_deflate, member->start,
                                                            member->start + member->packed_size, error))) {
        free(self);
        return NULL;
    }
    return &self->stream;
}

typedef struct {
    sr_store *store;
    sr_source *archive;
    sr_string_table names;
} lister;

static sr_source *member_source(lister *self, const sr_zip_member *member, const char *name, sr_error *error) {
    sr_zip_member *context = sr_new(1, sizeof *context, error);
    if (!context)
        return NULL;
    *context = *member;
    context->name = NULL;
    sr_source *source =
        sr_store_keep(self->store, sr_source_decoding(self->archive, open_member, context, error), error);
    if (!source)
        return NULL;
    source->size = member->size;
    source->start = member->start;
    source->is_packed = member->is_deflated;
    source->is_slice = !member->is_deflated;
    free(source->name);
    return (source->name = sr_format(error, "%s:%s", self->archive->name, name)) ? source : NULL;
}

static bool list_named(lister *self, const sr_zip_member *member, const char *name, bool is_npy, sr_error *error) {
    uint32_t earlier = self->names.count, number;
    if (!sr_string_table_intern(&self->names, name, strlen(name), &number, error))
        return false;
    if (number != earlier)
        return SR_FAIL(error, "%s: there are two members called '%s'; write the archive anew", self->archive->name,
                       name);
    size_t got;
    sr_source *source = member_source(self, member, name, error);
    const uint8_t *head = source ? sr_source_peek(source, 6, &got, error) : NULL;
    if (!head)
        return false;
    bool listed = is_npy || sr_is_npy(head, got)
                      ? sr_npy_list(self->store, source, self->archive->name, name, error)
                      : sr_store_new_array(self->store, source, self->archive->name, name, error) != NULL;
    sr_source_rewind(source);
    return listed;
}

/* Folders hold no data. Nor does __MACOSX, whose files are named after the real ones. */
static bool list_member(void *context, const sr_zip_member *member, sr_error *error) {
    size_t length = strlen(member->name);
    if ((length && member->name[length - 1] == '/' && member->size == 0) || strncmp(member->name, "__MACOSX/", 9) == 0)
        return true;
    bool is_npy = length >= 4 && strcmp(member->name + length - 4, ".npy") == 0;
    char *name = sr_format(error, "%.*s", (int)length - (is_npy ? 4 : 0), member->name);
    bool listed = name && list_named(context, member, name, is_npy, error);
    free(name);
    return listed;
}

bool sr_npz_list(sr_store *store, sr_source *archive, sr_error *error) {
    if (!sr_source_is_random(archive) && !sr_source_map(archive, error))
        return false;
    archive->keeps_spool = true;
    lister self = {.store = store, .archive = archive};
    bool listed = sr_zip_walk(archive, list_member, &self, error);
    sr_string_table_free(&self.names);
    return listed;
}
