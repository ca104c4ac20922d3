#include "formats/text/matrix.h"

#include <inttypes.h>

#include "formats/text/scanner.h"

typedef struct {
    const char *file;
    sr_dialect dialect;
    sr_dtype dtype;
    sr_shape shape;
    bool watch;
    uint64_t count, whole; /* so far in this pass */
} matrix;

/* Takes rows for as long as they are plain numbers in the right count, and there is room. `single` is a constant: one
 * number a line. */
static inline __attribute__((always_inline)) void read_plain_rows(sr_text_piece *piece, sr_dtype dtype, bool single) {
    const char *row = piece->cursor.at, *at = row, *limit = piece->limit;
    const char separator = piece->dialect->separator;
    const size_t columns = piece->dialect->flowing ? 0 : piece->dialect->end;
    uint64_t *words = piece->words.at, *kept = words + piece->words.count, *to = kept;
    uint64_t *room = words + piece->words.capacity, lines = 0, total = 0, kept_total = 0, whole;
    while (at < limit && to < room) {
        while (*at == ' ')
            at++;
        if (!(at = sr_read_plain(at, dtype, to++, &whole)))
            break;
        total = sr_min(total + whole, SR_PAST_EXACT);
        if (*at != '\n') {
            const char *after = at;
            while (*at == ' ' || (*at == '\t' && separator == SR_BLANKS))
                at++;
            if (!sr_is_line_end(*at)) {
                if (single || (separator == SR_BLANKS ? at == after : *at++ != separator))
                    break;
                continue;
            }
            at = sr_past_line_end(at, piece->cursor.end) - 1;
        }
        if (!single && columns && (size_t)(to - kept) != columns)
            break;
        row = ++at;
        kept = to;
        kept_total = total;
        lines++;
    }
    piece->cursor.at = row;
    piece->cursor.line += lines;
    piece->words.count = (size_t)(kept - words);
    piece->whole = sr_min(piece->whole + kept_total, SR_PAST_EXACT);
}

static void read_plain(sr_text_piece *piece, sr_dtype dtype) {
    const sr_dialect *dialect = piece->dialect;
    bool single = dialect->end == 1 && !dialect->flowing;
    if (dialect->separator == ';' || (dialect->first && !dialect->flowing))
        return;
    if (dtype == SR_F64 && single)
        read_plain_rows(piece, SR_F64, true);
    else if (dtype == SR_F64)
        read_plain_rows(piece, SR_F64, false);
    else
        read_plain_rows(piece, dtype, false);
}

static bool add_value(sr_text_piece *piece, sr_field field, sr_dtype dtype) {
    sr_text_value value = sr_piece_value(piece, field, dtype);
    piece->whole = sr_min(piece->whole + value.whole, SR_PAST_EXACT);
    if (value.fits)
        return SR_PUSH(&piece->words, value.element, &piece->error);
    return sr_value_misfit(sr_field_excerpt(field), value.kind, dtype,
                           "correct it, or pass --header-in for a header, --skip-lines for a title, or --select for "
                           "the other columns",
                           &piece->error);
}

/* False if the piece ends with it. */
static bool read_row(sr_text_piece *piece, sr_dtype dtype) {
    const sr_dialect *dialect = piece->dialect;
    size_t count = 0, before = piece->words.count;
    uint64_t whole = piece->whole;
    bool stray = false;
    for (sr_field field; sr_next_field(&piece->cursor, &field); count++) {
        bool empty = field.text == field.end;
        if (dialect->flowing ? dialect->padded && empty && !piece->cursor.in_row
                             : count < dialect->first || count >= dialect->end)
            stray |= !empty;
        else if ((piece->failed = !add_value(piece, field, dtype)))
            return false;
    }
    if (sr_piece_end_row(piece, count, stray))
        return true;
    piece->words.count = before;
    piece->whole = whole;
    return false;
}

static bool parse_numbers(const void *context, sr_text_piece *piece) {
    const matrix *self = context;
    /* Room for a number in every two bytes, which is the most that plain rows have. It is touched only as it fills. */
    size_t bytes = piece->cursor.at < piece->limit ? (size_t)(piece->limit - piece->cursor.at) : 0;
    if (!SR_RESERVE(&piece->words, bytes / 2, &piece->error))
        return false;
    do
        read_plain(piece, self->dtype);
    while (sr_piece_next_row(piece) && read_row(piece, self->dtype));
    return !piece->failed;
}

bool sr_text_fills(const char *title, const sr_shape *shape, uint64_t count, sr_error *error) {
    int unknown = sr_shape_unknown_axis(shape);
    uint64_t slice = sr_shape_product(shape, unknown < 0 ? ~0U : ~(1U << unknown));
    return (unknown < 0 || slice == 0 ? count == slice : count % slice == 0) ||
           SR_FAIL(error, "%s: there are %s%" PRIu64 " numbers, but shape %s takes %s%" PRIu64 "; check --shape", title,
                   unknown < 0 && count > slice ? "at least " : "", count, sr_shape_spell(shape).text,
                   unknown < 0 ? "" : "a multiple of ", slice);
}

static bool accept_numbers(void *context, sr_text_piece *piece, uint64_t before, sr_error *error) {
    matrix *self = context;
    (void)before;
    if (piece->failed)
        return true;
    self->whole = sr_min(self->whole + piece->whole, SR_PAST_EXACT);
    self->count += piece->words.count;
    return self->count <= sr_shape_elements(&self->shape) ||
           sr_text_fills(self->file, &self->shape, self->count, error);
}

static bool finish_numbers(void *context, sr_error *error) {
    const matrix *self = context;
    if (self->watch)
        sr_warn_of_rounding(self->whole, self->file);
    return sr_text_fills(self->file, &self->shape, self->count, error);
}

static sr_stream *open_numbers(sr_source *source, void *context, sr_error *error) {
    matrix *self = context;
    self->count = self->whole = 0;
    sr_parser parser = {parse_numbers, accept_numbers, finish_numbers, NULL, self, sr_dtype_size(self->dtype)};
    return sr_scanner_open(source->parent, &self->dialect, parser, error);
}

sr_source *sr_text_matrix(sr_source *text, const sr_dialect *dialect, const sr_array *array, bool watch,
                          sr_error *error) {
    matrix *self = sr_new(1, sizeof *self, error);
    if (!self)
        return NULL;
    *self = (matrix){text->name, *dialect, array->dtype, array->shape, .watch = watch};
    return sr_source_decoding(text, open_numbers, self, error);
}
