#include "data/formats/text/header.h"

#include <stdio.h>

#include "data/formats/text/numbered_header.h"

static bool is_full_width_digit(const char *at) {
    return strncmp(at, "\uff10", 3) >= 0 && strncmp(at, "\uff19", 3) <= 0;
}

/* A word with a letter. "-", "$5", "#REF!" and "None" stand where a value should, so they make no header. */
static bool is_name(const sr_cursor *cursor, sr_field field) {
    bool letter = false, foreign = false, digit = false;
    for (const char *at = field.text; at < field.end; at++) {
        letter |= sr_is_letter(*at);
        foreign |= (uint8_t)*at >= 0x80;
        digit |= sr_is_digit(*at) || is_full_width_digit(at);
    }
    bool none = field.end - field.text == 4 && memcmp(field.text, "None", 4) == 0;
    return (letter || (foreign && !digit)) && !none && sr_failed_cell(field.text) != (size_t)(field.end - field.text) &&
           sr_field_value(cursor, field, SR_F64).kind == SR_FIELD_WORD;
}

/* What stands below a word of the top row, from the weakest sign of a header to the strongest. */
typedef enum { ABOVE_WORDS, ABOVE_LATE_NUMBER, ABOVE_MIXTURE, ABOVE_NUMBERS } header_sign;

static bool find_header_sign(const sr_sniffer *self, header_sign *best, sr_error *error) {
    const sr_row *row = &self->sample.rows[self->top];
    *best = ABOVE_WORDS;
    if (!(row->kinds & SR_FIELD_WORD))
        return true;
    sr_cursor cursor = row->start;
    sr_skip_fields(&cursor);
    sr_column_survey *below = sr_survey_columns(cursor, row->count, error), *column = below;
    cursor = row->start;
    for (sr_field field; below && sr_next_field(&cursor, &field); column++) {
        header_sign sign =
            column->facts && (!column->first || column->facts & SR_FIELDS_NUMERIC) ? ABOVE_LATE_NUMBER : ABOVE_WORDS;
        if (column->first & SR_FIELDS_NUMERIC)
            sign = column->facts & SR_FIELDS_TEXT ? ABOVE_MIXTURE : ABOVE_NUMBERS;
        if (sign > *best && is_name(&cursor, field))
            *best = sign;
    }
    free(below);
    return below != NULL;
}

/* Whether the request can only mean the row's words as names: one of them is an operand, or no column is picked by its
 * number. Only then is a row of words with no number below it a header. */
static bool needs_names(const sr_sniffer *self, const sr_row *row, bool *needed, sr_error *error) {
    const sr_list_request *request = self->request;
    sr_cursor cursor = row->start;
    sr_bytes name = {0};
    sr_field field;
    bool by_number = false, as_operand = false, read = true;
    for (size_t k = 1; sr_next_field(&cursor, &field) && (read = sr_append_field(&name, field, error));
         k++, name.size = 0) {
        char number[24];
        snprintf(number, sizeof number, "%zu", k);
        by_number |= request->use(request->context, number) != SR_COLUMN_UNUSED;
        as_operand |= request->use(request->context, name.data) > SR_COLUMN_VALUES;
    }
    sr_bytes_free(&name);
    *needed = as_operand || !by_number;
    return read;
}

static bool find_header(sr_sniffer *self, sr_error *error) {
    const sr_row *row = &self->sample.rows[self->top];
    bool has_values = row->kinds & (SR_FIELDS_NUMERIC | SR_FIELD_MISSING | SR_FIELD_NAN);
    header_sign sign;
    if (!find_header_sign(self, &sign, error))
        return false;
    if (self->request->inputs->header == SR_YES)
        self->has_header = self->top == 0 || sign == ABOVE_NUMBERS || !has_values || sr_may_be_names(self, row);
    else if (sign == ABOVE_MIXTURE && has_values)
        return sr_apply_to_row(self, SR_TEXT_HEADER_OR_DATA, row, error);
    else
        self->has_header = sign >= ABOVE_MIXTURE || (row->kinds == SR_FIELD_WORD && sign == ABOVE_LATE_NUMBER &&
                                                     (row->count > 1 || !self->lone_keys));
    if (self->has_header || has_values || !(row->kinds & SR_FIELD_WORD) || !self->request->by_column)
        return true;
    return needs_names(self, row, &self->has_header, error);
}

static bool holds_any(sr_field field, const char *set) {
    for (; field.text < field.end; field.text++)
        if (*field.text && strchr(set, *field.text))
            return true;
    return false;
}

/* A spreadsheet saves an empty row of one column as "". */
static bool is_name_after_gap(const sr_sample *sample, const sr_row *row) {
    return !row->filled && row + 1 < sample->rows + sample->count && row[1].kinds == SR_FIELD_WORD;
}

/* Whether the top row has words and another field count than the rest, trailing separators aside. */
static bool is_title(const sr_sniffer *self) {
    const sr_sample *sample = &self->sample;
    const sr_row *row = &sample->rows[self->top], *next = row + 1;
    if (self->top + 1 == sample->count)
        return false;
    if (!(row->kinds & SR_FIELDS_TEXT))
        return self->top && !row->filled;
    if (row->start.separator == SR_WHOLE_LINE)
        return !self->lone_keys && (next->kinds == SR_FIELD_WORD || is_name_after_gap(sample, next)) &&
               sample->kinds & SR_FIELDS_NUMERIC && holds_any(sr_row_line(row), " \t,;");
    size_t usual = sample->usual->count, first, end;
    sr_find_filled(sample, self->top + 1, &first, &end);
    if (row->count < usual ? row->count < end : row->filled > usual)
        return true;
    /* A spreadsheet pads a title to the width of the table. */
    if (row->filled == 1 && end > 1 && sr_may_be_names(self, next))
        return true;
    bool above_data = next->kinds & SR_FIELDS_NUMERIC && next->filled == end;
    return row->filled < end && !above_data && (!(row->kinds & SR_FIELDS_NUMERIC) || row->filled <= 2) &&
           !(next->kinds & SR_FIELDS_NUMERIC && !(next->kinds & SR_FIELD_WORD));
}

static bool check_doubtful_header(const sr_sniffer *self, sr_error *error) {
    const sr_row *row = &self->sample.rows[self->top];
    sr_field line = sr_row_line(row);
    bool split = false;
    for (const char *at = line.text; row->start.separator == SR_WHOLE_LINE && at + 1 < line.end; at++)
        split |= *at == '\t' || *at == ';' || (*at == ',' && at[1] != ' ');
    const char *decimal = row->start.options->decimal;
    sr_text_rule refusal =
        decimal && *decimal == ',' && holds_any(line, ",") ? SR_TEXT_COMMA_IN_HEADER : SR_TEXT_SPLIT_HEADER;
    return sr_apply_to_row(self, split && *line.text != '"' ? refusal : SR_TEXT_DOUBTFUL_HEADER, row, error);
}

/* Words in the first field alone, and then an empty row. */
static bool is_padded_title(const sr_sample *sample) {
    const sr_row *row = sample->rows;
    return sample->count > 1 && row->filled == 1 && row->kinds & SR_FIELD_WORD && row[1].filled > 1 &&
           row[1].start.line > row->start.line + 1;
}

/* Prose above one column of numbers, of which more is left than titles and a header. */
static bool check_preamble(const sr_sniffer *self, sr_error *error) {
    const sr_row *left = self->sample.rows + self->top + self->has_header, *row = left;
    const sr_row *end = self->sample.rows + self->sample.count;
    while (row < end && row->kinds & SR_FIELDS_TEXT)
        row++;
    if (row == left || row == end || row->kinds != SR_FIELD_NUMBER || self->sample.usual->count > 1 ||
        self->lone_keys || self->request->by_column || row->start.options->codes == SR_CODES_ARE_TEXT)
        return true;
    sr_evidence evidence = {left->start.line, sr_field_excerpt(sr_row_line(left)), .skip = row->start.line - 1};
    return sr_apply_rule(self->findings, SR_TEXT_PREAMBLE, evidence, error);
}

static bool note_title(const sr_sniffer *self, sr_error *error) {
    const sr_row *rows = self->sample.rows;
    if (self->top)
        return sr_apply_to_row(self, SR_TEXT_TITLE, &rows[self->top], error);
    if (self->request->inputs->header != SR_GUESS || !is_padded_title(&self->sample))
        return true;
    return sr_apply_to_row(self, self->has_header ? SR_TEXT_PADDED_TITLE : SR_TEXT_TITLE_OR_DATA, rows, error);
}

static bool spells(sr_field field, size_t number) {
    char text[24];
    int size = snprintf(text, sizeof text, "%zu", number);
    return field.end - field.text == size && memcmp(field.text, text, (size_t)size) == 0;
}

/* A data frame with no names of its own: ",0,1" over rows that start 0, 1, 2. */
static bool is_numbered_frame(const sr_sample *sample) {
    if (sample->count < 2 || sample->rows->first != 1 || !sr_counts_from_zero(sample->rows))
        return false;
    for (size_t i = 1; i < sample->count; i++)
        if (!spells(sr_first_field(&sample->rows[i]), i - 1))
            return false;
    return true;
}

/* Without an empty last one, which may come of a trailing separator. */
static size_t true_fields(const sr_row *row) {
    return row->count - (row->filled < row->count);
}

/* Whether every row below has one field more. With `named`, each must also start with a word or a quoted field. */
static bool is_one_short(const sr_sample *sample, const sr_row *header, bool named) {
    const sr_row *end = sample->rows + sample->count;
    for (const sr_row *row = header + 1; row < end; row++) {
        sr_field name = sr_first_field(row);
        if (row->count <= header->count || true_fields(row) != true_fields(header) + 1 ||
            (named && !name.quoted && !(sr_field_value(&row->start, name, SR_F64).kind & SR_FIELDS_TEXT)))
            return false;
    }
    return header + 1 < end;
}

/* R's write.table leaves the row names out of the header. That is then the last of the titles, or, if its names are
 * numbers, a first row that --header-in points to. Several quoted names say so too. */
static bool find_row_names(sr_sniffer *self) {
    const sr_row *header = &self->sample.rows[self->top ? self->top - 1 : 0];
    bool may_be =
        (self->top ? !self->has_header : self->has_header) || (sr_first_field(header).quoted && header->filled > 1);
    if (!may_be || !is_one_short(&self->sample, header, true))
        return false;
    self->top = (size_t)(header - self->sample.rows);
    self->sample.usual = header + 1;
    return self->has_header = self->dialect->has_index = true;
}

static bool refuse_titles(const sr_sniffer *self, sr_error *error) {
    const sr_row *rows = self->sample.rows, *last = &rows[self->top - 1];
    bool one_short = is_one_short(&self->sample, last, false);
    const sr_row *row = one_short ? last : rows;
    sr_evidence evidence = {row->start.line, .fields = row->count, .wanted = self->sample.usual->count,
                            .skip = last[1].start.line - 1};
    return sr_apply_rule(self->findings, one_short ? SR_TEXT_SHORT_HEADER : SR_TEXT_TITLE_OVER_DATA, evidence, error);
}

/* Past the # of the last comment above the first row, if that has as many fields. Else its `at` is NULL. */
static sr_cursor find_comment_above(const sr_sniffer *self) {
    const sr_row *first = self->sample.rows;
    sr_cursor comment = {0};
    for (sr_cursor cursor = self->start; cursor.line < first->start.line;)
        if (sr_start_line(&cursor) == SR_LINE_COMMENT)
            comment = cursor;
        else if (cursor.in_row)
            break;
    if (!comment.at)
        return comment;
    comment.end = comment.at;
    comment.at = (const char *)memchr(comment.row, '#', (size_t)(comment.end - comment.row)) + 1;
    while (*comment.at == '#')
        comment.at++;
    comment.line--;
    sr_start_row(&comment);
    sr_cursor after = comment;
    sr_row names = sr_survey_row(&after);
    bool fits = names.filled && !after.fault && (names.count == first->count || names.count == true_fields(first));
    return fits ? comment : (sr_cursor){0};
}

/* An operand's own file is under the same option, but need have no such comment. */
static bool heed_comment(sr_sniffer *self, sr_error *error) {
    const sr_inputs *inputs = self->request->inputs;
    const sr_row *first = self->sample.rows;
    bool takes_numbers =
        inputs->header == SR_YES && first->kinds & SR_FIELDS_NUMERIC && !(first->kinds & SR_FIELDS_TEXT);
    if (!inputs->text.header_comment)
        return !takes_numbers || !find_comment_above(self).at ||
               sr_apply_to_row(self, SR_TEXT_COMMENT_OVER_HEADER, first, error);
    self->comment = find_comment_above(self);
    return self->comment.at || !self->request->storage ||
           sr_apply_to_row(self, SR_TEXT_NO_HEADER_COMMENT, first, error);
}

/* Titles count only above a header. With none, every row is data, and one that does not fit is an error later. */
static bool find_titles(sr_sniffer *self, sr_error *error) {
    while (is_title(self))
        self->top++;
    if (!find_header(self, error))
        return false;
    if (find_row_names(self))
        return note_title(self, error) &&
               sr_apply_to_row(self, SR_TEXT_ROW_NAMES, &self->sample.rows[self->top], error);
    const sr_row *top = &self->sample.rows[self->top];
    if (!self->has_header && sr_may_be_names(self, top))
        return sr_apply_to_row(self, SR_TEXT_NAMES_OR_DATA, top, error);
    if (!self->has_header && self->top && self->sample.rows->count == self->sample.usual->count) {
        self->top = 0;
        if (!find_header(self, error))
            return false;
    }
    if (!self->has_header && self->top)
        return refuse_titles(self, error);
    return check_preamble(self, error) && note_title(self, error);
}

bool sr_find_top(sr_sniffer *self, sr_error *error) {
    sr_tristate choice = self->request->inputs->header;
    if (!heed_comment(self, error))
        return false;
    if (choice == SR_NO || self->comment.at)
        return true;
    if (choice == SR_GUESS && is_numbered_frame(&self->sample))
        return self->has_header = self->dialect->has_index = true;
    if (!find_titles(self, error))
        return false;
    const sr_row *top = &self->sample.rows[self->top];
    bool doubtful = !self->dialect->has_index && (top->count == 1 || top->kinds & SR_FIELDS_NUMERIC);
    return !self->has_header || choice == SR_YES || !doubtful || check_doubtful_header(self, error);
}
