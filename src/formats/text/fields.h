/* Lines and fields. Every text here ends with a line end, after which SR_TEXT_PADDING more bytes can be read. */
#ifndef SR_FORMATS_TEXT_FIELDS_H
#define SR_FORMATS_TEXT_FIELDS_H

#include "base/memory.h"

enum { SR_TEXT_PADDING = 8, SR_LONGEST_LINE = 64 << 20 };

/* Two separators that do not stand for themselves: any run of spaces and tabs, and none at all. */
enum { SR_BLANKS = ' ', SR_WHOLE_LINE = '\n' };

typedef enum { SR_QUOTES_FINE, SR_QUOTE_OPEN, SR_QUOTE_STRAY } sr_quote_fault;

typedef struct {
    const char *at, *end;
    uint64_t line; /* goes up at each line end */
    char separator;
    bool in_row;
    sr_quote_fault fault; /* ends the row, and leaves `at` within it */
} sr_cursor;

/* Without its quotes, or the blanks around it. */
typedef struct {
    const char *text, *end;
    bool quoted;
} sr_field;

typedef enum { SR_LINE_EMPTY, SR_LINE_COMMENT, SR_LINE_ROW } sr_line_kind;

static inline bool sr_is_line_end(char c) {
    return c == '\n' || c == '\r';
}

static inline bool sr_is_blank(char c) {
    return c == ' ' || c == '\t';
}

/* The start of the line after the line end at `at`. */
static inline const char *sr_past_line_end(const char *at, const char *end) {
    return at + 1 + (at[0] == '\r' && at + 1 < end && at[1] == '\n');
}

/* How many of the bytes are whole lines. A last CR ends none, since an LF may follow it. */
size_t sr_whole_lines(const char *text, size_t size);
/* Ends the text with a line end if it has none, and pads it. */
bool sr_close_text(sr_bytes *text, sr_error *error);

/* #N/A, #DIV/0! and #NAME? are what a spreadsheet has for a value. They start no comment. */
bool sr_is_failed_cell(const char *at);
/* Passes over an empty line or a comment, or starts a row. */
sr_line_kind sr_start_line(sr_cursor *cursor);
void sr_skip_line(sr_cursor *cursor);
/* False once the row has ended. */
bool sr_next_field(sr_cursor *cursor, sr_field *field);
/* Sets `text` to the field with its doubled quotes made single, and terminated. */
bool sr_field_text(sr_field field, sr_bytes *text, sr_error *error);

/* The start of a field, fit for a one-line message. */
typedef struct {
    char text[48];
} sr_excerpt;
sr_excerpt sr_field_excerpt(sr_field field);
sr_excerpt sr_name_excerpt(const char *name);

#endif
