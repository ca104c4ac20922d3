#include "data/array/layout_json.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/common.h"
#include "base/encoding.h"

enum { MOST_BYTES = 64 << 20, MOST_DEPTH = 64, MOST_PLAIN_DIGITS = 15 };
/* What cJSON's tree takes for a value, and the layout for an entry of `arrays`. Less than the last is always allowed.
 */
enum { VALUE_BYTES = 112, OBJECT_BYTES = 1200, LEAST_ALLOWED = 16 << 20 };

bool sr_document_load(const char *path, sr_bytes *text, sr_error *error) {
    FILE *file = fopen(path, "re");
    if (!file)
        return SR_FAIL_ERRNO(error, path);
    bool read = true;
    while (read && text->size <= MOST_BYTES && !feof(file)) {
        char piece[16384];
        read = sr_bytes_append(text, piece, fread(piece, 1, sizeof piece, file), error) &&
               (!ferror(file) || SR_FAIL_ERRNO(error, path));
    }
    fclose(file);
    return read;
}

typedef struct {
    sr_document *document;
    const char *text, *end;
    const char *list, *list_end; /* between the brackets of the plain offsets, or NULL */
    uint64_t bytes;              /* that reading it will take */
} survey;

static const char *skip_blanks(const char *at, const char *end) {
    while (at < end && *at && strchr(" \t\r\n", *at))
        at++;
    return at;
}

/* What follows `word` and any blanks before it, or NULL. NULL passes through. */
static const char *after(const char *at, const char *end, const char *word) {
    size_t length = strlen(word);
    at = at ? skip_blanks(at, end) : NULL;
    return at && (size_t)(end - at) >= length && memcmp(at, word, length) == 0 ? at + length : NULL;
}

static const char *read_plain_number(const char *at, const char *end, int64_t *number) {
    const char *start = at = skip_blanks(at, end);
    for (*number = 0; at < end && at - start < MOST_PLAIN_DIGITS && *at >= '0' && *at <= '9'; at++)
        *number = *number * 10 + (*at - '0');
    return at > start ? at : NULL;
}

/* Counts the numbers of a plain list, and stores them if `to` is set. Gives the list's closing bracket, or NULL. */
static const char *read_plain_list(const char *at, const char *end, int64_t *to, size_t *count) {
    int64_t number;
    for (*count = 0; (at = read_plain_number(at, end, &number)); at++) {
        if (to)
            to[*count] = number;
        ++*count;
        at = skip_blanks(at, end);
        if (at == end || *at != ',')
            return at < end && *at == ']' ? at : NULL;
    }
    return NULL;
}

/* Gives the place from which to go on. */
static const char *try_offsets(survey *self, const char *key) {
    const char *list = after(after(after(key, self->end, "\"offsets\""), self->end, ":"), self->end, "[");
    size_t count;
    if (!list || !(self->list_end = read_plain_list(list, self->end, NULL, &count)))
        return key;
    self->list = list;
    self->bytes += count * sizeof(int64_t);
    self->document->offsets.count = count;
    return self->list_end + 1;
}

/* cJSON would cut a string at a NUL, and so take "dtype\u0000x" for a key that it is not. */
static bool check_limits(survey *self, sr_error *error) {
    int depth = 0;
    bool quoted = false;
    for (const char *at = self->text; at < self->end && depth <= MOST_DEPTH; at++) {
        if (*at == '"' && !quoted && depth == 1 && !self->list && (at = try_offsets(self, at)) == self->end)
            break;
        if (!*at || (self->end - at >= 6 && memcmp(at, "\\u0000", 6) == 0))
            return SR_FAIL(error, "byte %td: there is a NUL; a layout is JSON text in UTF-8", at - self->text);
        if (quoted && *at == '\\' && at + 1 < self->end) {
            at++;
        } else if (*at == '"') {
            quoted = !quoted;
        } else if (!quoted) {
            depth += (*at == '[' || *at == '{') - (*at == ']' || *at == '}');
            self->bytes += *at == '{' ? OBJECT_BYTES : *at == ',' || *at == '[' ? VALUE_BYTES : 0;
        }
    }
    uint64_t memory = self->document->memory;
    if (depth > MOST_DEPTH)
        return SR_FAIL(error, "a layout may be nested at most %d deep", MOST_DEPTH);
    return !memory || self->bytes <= sr_max(memory, LEAST_ALLOWED) ||
           SR_FAIL(error, "reading this layout takes %" PRIu64 " bytes, but --memory allows %" PRIu64 "; raise it",
                   self->bytes, memory);
}

static size_t count_lines(const char *text, const char *end, const char *text_end) {
    size_t lines = 0;
    for (const char *c = text; c < end; c++)
        lines += *c == '\n' || (*c == '\r' && (c + 1 == text_end || c[1] != '\n'));
    return lines;
}

/* `text` is the survey's, less the plain offsets. */
static bool parse_tree(const survey *self, const char *text, size_t size, sr_error *error) {
    const char *end = text;
    errno = 0;
    cJSON *root = self->document->root = cJSON_ParseWithLengthOpts(text, size, &end, false);
    if (root && (end = skip_blanks(end, text + size)) == text + size)
        return true;
    bool is_exhausted = !root && errno == ENOMEM, is_past_list = self->list && end - text >= self->list - self->text;
    const char *fault = self->text + (end - text) + (is_past_list ? self->list_end - self->list : 0);
    size_t line = 1 + count_lines(self->text, fault, self->end);
    return is_exhausted ? SR_FAIL(error, "line %zu: out of memory; put long offsets in a file of their own", line)
                        : SR_FAIL(error, "line %zu: this is not valid JSON; check its quotes and commas", line);
}

static bool parse_utf8(sr_document *document, const char *text, size_t size, sr_error *error) {
    survey self = {document, text, text + size, .bytes = size};
    if (!check_limits(&self, error))
        return false;
    if (!self.list)
        return parse_tree(&self, text, size, error);
    sr_integers *offsets = &document->offsets;
    if (!SR_RESERVE(offsets, offsets->count, error))
        return false;
    read_plain_list(self.list, self.end, offsets->at, &offsets->count);
    sr_bytes rest = {0};
    bool parsed = sr_bytes_append(&rest, text, (size_t)(self.list - text), error) &&
                  sr_bytes_append(&rest, self.list_end, (size_t)(self.end - self.list_end), error) &&
                  parse_tree(&self, rest.data, rest.size, error);
    sr_bytes_free(&rest);
    return parsed;
}

bool sr_document_parse(sr_document *document, const char *text, size_t size, sr_error *error) {
    if (size > MOST_BYTES)
        return SR_FAIL(error, "a layout may have at most 64 MiB");
    const char *encoding = sr_wide_encoding((const uint8_t *)text, size);
    if (!encoding)
        return parse_utf8(document, text, size, error);
    sr_bytes utf8 = {0};
    bool converted = sr_to_utf8(encoding, text, &size, &utf8, error) && size == 0;
    bool parsed = converted ? parse_utf8(document, utf8.data, utf8.size, error)
                            : SR_FAIL(error, "this is not valid %.6s; save the layout as UTF-8", encoding);
    sr_bytes_free(&utf8);
    return parsed;
}

void sr_document_free(sr_document *document) {
    cJSON_Delete(document->root);
    SR_FREE(&document->offsets);
}
