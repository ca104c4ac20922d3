#include "data/formats/text/table_block.h"

#include "data/formats/text/field_index.h"
#include "data/formats/text/sized_number.h"
#include "data/formats/text/totals.h"

enum { LEAST_ROWS = 8 }; /* that pay for starting on a column */

enum { MOST_MISSES = 4 }; /* rows in which one miss is borne, before numbers are no longer tried in pairs */

typedef struct {
    const sr_chunk_layout *layout;
    sr_text_piece *piece;
    uint64_t above;
    sr_field_index index;
    sr_field odd; /* the last field of its column that was no plain number, such as NA */
    sr_text_value odd_value;
} block;

size_t sr_most_block_rows(const sr_chunk_layout *layout, const sr_dialect *dialect) {
    size_t rows = SR_INDEXED_FIELDS / layout->count;
    return dialect->separator == SR_BLANKS || rows < LEAST_ROWS ? 0 : rows;
}

static inline bool is_label(const block *self, sr_field field) {
    return SR_RARELY(sr_starts_like_label(field.text) || sr_is_blank(*field.text)) &&
           (self->layout->seeks_totals || self->piece->drops_totals) && sr_label_of(field);
}

/* A label has all facts, so that the block ends before it. */
SR_COLD sr_text_value read_other(block *self, const uint32_t *start, sr_text_type type) {
    const sr_field field = sr_indexed_field(&self->index, start);
    const size_t size = sr_field_size(field);
    sr_text_value value;
    if (size && (sr_read_sized(field.text, field.end, type, self->layout->marks, &value) ||
                 sr_read_plain(field.text, type, self->layout->marks, &value) == field.end))
        return value;
    if (!self->odd.text || self->odd.quoted != field.quoted || sr_field_size(self->odd) != size ||
        memcmp(self->odd.text, field.text, size) != 0) {
        self->odd = field;
        self->odd_value = sr_field_value(&self->piece->cursor, field, type);
        self->odd_value.facts |= is_label(self, field) ? UINT64_MAX : 0;
    }
    return self->odd_value;
}

/* These give how many of the rows they could read. This one works on copies, which its stores cannot alias. */
SR_INLINE size_t read_numbers(block *self, size_t index, size_t rows, sr_text_type type, sr_marks marks) {
    const sr_text_column *column = &self->layout->columns[index];
    sr_table_rows *own = self->piece->own;
    const sr_facts unknown = ~self->piece->facts.of.at[index];
    const size_t step = self->index.columns, size = type == SR_F64 ? sizeof(double) : sr_dtype_size(column->dtype);
    const char *text = self->index.text;
    const uint32_t *start = self->index.starts + index;
    char *to = sr_elements_of(own, column) + self->above * size;
    uint64_t whole = 0;
    size_t row = 0, misses = 0;
    bool in_pairs = type == SR_F64 && !marks.tells_marks && !marks.tells_codes && !(unknown & SR_FIELD_NUMBER);
    self->odd.text = NULL;
    for (; row < rows; row++, start += step, to += size) {
        for (; in_pairs && row + 2 < rows; row += 2, start += 2 * step, to += 2 * size) {
            const char *texts[] = {text + *start, text + start[step]};
            const char *ends[] = {sr_raw_end(text, start), sr_raw_end(text, start + step)};
            if (!sr_read_two(texts, ends, to, &whole))
                break;
        }
        in_pairs &= ++misses < MOST_MISSES + row / MOST_MISSES;
        sr_text_value value;
        if (SR_RARELY(!sr_read_sized(text + *start, sr_raw_end(text, start), type, marks, &value)))
            value = read_other(self, start, type);
        if (value.facts & unknown)
            break;
        whole += value.whole;
        sr_put_element(to, value.element, size);
    }
    own->of[column->slot].whole_of_block = whole;
    return row;
}

/* Whether a field's text, past any quote, has no blank before it and is no label. This is quicker than an sr_field. */
static inline bool starts_plainly(const char *text) {
    return !sr_is_blank(*text) && !sr_starts_like_label(text);
}

static size_t read_keys(const block *self, size_t index, size_t rows) {
    uint64_t *words = sr_key_words_of(self->piece->own, &self->layout->columns[index]) + self->above;
    const char *all = self->index.text, *origin = self->piece->start;
    const size_t step = self->index.columns;
    const uint32_t *start = self->index.starts + index;
    for (size_t row = 0; row < rows; row++, start += step) {
        const bool quoted = all[*start] == '"' && self->index.quotes;
        const char *text = all + *start + quoted, *end = sr_raw_end(all, start) - quoted;
        if (SR_RARELY(!starts_plainly(text) || sr_is_blank(end[-1]))) {
            sr_field field = sr_indexed_field(&self->index, start);
            if (is_label(self, field))
                return row;
            text = field.text;
            end = field.end;
        }
        words[row] = sr_key_word(origin, text, end);
    }
    return rows;
}

static size_t pass_unused(const block *self, size_t index, size_t rows) {
    const uint32_t *start = self->index.starts + index;
    for (size_t row = 0; row < rows; row++, start += self->index.columns) {
        const char *text = self->index.text + *start;
        if (SR_RARELY(!starts_plainly(text + (*text == '"'))) && is_label(self, sr_indexed_field(&self->index, start)))
            return row;
    }
    return rows;
}

/* Whether it is surely a word or a date, in a column that is known to have such. Only nan, NA, null and inf start with
 * a letter and are no words. */
static inline bool is_usual_text(const char *text, const char *end, sr_facts known) {
    if (sr_is_letter(*text))
        return known & SR_FIELD_WORD && (*text | 0x20) != 'n' && (*text | 0x20) != 'i' && starts_plainly(text);
    return known & SR_FIELD_ODD && end - text >= 10 && sr_is_digit(*text) && text[4] == '-' && text[7] == '-';
}

/* Of a column that is counted, or checked for numbers. */
static size_t read_texts(const block *self, size_t index, size_t rows) {
    const sr_text_column *column = &self->layout->columns[index];
    const sr_text_piece *piece = self->piece;
    const sr_facts known = column->is_counted ? SR_FIELDS_TEXT : piece->facts.of.at[index];
    if (column->is_counted)
        memset(sr_elements_of(piece->own, column) + self->above, 0, rows);
    const uint32_t *start = self->index.starts + index;
    for (size_t row = 0; row < rows; row++, start += self->index.columns) {
        const char *text = self->index.text + *start;
        if (!piece->dialect->options.missing &&
            is_usual_text(text + (*text == '"'), sr_raw_end(self->index.text, start) - (*text == '"'), known))
            continue;
        sr_field field = sr_indexed_field(&self->index, start);
        if (is_label(self, field))
            return row;
        if (column->is_counted)
            sr_elements_of(piece->own, column)[self->above + row] = (char)sr_is_absent(piece, sr_trimmed(field));
        else if (!sr_is_known_word(piece, index, field) &&
                 sr_field_value(&piece->cursor, field, column->type).facts & ~known)
            return row;
    }
    return rows;
}

static size_t read_floats(block *self, size_t index, size_t rows) {
    return read_numbers(self, index, rows, SR_F64, SR_POINTS_ONLY);
}

#if SR_HAVE_AVX
SR_WITH_AVX2 static size_t read_floats_with_avx2(block *self, size_t index, size_t rows) {
    return read_numbers(self, index, rows, SR_F64, SR_POINTS_ONLY);
}
#endif

static size_t read_column(block *self, size_t index, size_t rows) {
    const sr_text_column *column = &self->layout->columns[index];
    const sr_marks marks = self->layout->marks;
    if (!column->is_number)
        return (column->is_key ? read_keys : column->dtype ? read_texts : pass_unused)(self, index, rows);
    return column->type == SR_F64 && !marks.tells_marks && !marks.tells_codes
               ? SR_FASTEST(read_floats)(self, index, rows)
               : read_numbers(self, index, rows, column->type, marks);
}

size_t sr_read_block(const sr_chunk_layout *layout, sr_text_piece *piece, uint64_t above, size_t most) {
    if (piece->cursor.at - piece->start < SR_NUMBER_REACH)
        return 0;
    block self;
    self.layout = layout;
    self.piece = piece;
    self.above = above;
    size_t rows = sr_index_fields(&self.index, &piece->cursor, piece->limit, layout->count, most);
    for (size_t tried = 0; rows && rows != tried;) { /* again if it was cut short, for the sums of whole numbers */
        tried = rows;
        for (size_t index = 0; index < layout->count; index++)
            rows = read_column(&self, index, rows);
    }
    sr_column_sums *sums = ((sr_table_rows *)piece->own)->of;
    for (size_t slot = 0; rows && slot < layout->kept; slot++)
        sums[slot].whole = sr_min(sums[slot].whole + sums[slot].whole_of_block, SR_PAST_EXACT);
    piece->cursor.at += self.index.starts[rows * layout->count];
    piece->cursor.line += rows;
    return rows;
}
