/* Lines and fields. Every text here ends with a line end, after which SR_TEXT_PADDING more bytes can be read. */
#ifndef SR_DATA_FORMATS_TEXT_FIELDS_H
#define SR_DATA_FORMATS_TEXT_FIELDS_H

#include <string.h>

#include "base/memory.h"
#include "data/formats/text/options.h"

enum { SR_TEXT_PADDING = 8, SR_LONGEST_LINE = 64 << 20 };

/* Two separators that do not stand for themselves: any run of spaces and tabs, and none at all. */
enum { SR_BLANKS = ' ', SR_WHOLE_LINE = '\n' };

typedef enum { SR_QUOTES_FINE, SR_QUOTE_OPEN, SR_QUOTE_STRAY } sr_quote_fault;

/* How a row's quoted fields hold a quote. It is decided at the row's first \". */
typedef enum { SR_ESCAPES_UNSEEN, SR_ESCAPES_DOUBLED, SR_ESCAPES_BACKSLASH } sr_escapes;

/* How the numbers of a text are written. */
typedef struct {
    char decimal; /* the mark, or 0 while it may be either */
    bool groups;  /* the other mark groups thousands even where it could be a decimal mark, as in 1,200 */
} sr_notation;

typedef struct {
    const char *at, *end;
    uint64_t line; /* goes up at each line end */
    const sr_text_options *options;
    size_t least, most; /* the fields of a row; 0 while they are unknown */
    char separator;
    sr_notation notation;
    bool wanted_count; /* a line would have been read better with them */

    bool in_row;
    const char *row;     /* its start */
    size_t empty_fields; /* if it is a row of only separators: how many are still to be given */
    sr_escapes escapes;
    sr_quote_fault fault; /* ends the row, and leaves `at` within it */
} sr_cursor;

/* Without its quotes, or the blanks around it. */
typedef struct {
    const char *text, *end;
    bool quoted, backslashes;
} sr_field;

typedef enum { SR_LINE_BLANK, SR_LINE_SEPARATORS, SR_LINE_COMMENT, SR_LINE_ROW } sr_line_kind;

static inline bool sr_is_line_end(char c) {
    return c == '\n' || c == '\r';
}

static inline bool sr_is_blank(char c) {
    return c == ' ' || c == '\t';
}

/* Whether the separator stands for itself. */
static inline bool sr_is_delimiter(char separator) {
    return separator != SR_BLANKS && separator != SR_WHOLE_LINE;
}

/* The start of the line after the line end at `at`. */
static inline const char *sr_past_line_end(const char *at, const char *end) {
    return at + 1 + (at[0] == '\r' && at + 1 < end && at[1] == '\n');
}

/* With no branch, since signs and digits come at random. */
static inline bool sr_surely_starts_row(char c) {
    const uint64_t below_64 = (uint64_t)0x3ff << '0' | (uint64_t)1 << '-' | (uint64_t)1 << '"';
    const uint64_t from_64 = (uint64_t)0x3ffffff << ('A' - 64) | (uint64_t)0x3ffffff << ('a' - 64);
    return (c & 64 ? from_64 : below_64) >> (c & 63) & ((uint8_t)c < 128);
}

/* Takes the line at the cursor as a row, whatever it starts with. */
static inline void sr_start_row(sr_cursor *cursor) {
    cursor->in_row = true;
    cursor->row = cursor->at;
    cursor->escapes = SR_ESCAPES_UNSEEN;
}

static inline size_t sr_field_size(sr_field field) {
    return (size_t)(field.end - field.text);
}

/* Quotes may have kept blanks around it. */
static inline sr_field sr_trimmed(sr_field field) {
    while (field.text < field.end && sr_is_blank(*field.text))
        field.text++;
    while (field.text < field.end && sr_is_blank(field.end[-1]))
        field.end--;
    return field;
}

typedef int8_t sr_byte_vector __attribute__((vector_size(16)));

static inline sr_byte_vector sr_load_bytes(const char *at) {
    sr_byte_vector own;
    memcpy(&own, at, sizeof own);
    return own;
}

uint64_t sr_count_line_ends(const char *at, const char *end);
/* How many of the bytes are whole lines. A last CR ends none, since an LF may follow it. */
size_t sr_whole_lines(const char *text, size_t size);
/* Drops a last Ctrl-Z, ends the text with a line end if it has none, and pads it. */
bool sr_close_text(sr_bytes *text, sr_error *error);

/* Starts a row, or passes over a line that is none. Either way, `row` is its start, past any byte-order mark. */
sr_line_kind sr_start_line(sr_cursor *cursor);
void sr_skip_line(sr_cursor *cursor);
/* False once the row has ended. */
bool sr_next_field(sr_cursor *cursor, sr_field *field);
/* Passes the rest of the row. */
void sr_skip_fields(sr_cursor *cursor);
/* Appends the field, with its escaped quotes made plain. */
bool sr_append_field(sr_bytes *text, sr_field field, sr_error *error);

/* The length of the spreadsheet's error that the text starts with (#N/A, #DIV/0!, #NAME?, #NV, #####), or 0. */
size_t sr_failed_cell(const char *at);
/* Whether the line at `row` starts with a field that is such an error, and so would be a row if it had the count. */
bool sr_starts_with_failed_cell(const sr_cursor *cursor);
/* The fields of the line at `row`, were it a row; 0 if a quote in it stays open. */
size_t sr_count_fields(const sr_cursor *cursor);
/* Whether the row just read, between tabs, has several lines that would each be a row if quotes were characters. */
bool sr_swallows_rows(const sr_cursor *cursor);

/* The start of a field, fit for a one-line message. */
typedef struct {
    char text[48];
} sr_excerpt;
sr_excerpt sr_field_excerpt(sr_field field);
sr_excerpt sr_name_excerpt(const char *name);

#endif
