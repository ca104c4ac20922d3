#include "formats/text/fields.h"

#include <string.h>

size_t sr_whole_lines(const char *text, size_t size) {
    size -= size && text[size - 1] == '\r';
    while (size && !sr_is_line_end(text[size - 1]))
        size--;
    return size;
}

bool sr_close_text(sr_bytes *text, sr_error *error) {
    if (!sr_bytes_reserve(text, text->size + 1 + SR_TEXT_PADDING, error))
        return false;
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

bool sr_is_failed_cell(const char *at) {
    if (*at != '#' || strncmp(at, "#N/A", 4) == 0)
        return *at == '#';
    const char *first = ++at;
    while ((*at >= 'A' && *at <= 'Z') || *at == '/' || *at == '0')
        at++;
    return at - first >= 3 && (*at == '!' || *at == '?');
}

void sr_skip_line(sr_cursor *cursor) {
    while (!sr_is_line_end(*cursor->at))
        cursor->at++;
    cursor->at = sr_past_line_end(cursor->at, cursor->end);
    cursor->line++;
    cursor->in_row = false;
}

sr_line_kind sr_start_line(sr_cursor *cursor) {
    char separator = cursor->separator;
    bool unmarked = separator == SR_BLANKS || separator == SR_WHOLE_LINE;
    const char *at = skip_blanks(cursor->at, separator);
    bool comment = *at == '#' && !sr_is_failed_cell(at);
    while (sr_is_blank(*at) || (unmarked ? *at == ',' || *at == ';' : *at == separator))
        at++;
    cursor->in_row = true;
    if (!comment && !sr_is_line_end(*at))
        return SR_LINE_ROW;
    sr_skip_line(cursor);
    return comment ? SR_LINE_COMMENT : SR_LINE_EMPTY;
}

static bool ends_field(char c, char separator) {
    return c == separator || sr_is_line_end(c) || (c == '\t' && separator == SR_BLANKS);
}

/* Where the quoted field at `open` ends. NULL after a fault, or if the quotes are only part of a one-line field. */
static const char *read_quoted(sr_cursor *cursor, const char *open, sr_field *field) {
    uint64_t lines = 0;
    const char *at = open + 1;
    for (; at < cursor->end && (*at != '"' || at[1] == '"'); at += 1 + (*at == '"'))
        lines += *at == '\n' || (*at == '\r' && at[1] != '\n');
    if (at >= cursor->end) {
        cursor->fault = SR_QUOTE_OPEN;
        return NULL;
    }
    const char *after = cursor->separator == SR_BLANKS ? at + 1 : skip_blanks(at + 1, cursor->separator);
    if (!ends_field(*after, cursor->separator)) {
        cursor->fault = lines ? SR_QUOTE_STRAY : SR_QUOTES_FINE;
        return NULL;
    }
    *field = (sr_field){open + 1, at, true};
    cursor->line += lines;
    return after;
}

static const char *read_bare(const char *at, char separator, sr_field *field) {
    *field = (sr_field){.text = at};
    while (!ends_field(*at, separator))
        at++;
    for (field->end = at; field->end > field->text && sr_is_blank(field->end[-1]);)
        field->end--;
    return at;
}

bool sr_next_field(sr_cursor *cursor, sr_field *field) {
    if (!cursor->in_row)
        return false;
    char separator = cursor->separator;
    const char *start = skip_blanks(cursor->at, separator);
    const char *at = *start == '"' ? read_quoted(cursor, start, field) : NULL;
    if (cursor->fault)
        return cursor->in_row = false;
    at = at ? at : read_bare(start, separator, field);
    cursor->at = separator == SR_BLANKS ? skip_blanks(at, separator) : at;
    if (sr_is_line_end(*cursor->at) ||
        (separator == SR_BLANKS && *cursor->at == '#' && ends_field(cursor->at[1], separator)))
        sr_skip_line(cursor);
    else
        cursor->at += separator != SR_BLANKS;
    return true;
}

bool sr_field_text(sr_field field, sr_bytes *text, sr_error *error) {
    if (!sr_bytes_reserve(text, (size_t)(field.end - field.text) + 1, error))
        return false;
    char *to = text->data;
    text->size = 0;
    for (const char *at = field.text; at < field.end; at += 1 + (field.quoted && *at == '"'))
        to[text->size++] = *at;
    to[text->size] = '\0';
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
    return sr_field_excerpt((sr_field){name, name + strlen(name), false});
}
