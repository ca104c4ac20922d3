#include "input/text_dialect.h"

#include <inttypes.h>
#include <stdio.h>

#include "input/text_sample.h"

enum { HEAD_BYTES = 64 << 10, HEAD_ROWS = 4, BINARY_PROBE = 1024 };

typedef struct {
    const char *file;
    const sr_text_request *request;
    sr_dialect *dialect;
    sr_bytes head;
    bool has_all;   /* the head is the whole text */
    bool told;      /* the separator is no guess */
    bool lone_keys; /* the text is an operand of keys, with no column picked */
    sr_cursor start;
    sr_sample sample;
    size_t top; /* the sample's first row that is no title */
    bool has_header;
} sniffer;

bool sr_is_binary(const char *bytes, size_t size) {
    for (size_t i = 0; i < size; i++)
        if ((uint8_t)bytes[i] < '\t' || (bytes[i] > '\r' && bytes[i] < 0x1a))
            return true;
    return false;
}

static bool has_enough_rows(sr_cursor cursor) {
    size_t rows = 0;
    while (cursor.at < cursor.end && rows < HEAD_ROWS)
        if (sr_start_line(&cursor) == SR_LINE_ROW) {
            sr_skip_line(&cursor);
            rows++;
        }
    return rows == HEAD_ROWS;
}

/* Whole lines: HEAD_BYTES of them, or more to get a few rows, up to the longest line. */
static bool read_head(sniffer *self, sr_source *text, sr_error *error) {
    for (size_t want = HEAD_BYTES, got;; want = sr_min(4 * want, SR_LONGEST_LINE + 2)) {
        const char *bytes = (const char *)sr_source_peek(text, want, &got, error);
        if (!bytes)
            return false;
        if (!self->request->inputs->separator && sr_is_binary(bytes, sr_min(got, BINARY_PROBE)))
            return SR_FAIL(error,
                           "%s: this is no known format, and it has control bytes that text lacks; give --dtype or a "
                           "layout for raw data, or a byte-order mark for UTF-16",
                           self->file);
        self->has_all = got < want;
        self->head.size = 0;
        if (!sr_bytes_append(&self->head, bytes, self->has_all ? got : sr_whole_lines(bytes, got), error) ||
            !sr_close_text(&self->head, error))
            return false;
        const char *head = self->head.data;
        self->start = (sr_cursor){.at = head + (memcmp(head, "\xef\xbb\xbf", 3) == 0 ? 3 : 0),
                                  .end = head + self->head.size,
                                  .line = self->request->inputs->skip_lines + 1,
                                  .separator = SR_WHOLE_LINE};
        if (self->has_all || want > SR_LONGEST_LINE || has_enough_rows(self->start))
            return true;
    }
}

static bool is_letter(char c) {
    return (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
}

/* One that can be part of a number would make fields end in two places. */
static bool can_separate(char c) {
    return c && !is_letter(c) && !sr_is_digit(c) && !strchr("+-.\"#\r\n", c) && (uint8_t)c < 0x80;
}

static bool find_separator(sniffer *self, sr_error *error) {
    const char *given = self->request->inputs->separator, *at = self->start.at;
    char *separator = &self->start.separator;
    if (strncmp(at, "sep=", 4) == 0 && can_separate(at[4]) && sr_is_line_end(at[5])) { /* Excel's own line */
        self->told = true;
        *separator = at[4];
        sr_skip_line(&self->start);
    }
    if (!given)
        return self->told || sr_choose_separator(self->start, self->lone_keys, separator, error);
    self->told = true;
    bool tab = strcmp(given, "\\t") == 0 || strcmp(given, "tab") == 0;
    *separator = (char)(tab ? '\t' : *given);
    return tab || (can_separate(*given) && !given[1]) ||
           SR_FAIL(error, "--separator takes one character that no number holds, \\t for tabs, or ' ' for blanks");
}

static sr_field line_of(const sr_row *row) {
    sr_field line = {row->start.at, row->start.at, false};
    while (!sr_is_line_end(*line.end))
        line.end++;
    while (sr_is_blank(*line.text))
        line.text++;
    while (line.end > line.text && sr_is_blank(line.end[-1]))
        line.end--;
    return line;
}

/* 1,234 is two numbers or one. So is 1,05, but a leading zero is too weak a sign to refuse on. */
static bool check_commas(const sniffer *self, sr_error *error) {
    const sr_row *thousands = NULL, *fraction = NULL;
    bool all_thousands = true, all_fractions = true;
    for (size_t i = 0; i < self->sample.count; i++) {
        const sr_row *row = &self->sample.rows[i];
        sr_field line = line_of(row);
        const char *comma = memchr(line.text, ',', (size_t)(line.end - line.text));
        if (!comma)
            continue;
        all_thousands &= sr_has_thousands(line, ',');
        all_fractions &= row->count == 2 && sr_field_value(line, SR_F64, true).kind == SR_FIELD_NUMBER;
        thousands = thousands ? thousands : row;
        fraction = !fraction && comma[1] == '0' && sr_is_digit(comma[2]) ? row : fraction;
    }
    if (thousands && all_thousands)
        return SR_FAIL(error,
                       "%s: line %" PRIu64 ": the comma in '%s' could be a thousands separator; pass --separator , if "
                       "it separates columns, or --separator ';' if it is a decimal comma, or else remove it",
                       self->file, thousands->start.line, sr_field_excerpt(line_of(thousands)).text);
    if (fraction && all_fractions)
        sr_say(SR_NOTICE,
               "%s: line %" PRIu64 ": '%s' is read as two columns; for a decimal comma, pass --separator ';'",
               self->file, fraction->start.line, sr_field_excerpt(line_of(fraction)).text);
    return true;
}

typedef struct {
    uint8_t kinds, first; /* of all its fields, and of the first that is not absent */
} column_survey;

/* The first `columns` fields of the sample's rows from `from` on. To be freed. */
static column_survey *survey_columns(const sr_sample *sample, size_t from, size_t columns, sr_error *error) {
    column_survey *survey = sr_new(columns, sizeof *survey, error);
    for (size_t i = from; survey && i < sample->count; i++) {
        sr_cursor cursor = sample->rows[i].start;
        sr_field field;
        for (size_t k = 0; k < columns && sr_next_field(&cursor, &field); k++) {
            uint8_t kind = (uint8_t)sr_field_value(field, SR_F64, false).kind;
            survey[k].kinds |= kind;
            survey[k].first = survey[k].first || kind & SR_FIELDS_ABSENT ? survey[k].first : kind;
        }
    }
    return survey;
}

/* A word with a letter. "-", "$5", "#REF!" and "None" stand where a value should, so they make no header. */
static bool is_name(sr_field field) {
    bool letter = false, foreign = false, digit = false;
    for (const char *at = field.text; at < field.end; at++) {
        letter |= is_letter(*at);
        foreign |= (uint8_t)*at >= 0x80;
        digit |= sr_is_digit(*at);
    }
    bool none = field.end - field.text == 4 && memcmp(field.text, "None", 4) == 0;
    return (letter || (foreign && !digit)) && !none && !sr_is_failed_cell(field.text) &&
           sr_field_value(field, SR_F64, false).kind == SR_FIELD_WORD;
}

/* What stands below a word of the top row, from the weakest sign of a header to the strongest. */
typedef enum { ABOVE_WORDS, ABOVE_LATE_NUMBER, ABOVE_MIXTURE, ABOVE_NUMBERS } header_sign;

static bool find_header_sign(const sniffer *self, header_sign *best, sr_error *error) {
    const sr_row *row = &self->sample.rows[self->top];
    *best = ABOVE_WORDS;
    if (!(row->kinds & SR_FIELD_WORD))
        return true;
    column_survey *below = survey_columns(&self->sample, self->top + 1, row->count, error), *column = below;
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
static bool needs_names(const sniffer *self, const sr_row *row, bool *needed, sr_error *error) {
    const sr_text_request *request = self->request;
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

static bool find_header(sniffer *self, sr_error *error) {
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

/* How far the usual rows from `from` on are filled. */
static void find_filled(const sr_sample *sample, size_t from, size_t *first, size_t *end) {
    *first = sample->usual->count;
    *end = 0;
    for (const sr_row *row = sample->rows + from; row < sample->rows + sample->count; row++)
        if (row->count == sample->usual->count && row->filled) {
            *first = sr_min(*first, row->first);
            *end = sr_max(*end, row->filled);
        }
    if (*end == 0) {
        *first = 0;
        *end = sample->usual->count;
    }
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
static bool is_title(const sniffer *self) {
    const sr_sample *sample = &self->sample;
    const sr_row *row = &sample->rows[self->top], *next = row + 1;
    if (self->top + 1 == sample->count)
        return false;
    if (!(row->kinds & SR_FIELDS_TEXT))
        return self->top && !row->filled;
    if (row->start.separator == SR_WHOLE_LINE)
        return !self->lone_keys && (next->kinds == SR_FIELD_WORD || is_name_after_gap(sample, next)) &&
               sample->kinds & SR_FIELDS_NUMERIC && holds_any(line_of(row), " \t,;");
    size_t usual = sample->usual->count, first, end;
    find_filled(sample, self->top + 1, &first, &end);
    if (row->count < usual ? row->count < end : row->filled > usual)
        return true;
    /* A spreadsheet pads a title to the width of the table. */
    bool above_data = next->kinds & SR_FIELDS_NUMERIC && next->filled == end;
    return row->filled < end && !above_data && (!(row->kinds & SR_FIELDS_NUMERIC) || row->filled <= 2) &&
           !(next->kinds & SR_FIELDS_NUMERIC && !(next->kinds & SR_FIELD_WORD));
}

static bool check_doubtful_header(const sniffer *self, sr_error *error) {
    const sr_row *row = &self->sample.rows[self->top];
    sr_field line = line_of(row);
    bool split = false;
    for (const char *at = line.text; row->start.separator == SR_WHOLE_LINE && at + 1 < line.end; at++)
        split |= *at == '\t' || *at == ';' || (*at == ',' && at[1] != ' ');
    if (split && *line.text != '"')
        return SR_FAIL(error,
                       "%s: line %" PRIu64 ": this has several fields, but the rows below have one; pass --header-in "
                       "if it names that column, or --skip-lines %" PRIu64,
                       self->file, row->start.line, row->start.line);
    sr_say(SR_NOTICE, "%s: line %" PRIu64 ": '%s' is taken as the header; pass --no-header-in if it is data",
           self->file, row->start.line, sr_field_excerpt(line).text);
    return true;
}

/* Words in the first field alone, and then an empty row. */
static bool is_padded_title(const sr_sample *sample) {
    const sr_row *row = sample->rows;
    return sample->count > 1 && row->filled == 1 && row->kinds & SR_FIELD_WORD && row[1].filled > 1 &&
           row[1].start.line > row->start.line + 1;
}

/* Titles count only above a header. With none, every row is data, and one that does not fit is an error later. */
static bool find_top(sniffer *self, sr_error *error) {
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
    if (self->top)
        sr_say(SR_NOTICE, "%s: line %" PRIu64 " is taken as the header, and what is above it as a title", self->file,
               rows[self->top].start.line);
    else if (choice == SR_GUESS && is_padded_title(&self->sample))
        sr_say(SR_NOTICE, "%s: line %" PRIu64 " is taken as %s; pass --skip-lines %" PRIu64 " if it is a title",
               self->file, rows->start.line, self->has_header ? "the header" : "data", rows->start.line);
    bool doubtful = rows[self->top].count == 1 || rows[self->top].kinds & SR_FIELDS_NUMERIC;
    return !self->has_header || choice == SR_YES || !doubtful || check_doubtful_header(self, error);
}

static bool read_names(const sniffer *self, sr_bytes *names, sr_error *error) {
    sr_cursor cursor = self->sample.rows[self->top].start;
    sr_bytes name = {0};
    sr_field field;
    bool read = true;
    for (size_t k = 0; read && sr_next_field(&cursor, &field); k++)
        read = k >= self->dialect->end ||
               (sr_field_text(field, &name, error) && sr_bytes_append(names, name.data, strlen(name.data) + 1, error));
    sr_bytes_free(&name);
    self->dialect->offset = (uint64_t)(cursor.at - (const char *)self->head.data);
    self->dialect->line = cursor.line;
    return read;
}

static bool find_text_columns(const sniffer *self, sr_error *error) {
    sr_dialect *dialect = self->dialect;
    size_t from = self->top + self->has_header;
    if (!(self->sample.kinds & (SR_FIELDS_TEXT | SR_FIELD_COMMAS)))
        return true;
    column_survey *columns = survey_columns(&self->sample, from, dialect->end, error);
    if (!columns)
        return false;
    dialect->text_first = columns->kinds & SR_FIELDS_TEXT || !columns->first;
    for (size_t k = 0; k < dialect->end; k++)
        dialect->is_table |= columns[k].first & SR_FIELDS_TEXT && !(columns[k].kinds & SR_FIELD_NUMBER);
    free(columns);
    return true;
}

/* Flowing lines have trailing separators if all of them do, or all but a last one of another length. */
static bool is_padded(const sr_sample *sample) {
    for (size_t i = 0; i < sample->count; i++)
        if (sample->rows[i].filled == sample->rows[i].count)
            return i && i + 1 == sample->count && sample->rows[i].count != sample->rows->count;
    return true;
}

static void describe_matrix(const sniffer *self) {
    const sr_text_request *request = self->request;
    sr_dialect *dialect = self->dialect;
    bool one_row_of_indices = request->whole == SR_COLUMN_INTEGERS && self->has_all && self->sample.count == 1;
    dialect->flowing = (request->storage && request->storage->has_shape) || one_row_of_indices;
    dialect->padded = is_padded(&self->sample) && self->sample.rows->count > 1;
    find_filled(&self->sample, 0, &dialect->first, &dialect->end);
    if (!dialect->flowing && dialect->end - dialect->first < dialect->most)
        sr_say(SR_NOTICE, "%s: the empty column at the %s of the rows is left out", self->file,
               dialect->first ? "start" : "end");
}

/* "site,2020,2021", or ",0,1" from a data frame: a header with no word above a number. */
static bool has_counting_names(const sr_row *row) {
    sr_cursor cursor = row->start;
    size_t labels = 0, counted = 0;
    double next = 0;
    for (sr_field field; sr_next_field(&cursor, &field);) {
        sr_text_value value = sr_field_value(field, SR_F64, false);
        double x = sr_double(value.element);
        bool starts = (x >= 1800 && x <= 2200) || (x == 0 && row->first == 1);
        if (value.kind != SR_FIELD_NUMBER && !counted)
            labels++;
        else if (value.kind != SR_FIELD_NUMBER || !(counted++ ? x == next : starts))
            return false;
        next = x + 1;
    }
    return labels && counted >= 2;
}

/* Split as it stands, "[1, 2, 3]" would be one number between two words. */
static bool is_bracketed(const sr_row *row) {
    sr_field line = line_of(row);
    const char *at = line.text;
    while (*at && strchr("[]0123456789+-.eE, \t", *at))
        at++;
    return *line.text == '[' && (line.end[-1] == ']' || line.end[-1] == ',') && at >= line.end;
}

static bool check_first_data(const sniffer *self, sr_error *error) {
    const sr_row *row = self->sample.rows;
    if (self->request->inputs->header == SR_GUESS && has_counting_names(row))
        sr_say(SR_NOTICE, "%s: line %" PRIu64 " is taken as data; pass --header-in if its numbers name the columns",
               self->file, row->start.line);
    if (self->told || self->lone_keys)
        return true;
    if (is_bracketed(row))
        return SR_FAIL(error, "%s: line %" PRIu64 ": lists in brackets are not read; remove them, as with tr -d '[]'",
                       self->file, row->start.line);
    return row->start.separator != ',' || check_commas(self, error);
}

static bool describe_rows(sniffer *self, sr_bytes *names, sr_error *error) {
    const sr_sample *sample = &self->sample;
    sr_dialect *dialect = self->dialect;
    if (!find_top(self, error))
        return false;
    size_t usual = sample->usual->count, named = self->has_header ? sample->rows[self->top].count : usual;
    dialect->end = sr_min(usual, named);
    dialect->most = sr_max(usual, named);
    dialect->is_table |= self->has_header;
    for (size_t i = self->top + self->has_header; i < sample->count; i++)
        dialect->decimal_comma |= sample->rows[i].decimal_comma;
    if (self->has_header ? !read_names(self, names, error) : !check_first_data(self, error))
        return false;
    if (!find_text_columns(self, error))
        return false;
    if (!dialect->is_table)
        describe_matrix(self);
    return true;
}

/* A guessed separator that leaves the data in one column was only part of a title or a name. */
static bool sample_rows(sniffer *self, sr_error *error) {
    const sr_storage *storage = self->request->storage;
    if (!sr_take_sample(&self->sample, self->start, error))
        return false;
    if (self->told || self->start.separator == SR_WHOLE_LINE || self->sample.usual->count > 1 ||
        (storage && storage->has_shape && !(self->sample.rows->kinds & SR_FIELDS_TEXT)))
        return true;
    self->start.separator = SR_WHOLE_LINE;
    return sr_take_sample(&self->sample, self->start, error);
}

static bool sniff(sniffer *self, sr_source *text, sr_bytes *names, sr_error *error) {
    sr_dialect *dialect = self->dialect;
    if (!read_head(self, text, error) || !find_separator(self, error) || !sample_rows(self, error))
        return false;
    *dialect = (sr_dialect){.separator = self->start.separator,
                            .is_table = self->request->by_column || self->lone_keys,
                            .flowing = self->sample.count == 0,
                            .end = 1,
                            .most = 1,
                            .offset = (uint64_t)(self->start.at - (const char *)self->head.data),
                            .line = self->start.line};
    if (self->sample.count && !describe_rows(self, names, error))
        return false;
    dialect->flowing &= !dialect->is_table;
    if (dialect->separator == SR_WHOLE_LINE && !dialect->is_table)
        dialect->separator = SR_BLANKS;
    return true;
}

bool sr_find_dialect(sr_source *text, const sr_text_request *request, sr_dialect *dialect, sr_bytes *names,
                     sr_error *error) {
    sniffer self = {.file = text->name,
                    .request = request,
                    .dialect = dialect,
                    .lone_keys = request->whole == SR_COLUMN_KEYS && !request->by_column};
    bool found = sniff(&self, text, names, error);
    sr_bytes_free(&self.head);
    sr_bytes_free(&self.sample.list);
    return found;
}
