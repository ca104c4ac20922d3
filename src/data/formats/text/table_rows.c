#include "data/formats/text/table_rows.h"

#include "core/exact/round.h"
#include "data/formats/text/totals.h"

/* A key's word has its length in the high half, and its offset from the piece's start or in `unescaped` in the low. */
static const uint64_t IS_UNESCAPED = (uint64_t)1 << 31;

void sr_free_table_rows(void *own) {
    sr_table_rows *self = own;
    SR_FREE(&self->rows);
    sr_bytes_free(&self->unescaped);
    SR_FREE(&self->new_keys);
    free(self);
}

static uint64_t key_word(const sr_text_piece *piece, sr_field field) {
    return (uint64_t)(field.end - field.text) << 32 | (uint64_t)(field.text - piece->start);
}

static bool read_key(sr_text_piece *piece, sr_field field, uint64_t *word) {
    sr_bytes *unescaped = &((sr_table_rows *)piece->own)->unescaped;
    size_t start = unescaped->size;
    if (!sr_append_field(unescaped, field, &piece->error))
        return sr_piece_fail(piece);
    *word = (uint64_t)(unescaped->size - start) << 32 | IS_UNESCAPED | start;
    return true;
}

static inline __attribute__((always_inline)) bool keep_value(sr_text_piece *piece, const sr_text_column *column,
                                                             size_t index, sr_field field, sr_text_value value,
                                                             uint64_t *words) {
    uint64_t *whole = &((sr_table_rows *)piece->own)->of[column->slot].whole;
    if (value.whole)
        *whole = sr_min(*whole + value.whole, SR_PAST_EXACT);
    words[column->slot] = value.element;
    return sr_piece_note(piece, index, value.facts, field.text, field.end);
}

/* Every spelling of NaN that a text column may be expected to have starts with an n or a #. */
static inline bool is_absent(const sr_text_piece *piece, sr_field field) {
    const char *missing = piece->dialect->options.missing;
    return field.text == field.end ||
           ((missing || ((*field.text | 0x20) == 'n' && sr_field_size(field) <= strlen("null")) ||
             *field.text == '#') &&
            sr_means_missing(missing, field));
}

/* Any field, the slow way. False if the row ends without it. */
static bool read_field(const sr_chunk_layout *layout, sr_text_piece *piece, size_t index, uint64_t *words,
                       bool *stray) {
    sr_field field;
    if (!sr_next_field(&piece->cursor, &field))
        return false;
    if (index >= layout->count) {
        *stray |= field.text < field.end;
        return true;
    }
    const sr_text_column *column = &layout->columns[index];
    ((sr_table_rows *)piece->own)->may_have_label |= sr_starts_like_label(sr_trimmed(field).text);
    if (column->is_counted)
        words[column->slot] = is_absent(piece, sr_trimmed(field));
    if (column->is_key || column->is_counted || !column->dtype)
        return !column->is_key || read_key(piece, field, &words[column->slot]);
    sr_text_value value = sr_field_value(&piece->cursor, field, column->type);
    return column->is_text ? sr_piece_note(piece, index, value.facts, field.text, field.end)
                           : keep_value(piece, column, index, field, value, words);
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

/* In a column that has had a word, another tells nothing. Of numbers, only inf and nan start with a letter. */
static bool is_known_word(const sr_text_piece *piece, size_t index, sr_field field) {
    return piece->facts.of.at[index] & SR_FIELD_WORD && field.text < field.end && sr_is_letter(*field.text) &&
           ((*field.text | 0x20) != 'i' || (field.text[2] | 0x20) != 'f');
}

/* Reads the usual fields that follow, each right before a separator or the line's end. Gives the index of the first
 * that is not such. `marks` is a constant or not, as the caller has it. */
static inline __attribute__((always_inline)) size_t
read_usual_fields(const sr_chunk_layout *layout, sr_text_piece *piece, size_t index, uint64_t *words, sr_marks marks) {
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
            words[column->slot] = key_word(piece, field);
        else if (!is_number && column->is_counted)
            words[column->slot] = is_absent(piece, field);
        else if (is_number ? !keep_value(piece, column, index, field, value, words)
                           : column->dtype && !is_known_word(piece, index, field))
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
static inline __attribute__((always_inline)) bool read_row(const sr_chunk_layout *layout, sr_text_piece *piece,
                                                           uint64_t *words, sr_marks marks) {
    size_t count = 0;
    bool stray = false;
    for (;; count++) {
        if (!piece->cursor.empty_fields && piece->cursor.in_row && count < layout->count)
            count = read_usual_fields(layout, piece, count, words, marks);
        if (!piece->cursor.in_row || piece->state || !read_field(layout, piece, count, words, &stray))
            return !piece->state && sr_piece_end_row(piece, count, stray);
    }
}

static inline void add_word(sr_rough_sum *sum, uint64_t word, sr_dtype dtype) {
    double x = dtype == SR_F64   ? sr_double(word)
               : dtype == SR_I64 ? (word == SR_NO_DECIMAL ? NAN : (double)(int64_t)word)
                                 : sr_load(dtype, &word, 0).high;
    sum->value += isnan(x) ? 0 : x;
    sum->count += x == x;
}

static inline sr_rough_sum sum_of(const uint64_t *words, size_t step, uint64_t count, sr_dtype dtype) {
    sr_rough_sum sum = {0};
    for (size_t i = 0; i < count; i++)
        add_word(&sum, words[i * step], dtype);
    return sum;
}

static void sum_rows(const sr_chunk_layout *layout, sr_table_rows *self, uint64_t end) {
    for (const sr_text_column *column = layout->columns; column < layout->columns + layout->count; column++) {
        if (!column->is_number || end == self->summed)
            continue;
        const uint64_t *words = self->rows.at + self->summed * layout->kept + column->slot;
        uint64_t count = end - self->summed;
        sr_rough_sum sum = column->dtype == SR_F64   ? sum_of(words, layout->kept, count, SR_F64)
                           : column->dtype == SR_I64 ? sum_of(words, layout->kept, count, SR_I64)
                                                     : sum_of(words, layout->kept, count, column->dtype);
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

/* Gives their count. */
static inline __attribute__((always_inline)) uint64_t read_rows(const sr_chunk_layout *layout, sr_text_piece *piece,
                                                                sr_marks marks) {
    sr_table_rows *self = piece->own;
    uint64_t rows = 0;
    for (size_t filled = 0; sr_piece_next_row(piece); rows++, filled += layout->kept) {
        if (filled + layout->kept >= self->rows.capacity &&
            !SR_RESERVE(&self->rows, filled + layout->kept + 1, &piece->error))
            return sr_piece_fail(piece);
        if (!read_row(layout, piece, self->rows.at + filled, marks) ||
            (self->may_have_label && !check_label(layout, piece, rows)))
            break;
    }
    if (layout->seeks_totals)
        sum_rows(layout, self, rows);
    return rows;
}

static void look_up_keys(const sr_chunk_layout *layout, const sr_text_piece *piece, const uint64_t *words,
                         uint64_t rows, char *numbers) {
    enum { AT_ONCE = 256 }; /* so that the queries stay in the first cache */
    sr_table_rows *self = piece->own;
    for (uint64_t first = 0; first < rows; first += AT_ONCE) {
        sr_string_query *queries = self->new_keys.at + self->new_keys.count;
        size_t count = sr_min(AT_ONCE, rows - first);
        for (size_t i = 0; i < count; i++) {
            uint64_t word = words[(first + i) * layout->kept];
            queries[i] =
                (sr_string_query){(word & IS_UNESCAPED ? self->unescaped.data : piece->start) + word % IS_UNESCAPED,
                                  (uint32_t)(word >> 32), .number = numbers + (first + i) * sizeof(uint32_t)};
        }
        self->new_keys.count += sr_string_table_find_all(layout->labels, queries, count);
    }
}

static bool make_chunk(const sr_chunk_layout *layout, sr_text_piece *piece, uint64_t rows) {
    sr_table_rows *self = piece->own;
    char *chunk = sr_bytes_extend(&piece->output, sizeof rows + rows * layout->row_bytes, &piece->error);
    if (!chunk || !SR_RESERVE(&self->new_keys, rows * layout->keys, &piece->error))
        return false;
    memcpy(chunk, &rows, sizeof rows);
    for (const sr_text_column *column = layout->columns; column < layout->columns + layout->count; column++) {
        char *elements = chunk + sizeof rows + rows * column->before;
        if (column->is_key)
            look_up_keys(layout, piece, self->rows.at + column->slot, rows, elements);
        else if (sr_column_is_kept(column))
            sr_pack_words(elements, self->rows.at + column->slot, layout->kept, rows, sr_dtype_size(column->dtype));
    }
    return true;
}

/* The common ways to read numbers, each of which gets a loop of its own. */
static const sr_marks POINTS_AND_CODES = {.point = true, .tells_codes = true};
static const sr_marks COMMAS_ONLY = {.comma = true, .tells_marks = true};
static const sr_marks EITHER_MARK = {.point = true, .comma = true, .tells_marks = true};

static bool is_same(sr_marks a, sr_marks b) {
    return memcmp(&a, &b, sizeof a) == 0;
}

void sr_parse_table_rows(const sr_chunk_layout *layout, sr_text_piece *piece) {
    if (!piece->own &&
        !(piece->own = sr_new(1, sizeof(sr_table_rows) + layout->kept * sizeof(sr_column_sums), &piece->error))) {
        sr_piece_fail(piece);
        return;
    }
    sr_table_rows *self = piece->own;
    memset(self->of, 0, layout->kept * sizeof *self->of);
    self->unescaped.size = self->new_keys.count = self->summed = self->means = 0;
    self->first = self->last = self->doubtful = (sr_labelled_row){0};
    sr_marks marks = sr_marks_of(&piece->cursor);
    marks.tells_codes = layout->tells_codes;
    uint64_t rows = is_same(marks, SR_POINTS_ONLY)     ? read_rows(layout, piece, SR_POINTS_ONLY)
                    : is_same(marks, POINTS_AND_CODES) ? read_rows(layout, piece, POINTS_AND_CODES)
                    : is_same(marks, COMMAS_ONLY)      ? read_rows(layout, piece, COMMAS_ONLY)
                    : is_same(marks, EITHER_MARK)      ? read_rows(layout, piece, EITHER_MARK)
                                                       : read_rows(layout, piece, marks);
    if (rows && !piece->state && !make_chunk(layout, piece, rows))
        sr_piece_fail(piece);
}
