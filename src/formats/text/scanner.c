/* A batch is cut at line ends, in the hope that none is within quotes. A piece whose start turns out not to be where
 * the one before it stopped is parsed again from there. */
#include "formats/text/scanner.h"

#include <inttypes.h>

#include "base/thread_pool.h"
#include "base/tuning.h"
#include "formats/text/sample.h"

typedef struct {
    sr_stream stream;
    sr_source *from;
    sr_dialect dialect;
    sr_parser parser;
    uint64_t offset, lines; /* bytes read from `from`, and lines accepted */
    sr_bytes text;
    size_t used; /* bytes of `text` that were accepted */
    bool ended, finished;
    bool stuck; /* the last batch was all within quotes, so cutting the next would be in vain */
    unsigned marks;
    sr_sighting doubtful[SR_MARKS];
    size_t room, count, next; /* pieces: allocated, in this batch, and handed out */
    uint64_t handed;          /* bytes of the next piece */
    sr_text_piece pieces[];
} scanner;

static bool fail_piece(sr_text_piece *piece) {
    piece->failed = true;
    return false;
}

/* Whether the comment from `line` on, which the cursor has just passed, would also make a row of the table. */
static bool could_be_row(const sr_text_piece *piece, const char *line) {
    const sr_dialect *dialect = piece->dialect;
    while (sr_is_blank(*line))
        line++;
    bool spaced = sr_is_blank(line[1]) || sr_is_line_end(line[1]);
    if (dialect->most == 1 || (spaced && dialect->separator == SR_BLANKS))
        return !spaced;
    sr_cursor cursor = {.at = line, .end = piece->cursor.at, .separator = dialect->separator, .in_row = true};
    sr_row row = sr_survey_row(&cursor);
    unsigned values = SR_FIELDS_NUMERIC | SR_FIELD_MISSING | SR_FIELD_NAN | (spaced ? 0 : SR_FIELD_EMPTY);
    return row.count >= dialect->end && row.count <= dialect->most && row.kinds & values;
}

bool sr_piece_next_row(sr_text_piece *piece) {
    while (piece->cursor.at < piece->limit) {
        const char *line = piece->row = piece->cursor.at;
        piece->row_line = piece->cursor.line;
        sr_line_kind kind = sr_start_line(&piece->cursor);
        if (kind == SR_LINE_ROW)
            return true;
        if (kind == SR_LINE_COMMENT && piece->dialect->text_first && could_be_row(piece, line)) {
            sr_error_set(&piece->error, SR_BAD_INPUT,
                         "this could be a comment, or a row whose first field starts with #; put that field in double "
                         "quotes, or remove the line");
            return fail_piece(piece);
        }
    }
    return false;
}

sr_text_value sr_piece_value(sr_text_piece *piece, sr_field field, sr_dtype dtype) {
    sr_text_value value = sr_field_value(field, dtype, piece->dialect->separator == ';');
    piece->marks |= 1U << value.mark;
    if (value.doubtful && !piece->doubtful[value.mark].line)
        piece->doubtful[value.mark] = (sr_sighting){piece->row_line, value.kind, sr_field_excerpt(field)};
    return value;
}

bool sr_piece_end_row(sr_text_piece *piece, size_t count, bool stray) {
    const sr_dialect *dialect = piece->dialect;
    if (piece->cursor.fault == SR_QUOTE_OPEN) {
        piece->cursor.at = piece->row;
        piece->cursor.line = piece->row_line;
        return false;
    }
    if (piece->cursor.fault)
        sr_error_set(&piece->error, SR_BAD_INPUT,
                     "a quote opens here and closes within a later line's field; close it, or double it inside quotes");
    else if (!dialect->flowing && (count < dialect->end || count > dialect->most))
        sr_error_set(&piece->error, SR_BAD_INPUT,
                     "this row has %zu field%s, not %zu; correct it, or pass --separator, --skip-lines for a title%s",
                     count, count == 1 ? "" : "s", count < dialect->end ? dialect->end : dialect->most,
                     dialect->is_table ? "" : ", or --shape if the lines break anywhere");
    else if (stray)
        sr_error_set(&piece->error, SR_BAD_INPUT, "this row has a value in a column that %s",
                     dialect->is_table ? "the header or the first rows lack; correct it"
                                       : "is empty in the first rows; pass --select '*' to read it by column");
    else
        return true;
    return fail_piece(piece);
}

void sr_narrow_words(void *to, const uint64_t *words, uint64_t first, size_t size, uint32_t element_size) {
    unsigned shift = (unsigned)__builtin_ctz(element_size);
    if (element_size == sizeof *words) {
        memcpy(to, (const char *)words + first, size);
        return;
    }
    for (uint64_t at = first; at < first + size; at++)
        ((char *)to)[at - first] = ((const char *)&words[at >> shift])[at & (element_size - 1)];
}

void sr_warn_of_rounding(uint64_t total, const char *file) {
    static bool warned;
    if (total == SR_PAST_EXACT && !__atomic_exchange_n(&warned, true, __ATOMIC_RELAXED))
        sr_say(SR_NOTICE,
               "%s: whole numbers or their sum pass 2^53, where f64 rounds them; --from text --dtype i64 keeps them "
               "exact",
               file);
}

static void parse_piece(void *context, uint64_t index) {
    scanner *self = context;
    sr_text_piece *piece = &self->pieces[index];
    piece->cursor = (sr_cursor){piece->cursor.at, piece->cursor.end, .line = 1, .separator = self->dialect.separator};
    piece->row_line = 1;
    if (piece->words.capacity > (size_t)2 * SR_TEXT_PIECE) /* left by a long line */
        SR_FREE(&piece->words);
    piece->words.count = piece->whole = piece->marks = 0;
    piece->doubtful[SR_MARK_POINT].line = piece->doubtful[SR_MARK_COMMA].line = 0;
    piece->failed = false;
    piece->failed |= !self->parser.parse(self->parser.context, piece);
}

/* Beside decimal commas, 1.234 may be a thousand and more; and so may 1,234 beside decimal points. */
static bool check_marks(scanner *self, const sr_text_piece *piece, sr_error *error) {
    self->marks |= piece->marks;
    for (sr_mark mark = SR_MARK_POINT; mark <= SR_MARK_COMMA; mark++) {
        sr_sighting *first = &self->doubtful[mark];
        if (!first->line && piece->doubtful[mark].line) {
            *first = piece->doubtful[mark];
            first->line += self->lines;
        }
        if (first->line && self->marks >> (mark == SR_MARK_POINT ? SR_MARK_COMMA : SR_MARK_POINT) & 1)
            return SR_FAIL(error,
                           "%s: line %" PRIu64 ": '%s' could have a thousands separator, since other numbers have a "
                           "decimal %s; save the numbers with one decimal mark and no other",
                           self->from->name, first->line, first->excerpt.text,
                           mark == SR_MARK_POINT ? "comma" : "point");
    }
    return true;
}

static bool accept_piece(scanner *self, sr_text_piece *piece, sr_error *error) {
    if (!self->parser.accept(self->parser.context, piece, self->lines, error))
        return false;
    if (piece->failed) {
        *error = piece->error;
        return SR_FAIL_IN(error, "%s: line %" PRIu64, self->from->name, self->lines + piece->row_line);
    }
    if (!check_marks(self, piece, error))
        return false;
    self->lines += piece->cursor.line - 1;
    return true;
}

/* Keeps what was not accepted, which is the start of one row, and reads at least as much again. */
static bool read_batch(scanner *self, sr_error *error) {
    sr_bytes *text = &self->text;
    size_t kept = text->size - self->used, got;
    size_t size = sr_min(sr_max(2 * kept, self->room * SR_TEXT_PIECE), SR_LONGEST_LINE + 2);
    if (self->from->size < self->offset + size - kept) /* one byte more than is left shows the end */
        size = kept + (self->from->size - self->offset) + 1;
    if (kept)
        memmove(text->data, text->data + self->used, kept);
    if (!sr_bytes_reserve(text, size + 1 + SR_TEXT_PADDING, error) ||
        !sr_source_read(self->from, self->offset, text->data + kept, size - kept, &got, error))
        return false;
    self->offset += got;
    self->ended = kept + got < size;
    self->used = 0;
    text->size = kept + got;
    if (text->size > SR_LONGEST_LINE && !memchr(text->data, '\n', SR_LONGEST_LINE + 1) &&
        !memchr(text->data, '\r', SR_LONGEST_LINE + 1))
        return SR_FAIL(error, "%s: line %" PRIu64 ": this is past the limit of 64 MiB for a text line; break it up",
                       self->from->name, self->lines + 1);
    memset(text->data + text->size, '\n', SR_TEXT_PADDING);
    return !self->ended || sr_close_text(text, error);
}

static void cut_batch(scanner *self) {
    const char *at = self->text.data, *end = at + (self->ended ? self->text.size : sr_whole_lines(at, self->text.size));
    for (self->count = 0; at < end; self->count++) {
        sr_text_piece *piece = &self->pieces[self->count];
        piece->cursor = (sr_cursor){.at = at, .end = end};
        sr_cursor cut = piece->cursor;
        cut.at =
            self->stuck || self->count + 1 == self->room || end - at <= SR_TEXT_PIECE ? end - 1 : at + SR_TEXT_PIECE;
        sr_skip_line(&cut);
        at = piece->limit = cut.at;
    }
}

static bool parse_batch(scanner *self, sr_error *error) {
    self->count = self->next = 0;
    if (!read_batch(self, error))
        return false;
    cut_batch(self);
    sr_parallel(self->count, parse_piece, self);
    const char *at = self->text.data;
    bool open = false;
    for (size_t i = 0; i < self->count; i++) {
        sr_text_piece *piece = &self->pieces[i];
        if (i && piece[-1].limit != at) {
            piece->cursor.at = at;
            parse_piece(self, i);
        }
        if (!accept_piece(self, piece, error))
            return false;
        at = piece->cursor.at;
        open = piece->cursor.fault == SR_QUOTE_OPEN;
        self->count = open ? i + 1 : self->count;
    }
    self->used = (size_t)(at - self->text.data);
    self->stuck = open && self->used == 0;
    if (open && (self->ended || self->text.size - self->used > SR_LONGEST_LINE))
        return SR_FAIL(error, "%s: line %" PRIu64 ": a quote in this row is %s; close it", self->from->name,
                       self->lines + 1, self->ended ? "never closed" : "still open at the limit of 64 MiB for a line");
    return true;
}

static bool read_elements(sr_stream *stream, void *to, size_t size, size_t *got, sr_error *error) {
    scanner *self = (scanner *)stream;
    const sr_parser *parser = &self->parser;
    for (*got = 0; *got == 0 && !self->finished;) {
        if (self->next < self->count) {
            const sr_words *words = &self->pieces[self->next].words;
            uint64_t left = words->count * parser->element_size - self->handed;
            if ((*got = sr_min(size, left)))
                sr_narrow_words(to, words->at, self->handed, *got, parser->element_size);
            self->handed = *got == left ? 0 : self->handed + *got;
            self->next += *got == left;
        } else if (self->ended) {
            self->finished = true;
            return !parser->finish || parser->finish(parser->context, error);
        } else if (!parse_batch(self, error)) {
            return false;
        }
    }
    return true;
}

static void close_scanner(sr_stream *stream) {
    scanner *self = (scanner *)stream;
    for (size_t i = 0; i < self->room; i++) {
        SR_FREE(&self->pieces[i].words);
        if (self->pieces[i].own)
            self->parser.free_own(self->pieces[i].own);
    }
    sr_bytes_free(&self->text);
    free(self);
}

sr_stream *sr_scanner_open(sr_source *text, const sr_dialect *dialect, sr_parser parser, sr_error *error) {
    size_t room = sr_threads() == 1 ? 1 : sr_min(2 * (uint64_t)sr_threads(), SR_MOST_TEXT_PIECES);
    scanner *self = sr_new(1, sizeof *self + room * sizeof(sr_text_piece), error);
    if (!self)
        return NULL;
    self->stream = (sr_stream){read_elements, close_scanner};
    self->from = text;
    self->dialect = *dialect;
    self->parser = parser;
    self->offset = sr_min(dialect->offset, self->from->size); /* the head may have been given a last newline */
    self->lines = dialect->line - 1;
    self->marks = dialect->decimal_comma ? 1U << SR_MARK_COMMA : 0;
    self->room = room;
    for (size_t i = 0; i < room; i++)
        self->pieces[i].dialect = &self->dialect;
    return &self->stream;
}
