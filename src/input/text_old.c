#include "input/text.h"

#include <inttypes.h>

typedef struct {
    sr_stream stream;
    sr_source *from;
    sr_dtype dtype;
    uint64_t offset, line, element;
    size_t next, end, unsent; /* in `text`; and bytes of `element` */
    char text[1 << 16];
} numbers;

static bool next_line(numbers *self, const char **line, const char **end, sr_error *error) {
    if (!memchr(self->text + self->next, '\n', self->end - self->next)) {
        size_t got, kept = self->end - self->next;
        memmove(self->text, self->text + self->next, kept);
        if (!sr_source_read(self->from, self->offset, self->text + kept, sizeof self->text - kept, &got, error))
            return false;
        self->offset += got;
        self->next = 0;
        self->end = kept + got;
    }
    const char *first = self->text + self->next, *stop = memchr(first, '\n', self->end - self->next);
    if (!stop && self->end == sizeof self->text)
        return SR_FAIL(error, "%s: line %" PRIu64 " is too long", self->from->name, self->line + 1);
    *line = self->next < self->end ? first : NULL;
    *end = stop ? stop : self->text + self->end;
    self->next = (size_t)(*end - self->text) + (stop != NULL);
    self->line++;
    return true;
}

static bool read_numbers(sr_stream *stream, void *to, size_t size, size_t *got, sr_error *error) {
    numbers *self = (numbers *)stream;
    while (self->unsent == 0) {
        const char *line, *end;
        if (!next_line(self, &line, &end, error))
            return false;
        if (!line)
            break;
        while (line < end && (*line == ' ' || *line == '\t'))
            line++;
        while (line < end && (end[-1] == ' ' || end[-1] == '\t' || end[-1] == '\r'))
            end--;
        if (line < end && !sr_element_parse(line, end, self->dtype, &self->element))
            return SR_FAIL(error, "%s: line %" PRIu64 ": this is not a number", self->from->name, self->line);
        self->unsent = line < end ? sr_dtype_size(self->dtype) : 0;
    }
    *got = sr_min(size, self->unsent);
    memcpy(to, (char *)&self->element + sr_dtype_size(self->dtype) - self->unsent, *got);
    self->unsent -= *got;
    return true;
}

static void close_numbers(sr_stream *stream) {
    free(stream);
}

static sr_stream *open_numbers(sr_source *source, sr_error *error) {
    numbers *self = sr_new(1, sizeof *self, error);
    if (!self)
        return NULL;
    self->stream = (sr_stream){read_numbers, close_numbers};
    self->from = source->parent;
    self->dtype = *(sr_dtype *)source->context;
    return &self->stream;
}

sr_source *sr_text_numbers(sr_source *text, sr_dtype dtype, sr_error *error) {
    sr_dtype *context = sr_new(1, sizeof *context, error);
    if (!context)
        return NULL;
    *context = dtype;
    return sr_source_decoding(text, open_numbers, context, error);
}
