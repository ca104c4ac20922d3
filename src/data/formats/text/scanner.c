/* A batch is cut at line ends, in the hope that none is within quotes. A piece whose start turns out not to be where
 * the one before it stopped is parsed again from there. */
#include "data/formats/text/scanner.h"

#include "base/tuning.h"
#include "data/io/threads.h"

/* What a piece finds that is new, such as a key, is dealt with on one thread. So the first batches are short. */
enum { BATCH_GROWTH = 4, PIECES_A_THREAD = 4 };

struct sr_text_scanner {
    sr_source *from;
    sr_dialect dialect;
    sr_parser parser;
    sr_text_findings *findings;
    sr_column_facts facts;
    uint64_t offset, lines; /* bytes read from `from`, and lines accepted */
    bool has_rows;          /* among those */
    uint64_t empty_line;    /* a row of only separators that is below them, or 0 */
    sr_bytes text;
    size_t used; /* bytes of `text` that were accepted */
    bool ended;
    bool stuck;                       /* the last batch was all within quotes, so cutting the next would be in vain */
    size_t room, wanted, count, next; /* pieces: allocated, for the next batch, in this one, and handed out */
    sr_text_piece pieces[];
};

void sr_warn_of_rounding(uint64_t total, const char *file) {
    static bool warned;
    if (total == SR_PAST_EXACT && !__atomic_exchange_n(&warned, true, __ATOMIC_RELAXED))
        sr_say(SR_NOTICE,
               "%s: whole numbers or their sum pass 2^53, where f64 rounds them; --from text --dtype i64 keeps them "
               "exact",
               file);
}

static void parse_rows(const sr_text_scanner *self, sr_text_piece *piece) {
    const char *end = piece->cursor.end;
    piece->cursor = sr_dialect_cursor(&self->dialect);
    piece->cursor.at = piece->start;
    piece->cursor.end = end;
    piece->cursor.line = piece->row_line = 1;
    if (piece->output.capacity > (size_t)16 * SR_TEXT_PIECE) /* left by a long line */
        sr_bytes_free(&piece->output);
    piece->output.size = 0;
    piece->above = piece->between = piece->below = (sr_passed_lines){0};
    piece->is_rowless = false;
    piece->state = sr_facts_resume(&piece->facts, &self->facts, &piece->error) ? SR_PIECE_FINE : SR_PIECE_FAILED;
    if (piece->state == SR_PIECE_FINE)
        self->parser.parse(self->parser.context, piece);
}

/* The fields of a row that is refused may be in the wrong columns, so the piece is parsed again without it. */
static void parse_piece(void *context, uint64_t index) {
    sr_text_scanner *self = context;
    sr_text_piece *piece = &self->pieces[index];
    parse_rows(self, piece);
    if (piece->state != SR_PIECE_REFUSED)
        return;
    const char *limit = piece->limit;
    sr_text_rule rule = piece->rule;
    sr_evidence evidence = piece->evidence;
    evidence.line = piece->row_line;
    piece->limit = piece->cursor.row;
    parse_rows(self, piece);
    piece->limit = limit;
    if (piece->state != SR_PIECE_FAILED)
        sr_piece_refuse(piece, rule, evidence);
}

static bool apply_rule(const sr_text_scanner *self, sr_text_rule rule, uint64_t line, sr_error *error) {
    return sr_apply_rule(self->findings, rule, (sr_evidence){.line = line}, error);
}

/* A comment matters below the first row, and a row of only separators between two rows of data. */
static bool note_passed(sr_text_scanner *self, sr_passed_lines passed, bool row_follows, sr_error *error) {
    bool is_below = self->has_rows || self->dialect.has_header;
    if (passed.tagged && is_below)
        return apply_rule(self, SR_TEXT_COMMENT_OR_ROW, self->lines + passed.tagged, error);
    if (passed.commented && is_below && !apply_rule(self, SR_TEXT_COMMENTED_ROW, self->lines + passed.commented, error))
        return false;
    if (passed.empty && self->has_rows && !self->empty_line)
        self->empty_line = self->lines + passed.empty;
    self->has_rows |= row_follows;
    return !row_follows || !self->empty_line || apply_rule(self, SR_TEXT_EMPTY_ROW, self->empty_line, error);
}

static bool accept_piece(sr_text_scanner *self, sr_text_piece *piece, sr_error *error) {
    bool changed;
    if (piece->state == SR_PIECE_FAILED) {
        *error = piece->error;
        return SR_FAIL_IN(error, "%s", self->findings->file);
    }
    if (!sr_facts_merge(&self->facts, &piece->facts, self->lines, &changed, error) ||
        !self->parser.accept(self->parser.context, piece, self->lines, changed ? &self->facts : NULL, error) ||
        (changed && !sr_facts_judge(&self->facts, &self->dialect, false, self->findings, error)))
        return false;
    if (piece->state == SR_PIECE_REFUSED) {
        piece->evidence.line += self->lines;
        return sr_apply_rule(self->findings, piece->rule, piece->evidence, error);
    }
    if (!note_passed(self, piece->above, !piece->is_rowless, error) ||
        !note_passed(self, piece->between, !piece->is_rowless, error) || !note_passed(self, piece->below, false, error))
        return false;
    self->lines += piece->cursor.line - 1;
    return true;
}

/* Keeps what was not accepted, which is the start of one row, and reads at least as much again. */
static bool read_batch(sr_text_scanner *self, sr_error *error) {
    sr_bytes *text = &self->text;
    size_t kept = text->size - self->used, got;
    size_t size = sr_min(sr_max(2 * kept, self->wanted * SR_TEXT_PIECE), SR_LONGEST_LINE + 2);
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
        return apply_rule(self, SR_TEXT_LONG_LINE, self->lines + 1, error);
    memset(text->data + text->size, '\n', SR_TEXT_PADDING);
    return !self->ended || sr_close_text(text, error);
}

static void cut_batch(sr_text_scanner *self) {
    const char *at = self->text.data, *end = at + (self->ended ? self->text.size : sr_whole_lines(at, self->text.size));
    for (self->count = 0; at < end; self->count++) {
        sr_text_piece *piece = &self->pieces[self->count];
        bool is_last = self->stuck || self->count + 1 == self->wanted || end - at <= SR_TEXT_PIECE;
        sr_cursor cut = {.at = is_last ? end - 1 : at + SR_TEXT_PIECE, .end = end};
        sr_skip_line(&cut);
        piece->start = at;
        piece->cursor.end = end;
        at = piece->limit = cut.at;
    }
    self->wanted = sr_min(BATCH_GROWTH * self->wanted, self->room);
}

static bool parse_batch(sr_text_scanner *self, sr_error *error) {
    self->count = self->next = 0;
    if (!read_batch(self, error))
        return false;
    cut_batch(self);
    sr_parallel(self->count, parse_piece, self);
    const char *at = self->text.data;
    bool open = false;
    for (size_t i = 0; i < self->count; i++) {
        sr_text_piece *piece = &self->pieces[i];
        if (piece->start != at) {
            piece->start = at;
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
        return apply_rule(self, self->ended ? SR_TEXT_OPEN_QUOTE : SR_TEXT_LONG_QUOTE, self->lines + 1, error);
    return !self->ended || sr_facts_judge(&self->facts, &self->dialect, true, self->findings, error);
}

bool sr_scanner_next(sr_text_scanner *self, sr_text_piece **piece, sr_error *error) {
    while (self->next == self->count && !self->ended)
        if (!parse_batch(self, error))
            return false;
    *piece = self->next < self->count ? &self->pieces[self->next++] : NULL;
    return true;
}

const sr_column_facts *sr_scanner_facts(const sr_text_scanner *self) {
    return &self->facts;
}

void sr_scanner_close(sr_text_scanner *self) {
    if (!self)
        return;
    for (size_t i = 0; i < self->room; i++) {
        sr_bytes_free(&self->pieces[i].output);
        sr_facts_free(&self->pieces[i].facts);
        if (self->pieces[i].own)
            self->parser.free_own(self->pieces[i].own);
    }
    sr_facts_free(&self->facts);
    sr_bytes_free(&self->text);
    free(self);
}

size_t sr_most_pieces(void) {
    return sr_threads() == 1 ? 1 : sr_min(PIECES_A_THREAD * (uint64_t)sr_threads(), SR_MOST_TEXT_PIECES);
}

sr_text_scanner *sr_scanner_open(sr_source *text, const sr_dialect *dialect, sr_parser parser,
                                 sr_text_findings *findings, sr_error *error) {
    size_t room = sr_most_pieces();
    sr_text_scanner *self = sr_new(1, sizeof *self + room * sizeof(sr_text_piece), error);
    if (!self)
        return NULL;
    self->from = text;
    self->dialect = *dialect;
    self->parser = parser;
    self->findings = findings;
    self->offset = sr_min(dialect->offset, self->from->size); /* the head may have been given a last newline */
    self->lines = dialect->line - 1;
    self->room = room;
    self->wanted = 1;
    for (size_t i = 0; i < room; i++) {
        self->pieces[i].dialect = &self->dialect;
        self->pieces[i].drops_totals = sr_drops_totals(&dialect->options);
    }
    self->facts.of.count = self->facts.of.capacity = dialect->flowing ? 1 : dialect->end;
    if ((self->facts.of.at = sr_new(self->facts.of.count, sizeof *self->facts.of.at, error)))
        return self;
    free(self);
    return NULL;
}
