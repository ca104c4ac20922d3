#include "formats/text/find_dialect.h"

#include <inttypes.h>

#include "formats/text/header.h"

enum { HEAD_BYTES = 64 << 10, HEAD_ROWS = 4, BINARY_PROBE = 1024 };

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
static bool read_head(sr_sniffer *self, sr_source *text, sr_error *error) {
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

/* One that can be part of a number would make fields end in two places. */
static bool can_separate(char c) {
    return c && !sr_is_letter(c) && !sr_is_digit(c) && !strchr("+-.\"#\r\n", c) && (uint8_t)c < 0x80;
}

static bool find_separator(sr_sniffer *self, sr_error *error) {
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

/* 1,234 is two numbers or one. So is 1,05, but a leading zero is too weak a sign to refuse on. */
static bool check_commas(const sr_sniffer *self, sr_error *error) {
    const sr_row *thousands = NULL, *fraction = NULL;
    bool all_thousands = true, all_fractions = true;
    for (size_t i = 0; i < self->sample.count; i++) {
        const sr_row *row = &self->sample.rows[i];
        sr_field line = sr_row_line(row);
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
                       self->file, thousands->start.line, sr_field_excerpt(sr_row_line(thousands)).text);
    if (fraction && all_fractions)
        return sr_add_notice(self->findings,
                             sr_format(error,
                                       "%s: line %" PRIu64
                                       ": '%s' is read as two columns; for a decimal comma, pass --separator ';'",
                                       self->file, fraction->start.line, sr_field_excerpt(sr_row_line(fraction)).text),
                             error);
    return true;
}

static bool read_names(const sr_sniffer *self, sr_error *error) {
    sr_cursor cursor = self->sample.rows[self->top].start;
    sr_bytes name = {0};
    sr_field field;
    bool read = true;
    for (size_t k = 0; read && sr_next_field(&cursor, &field); k++)
        read = k >= self->dialect->end ||
               (sr_field_text(field, &name, error) &&
                sr_bytes_append(&self->findings->names, name.data, strlen(name.data) + 1, error));
    sr_bytes_free(&name);
    self->dialect->offset = (uint64_t)(cursor.at - self->head.data);
    self->dialect->line = cursor.line;
    return read;
}

static bool find_text_columns(const sr_sniffer *self, sr_error *error) {
    sr_dialect *dialect = self->dialect;
    size_t from = self->top + self->has_header;
    if (!(self->sample.kinds & (SR_FIELDS_TEXT | SR_FIELD_COMMAS)))
        return true;
    sr_column_survey *columns = sr_survey_columns(&self->sample, from, dialect->end, error);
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

static bool describe_matrix(const sr_sniffer *self, sr_error *error) {
    const sr_list_request *request = self->request;
    sr_dialect *dialect = self->dialect;
    bool one_row_of_indices = request->whole == SR_COLUMN_INTEGERS && self->has_all && self->sample.count == 1;
    dialect->flowing = (request->storage && request->storage->has_shape) || one_row_of_indices;
    dialect->padded = is_padded(&self->sample) && self->sample.rows->count > 1;
    sr_find_filled(&self->sample, 0, &dialect->first, &dialect->end);
    if (!dialect->flowing && dialect->end - dialect->first < dialect->most)
        return sr_add_notice(self->findings,
                             sr_format(error, "%s: the empty column at the %s of the rows is left out", self->file,
                                       dialect->first ? "start" : "end"),
                             error);
    return true;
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
    sr_field line = sr_row_line(row);
    const char *at = line.text;
    while (*at && strchr("[]0123456789+-.eE, \t", *at))
        at++;
    return *line.text == '[' && (line.end[-1] == ']' || line.end[-1] == ',') && at >= line.end;
}

static bool check_first_data(const sr_sniffer *self, sr_error *error) {
    const sr_row *row = self->sample.rows;
    bool guessed = !self->told && !self->lone_keys;
    if (guessed && is_bracketed(row))
        return SR_FAIL(error, "%s: line %" PRIu64 ": lists in brackets are not read; remove them, as with tr -d '[]'",
                       self->file, row->start.line);
    if (self->request->inputs->header == SR_GUESS && has_counting_names(row))
        return sr_add_notice(
            self->findings,
            sr_format(error, "%s: line %" PRIu64 " is taken as data; pass --header-in if its numbers name the columns",
                      self->file, row->start.line),
            error);
    return !guessed || row->start.separator != ',' || check_commas(self, error);
}

static bool describe_rows(sr_sniffer *self, sr_error *error) {
    const sr_sample *sample = &self->sample;
    sr_dialect *dialect = self->dialect;
    if (!sr_find_top(self, error))
        return false;
    size_t usual = sample->usual->count, named = self->has_header ? sample->rows[self->top].count : usual;
    dialect->end = sr_min(usual, named);
    dialect->most = sr_max(usual, named);
    dialect->is_table |= self->has_header;
    for (size_t i = self->top + self->has_header; i < sample->count; i++)
        dialect->decimal_comma |= sample->rows[i].decimal_comma;
    if (self->has_header ? !read_names(self, error) : !check_first_data(self, error))
        return false;
    if (!find_text_columns(self, error))
        return false;
    return dialect->is_table || describe_matrix(self, error);
}

/* A guessed separator that leaves the data in one column was only part of a title or a name. */
static bool sample_rows(sr_sniffer *self, sr_error *error) {
    const sr_storage *storage = self->request->storage;
    if (!sr_take_sample(&self->sample, self->start, error))
        return false;
    if (self->told || self->start.separator == SR_WHOLE_LINE || self->sample.usual->count > 1 ||
        (storage && storage->has_shape && !(self->sample.rows->kinds & SR_FIELDS_TEXT)))
        return true;
    self->start.separator = SR_WHOLE_LINE;
    return sr_take_sample(&self->sample, self->start, error);
}

static bool sniff(sr_sniffer *self, sr_source *text, sr_error *error) {
    sr_dialect *dialect = self->dialect;
    if (!read_head(self, text, error) || !find_separator(self, error) || !sample_rows(self, error))
        return false;
    *dialect = (sr_dialect){.separator = self->start.separator,
                            .is_table = self->request->by_column || self->lone_keys,
                            .flowing = self->sample.count == 0,
                            .end = 1,
                            .most = 1,
                            .offset = (uint64_t)(self->start.at - self->head.data),
                            .line = self->start.line};
    if (self->sample.count && !describe_rows(self, error))
        return false;
    dialect->flowing &= !dialect->is_table;
    if (dialect->separator == SR_WHOLE_LINE && !dialect->is_table)
        dialect->separator = SR_BLANKS;
    return true;
}

bool sr_find_dialect(sr_source *text, const sr_list_request *request, sr_dialect *dialect, sr_findings *findings,
                     sr_error *error) {
    sr_sniffer self = {.file = text->name,
                       .request = request,
                       .dialect = dialect,
                       .findings = findings,
                       .lone_keys = request->whole == SR_COLUMN_KEYS && !request->by_column};
    bool found = sniff(&self, text, error);
    sr_bytes_free(&self.head);
    SR_FREE(&self.sample.list);
    return found;
}
