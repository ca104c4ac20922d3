#include "data/formats/text/fields.h"

#include <string.h>

#include "base/common.h"

enum { CTRL_Z = 0x1a };

size_t sr_whole_lines(const char *text, size_t size) {
    size -= size && text[size - 1] == '\r';
    while (size && !sr_is_line_end(text[size - 1]))
        size--;
    return size;
}

bool sr_close_text(sr_bytes *text, sr_error *error) {
    if (!sr_bytes_reserve(text, text->size + 1 + SR_TEXT_PADDING, error))
        return false;
    text->size -= text->size && text->data[text->size - 1] == CTRL_Z;
    char *end = text->data + text->size;
    memset(end, '\n', 1 + SR_TEXT_PADDING);
    text->size += text->size && !sr_is_line_end(end[-1]);
    return true;
}

static const char *skip_blanks(const char *at, char separator) {
    while (*at == ' ' || (*at == '\t' && separator != '\t'))
        at++;
    return at;
}

static bool ends_field(char c, char separator) {
    return c == separator || sr_is_line_end(c) || (c == '\t' && separator == SR_BLANKS);
}

/* The end of a field whose last character is before `at`, or NULL if it goes on. */
static const char *end_of_field(const char *at, char separator) {
    at = separator == SR_BLANKS ? at : skip_blanks(at, separator);
    return ends_field(*at, separator) ? at : NULL;
}

static const char *end_of_line(const char *at) {
    while (!sr_is_line_end(*at))
        at++;
    return at;
}

void sr_skip_line(sr_cursor *cursor) {
    cursor->at = sr_past_line_end(end_of_line(cursor->at), cursor->end);
    cursor->line++;
    cursor->in_row = false;
}

static const char *read_bare(const char *at, char separator, sr_field *field) {
    *field = (sr_field){.text = at};
    while (!ends_field(*at, separator))
        at++;
    for (field->end = at; field->end > field->text && sr_is_blank(field->end[-1]);)
        field->end--;
    return at;
}

/* The quote that closes the field at `open`, or a place from `end` on. */
static const char *closing_quote(const char *open, const char *end, bool backslashes) {
    const char *at = open + 1;
    while (at < end && (*at != '"' || at[1] == '"'))
        at += 1 + (*at == '"' || (backslashes && *at == '\\'));
    return at;
}

/* Where the next field starts, after one that ends at `at`; NULL if that was the row's last. */
static const char *past_separator(const sr_cursor *cursor, const char *at) {
    if (cursor->separator != SR_BLANKS)
        return sr_is_line_end(*at) ? NULL : at + 1;
    at = skip_blanks(at, SR_BLANKS);
    bool remark = *at == '#' && ends_field(at[1], SR_BLANKS) && !cursor->options->no_comments;
    return remark || sr_is_line_end(*at) ? NULL : at;
}

typedef enum { BROKEN, STILL_OPEN, MISCOUNTED, FITS } reading;

/* How the row parses up to `end`, which ends a line. Looking no further makes it the same however the text is cut. */
static reading try_reading(const sr_cursor *cursor, const char *end, bool backslashes) {
    size_t count = 0;
    bool loose_quote = false;
    for (const char *at = cursor->row; at; at = past_separator(cursor, at), count++) {
        sr_field bare;
        if (*(at = skip_blanks(at, cursor->separator)) != '"') {
            at = read_bare(at, cursor->separator, &bare);
            loose_quote |= memchr(bare.text, '"', (size_t)(bare.end - bare.text)) != NULL;
        } else if ((at = closing_quote(at, end, backslashes)) >= end) {
            return STILL_OPEN;
        } else if (!(at = end_of_field(at + 1, cursor->separator))) {
            return BROKEN;
        }
    }
    return (cursor->most ? count >= cursor->least && count <= cursor->most : !loose_quote) ? FITS : MISCOUNTED;
}

/* A backslash before a quote is itself, as in "C:\", unless the line parses only if it is an escape. */
static void choose_escapes(sr_cursor *cursor, const char *backslash) {
    const char *end = end_of_line(backslash);
    reading doubled = try_reading(cursor, end, false), escaped = try_reading(cursor, end, true);
    bool needed = (escaped == FITS && doubled != FITS) || (escaped == STILL_OPEN && doubled == BROKEN);
    cursor->escapes = needed ? SR_ESCAPES_BACKSLASH : SR_ESCAPES_DOUBLED;
    cursor->wanted_count |= !cursor->most;
}

uint64_t sr_count_line_ends(const char *at, const char *end) {
    uint64_t count = 0;
    while (end - at >= (ptrdiff_t)sizeof(sr_byte_vector)) {
        sr_byte_vector sums = {0};
        for (uint64_t left = sr_min((size_t)(end - at) / sizeof sums, INT8_MAX); left--; at += sizeof sums)
            sums -= (sr_load_bytes(at) == '\n') | ((sr_load_bytes(at) == '\r') & (sr_load_bytes(at + 1) != '\n'));
        for (size_t i = 0; i < sizeof sums; i++)
            count += (uint8_t)sums[i];
    }
    for (; at < end; at++)
        count += *at == '\n' || (*at == '\r' && at[1] != '\n');
    return count;
}

/* Where the quoted field at `open` ends. NULL after a fault, or if the quotes are only part of a one-line field. */
static const char *read_quoted(sr_cursor *cursor, const char *open, sr_field *field) {
    const char *close = closing_quote(open, cursor->end, cursor->escapes == SR_ESCAPES_BACKSLASH);
    size_t size = (size_t)((close < cursor->end ? close + 1 : cursor->end) - open);
    const char *backslash = cursor->escapes || !memchr(open, '\\', size) ? NULL : memmem(open, size, "\\\"", 2);
    if (backslash) {
        choose_escapes(cursor, backslash);
        close = closing_quote(open, cursor->end, cursor->escapes == SR_ESCAPES_BACKSLASH);
    }
    if (close >= cursor->end) {
        cursor->fault = SR_QUOTE_OPEN;
        return NULL;
    }
    uint64_t lines = sr_count_line_ends(open, close);
    const char *after = end_of_field(close + 1, cursor->separator);
    if (!after) {
        cursor->fault = lines ? SR_QUOTE_STRAY : SR_QUOTES_FINE;
        return NULL;
    }
    *field = (sr_field){open + 1, close, true, cursor->escapes == SR_ESCAPES_BACKSLASH};
    cursor->line += lines;
    return after;
}

bool sr_next_field(sr_cursor *cursor, sr_field *field) {
    if (!cursor->in_row)
        return false;
    if (cursor->empty_fields) {
        *field = (sr_field){.text = cursor->at, .end = cursor->at};
        if (--cursor->empty_fields == 0)
            sr_skip_line(cursor);
        return true;
    }
    const char *start = skip_blanks(cursor->at, cursor->separator);
    const char *end = *start == '"' && !cursor->options->no_quotes ? read_quoted(cursor, start, field) : NULL;
    if (cursor->fault)
        return cursor->in_row = false;
    end = end ? end : read_bare(start, cursor->separator, field);
    const char *next = past_separator(cursor, end);
    cursor->at = next ? next : end;
    if (!next)
        sr_skip_line(cursor);
    return true;
}

void sr_skip_fields(sr_cursor *cursor) {
    for (sr_field field; sr_next_field(cursor, &field);)
        continue;
}

size_t sr_failed_cell(const char *at) {
    if (*at != '#')
        return 0;
    if (strncmp(at, "#N/A", 4) == 0 || strncmp(at, "#NV", 3) == 0)
        return at[2] == 'V' ? 3 : 4;
    size_t size = 1;
    while (at[size] == '#')
        size++;
    if (size > 1)
        return size >= strlen("#####") ? size : 0;
    while ((at[size] >= 'A' && at[size] <= 'Z') || at[size] == '/' || at[size] == '0')
        size++;
    return size >= strlen("#REF") && (at[size] == '!' || at[size] == '?') ? size + 1 : 0;
}

/* #NV and ##### also start remarks and banners, so they need a delimiter after them. */
bool sr_starts_with_failed_cell(const sr_cursor *cursor) {
    const char *at = skip_blanks(cursor->row, cursor->separator);
    size_t size = sr_failed_cell(at);
    const char *end = size ? end_of_field(at + size, cursor->separator) : NULL;
    bool is_sure = size && at[1] != '#' && strncmp(at, "#NV", 3) != 0;
    return end && (is_sure || (sr_is_delimiter(cursor->separator) && *end == cursor->separator));
}

size_t sr_count_fields(const sr_cursor *cursor) {
    sr_cursor line = *cursor;
    line.at = cursor->row;
    line.end = end_of_line(line.at) + 1;
    sr_start_row(&line);
    size_t count = 0;
    for (sr_field field; sr_next_field(&line, &field);)
        count++;
    return line.fault ? 0 : count;
}

static bool is_comment(sr_cursor *cursor) {
    if (cursor->options->no_comments)
        return false;
    if (!sr_starts_with_failed_cell(cursor))
        return true;
    size_t count = sr_count_fields(cursor);
    cursor->wanted_count |= !cursor->most;
    return !cursor->most || (count && (count < cursor->least || count > cursor->most));
}

sr_line_kind sr_start_line(sr_cursor *cursor) {
    char separator = cursor->separator;
    while (strncmp(cursor->at, "\xef\xbb\xbf", 3) == 0)
        cursor->at += 3;
    sr_start_row(cursor);
    const char *at = skip_blanks(cursor->at, separator);
    sr_line_kind kind = *at == '#' && is_comment(cursor) ? SR_LINE_COMMENT : SR_LINE_BLANK;
    for (; sr_is_blank(*at) || (sr_is_delimiter(separator) ? *at == separator : *at == ',' || *at == ';'); at++)
        kind = *at == separator && sr_is_delimiter(separator) ? SR_LINE_SEPARATORS : kind;
    if (kind != SR_LINE_COMMENT && !sr_is_line_end(*at))
        return SR_LINE_ROW;
    sr_skip_line(cursor);
    return kind;
}

bool sr_swallows_rows(const sr_cursor *cursor) {
    size_t rows = 0, first = 0;
    for (const char *at = cursor->row; cursor->separator == '\t' && at < cursor->at;) {
        const char *line = at;
        size_t tabs = 0;
        for (; !sr_is_line_end(*at); at++)
            tabs += *at == '\t';
        bool is_row = at > line && (tabs || *line != '#');
        if (is_row && (tabs == 0 || (rows && tabs != first)))
            return false;
        first = is_row ? tabs : first;
        rows += is_row;
        at++;
    }
    return rows > 1;
}

bool sr_append_field(sr_bytes *text, sr_field field, sr_error *error) {
    if (!sr_bytes_reserve(text, text->size + (size_t)(field.end - field.text) + 1, error))
        return false;
    for (const char *at = field.text; at < field.end; at++) {
        bool escape = field.backslashes && *at == '\\';
        if (escape && at[1] == '\\')
            text->data[text->size++] = *at++;
        else
            at += (field.quoted && *at == '"') || (escape && at[1] == '"');
        text->data[text->size++] = *at;
    }
    text->data[text->size] = '\0';
    return true;
}

sr_excerpt sr_field_excerpt(sr_field field) {
    sr_excerpt excerpt = {{0}};
    size_t size = (size_t)(field.end - field.text), kept = size;
    if (size >= sizeof excerpt.text) {
        for (kept = sizeof excerpt.text - sizeof "..."; kept && (field.text[kept] & 0xc0) == 0x80;)
            kept--;
        memcpy(excerpt.text + kept, "...", sizeof "...");
    }
    for (size_t i = 0; i < kept; i++)
        excerpt.text[i] = (char)((uint8_t)field.text[i] < ' ' || field.text[i] == 0x7f ? '?' : field.text[i]);
    return excerpt;
}

sr_excerpt sr_name_excerpt(const char *name) {
    return sr_field_excerpt((sr_field){.text = name, .end = name + strlen(name)});
}
