/* A batch is cut at line ends, in the hope that none is within quotes. A piece whose start turns out not to be where
 * the one before it stopped is parsed again from there. */
#include "data/formats/text/scanner.h"

#include "base/tuning.h"
#include "data/io/threads.h"

/* A piece is slow until the batches before have shown what is usual, such as its keys. So the first are short. Each
 * piece keeps some words for every column, so a wide table has fewer. */
enum { BATCH_GROWTH = 4, PIECES_A_THREAD = 4, MOST_PIECES = SR_TUNED(64, 3), MOST_PIECES_BY_FIELDS = 1 << 16 };

typedef struct {
    const sr_text_scanner *scanner;
    sr_bytes text;
    size_t whole; /* its bytes that the pieces share */
    bool is_last, is_too_long, failed;
    sr_error error;        /* of reading it, which waits until the batch before has been used */
    sr_column_facts known; /* when its parsing started */
    sr_loop loop;
    sr_text_piece *pieces;
    size_t count;
} batch;

struct sr_text_scanner {
    sr_source *from;
    sr_dialect dialect;
    sr_parser parser;
    sr_text_findings *findings;
    sr_column_facts facts;
    uint64_t offset, lines; /* bytes read from `from`, and lines accepted */
    bool has_rows;          /* among those */
    uint64_t empty_line;    /* a row of only separators that is below them, or 0 */
    batch batches[2], *now, *ahead;
    size_t used;   /* bytes of the present batch that were accepted */
    bool is_ahead; /* the other has been started */
    bool may_look_ahead;
    bool stuck;                /* the last batch was all within quotes, so cutting the next would be in vain */
    size_t room, wanted, next; /* pieces: of each batch, for the next one, and handed out */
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

static void parse_rows(const batch *of, sr_text_piece *piece) {
    const sr_text_scanner *self = of->scanner;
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
    piece->state = sr_facts_resume(&piece->facts, &of->known, &piece->error) ? SR_PIECE_FINE : SR_PIECE_FAILED;
    if (piece->state == SR_PIECE_FINE)
        self->parser.parse(self->parser.context, piece);
}

/* The fields of a row that is refused may be in the wrong columns, so the piece is parsed again without it. */
static void parse_piece(void *context, uint64_t index) {
    const batch *self = context;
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

/* Starts with the bytes of the present batch from `rest` on, which start one row, and reads at least as much again. */
static bool read_batch(sr_text_scanner *self, batch *next, size_t rest) {
    sr_bytes *text = &next->text;
    size_t kept = self->now->text.size - rest, got;
    size_t size = sr_min(sr_max(2 * kept, self->wanted * SR_TEXT_PIECE), SR_LONGEST_LINE + 2);
    if (self->from->size < self->offset + size - kept) /* one byte more than is left shows the end */
        size = kept + (self->from->size - self->offset) + 1;
    size_t capacity = text->capacity;
    if (!sr_bytes_reserve(text, size + 1 + SR_TEXT_PADDING, &next->error))
        return false;
    if (text->capacity > capacity)
        sr_use_huge_pages(text->data, text->capacity);
    if (kept)
        memmove(text->data, self->now->text.data + rest, kept);
    if (!sr_source_read(self->from, self->offset, text->data + kept, size - kept, &got, &next->error))
        return false;
    self->offset += got;
    next->is_last = kept + got < size;
    text->size = kept + got;
    next->is_too_long = text->size > SR_LONGEST_LINE && !memchr(text->data, '\n', SR_LONGEST_LINE + 1) &&
                        !memchr(text->data, '\r', SR_LONGEST_LINE + 1);
    memset(text->data + text->size, '\n', SR_TEXT_PADDING);
    return !next->is_last || sr_close_text(text, &next->error);
}

static void cut_batch(sr_text_scanner *self, batch *next) {
    next->whole = next->is_last ? next->text.size : sr_whole_lines(next->text.data, next->text.size);
    for (const char *at = next->text.data, *end = at + next->whole; at < end; next->count++) {
        sr_text_piece *piece = &next->pieces[next->count];
        bool is_last = self->stuck || next->count + 1 == self->wanted || end - at <= SR_TEXT_PIECE;
        sr_cursor cut = {.at = is_last ? end - 1 : at + SR_TEXT_PIECE, .end = end};
        sr_skip_line(&cut);
        piece->start = at;
        piece->cursor.end = end;
        at = piece->limit = cut.at;
    }
    self->wanted = sr_min(BATCH_GROWTH * self->wanted, self->room);
}

static void start_parsing(sr_text_scanner *self, batch *next) {
    next->count = 0;
    next->failed = next->failed || !sr_facts_resume(&next->known, &self->facts, &next->error);
    if (!next->failed && !next->is_too_long)
        cut_batch(self, next);
    next->loop = (sr_loop){parse_piece, next, next->count, .is_background = next == self->ahead};
    sr_thread_pool_start(next->count > 1 ? &sr_command_threads : NULL, &next->loop);
}

static void start_batch(sr_text_scanner *self, batch *next, size_t rest) {
    next->failed = !read_batch(self, next, rest);
    start_parsing(self, next);
}

/* The batch ahead began within the quotes of a row, so it is given that row's start. No later one is started early. */
static void start_ahead_again(sr_text_scanner *self) {
    batch *next = self->ahead;
    sr_bytes *text = &next->text;
    size_t more = self->now->whole - self->used;
    sr_loop_wait(&next->loop);
    self->may_look_ahead = false;
    if (!(next->failed = next->failed || !sr_bytes_reserve(text, more + text->size + SR_TEXT_PADDING, &next->error))) {
        memmove(text->data + more, text->data, text->size + SR_TEXT_PADDING);
        memcpy(text->data, self->now->text.data + self->used, more);
        text->size += more;
    }
    start_parsing(self, next);
}

static bool accept_batch(sr_text_scanner *self, sr_error *error) {
    batch *now = self->now;
    const char *at = now->text.data;
    bool open = false;
    for (size_t i = 0; i < now->count; i++) {
        sr_text_piece *piece = &now->pieces[i];
        if (piece->start != at) {
            piece->start = at;
            parse_piece(now, i);
        }
        if (!accept_piece(self, piece, error))
            return false;
        at = piece->cursor.at;
        open = piece->cursor.fault == SR_QUOTE_OPEN;
        now->count = open ? i + 1 : now->count;
    }
    self->used = (size_t)(at - now->text.data);
    self->stuck = open && self->used == 0;
    if (open && (now->is_last || now->text.size - self->used > SR_LONGEST_LINE))
        return apply_rule(self, now->is_last ? SR_TEXT_OPEN_QUOTE : SR_TEXT_LONG_QUOTE, self->lines + 1, error);
    if (open && self->is_ahead)
        start_ahead_again(self);
    return (!self->parser.complete || self->parser.complete(self->parser.context, now->pieces, now->count, error)) &&
           (!now->is_last || sr_facts_judge(&self->facts, &self->dialect, true, self->findings, error));
}

static bool parse_batch(sr_text_scanner *self, sr_error *error) {
    batch *now = self->is_ahead ? self->ahead : self->now;
    if (self->is_ahead)
        self->ahead = self->now;
    else
        start_batch(self, now, self->used);
    self->now = now;
    self->next = 0;
    self->is_ahead =
        self->may_look_ahead && now->count > 1 && !now->is_last && now->text.size - now->whole < SR_TEXT_PIECE;
    if (self->is_ahead)
        start_batch(self, self->ahead, now->whole);
    sr_loop_wait(&now->loop);
    if (now->failed)
        *error = now->error;
    return !now->failed &&
           (now->is_too_long ? apply_rule(self, SR_TEXT_LONG_LINE, self->lines + 1, error) : accept_batch(self, error));
}

bool sr_scanner_next(sr_text_scanner *self, sr_text_piece **piece, sr_error *error) {
    while (self->next == self->now->count && !self->now->is_last)
        if (!parse_batch(self, error))
            return false;
    *piece = self->next < self->now->count ? &self->now->pieces[self->next++] : NULL;
    return true;
}

const sr_column_facts *sr_scanner_facts(const sr_text_scanner *self) {
    return &self->facts;
}

void sr_scanner_close(sr_text_scanner *self) {
    if (!self)
        return;
    for (batch *own = self->batches; own < self->batches + 2; own++) {
        sr_loop_wait(&own->loop);
        sr_bytes_free(&own->text);
        sr_facts_free(&own->known);
    }
    for (size_t i = 0; i < 2 * self->room; i++) {
        sr_bytes_free(&self->pieces[i].output);
        sr_facts_free(&self->pieces[i].facts);
        if (self->pieces[i].own)
            self->parser.free_own(self->pieces[i].own);
    }
    sr_facts_free(&self->facts);
    free(self);
}

static size_t pieces_of_batch(size_t fields) {
    uint64_t most = sr_min(MOST_PIECES, sr_max(SR_WIDE_TABLE_PIECES / 2, MOST_PIECES_BY_FIELDS / fields));
    return sr_threads() == 1 ? 1 : sr_min(PIECES_A_THREAD * (uint64_t)sr_threads(), most);
}

sr_text_scanner *sr_scanner_open(sr_source *text, const sr_dialect *dialect, sr_parser parser,
                                 sr_text_findings *findings, sr_error *error) {
    size_t fields = dialect->flowing ? 1 : dialect->end, room = pieces_of_batch(fields);
    sr_text_scanner *self = sr_new(1, sizeof *self + 2 * room * sizeof(sr_text_piece), error);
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
    self->may_look_ahead = true;
    *(self->now = &self->batches[0]) = (batch){self, .pieces = self->pieces};
    *(self->ahead = &self->batches[1]) = (batch){self, .pieces = self->pieces + room};
    for (size_t i = 0; i < 2 * room; i++) {
        self->pieces[i].dialect = &self->dialect;
        self->pieces[i].drops_totals = sr_drops_totals(&dialect->options);
    }
    self->facts.of.count = self->facts.of.capacity = fields;
    if ((self->facts.of.at = sr_new(self->facts.of.count, sizeof *self->facts.of.at, error)))
        return self;
    free(self);
    return NULL;
}
