#include "formats/text/table.h"

#include <inttypes.h>

#include "base/tuning.h"

enum { NEAR_THE_TOP = 3 }; /* lines in which a word is more likely a name than a slip */

/* Of one used column in one piece. */
typedef struct {
    unsigned kinds, latest; /* of the fields above the latest, and of that one, whose row may be ragged */
    uint64_t whole, latest_line;
    struct {
        uint64_t line;
        sr_field_kind kind;
        sr_field field;
    } first[2]; /* as sr_text_column's `word` and `misfit` */
} column_stats;

typedef struct {
    sr_words rows; /* row after row */
    sr_bytes key;
    uint64_t total_line;    /* as in the table */
    sr_string_table labels; /* the piece's own, which `accept` renumbers */
    column_stats stats[];
} workspace;

static void free_workspace(void *own) {
    workspace *space = own;
    SR_FREE(&space->rows);
    sr_bytes_free(&space->key);
    sr_string_table_free(&space->labels);
    free(space);
}

static bool read_key(sr_text_piece *piece, sr_field field, uint64_t *word) {
    workspace *space = piece->own;
    uint32_t number = 0;
    bool read = sr_field_text(field, &space->key, &piece->error) &&
                sr_string_table_intern(&space->labels, space->key.data, space->key.size, &number, &piece->error);
    *word = number;
    return read;
}

static void count_value(const sr_text_piece *piece, sr_field_kind kind, uint64_t whole, column_stats *seen) {
    seen->kinds |= seen->latest;
    seen->latest = kind;
    seen->latest_line = piece->row_line;
    seen->whole = sr_min(seen->whole + whole, SR_PAST_EXACT);
}

/* The usual case in one pass: a plain f64, and right after it a separator or a line end. Beside semicolons, a decimal
 * point has to be noted, so it is not plain. */
static bool take_plain(sr_text_piece *piece, uint64_t *word, column_stats *seen) {
    sr_cursor *cursor = &piece->cursor;
    uint64_t whole;
    const char *end = sr_read_plain(cursor->at, SR_F64, word, &whole);
    if (!end || (cursor->separator == ';' && !whole))
        return false;
    if (sr_is_line_end(*end)) {
        cursor->at = sr_past_line_end(end, cursor->end);
        cursor->line++;
        cursor->in_row = false;
    } else if (*end == cursor->separator && *end != SR_BLANKS) {
        cursor->at = end + 1;
    } else {
        return false;
    }
    count_value(piece, SR_FIELD_NUMBER, whole, seen);
    return true;
}

static uint64_t read_value(sr_text_piece *piece, sr_field field, sr_dtype dtype, column_stats *seen) {
    sr_text_value value = sr_piece_value(piece, field, dtype);
    int sort = !(value.kind & (SR_FIELDS_TEXT | SR_FIELD_COMMAS));
    count_value(piece, value.kind, value.whole, seen);
    if (!value.fits && !seen->first[sort].line) {
        seen->first[sort].line = piece->row_line;
        seen->first[sort].kind = value.kind;
        seen->first[sort].field = field;
    }
    return value.element;
}

/* False if the piece ends with it. */
static bool read_row(const sr_text_table *table, sr_text_piece *piece) {
    workspace *space = piece->own;
    uint64_t *words = SR_EXTEND(&space->rows, table->used, &piece->error);
    size_t count = 0;
    bool stray = false;
    piece->failed = !words;
    for (sr_field field; !piece->failed && piece->cursor.in_row; count++) {
        const sr_text_column *column = count < table->dialect.end ? &table->columns[count] : NULL;
        if (column && column->dtype == SR_F64 && take_plain(piece, &words[column->slot], &space->stats[column->slot]))
            continue;
        if (!sr_next_field(&piece->cursor, &field))
            break;
        if (!column)
            stray |= field.text < field.end;
        else if (column->is_key)
            piece->failed = !read_key(piece, field, &words[column->slot]);
        else if (column->dtype)
            words[column->slot] = read_value(piece, field, column->dtype, &space->stats[column->slot]);
    }
    return !piece->failed && sr_piece_end_row(piece, count, stray);
}

static bool is_total(sr_cursor row) {
    static const char *const words[] = {"total", "totals", "grand total", "sum"};
    for (sr_field field; sr_next_field(&row, &field);) {
        size_t size = (size_t)(field.end - field.text);
        size -= size && field.end[-1] == ':';
        for (size_t i = 0; i < sizeof words / sizeof *words; i++)
            if (strlen(words[i]) == size && strncasecmp(words[i], field.text, size) == 0)
                return true;
    }
    return false;
}

static bool parse_rows(const void *context, sr_text_piece *piece) {
    const sr_text_table *table = context;
    if (!piece->own && !(piece->own = sr_new(1, sizeof(workspace) + table->used * sizeof(column_stats), &piece->error)))
        return false;
    workspace *space = piece->own;
    memset(space->stats, 0, table->used * sizeof(column_stats));
    sr_string_table_free(&space->labels);
    space->rows.count = 0;
    uint64_t rows = 0;
    sr_cursor last = piece->cursor;
    for (; sr_piece_next_row(piece) && read_row(table, piece); rows++) {
        last.at = piece->row;
        last.line = piece->row_line;
    }
    if (piece->failed || rows == 0)
        return !piece->failed;
    last.in_row = true;
    space->total_line = is_total(last) ? last.line : 0;
    const uint64_t *from = space->rows.at;
    uint64_t *to = SR_EXTEND(&piece->words, 1 + rows * table->used, &piece->error);
    if (!to)
        return false;
    *to++ = rows;
    for (size_t slot = 0; slot < table->used; slot++)
        for (uint64_t row = 0; row < rows; row++)
            *to++ = from[row * table->used + slot];
    return true;
}

bool sr_column_misfit(const sr_text_table *table, const sr_text_column *column, const sr_sighting *field,
                      sr_error *error) {
    sr_value_misfit(field->excerpt, field->kind, column->dtype,
                    field->line < table->dialect.line + NEAR_THE_TOP
                        ? "correct it, or pass --header-in for a header, --skip-lines for a title or a row above "
                          "units, or --select for the other columns"
                        : "the column has numbers too, so correct it, or --select the other columns",
                    error);
    return SR_FAIL_IN(error, "%s: line %" PRIu64 ": column '%s'", table->file, field->line,
                      sr_name_excerpt(column->name).text);
}

static void add_stats(sr_text_column *column, const sr_text_piece *piece, uint64_t before) {
    const column_stats *seen = &((const workspace *)piece->own)->stats[column->slot];
    column->kinds |= seen->kinds | (piece->failed && seen->latest_line == piece->row_line ? 0 : seen->latest);
    for (int sort = 0; sort < 2; sort++) {
        sr_sighting *first = sort ? &column->misfit : &column->word;
        if (!first->line && seen->first[sort].line)
            *first = (sr_sighting){before + seen->first[sort].line, seen->first[sort].kind,
                                   sr_field_excerpt(seen->first[sort].field)};
    }
    column->whole = sr_min(column->whole + seen->whole, SR_PAST_EXACT);
}

/* The earliest field so far that spoils a column of numbers, if it is before line `end`. */
static bool check_columns(const sr_text_table *table, uint64_t end, sr_error *error) {
    const sr_text_column *worst = NULL;
    const sr_sighting *field = NULL;
    for (const sr_text_column *column = table->columns; column < table->columns + table->dialect.end; column++)
        for (int sort = 0; sort < 2 && column->kinds & SR_FIELD_NUMBER && !table->lenient; sort++) {
            const sr_sighting *first = sort ? &column->misfit : &column->word;
            if (first->line && first->line < (field ? field->line : end)) {
                worst = column;
                field = first;
            }
        }
    return !worst || sr_column_misfit(table, worst, field, error);
}

static bool renumber_keys(const sr_text_table *table, sr_text_piece *piece, sr_error *error) {
    const sr_string_table *own = &((workspace *)piece->own)->labels;
    uint32_t *numbers = sr_new(own->count, sizeof *numbers, error);
    bool numbered = numbers != NULL;
    for (uint32_t i = 0; numbered && i < own->count; i++) {
        size_t length;
        const char *text = sr_string_at(own, i, &length);
        numbered = sr_string_table_intern(table->labels, text, length, &numbers[i], error);
    }
    uint64_t *words = piece->words.at, rows = *words++;
    for (const sr_text_column *column = table->columns; numbered && column < table->columns + table->dialect.end;
         column++)
        for (uint64_t i = column->slot * rows; column->is_key && i < (column->slot + 1) * rows; i++)
            words[i] = numbers[words[i]];
    free(numbers);
    return numbered;
}

static bool accept_rows(void *context, sr_text_piece *piece, uint64_t before, sr_error *error) {
    sr_text_table *table = context;
    const workspace *space = piece->own;
    for (sr_text_column *column = table->columns; space && column < table->columns + table->dialect.end; column++)
        if (column->dtype)
            add_stats(column, piece, before);
    if (!check_columns(table, piece->failed ? before + piece->row_line : UINT64_MAX, error))
        return false;
    if (!space || piece->words.count == 0)
        return true;
    table->rows += *piece->words.at;
    table->total_line = space->total_line ? before + space->total_line : 0;
    return renumber_keys(table, piece, error) || SR_FAIL_IN(error, "%s", table->file);
}

static sr_stream *open_chunks(sr_source *source, void *context, sr_error *error) {
    sr_text_table *table = *(sr_text_table **)context;
    sr_parser parser = {parse_rows, accept_rows, NULL, free_workspace, table, sizeof(uint64_t)};
    return sr_scanner_open(source->parent, &table->dialect, parser, error);
}

bool sr_text_table_parse(sr_text_table *table, sr_source *text, sr_store *store, sr_error *error) {
    table->file = text->name;
    for (sr_text_column *column = table->columns; column < table->columns + table->dialect.end; column++)
        column->slot = column->dtype ? table->used++ : 0;
    sr_text_table **context = sr_new(1, sizeof(sr_text_table *), error);
    if (!context)
        return false;
    *context = table;
    sr_source *chunks = sr_store_keep(store, sr_source_decoding(text, open_chunks, context, error), error);
    bool parsed = chunks && sr_source_map(chunks, error);
    table->chunks = (sr_stream_source *)chunks;
    sr_source_rest(text);
    return parsed;
}

typedef struct {
    sr_stream stream;
    const sr_stream_source *chunks;
    uint64_t chunk; /* where the present one starts */
    size_t slot, used;
    uint32_t element_size;
    uint64_t handed, left; /* bytes: of this chunk, and of the column */
} column_reader;

static bool read_column(sr_stream *stream, void *to, size_t size, size_t *got, sr_error *error) {
    column_reader *self = (column_reader *)stream;
    (void)error;
    *got = 0;
    if (self->left == 0)
        return true;
    const uint64_t *chunk = (const uint64_t *)(self->chunks->spooled + self->chunk);
    uint64_t rows = *chunk, bytes = rows * self->element_size;
    *got = sr_min(size, bytes - self->handed);
    sr_narrow_words(to, chunk + 1 + self->slot * rows, self->handed, *got, self->element_size);
    self->left -= *got;
    self->handed += *got;
    if (self->handed == bytes) {
        uint64_t end = self->chunk + (1 + self->used * rows) * sizeof *chunk;
        if (self->used <= SR_MOST_EVICTING_COLUMNS)
            sr_spool_evict(&self->chunks->spool, self->chunk, end);
        self->chunk = end;
        self->handed = 0;
    }
    return true;
}

static void close_column(sr_stream *stream) {
    free(stream);
}

static sr_stream *open_column(sr_source *source, void *context, sr_error *error) {
    (void)source;
    column_reader *self = sr_new(1, sizeof *self, error);
    if (!self)
        return NULL;
    *self = *(column_reader *)context;
    return &self->stream;
}

sr_source *sr_column_source(const sr_text_table *table, const sr_text_column *column, sr_source *text,
                            sr_error *error) {
    uint32_t size = sr_dtype_size(column->dtype);
    column_reader *start = sr_new(1, sizeof *start, error);
    if (!start)
        return NULL;
    *start = (column_reader){{read_column, close_column}, table->chunks, 0, column->slot, table->used, size,
                             .left = table->rows * size};
    sr_source *source = sr_source_decoding(text, open_column, start, error);
    if (source) { /* it no longer depends on the text */
        source->parent = NULL;
        source->once = false;
        source->size = table->rows * size;
    }
    return source;
}
