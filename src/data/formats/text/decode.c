#include "data/formats/text/decode.h"

#include <inttypes.h>
#include <string.h>

#include "base/common.h"
#include "base/encoding.h"
#include "base/tuning.h"
#include "data/io/stream_source.h"

typedef struct {
    const char *encoding;
    uint64_t skip_lines;
} decoding;

typedef struct {
    sr_stream stream;
    sr_source *from;
    decoding left;
    bool after_cr;   /* the last byte skipped was one */
    uint64_t offset; /* in `from` */
    size_t torn;     /* bytes in `wide` of a character that is not yet whole */
    size_t next;     /* in `text` */
    sr_bytes text;
    char wide[SR_TEXT_DECODE_BYTES];
} decoder;

static bool convert(decoder *self, sr_error *error) {
    size_t got;
    if (!sr_source_read(self->from, self->offset, self->wide + self->torn, sizeof self->wide - self->torn, &got, error))
        return false;
    size_t held = self->torn += got;
    self->offset += got;
    bool converted = sr_to_utf8(self->left.encoding, self->wide, &self->torn, &self->text, error);
    if (converted && held && self->torn == held)
        converted = SR_FAIL(error, "the %s text is damaged or cut short; save it again", self->left.encoding);
    memmove(self->wide, self->wide + held - self->torn, self->torn);
    return converted || SR_FAIL_IN(error, "%s: byte %" PRIu64, self->from->name, self->offset - self->torn);
}

static bool refill(decoder *self, sr_error *error) {
    self->next = self->text.size = 0;
    if (self->left.encoding)
        return convert(self, error);
    if (!sr_bytes_reserve(&self->text, SR_TEXT_DECODE_BYTES, error) ||
        !sr_source_read(self->from, self->offset, self->text.data, SR_TEXT_DECODE_BYTES, &self->text.size, error))
        return false;
    self->offset += self->text.size;
    return true;
}

static void skip(decoder *self) {
    for (; self->next < self->text.size; self->next++) {
        char c = self->text.data[self->next];
        bool rest_of_crlf = self->after_cr && c == '\n';
        self->after_cr = c == '\r' && self->left.skip_lines;
        if (!rest_of_crlf && self->left.skip_lines == 0)
            return;
        self->left.skip_lines -= !rest_of_crlf && (c == '\n' || c == '\r');
    }
}

static bool read_decoded(sr_stream *stream, void *to, size_t size, size_t *got, sr_error *error) {
    decoder *self = (decoder *)stream;
    while (self->next == self->text.size) {
        if (!refill(self, error))
            return false;
        if (self->text.size == 0)
            break;
        skip(self);
    }
    *got = sr_min(size, self->text.size - self->next);
    memcpy(to, self->text.data + self->next, *got);
    self->next += *got;
    return true;
}

static void close_decoder(sr_stream *stream) {
    decoder *self = (decoder *)stream;
    sr_bytes_free(&self->text);
    free(self);
}

static sr_stream *open_decoder(sr_source *source, void *context, sr_error *error) {
    decoder *self = sr_new(1, sizeof *self, error);
    if (!self)
        return NULL;
    self->stream = (sr_stream){read_decoded, close_decoder};
    self->from = source->parent;
    self->left = *(decoding *)context;
    return &self->stream;
}

sr_source *sr_text_decoded(sr_source *text, uint64_t skip_lines, sr_store *store, sr_error *error) {
    size_t got;
    const uint8_t *head = sr_source_peek(text, 4, &got, error);
    if (!head)
        return NULL;
    const char *encoding = sr_wide_encoding(head, got);
    if (!encoding && skip_lines == 0)
        return text;
    decoding *how = sr_new(1, sizeof *how, error);
    if (!how)
        return NULL;
    *how = (decoding){encoding, skip_lines};
    return sr_store_keep(store, sr_source_decoding(text, open_decoder, how, error), error);
}
