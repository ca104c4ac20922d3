#include "formats/text/decode.h"

#include <errno.h>
#include <iconv.h>
#include <inttypes.h>
#include <string.h>

#include "base/common.h"

enum { BUFFER_BYTES = 64 << 10 };

typedef struct {
    const char *encoding;
    uint64_t skip_lines;
} decoding;

typedef struct {
    sr_stream stream;
    sr_source *from;
    decoding left;
    iconv_t converter;
    bool after_cr;    /* the last byte skipped was one */
    uint64_t offset;  /* in `from` */
    size_t torn;      /* bytes in `wide` of a character that is not yet whole */
    size_t next, end; /* in `text` */
    char wide[BUFFER_BYTES / 2], text[BUFFER_BYTES];
} decoder;

const char *sr_wide_encoding(const uint8_t *head, size_t size) {
    if (size >= 4 && (memcmp(head, "\xff\xfe\0\0", 4) == 0 || memcmp(head, "\0\0\xfe\xff", 4) == 0))
        return *head ? "UTF-32LE" : "UTF-32BE";
    if (size >= 2 && (memcmp(head, "\xff\xfe", 2) == 0 || memcmp(head, "\xfe\xff", 2) == 0))
        return *head == 0xff ? "UTF-16LE" : "UTF-16BE";
    return NULL;
}

/* Two wide bytes make at most three of UTF-8, so `text` always has room. */
static bool convert(decoder *self, sr_error *error) {
    size_t got, room = sizeof self->text;
    if (!sr_source_read(self->from, self->offset, self->wide + self->torn, sizeof self->wide - self->torn, &got, error))
        return false;
    char *from = self->wide, *to = self->text;
    self->offset += got;
    self->torn += got;
    if (iconv(self->converter, &from, &self->torn, &to, &room) == (size_t)-1 && (errno != EINVAL || to == self->text))
        return SR_FAIL(error, "%s: byte %" PRIu64 ": the %s text is damaged or cut short; save it again",
                       self->from->name, self->offset - self->torn, self->left.encoding);
    memmove(self->wide, from, self->torn);
    self->end = sizeof self->text - room;
    return true;
}

static bool refill(decoder *self, sr_error *error) {
    self->next = self->end = 0;
    if (self->left.encoding)
        return convert(self, error);
    if (!sr_source_read(self->from, self->offset, self->text, sizeof self->text, &self->end, error))
        return false;
    self->offset += self->end;
    return true;
}

static void skip(decoder *self) {
    for (; self->next < self->end; self->next++) {
        char c = self->text[self->next];
        bool rest_of_crlf = self->after_cr && c == '\n';
        self->after_cr = c == '\r' && self->left.skip_lines;
        if (!rest_of_crlf && self->left.skip_lines == 0)
            return;
        self->left.skip_lines -= !rest_of_crlf && (c == '\n' || c == '\r');
    }
}

static bool read_decoded(sr_stream *stream, void *to, size_t size, size_t *got, sr_error *error) {
    decoder *self = (decoder *)stream;
    while (self->next == self->end) {
        if (!refill(self, error))
            return false;
        if (self->end == 0)
            break;
        skip(self);
    }
    *got = sr_min(size, self->end - self->next);
    memcpy(to, self->text + self->next, *got);
    self->next += *got;
    return true;
}

static void close_decoder(sr_stream *stream) {
    decoder *self = (decoder *)stream;
    if (self->left.encoding)
        iconv_close(self->converter);
    free(self);
}

static sr_stream *open_decoder(sr_source *source, sr_error *error) {
    decoder *self = sr_new(1, sizeof *self, error);
    if (!self)
        return NULL;
    self->stream = (sr_stream){read_decoded, close_decoder};
    self->from = source->parent;
    self->left = *(decoding *)source->context;
    if (self->left.encoding && (intptr_t)(self->converter = iconv_open("UTF-8", self->left.encoding)) == -1) {
        sr_error_set(error, SR_BAD_INPUT, "%s: this system's iconv cannot read %s; save the text as UTF-8",
                     source->name, self->left.encoding);
        free(self);
        return NULL;
    }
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
