#include "data/formats/text/table_rows.h"

#include "core/exact/round.h"
#include "data/formats/text/field_index.h"
#include "data/formats/text/table_block.h"
#include "data/formats/text/totals.h"

/* After a block of fewer rows than the least, so many are read one by one, twice as many each time. */
enum { LEAST_BLOCK = 4, LONGEST_PAUSE = 1024 };

void sr_free_table_rows(void *own) {
    sr_table_rows *self = own;
    SR_FREE(&self->key_words);
    sr_bytes_free(&self->unescaped);
    SR_FREE(&self->new_keys);
    SR_FREE(&self->lines);
    free(self);
}

static bool read_key(sr_text_piece *piece, sr_field field, uint64_t *word) {
    sr_bytes *unescaped = &((sr_table_rows *)piece->own)->unescaped;
    size_t start = unescaped->size;
    if (!sr_append_field(unescaped, field, &piece->error))
        return sr_piece_fail(piece);
    *word = (uint64_t)(unescaped->size - start) << 32 | SR_IS_UNESCAPED | start;
    return true;
}

SR_INLINE bool keep_value(sr_text_piece *piece, const sr_text_column *column, size_t index, sr_field field,
                          sr_text_value value, uint64_t row) {
    sr_table_rows *self = piece->own;
    const size_t size = column->dtype == SR_F64 ? sizeof(double) : sr_dtype_size(column->dtype);
    self->of[column->slot].whole = sr_min(self->of[column->slot].whole + value.whole, SR_PAST_EXACT);
    sr_put_element(sr_elements_of(self, column) + row * size, value.element, size);
    return sr_piece_note(piece, index, value.facts, field.text, field.end);
}

/* Any field, the slow way. False if the row ends without it. */
static bool read_field(const sr_chunk_layout *layout, sr_text_piece *piece, size_t index, uint64_t row, bool *stray) {
    sr_table_rows *self = piece->own;
    sr_field field;
    if (!sr_next_field(&piece->cursor, &field))
        return false;
    if (index >= layout->count) {
        *stray |= field.text < field.end;
        return true;
    }
    const sr_text_column *column = &layout->columns[index];
    self->may_have_label |= sr_starts_like_label(sr_trimmed(field).text);
    if (column->is_counted)
        sr_elements_of(self, column)[row] = (char)sr_is_absent(piece, sr_trimmed(field));
    if (column->is_key || column->is_counted || !column->dtype)
        return !column->is_key || read_key(piece, field, &sr_key_words_of(self, column)[row]);
    sr_text_value value = sr_field_value(&piece->cursor, field, column->type);
    return column->is_text ? sr_piece_note(piece, index, value.facts, field.text, field.end)
                           : keep_value(piece, column, index, field, value, row);
}

/* The first byte from `at` on that is `a`, `b` or a control character up to CR. Eight are tested at once; a borrow can
 * only mark bytes after a true one. */
static inline const char *find_stop(const char *at, char a, char b) {
    const uint64_t ones = 0x0101010101010101U;
    for (;; at += sizeof(uint64_t)) {
        uint64_t word;
        memcpy(&word, at, sizeof word);
        uint64_t not_a = word ^ ones * (uint8_t)a, not_b = word ^ ones * (uint8_t)b;
        uint64_t stops = ((not_a - ones) | (not_b - ones) | (word - ones * ('\r' + 1))) & ~word & ones << 7;
        if (stops)
            return at + __builtin_ctzll(stops) / 8;
    }
}

/* Where a field with no blanks around it, no escapes and no line end stops, or NULL if it is another. */
static inline const char *find_simple_field(const char *at, char separator, bool quotes, sr_field *field) {
    if (*at == '"' && quotes) {
        const char *close = find_stop(at + 1, '"', '\\');
        *field = (sr_field){.text = at + 1, .end = close};
        return *close == '"' && at[1] != ' ' ? close + 1 : NULL;
    }
    const char *end = find_stop(at, separator, separator);
    *field = (sr_field){.text = at, .end = end};
    return *at == ' ' || (end > at && end[-1] == ' ') ? NULL : end;
}

/* Reads the usual fields that follow, each right before a separator or the line's end. Gives the index of the first
 * that is not such. `marks` is a constant or not, as the caller has it. */
static inline __attribute__((always_inline)) size_t
read_usual_fields(const sr_chunk_layout *layout, sr_text_piece *piece, size_t index, uint64_t row, sr_marks marks) {
    const char separator = piece->dialect->separator, *at = piece->cursor.at;
    const bool quotes = !piece->dialect->options.no_quotes;
    for (const sr_text_column *column = &layout->columns[index]; index < layout->count; column++) {
        bool is_number = column->is_number;
        sr_field field = {.text = at};
        sr_text_value value = {0};
        const char *end = !is_number               ? find_simple_field(at, separator, quotes, &field)
                          : column->type == SR_F64 ? (field.end = sr_read_plain(at, SR_F64, marks, &value))
                                                   : (field.end = sr_read_plain(at, column->type, marks, &value));
        bool is_last = end && sr_is_line_end(*end);
        if (!end || (!is_last &&
                     (*end != separator || (separator == SR_BLANKS && (end[1] <= ' ' || end[1] == '#' || end == at)))))
            break;
        if (!is_number && SR_RARELY(sr_starts_like_label(field.text)))
            ((sr_table_rows *)piece->own)->may_have_label = true;
        if (column->is_key)
            sr_key_words_of(piece->own, column)[row] = sr_key_word(piece->start, field.text, field.end);
        else if (!is_number && column->is_counted)
            sr_elements_of(piece->own, column)[row] = (char)sr_is_absent(piece, field);
        else if (is_number ? !keep_value(piece, column, index, field, value, row)
                           : column->dtype && !sr_is_known_word(piece, index, field))
            break;
        index++;
        at = end + 1;
        if (is_last) {
            at = sr_past_line_end(end, piece->cursor.end);
            piece->cursor.line++;
            piece->cursor.in_row = false;
            break;
        }
    }
    piece->cursor.at = at;
    return index;
}

/* False if the piece ends with it. */
static bool read_row(const sr_chunk_layout *layout, sr_text_piece *piece, uint64_t row) {
    const bool is_usual = !layout->marks.tells_marks && !layout->marks.tells_codes;
    size_t count = 0;
    bool stray = false;
    for (;; count++) {
        if (!piece->cursor.empty_fields && piece->cursor.in_row && count < layout->count)
            count = is_usual ? read_usual_fields(layout, piece, count, row, SR_POINTS_ONLY)
                             : read_usual_fields(layout, piece, count, row, layout->marks);
        if (!piece->cursor.in_row || piece->state || !read_field(layout, piece, count, row, &stray))
            return !piece->state && sr_piece_end_row(piece, count, stray);
    }
}

/* In two pairs of lanes, so that no addition waits for the one before. It moves past those that it adds. */
static sr_rough_sum sum_of_doubles(const char **at, const char *end) {
    typedef double pair __attribute__((vector_size(16)));
    typedef int64_t bits __attribute__((vector_size(16)));
    pair sums[2] = {{0}}, x;
    bits count = {0};
    const char *next = *at;
    while (end - next >= (ptrdiff_t)sizeof sums) {
        SR_UNROLL
        for (size_t i = 0; i < 2; i++, next += sizeof x) {
            memcpy(&x, next, sizeof x);
            bits is_number = (bits)(x <= INFINITY);
            sums[i] += (pair)((bits)x & is_number);
            count -= is_number;
        }
    }
    *at = next;
    return (sr_rough_sum){sums[0][0] + sums[0][1] + sums[1][0] + sums[1][1], (uint64_t)(count[0] + count[1])};
}

static sr_rough_sum sum_of(const char *at, uint64_t count, sr_dtype dtype) {
    const size_t size = sr_dtype_size(dtype);
    const char *end = at + count * size;
    sr_rough_sum sum = dtype == SR_F64 ? sum_of_doubles(&at, end) : (sr_rough_sum){0};
    for (uint64_t word = 0; at < end; at += size) {
        size == sizeof word ? memcpy(&word, at, sizeof word) : memcpy(&word, at, size);
        double x = dtype != SR_I64         ? sr_load(dtype, &word, 0).high
                   : word == SR_NO_DECIMAL ? SR_NAN
                                           : (double)(int64_t)word;
        if (!isnan(x))
            sum = (sr_rough_sum){sum.value + x, sum.count + 1};
    }
    return sum;
}

static void sum_rows(const sr_chunk_layout *layout, sr_table_rows *self, uint64_t end) {
    for (const sr_text_column *column = layout->columns; column < layout->columns + layout->count; column++) {
        if (!column->is_number || end == self->summed)
            continue;
        const char *first = sr_elements_of(self, column) + self->summed * sr_dtype_size(column->dtype);
        sr_rough_sum sum = sum_of(first, end - self->summed, column->dtype);
        self->of[column->slot].sum.value += sum.value / (double)sr_ten_to(sr_text_type_places(column->type));
        self->of[column->slot].sum.count += sum.count;
    }
    self->summed = end;
}

/* Of the row that was just read, after `rows` others. False if it is refused. */
static bool check_label(const sr_chunk_layout *layout, sr_text_piece *piece, uint64_t rows) {
    sr_table_rows *self = piece->own;
    sr_cursor row = piece->cursor;
    row.at = row.row;
    row.line = piece->row_line;
    sr_start_row(&row);
    self->may_have_label = false;
    sr_label label = layout->seeks_totals ? sr_row_label(row) : SR_NO_LABEL;
    if (!label)
        return true;
    if (label == SR_SUBTOTAL)
        return sr_piece_refuse(piece, SR_TEXT_TOTALS, (sr_evidence){0});
    sum_rows(layout, self, rows);
    bool is_total = sr_names_total(label);
    self->summed += is_total;
    self->means += label == SR_MAYBE_MEAN;
    for (sr_column_sums *sums = self->of; sums < self->of + layout->kept; sums++)
        *(is_total ? &sums->above_last : &sums->above_doubtful) = sums->sum;
    *(is_total ? &self->last : &self->doubtful) = (sr_labelled_row){row, rows};
    self->first = rows ? self->first : self->last;
    return true;
}

static bool note_line(sr_text_piece *piece, uint64_t row, uint64_t line) {
    sr_line_map *lines = &((sr_table_rows *)piece->own)->lines;
    return sr_map_line(lines, row, line, &piece->error) || sr_piece_fail(piece);
}

/* Reads up to `most` more rows, one by one. False if the piece ends with them. */
static bool read_single_rows(const sr_chunk_layout *layout, sr_text_piece *piece, uint64_t *rows, uint64_t most) {
    const sr_table_rows *self = piece->own;
    for (; most; most--, ++*rows)
        if (!sr_piece_next_row(piece) || !read_row(layout, piece, *rows) ||
            (self->may_have_label && !check_label(layout, piece, *rows)) || !note_line(piece, *rows, piece->row_line))
            return false;
    return true;
}

/* Gives their count. A block that is cut short was partly read in vain, so the next is not much longer than it was. */
static uint64_t read_rows(const sr_chunk_layout *layout, sr_text_piece *piece) {
    const size_t most = sr_most_block_rows(layout, piece->dialect);
    uint64_t rows = 0, singles = most ? 1 : UINT64_MAX;
    for (size_t wanted = most; read_single_rows(layout, piece, &rows, singles);) {
        uint64_t first = rows, line = piece->cursor.line;
        for (bool is_whole = true; is_whole;) {
            size_t got = sr_read_block(layout, piece, rows, wanted);
            is_whole = got == wanted;
            wanted = sr_min(most, 2 * (got + LEAST_BLOCK));
            rows += got;
        }
        if (rows > first && !note_line(piece, first, line))
            break;
        singles = rows - first >= LEAST_BLOCK ? 1 : sr_min(2 * singles, LONGEST_PAUSE);
    }
    return rows;
}

/* Each row starts a line, and all but the last have a byte for each field. Mostly this is just their count. The padding
 * after a last CR makes that look like the start of a CRLF. */
static uint64_t most_rows(const sr_chunk_layout *layout, const sr_text_piece *piece) {
    if (piece->start >= piece->limit)
        return 0;
    uint64_t lines = sr_count_line_ends(piece->start, piece->limit) + (piece->limit[-1] != '\n');
    uint64_t full_rows = (uint64_t)(piece->limit - piece->start) / layout->count + 1;
    return piece->dialect->options.keep_empty_rows ? lines : sr_min(lines, full_rows);
}

static bool start_chunk(const sr_chunk_layout *layout, sr_text_piece *piece) {
    if (!piece->own &&
        !(piece->own = sr_new(1, sizeof(sr_table_rows) + layout->kept * sizeof(sr_column_sums), &piece->error)))
        return false;
    sr_table_rows *self = piece->own;
    memset(self->of, 0, layout->kept * sizeof *self->of);
    self->unescaped.size = self->lines.count = self->summed = self->means = 0;
    self->first = self->last = self->doubtful = (sr_labelled_row){0};
    self->room = most_rows(layout, piece);
    uint64_t bytes = sizeof(uint64_t) + self->room * layout->row_bytes;
    if (bytes > piece->output.capacity) { /* with some to spare, since pieces differ a little */
        sr_bytes_free(&piece->output);
        if (!sr_bytes_reserve(&piece->output, bytes + bytes / 16, &piece->error))
            return false;
    }
    self->elements = piece->output.data + sizeof(uint64_t);
    return SR_RESERVE(&self->key_words, self->room * layout->keys, &piece->error);
}

static void close_chunk(const sr_chunk_layout *layout, sr_text_piece *piece, uint64_t rows) {
    const sr_table_rows *self = piece->own;
    memcpy(piece->output.data, &rows, sizeof rows);
    piece->output.size = sizeof rows + rows * layout->row_bytes;
    for (const sr_text_column *column = layout->columns; column < layout->columns + layout->count; column++)
        if (rows < self->room && sr_column_is_kept(column) && !column->is_key)
            memmove(self->elements + rows * column->before, sr_elements_of(self, column),
                    rows * sr_dtype_size(column->dtype));
}

void sr_parse_table_rows(const sr_chunk_layout *layout, sr_text_piece *piece) {
    if (!start_chunk(layout, piece)) {
        sr_piece_fail(piece);
        return;
    }
    uint64_t rows = read_rows(layout, piece);
    if (layout->seeks_totals)
        sum_rows(layout, piece->own, rows);
    if (rows && !piece->state)
        close_chunk(layout, piece, rows);
}
