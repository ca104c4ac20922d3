#include "data/formats/fortran.h"

#include <inttypes.h>

#include "base/tuning.h"
#include "data/formats/foreign.h"
#include "data/formats/raw.h"
#include "data/io/stream_source.h"

enum { BUFFER_BYTES = SR_TUNED(8192, 50) };

typedef struct {
    int width; /* in bytes */
    bool big_endian;
} marker_form;

static const marker_form forms[] = {{4, false}, {4, true}, {8, false}, {8, true}};
enum { FORMS = sizeof forms / sizeof *forms };

/* Goes through the records, and never back. A record past 2 GiB is written in pieces, which count as records here: the
 * first marker of a piece is negative if another follows, and the second if one came before. */
typedef struct {
    sr_stream stream;
    sr_source *file;
    marker_form form;
    uint64_t at;           /* in the file */
    uint64_t record_start; /* the place of the last first marker */
    uint64_t length, left; /* of that record's payload */
    bool in_record, continues, is_continued;
    bool ended, is_broken;
    uint64_t buffer_start, buffer_end; /* in the file */
    uint8_t buffer[BUFFER_BYTES];
} cursor;

/* Gives fewer bytes only at the file's end. */
static bool take(cursor *self, uint8_t *to, size_t size, size_t *got, sr_error *error) {
    *got = 0;
    for (size_t count = 1; count && *got < size; *got += count, self->at += count) {
        if (self->at >= self->buffer_end) {
            bool is_direct = size - *got >= BUFFER_BYTES;
            if (!sr_source_read(self->file, self->at, is_direct ? to + *got : self->buffer,
                                is_direct ? size - *got : BUFFER_BYTES, &count, error))
                return false;
            if (is_direct)
                continue;
            self->buffer_start = self->at;
            self->buffer_end = self->at + count;
        }
        count = sr_min(size - *got, self->buffer_end - self->at);
        memcpy(to + *got, self->buffer + (self->at - self->buffer_start), count);
    }
    return true;
}

typedef struct {
    uint64_t length;
    bool is_negative;
} marker;

static marker marker_at(const uint8_t *bytes, marker_form form) {
    int unused = 64 - 8 * form.width;
    uint64_t bits = sr_little(bytes, form.width);
    bits = form.big_endian ? __builtin_bswap64(bits) : bits << unused;
    return (marker){(bits >> 63 ? -bits : bits) >> unused, bits >> 63};
}

/* Passes the marker that ends a record, with what is left of that; or else the one that starts the next. */
static bool pass_marker(cursor *self, sr_error *error) {
    uint8_t bytes[sizeof(uint64_t)] = {0};
    size_t got;
    self->at += self->left;
    self->record_start = self->in_record ? self->record_start : self->at;
    if (!take(self, bytes, (size_t)self->form.width, &got, error))
        return false;
    marker own = marker_at(bytes, self->form);
    bool is_whole = got == (size_t)self->form.width;
    if (self->in_record) {
        self->is_broken = !is_whole || own.length != self->length || own.is_negative != self->is_continued;
        self->left = 0;
    } else {
        self->is_broken = got ? !is_whole || own.length >> 62 : self->continues;
        self->is_continued = self->continues;
        self->continues = own.is_negative;
        self->left = self->length = own.length;
    }
    self->in_record = !self->in_record;
    self->ended = self->is_broken || !got;
    return true;
}

typedef struct {
    bool chains;
    uint64_t reach;   /* the bytes of the sound records */
    uint64_t payload; /* and of their payloads */
} survey;

static bool survey_as(sr_source *file, marker_form form, survey *found, sr_error *error) {
    cursor self = {.file = file, .form = form};
    *found = (survey){0};
    while (!self.ended) {
        if (!pass_marker(&self, error))
            return false;
        found->payload += self.in_record ? 0 : self.length;
    }
    found->chains = !self.is_broken;
    found->reach = self.record_start;
    return true;
}

static bool broken(const sr_source *file, uint64_t at, sr_error *error) {
    return SR_FAIL(error,
                   "%s: byte %" PRIu64 ": no whole Fortran record starts here; the file is cut short, or has direct or "
                   "stream access, which --from raw reads",
                   file->name, at);
}

static bool read_payloads(sr_stream *stream, void *to, size_t size, size_t *got, sr_error *error) {
    cursor *self = (cursor *)stream;
    *got = 0;
    while (!self->left && !self->ended)
        if (!pass_marker(self, error))
            return false;
    if (!self->ended && !take(self, to, sr_min(size, self->left), got, error))
        return false;
    self->left -= *got;
    return *got || (self->ended && !self->is_broken) || broken(self->file, self->record_start, error);
}

static void close_payloads(sr_stream *stream) {
    free(stream);
}

static sr_stream *open_payloads(sr_source *source, void *form, sr_error *error) {
    cursor *self = sr_new(1, sizeof *self, error);
    if (!self)
        return NULL;
    self->stream = (sr_stream){read_payloads, close_payloads};
    self->file = source->parent;
    self->form = *(const marker_form *)form;
    return &self->stream;
}

static bool find_form(sr_source *file, marker_form *form, survey *found, sr_error *error) {
    uint64_t reach = 0;
    for (int i = 0; i < FORMS; i++) {
        if (!survey_as(file, *form = forms[i], found, error))
            return false;
        if (found->chains)
            return true;
        reach = sr_max(reach, found->reach);
    }
    return broken(file, reach, error);
}

/* Only the whole file shows the form of its markers, so a stream is spooled. */
bool sr_fortran_list(sr_store *store, sr_source *file, const sr_list_request *request, sr_error *error) {
    marker_form form, *context;
    survey found;
    file->use.keeps_spool = true;
    if ((!sr_source_is_random(file) && !sr_source_map(file, error)) || !find_form(file, &form, &found, error) ||
        !(context = sr_new(1, sizeof *context, error)))
        return false;
    *context = form;
    sr_source *payloads = sr_store_keep(store, sr_source_decoding(file, open_payloads, context, error), error);
    if (!payloads)
        return false;
    payloads->size = found.payload;
    sr_layout layout = *request->inputs->layout;
    if (!layout.storage.endian && form.big_endian)
        layout.storage.endian = SR_BIG;
    return sr_raw_list(store, payloads, file->name, &layout, error);
}

static bool repeats(const uint8_t *head, size_t size, size_t period) {
    return size <= period || memcmp(head, head + period, size - period) == 0;
}

/* Zeros look like empty records, and fours like records of one 4. A stream is decoded for this only if its head shows
 * a whole record. */
static bool is_worth_surveying(const sr_source *source, const uint8_t *head, size_t size, marker_form form) {
    size_t width = (size_t)form.width;
    if (size < 2 * width || repeats(head, size, width))
        return false;
    uint64_t length = marker_at(head, form).length;
    if (length <= size - 2 * width)
        return marker_at(head + width + length, form).length == length;
    return sr_source_is_random(source) && length < source->size;
}

bool sr_refuse_fortran(sr_source *source, sr_dtype dtype, sr_error *error) {
    for (int i = 0; i < FORMS && !source->once; i++) {
        size_t got;
        survey found;
        const uint8_t *head = sr_source_peek(source, SR_FOREIGN_HEAD, &got, error);
        if (!head)
            return false;
        if (!is_worth_surveying(source, head, got, forms[i]) || repeats(head, got, sr_dtype_size(dtype)))
            continue;
        if (!survey_as(source, forms[i], &found, error))
            return false;
        if (found.chains)
            return SR_FAIL(
                error,
                "%s: these are Fortran's sequential records, whose markers are no data; give --from fortran, "
                "or --from raw to read the markers too",
                source->name);
    }
    return true;
}
