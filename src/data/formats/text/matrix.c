#include "data/formats/text/matrix.h"

#include <inttypes.h>

#include "data/formats/text/scanner.h"
#include "data/io/stream_source.h"

typedef struct {
    sr_dialect dialect;
    sr_dtype dtype;
    sr_text_type type;
    uint8_t *places; /* the array's */
    sr_shape shape;
    bool watch;
    sr_text_findings findings; /* it holds no notices between passes */
} matrix;

/* One pass. A piece's output is the capped sum of its whole numbers, and then its elements. */
typedef struct {
    sr_stream stream;
    matrix *of;
    sr_text_scanner *scanner;
    const char *next, *end; /* of the elements that are not yet read */
    uint64_t count, whole;
    bool failed;
} pass;

/* While a piece is parsed, each element has a word. */
static uint64_t *words_of(const sr_text_piece *piece) {
    return (uint64_t *)piece->output.data;
}

/* A matrix has no text, so its codes can only be checked. */
static bool checks_codes(const sr_dialect *dialect) {
    return dialect->options.codes && !dialect->options.has_dtype;
}

static sr_marks marks_of(const sr_text_piece *piece) {
    sr_marks marks = sr_marks_of(&piece->cursor);
    marks.tells_codes = checks_codes(piece->dialect);
    return marks;
}

typedef enum { ONE_COLUMN, POINTS_ONLY, ANY_MARK } row_form;

/* Takes rows for as long as they are plain numbers in the right count, that tell nothing new of their columns, and
 * there is room. `form` is a constant. */
static inline __attribute__((always_inline)) void read_plain_rows(sr_text_piece *piece, sr_text_type type,
                                                                  row_form form) {
    const char *row = piece->cursor.at, *at = row, *limit = piece->limit;
    const char separator = piece->dialect->separator;
    const sr_marks marks = form == ANY_MARK ? marks_of(piece) : SR_POINTS_ONLY;
    const size_t columns = piece->dialect->flowing ? 0 : piece->dialect->end;
    const sr_facts *known = piece->facts.of.at;
    uint64_t *words = words_of(piece), *kept = words + piece->output.size / sizeof *words, *to = kept;
    uint64_t *room = words + piece->output.capacity / sizeof *words, lines = 0, total = *words, kept_total = total;
    for (sr_text_value value; at < limit && to < room;) {
        while (*at == ' ')
            at++;
        size_t column = columns ? (size_t)(to - kept) : 0;
        if (!(at = sr_read_plain(at, type, marks, &value)) ||
            ((form == ANY_MARK || value.facts & SR_ROUNDED) &&
             ((columns && column == columns) || value.facts & ~known[column])))
            break;
        *to++ = value.element;
        total = sr_min(total + value.whole, SR_PAST_EXACT);
        if (*at != '\n') {
            const char *after = at;
            while (*at == ' ' || (*at == '\t' && separator == SR_BLANKS))
                at++;
            if (!sr_is_line_end(*at)) {
                if (form == ONE_COLUMN || (separator == SR_BLANKS ? at == after : *at++ != separator))
                    break;
                continue;
            }
            at = sr_past_line_end(at, piece->cursor.end) - 1;
        }
        if (form != ONE_COLUMN && columns && (size_t)(to - kept) != columns)
            break;
        row = ++at;
        kept = to;
        kept_total = total;
        lines++;
    }
    *words = kept_total;
    piece->cursor.at = row;
    piece->cursor.line += lines;
    piece->output.size = (size_t)(kept - words) * sizeof *words;
}

static void read_plain(sr_text_piece *piece, sr_text_type type) {
    const sr_dialect *dialect = piece->dialect;
    bool any_mark = marks_of(piece).tells_marks || marks_of(piece).tells_codes;
    if (dialect->first && !dialect->flowing)
        return;
    if (type >= SR_DECIMALS && !any_mark)
        read_plain_rows(piece, type, POINTS_ONLY);
    else if (type != SR_F64)
        read_plain_rows(piece, type, ANY_MARK);
    else if (any_mark)
        read_plain_rows(piece, SR_F64, ANY_MARK);
    else if (dialect->end == 1 && !dialect->flowing)
        read_plain_rows(piece, SR_F64, ONE_COLUMN);
    else
        read_plain_rows(piece, SR_F64, POINTS_ONLY);
}

static bool add_word(sr_text_piece *piece, uint64_t word) {
    return sr_bytes_append(&piece->output, &word, sizeof word, &piece->error) || sr_piece_fail(piece);
}

static bool add_value(sr_text_piece *piece, size_t column, sr_field field, sr_text_type type) {
    sr_text_value value = sr_field_value(&piece->cursor, field, type);
    bool starts_over = piece->dialect->options.finds_places && value.facts >> SR_PLACES_AT;
    if (value.facts & (SR_FIELDS_UNREAD | SR_FIELD_MISFIT) && !starts_over) {
        sr_evidence evidence = {.text = sr_field_excerpt(field)};
        sr_text_rule rule = sr_misfit_rule(piece->dialect, value.facts, type, &evidence);
        return sr_piece_refuse(piece, rule, evidence);
    }
    *words_of(piece) = sr_min(*words_of(piece) + value.whole, SR_PAST_EXACT);
    return sr_piece_note(piece, column, value.facts, field.text, field.end) && add_word(piece, value.element);
}

/* False if the piece ends with it. */
static bool read_row(sr_text_piece *piece, sr_text_type type) {
    const sr_dialect *dialect = piece->dialect;
    size_t count = 0, before = piece->output.size;
    uint64_t whole = *words_of(piece);
    bool stray = false;
    for (sr_field field; sr_next_field(&piece->cursor, &field); count++) {
        bool empty = field.text == field.end;
        if (dialect->flowing ? dialect->padded && empty && !piece->cursor.in_row
                             : count < dialect->first || count >= dialect->end)
            stray |= !empty;
        else if (!add_value(piece, dialect->flowing ? 0 : count, field, type))
            return false;
    }
    if (sr_piece_end_row(piece, count, stray))
        return true;
    piece->output.size = before;
    *words_of(piece) = whole;
    return false;
}

/* Puts the low `size` bytes of the words side by side, in place. */
static void pack_words(uint64_t *words, uint64_t count, size_t size) {
    SR_UNROLL
    for (size_t constant = 1; constant < sizeof *words; constant *= 2)
        for (uint64_t i = 0; size == constant && i < count; i++)
            memmove((char *)words + i * constant, &words[i], constant);
}

static void parse_numbers(const void *context, sr_text_piece *piece) {
    sr_dtype dtype = ((const pass *)context)->of->dtype;
    sr_text_type type = ((const pass *)context)->of->type;
    /* Room for a number in every two bytes, which is the most that plain rows have. It is touched only as it fills. */
    size_t bytes = piece->start < piece->limit ? (size_t)(piece->limit - piece->start) : 0;
    if (!sr_bytes_reserve(&piece->output, (1 + bytes / 2) * sizeof(uint64_t), &piece->error) || !add_word(piece, 0)) {
        sr_piece_fail(piece);
        return;
    }
    do
        read_plain(piece, type);
    while (sr_piece_next_row(piece) && read_row(piece, type));
    uint64_t *elements = words_of(piece) + 1, count = piece->output.size / sizeof *elements - 1;
    pack_words(elements, count, sr_dtype_size(dtype));
    piece->output.size = sizeof *elements + count * sr_dtype_size(dtype);
}

bool sr_text_fills(const char *title, const sr_shape *shape, uint64_t count, sr_error *error) {
    int unknown = sr_shape_unknown_axis(shape);
    uint64_t slice = sr_shape_product(shape, unknown < 0 ? ~0U : ~(1U << unknown));
    return (unknown < 0 || slice == 0 ? count == slice : count % slice == 0) ||
           SR_FAIL(error, "%s: there are %s%" PRIu64 " numbers, but shape %s takes %s%" PRIu64 "; check --shape", title,
                   unknown < 0 && count > slice ? "at least " : "", count, sr_shape_spell(shape).text,
                   unknown < 0 ? "" : "a multiple of ", slice);
}

static bool accept_numbers(void *context, sr_text_piece *piece, uint64_t before, const sr_column_facts *facts,
                           sr_error *error) {
    pass *self = context;
    matrix *of = self->of;
    (void)before;
    if (facts && of->dialect.options.finds_places && sr_all_facts(facts) >> SR_PLACES_AT) {
        *of->places = sr_most_places(sr_all_facts(facts), *of->places);
        return SR_FAIL(error, "%s: it changed while it was being read", of->findings.file);
    }
    if (facts && checks_codes(&of->dialect) && sr_codes_may_clash(sr_all_facts(facts))) {
        const sr_sighting *code = sr_first_sighting(facts, SIZE_MAX, SR_CODE);
        sr_evidence evidence = {code->line, .text = code->text};
        return sr_apply_rule(&of->findings, SR_TEXT_CODES_AS_NUMBERS, evidence, error);
    }
    if (piece->state != SR_PIECE_FINE)
        return true;
    self->whole = sr_min(self->whole + *words_of(piece), SR_PAST_EXACT);
    self->count += (piece->output.size - sizeof(uint64_t)) / sr_dtype_size(of->dtype);
    return self->count <= sr_shape_elements(&of->shape) ||
           sr_text_fills(of->findings.file, &of->shape, self->count, error);
}

static bool finish(const pass *self, sr_error *error) {
    matrix *of = self->of;
    if (!sr_text_fills(of->findings.file, &of->shape, self->count, error))
        return false;
    if (of->watch)
        sr_warn_of_rounding(self->whole, of->findings.file);
    sr_say_notices(&of->findings);
    return true;
}

static bool read_numbers(sr_stream *stream, void *to, size_t size, size_t *got, sr_error *error) {
    pass *self = (pass *)stream;
    *got = 0;
    for (sr_text_piece *piece; self->next == self->end;) {
        self->failed = !sr_scanner_next(self->scanner, &piece, error) || (!piece && !finish(self, error));
        if (self->failed || !piece)
            return !self->failed;
        self->next = piece->output.data + sizeof(uint64_t);
        self->end = piece->output.data + piece->output.size;
    }
    *got = sr_min(size, (size_t)(self->end - self->next));
    memcpy(to, self->next, *got);
    self->next += *got;
    return true;
}

/* A pass that stops short has still used the rows that its notices are about. */
static void close_numbers(sr_stream *stream) {
    pass *self = (pass *)stream;
    if (self->failed)
        sr_bytes_free(&self->of->findings.notices);
    sr_say_notices(&self->of->findings);
    sr_scanner_close(self->scanner);
    free(self);
}

static sr_stream *open_numbers(sr_source *source, void *context, sr_error *error) {
    pass *self = sr_new(1, sizeof *self, error);
    if (!self)
        return NULL;
    *self = (pass){{read_numbers, close_numbers}, .of = context};
    sr_parser parser = {parse_numbers, accept_numbers, .context = self};
    if ((self->scanner = sr_scanner_open(source->parent, &self->of->dialect, parser, &self->of->findings, error)))
        return &self->stream;
    free(self);
    return NULL;
}

sr_source *sr_text_matrix(sr_source *text, const sr_dialect *dialect, sr_array *array, bool watch, sr_error *error) {
    matrix *self = sr_new(1, sizeof *self, error);
    if (!self)
        return NULL;
    sr_text_type type = array->is_decimal ? SR_DECIMALS + (unsigned)array->places : array->dtype;
    *self = (matrix){*dialect, array->dtype, type, &array->places, array->shape, watch, {.file = text->name}};
    return sr_source_decoding(text, open_numbers, self, error);
}
