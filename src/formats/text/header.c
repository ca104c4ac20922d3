#include "formats/text/header.h"

#include <inttypes.h>
#include <stdio.h>

/* A word with a letter. "-", "$5", "#REF!" and "None" stand where a value should, so they make no header. */
static bool is_name(sr_field field) {
    bool letter = false, foreign = false, digit = false;
    for (const char *at = field.text; at < field.end; at++) {
        letter |= sr_is_letter(*at);
        foreign |= (uint8_t)*at >= 0x80;
        digit |= sr_is_digit(*at);
    }
    bool none = field.end - field.text == 4 && memcmp(field.text, "None", 4) == 0;
    return (letter || (foreign && !digit)) && !none && !sr_is_failed_cell(field.text) &&
           sr_field_value(field, SR_F64, false).kind == SR_FIELD_WORD;
}

/* What stands below a word of the top row, from the weakest sign of a header to the strongest. */
typedef enum { ABOVE_WORDS, ABOVE_LATE_NUMBER, ABOVE_MIXTURE, ABOVE_NUMBERS } header_sign;

static bool find_header_sign(const sr_sniffer *self, header_sign *best, sr_error *error) {
    const sr_row *row = &self->sample.rows[self->top];
    *best = ABOVE_WORDS;
    if (!(row->kinds & SR_FIELD_WORD))
        return true;
    sr_column_survey *below = sr_survey_columns(&self->sample, self->top + 1, row->count, error), *column = below;
    sr_cursor cursor = row->start;
    for (sr_field field; below && sr_next_field(&cursor, &field); column++) {
        header_sign sign =
            column->kinds && (!column->first || column->kinds & SR_FIELDS_NUMERIC) ? ABOVE_LATE_NUMBER : ABOVE_WORDS;
        if (column->first & SR_FIELDS_NUMERIC)
            sign = column->kinds & SR_FIELDS_TEXT ? ABOVE_MIXTURE : ABOVE_NUMBERS;
        if (sign > *best && is_name(field))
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
    for (size_t k = 1; sr_next_field(&cursor, &field) && (read = sr_field_text(field, &name, error)); k++) {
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
        self->has_header = self->top == 0 || sign == ABOVE_NUMBERS || !has_values;
    else if (sign == ABOVE_MIXTURE && has_values)
        return SR_FAIL(error,
                       "%s: line %" PRIu64 ": this could be a header or data, since the column below its word has both "
                       "numbers and words; pass --header-in or --no-header-in",
                       self->file, row->start.line);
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
    if (split && *line.text != '"')
        return SR_FAIL(error,
                       "%s: line %" PRIu64 ": this has several fields, but the rows below have one; pass --header-in "
                       "if it names that column, or --skip-lines %" PRIu64,
                       self->file, row->start.line, row->start.line);
    return sr_add_notice(
        self->findings,
        sr_format(error, "%s: line %" PRIu64 ": '%s' is taken as the header; pass --no-header-in if it is data",
                  self->file, row->start.line, sr_field_excerpt(line).text),
        error);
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
        self->lone_keys || self->request->by_column)
        return true;
    return SR_FAIL(error,
                   "%s: line %" PRIu64 ": '%s' is not a number; correct it, or pass --skip-lines %" PRIu64
                   " to start at the first number",
                   self->file, left->start.line, sr_field_excerpt(sr_row_line(left)).text, row->start.line - 1);
}

static bool note_title(const sr_sniffer *self, sr_error *error) {
    const sr_row *rows = self->sample.rows;
    if (self->top)
        return sr_add_notice(self->findings,
                             sr_format(error,
                                       "%s: line %" PRIu64 " is taken as the header, and what is above it as a title",
                                       self->file, rows[self->top].start.line),
                             error);
    if (self->request->inputs->header == SR_GUESS && is_padded_title(&self->sample))
        return sr_add_notice(
            self->findings,
            sr_format(error, "%s: line %" PRIu64 " is taken as %s; pass --skip-lines %" PRIu64 " if it is a title",
                      self->file, rows->start.line, self->has_header ? "the header" : "data", rows->start.line),
            error);
    return true;
}

/* Titles count only above a header. With none, every row is data, and one that does not fit is an error later. */
bool sr_find_top(sr_sniffer *self, sr_error *error) {
    const sr_row *rows = self->sample.rows;
    sr_choice choice = self->request->inputs->header;
    if (choice == SR_NO)
        return true;
    while (is_title(self))
        self->top++;
    if (!find_header(self, error))
        return false;
    if (!self->has_header && self->top && rows->count == self->sample.usual->count) {
        self->top = 0;
        if (!find_header(self, error))
            return false;
    }
    if (!self->has_header && self->top)
        return SR_FAIL(error,
                       "%s: line %" PRIu64
                       ": this has %zu field%s, but the rows below have %zu; pass --skip-lines %" PRIu64
                       " if it is a title, or --separator if they are split wrongly (';' for decimal commas)",
                       self->file, rows->start.line, rows->count, rows->count == 1 ? "" : "s",
                       self->sample.usual->count, rows[self->top].start.line - 1);
    if (!check_preamble(self, error) || !note_title(self, error))
        return false;
    bool doubtful = rows[self->top].count == 1 || rows[self->top].kinds & SR_FIELDS_NUMERIC;
    return !self->has_header || choice == SR_YES || !doubtful || check_doubtful_header(self, error);
}
