/* A line for each cell. A block is spelt in pieces on several threads, and written in order. */
#include "base/tuning.h"
#include "data/io/threads.h"
#include "query/output/aligner.h"
#include "query/output/coordinate_fields.h"
#include "query/output/forms.h"
#include "query/output/key_fields.h"

enum { HEADING_BYTES = 32, FIELD_BYTES = SR_NUMBER_TEXT + HEADING_BYTES + 8 };

typedef struct {
    sr_bytes text;
    bool spelt;
    sr_error error;
} piece;

typedef struct {
    sr_sink sink;
    sr_output output;
    sr_file *file;
    sr_spelling spelling;
    sr_notation notation;
    char separator;
    bool aligned;
    sr_aligner aligner;
    sr_bytes header; /* the last one, or empty */

    sr_table table;
    sr_coordinate_fields coordinates;
    sr_bytes opening, closing; /* of each of its lines */
    uint64_t row_cells, piece_cells, cells_before;
    size_t line_bytes; /* at most, apart from a text key */

    const sr_block *block;
    uint64_t first; /* the block's cell at which piece 0 starts */
    piece *pieces;
    size_t piece_count;
} printer;

static bool is_json(const printer *self) {
    return self->spelling == SR_AS_JSON;
}

static int index_columns(const printer *self) {
    return self->output.index ? self->table.shape.rank : 0;
}

static bool emit(printer *self, const void *lines, size_t size, sr_error *error) {
    return self->aligned ? sr_aligner_write(&self->aligner, self->file, lines, size, error)
                         : sr_file_write(self->file, lines, size, error);
}

/* Every field is written as a heading (which only JSON shows), a value and a separator. */
static char *put_heading(const printer *self, char *to, const char *heading) {
    if (!is_json(self))
        return to;
    *to++ = '"';
    return stpcpy(stpcpy(to, heading), "\":");
}

static char *put_indices(const printer *self, char *to, const uint64_t *index) {
    int rank = self->table.shape.rank;
    if (is_json(self))
        to = stpcpy(put_heading(self, to, "index"), "[");
    for (int axis = 0; axis < rank; axis++) {
        to = sr_put_count(to, index[axis]);
        *to++ = self->separator;
    }
    return is_json(self) ? stpcpy(to - (rank > 0), "],") : to;
}

static char *put_coordinates(const printer *self, char *to, const uint64_t *index) {
    for (int k = 0; k < self->coordinates.count; k++) {
        const sr_coordinate_field *field = &self->coordinates.at[k];
        if (is_json(self))
            to = stpcpy(sr_escape(to, field->name, strlen(field->name), SR_AS_JSON), ":");
        to = sr_put_coordinate(to, field, index[field->place], self->spelling, self->notation);
        *to++ = self->separator;
    }
    return to;
}

static char *put_results(const printer *self, char *to, uint64_t cell) {
    for (int k = 0; k < self->table.columns; k++) {
        const sr_column *column = &self->table.column[k];
        to = put_heading(self, to, column->heading);
        to = sr_put_result(to, column, self->block->column[k], cell, self->notation);
        *to++ = self->separator;
    }
    to = self->table.at ? mempcpy(to, self->closing.data, self->closing.size) : to - 1;
    if (is_json(self))
        *to++ = '}';
    *to++ = '\n';
    return to;
}

static char *put_tuple(const printer *self, char *to, uint32_t label) {
    to = stpcpy(to, is_json(self) ? "[" : "");
    for (int field = 0; field < sr_key_fields(&self->table); field++) {
        sr_dtype dtype = sr_key_field_dtype(&self->table, field);
        size_t length;
        const char *text = sr_key_field_text(&self->table, label, field, &length);
        uint64_t number = dtype ? sr_key_field_integer(&self->table, label, field) : 0;
        to = dtype ? sr_put_number(to, dtype, &number, 0, self->notation) : sr_escape(to, text, length, self->spelling);
        *to++ = self->separator;
    }
    return stpcpy(to - 1, is_json(self) ? "]" : "");
}

static bool add_line(const printer *self, sr_bytes *text, uint64_t cell, const uint64_t *index, sr_error *error) {
    const sr_table *table = &self->table;
    const void *keys = self->block->keys;
    uint64_t row = table->key_place ? index[table->key_place] : table->key_dtype ? cell / self->row_cells : 0;
    size_t length = 0;
    const char *label = table->labels ? sr_string_at(table->labels, ((const uint32_t *)keys)[row], &length) : NULL;
    if (!sr_bytes_reserve(text, text->size + self->line_bytes + SR_ESCAPED_BYTES(length), error))
        return false;
    char *to = mempcpy(text->data + text->size, self->opening.data, self->opening.size);
    if (table->key_dtype) {
        to = put_heading(self, to, sr_key_heading(table));
        to = sr_has_tuple_keys(table) ? put_tuple(self, to, ((const uint32_t *)keys)[row])
             : table->labels          ? sr_escape(to, label, length, self->spelling)
                                      : sr_put_number(to, table->key_dtype, keys, row, self->notation);
        *to++ = self->separator;
    }
    if (self->output.index)
        to = put_indices(self, to, index);
    text->size = (size_t)(put_results(self, put_coordinates(self, to, index), cell) - text->data);
    return true;
}

/* Moves `index` on by `cells` in C order. The length of axis 0, which may be unknown, is not needed. */
static void advance(uint64_t *index, const sr_shape *shape, uint64_t cells) {
    for (int axis = shape->rank - 1; axis >= 0 && cells; axis--) {
        index[axis] += cells;
        cells = axis && index[axis] >= shape->length[axis] ? index[axis] / shape->length[axis] : 0;
        index[axis] -= cells * shape->length[axis];
    }
}

static void spell_piece(void *context, uint64_t number) {
    const printer *self = context;
    piece *own = &self->pieces[number];
    uint64_t first = self->first + number * self->piece_cells, index[SR_MOST_AXES] = {0};
    uint64_t end = sr_min(first + self->piece_cells, self->block->cells);
    sr_bytes text = {own->text.data, 0, own->text.capacity};
    bool spelt = true;
    advance(index, &self->table.shape, self->cells_before + first);
    if (self->table.labels && self->row_cells == 1 && !self->table.key_place)
        sr_strings_prefetch(self->table.labels, (const uint32_t *)self->block->keys + first, end - first);
    for (uint64_t cell = first; spelt && cell < end; cell++) {
        spelt = add_line(self, &text, cell, index, &own->error);
        advance(index, &self->table.shape, self->output.index || self->table.key_place || self->coordinates.count);
    }
    own->text = text;
    own->spelt = spelt;
}

static bool write_block(sr_sink *sink, const sr_block *block, sr_error *error) {
    printer *self = (printer *)sink;
    self->block = block;
    for (self->first = 0; self->first < block->cells; self->first += self->piece_count * self->piece_cells) {
        uint64_t count = sr_min(self->piece_count, sr_divide_up(block->cells - self->first, self->piece_cells));
        sr_parallel(count, spell_piece, self);
        for (const piece *next = self->pieces; next < self->pieces + count; next++) {
            if (!next->spelt)
                *error = next->error;
            if (!next->spelt || !emit(self, next->text.data, next->text.size, error))
                return false;
        }
    }
    self->cells_before += block->cells;
    return true;
}

/* A plain word needs no quotes, even in CSV. */
static bool add_heading(const printer *self, sr_bytes *line, const char *heading, sr_error *error) {
    size_t length = strlen(heading);
    if (!sr_bytes_reserve(line, line->size + SR_ESCAPED_BYTES(length) + 1, error))
        return false;
    bool is_plain = !heading[strspn(heading, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.")];
    char *to = sr_escape(line->data + line->size, heading, length, is_plain ? SR_AS_TEXT : self->spelling);
    *to++ = self->separator;
    line->size = (size_t)(to - line->data);
    return true;
}

static bool spell_header(const printer *self, sr_bytes *line, sr_error *error) {
    const sr_table *table = &self->table;
    bool spelt = !sr_output_has_names(&self->output) || add_heading(self, line, "name", error);
    for (int field = 0; field < sr_key_fields(table); field++)
        spelt = spelt && add_heading(self, line,
                                     (self->aligned ? sr_key_field_name : sr_key_field_heading)(table, field), error);
    for (int axis = 0; axis < index_columns(self); axis++) {
        char heading[HEADING_BYTES] = "index";
        if (index_columns(self) > 1)
            sr_put_count(heading + strlen(heading), (uint64_t)axis);
        spelt = spelt && add_heading(self, line, heading, error);
    }
    for (int k = 0; k < self->coordinates.count; k++)
        spelt = spelt && add_heading(self, line, self->coordinates.at[k].name, error);
    for (int k = 0; k < table->columns; k++)
        spelt = spelt && add_heading(self, line, table->column[k].heading, error);
    spelt = spelt && (!table->at || add_heading(self, line, "at", error));
    if (spelt && line->data)
        line->data[line->size - 1] = '\n';
    return spelt;
}

/* It is repeated only for a table that has other columns than the one before. */
static bool write_header(printer *self, sr_error *error) {
    sr_bytes last = self->header, *line = &self->header;
    *line = (sr_bytes){0};
    bool written =
        spell_header(self, line, error) &&
        (!line->data || (last.data && last.size == line->size && memcmp(last.data, line->data, last.size) == 0) ||
         emit(self, line->data, line->size, error));
    sr_bytes_free(&last);
    return written;
}

static bool spell_opening(printer *self, sr_error *error) {
    bool named = sr_output_has_names(&self->output);
    size_t length = named ? strlen(self->table.name) : 0;
    if (!sr_bytes_reserve(&self->opening, FIELD_BYTES + SR_ESCAPED_BYTES(length), error))
        return false;
    char *to = stpcpy(self->opening.data, is_json(self) ? "{" : "");
    if (named) {
        to = sr_escape(put_heading(self, to, "name"), self->table.name, length, self->spelling);
        *to++ = self->separator;
    }
    self->opening.size = (size_t)(to - self->opening.data);
    return true;
}

static bool spell_closing(printer *self, sr_error *error) {
    const char *at = self->table.at;
    if (!sr_bytes_reserve(&self->closing, FIELD_BYTES + SR_ESCAPED_BYTES(strlen(at)), error))
        return false;
    char *to = put_heading(self, self->closing.data, "at");
    to = is_json(self) && !self->table.at_is_named ? stpcpy(stpcpy(stpcpy(to, "["), at), "]")
                                                   : sr_escape(to, at, strlen(at), self->spelling);
    self->closing.size = (size_t)(to - self->closing.data);
    return true;
}

static bool begin(sr_sink *sink, const sr_table *table, sr_error *error) {
    printer *self = (printer *)sink;
    self->table = *table;
    bool asked = self->output.coords;
    sr_coordinate_fields_free(&self->coordinates);
    if (!spell_opening(self, error) || (table->at && !spell_closing(self, error)) ||
        ((asked || self->aligned) &&
         !sr_coordinate_fields_load(&self->coordinates, table, asked, asked || !self->output.index, error)))
        return false;
    size_t fields = (size_t)index_columns(self) + (size_t)table->columns + (size_t)sr_key_fields(table) + 2;
    self->cells_before = 0;
    self->row_cells = sr_shape_product(&table->shape, ~1U);
    self->piece_cells = sr_max(1, SR_PRINT_PIECE / ((size_t)table->columns + self->opening.size / FIELD_BYTES));
    self->line_bytes = self->opening.size + self->closing.size + fields * FIELD_BYTES + self->coordinates.most_bytes;
    self->aligner.words = sr_output_has_names(&self->output) + (table->labels ? sr_key_fields(table) : 0);
    return is_json(self) || !(self->output.header || self->aligned) || write_header(self, error);
}

static bool end(sr_sink *sink, sr_error *error) {
    (void)sink, (void)error;
    return true;
}

/* A single value shows bare on a terminal, but only the end tells that it is one. */
static void drop_needless_header(printer *self) {
    sr_bytes *lines = &self->aligner.lines;
    if (self->output.header || self->output.tables > 1 || self->cells_before != 1 || lines->size == 0 ||
        memchr(lines->data, '\t', lines->size))
        return;
    size_t header = strlen(self->table.column[0].heading) + 1;
    lines->size -= header;
    memmove(lines->data, lines->data + header, lines->size);
}

static bool finish(sr_sink *sink, sr_error *error) {
    printer *self = (printer *)sink;
    drop_needless_header(self);
    return sr_aligner_flush(&self->aligner, self->file, error) && sr_file_commit(self->file, error);
}

static void close_printer(sr_sink *sink) {
    printer *self = (printer *)sink;
    sr_file_close(self->file);
    for (size_t i = 0; i < self->piece_count; i++)
        sr_bytes_free(&self->pieces[i].text);
    sr_bytes_free(&self->aligner.lines);
    sr_bytes_free(&self->opening);
    sr_bytes_free(&self->closing);
    sr_bytes_free(&self->header);
    sr_coordinate_fields_free(&self->coordinates);
    free(self->pieces);
    free(self);
}

sr_sink *sr_lines_open(const sr_output *output, sr_file *file, sr_error *error) {
    size_t piece_count = sr_min(SR_MOST_PRINT_PIECES, 8 * (uint64_t)sr_threads());
    piece *pieces = sr_new(piece_count, sizeof *pieces, error);
    printer *self = pieces ? sr_new(1, sizeof *self, error) : NULL;
    if (!self) {
        free(pieces);
        return NULL;
    }
    bool json = output->format == SR_TO_JSON, tabs = output->format == SR_TO_TEXT;
    *self = (printer){.sink = {begin, write_block, end, finish, close_printer},
                      .output = *output,
                      .file = file,
                      .spelling = json   ? SR_AS_JSON
                                  : tabs ? SR_AS_TEXT
                                         : SR_AS_CSV,
                      .notation = json          ? SR_JSON_NUMBER
                                  : output->hex ? SR_HEXADECIMAL
                                                : SR_DECIMAL,
                      .separator = tabs ? '\t' : ',',
                      .aligned = tabs && sr_file_is_terminal(file),
                      .pieces = pieces,
                      .piece_count = piece_count};
    return &self->sink;
}
