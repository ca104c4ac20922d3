#include "formats/text/find_dialect.h"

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
                           self->findings->file);
        self->has_all = got < want;
        self->head.size = 0;
        if (!sr_bytes_append(&self->head, bytes, self->has_all ? got : sr_whole_lines(bytes, got), error) ||
            !sr_close_text(&self->head, error))
            return false;
        const char *head = self->head.data;
        self->start = (sr_cursor){.at = head + (strncmp(head, "\xef\xbb\xbf", 3) == 0 ? 3 : 0),
                                  .end = head + self->head.size,
                                  .line = self->request->inputs->skip_lines + 1,
                                  .options = &self->request->inputs->text,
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

static bool check_decimal(const sr_sniffer *self, sr_error *error) {
    const char *decimal = self->start.options->decimal;
    if (decimal && strcmp(decimal, ",") != 0 && strcmp(decimal, ".") != 0)
        return SR_FAIL(error, "--decimal takes , or .");
    return !decimal || *decimal != self->start.separator ||
           SR_FAIL(error, "%s: the comma cannot be both the separator and the decimal mark; save it with semicolons",
                   self->findings->file);
}

static bool apply_rule(const sr_sniffer *self, sr_text_rule rule, const sr_row *row, sr_error *error) {
    sr_evidence evidence = {row->start.line, .text = sr_field_excerpt(sr_row_line(row))};
    return sr_apply_rule(self->findings, rule, evidence, error);
}

static const char *find_in_line(const sr_row *row, char c) {
    sr_field line = sr_row_line(row);
    return memchr(line.text, c, (size_t)(line.end - line.text));
}

/* Two columns that could be one number with a decimal comma. Gives the first with a zero after the comma, or NULL. */
static const sr_row *find_fraction(const sr_sample *sample) {
    const sr_cursor as_one = {.options = &(sr_text_options){0}, .separator = ';'};
    const sr_row *fraction = NULL;
    for (const sr_row *row = sample->rows; row < sample->rows + sample->count; row++) {
        const char *comma = find_in_line(row, ',');
        if (comma && (row->count != 2 || sr_field_value(&as_one, sr_row_line(row), SR_F64).kind != SR_FIELD_NUMBER))
            return NULL;
        fraction = !fraction && comma && comma[1] == '0' && sr_is_digit(comma[2]) ? row : fraction;
    }
    return fraction;
}

/* 1,234 is two numbers or one. So is 1,05, but a leading zero is too weak a sign to refuse on. */
static bool check_commas(const sr_sniffer *self, sr_error *error) {
    const char *decimal = self->start.options->decimal;
    const sr_row *row = self->sample.rows;
    if (decimal ? *decimal == ',' : self->start.separator != ',')
        return true;
    if (!sr_commas_group_thousands(&self->sample))
        return decimal || !(row = find_fraction(&self->sample)) ||
               apply_rule(self, SR_TEXT_FRACTION_OR_COLUMNS, row, error);
    while (!find_in_line(row, ','))
        row++;
    return apply_rule(self, decimal ? SR_TEXT_THOUSANDS_NOT_COLUMNS : SR_TEXT_THOUSANDS_OR_COLUMNS, row, error);
}

/* Rows that a quote has taken in would mislead the search for a header. */
static bool check_quotes(const sr_sniffer *self, sr_error *error) {
    for (size_t i = 0; self->start.separator == '\t' && i < self->sample.count; i++) {
        sr_cursor cursor = self->sample.rows[i].start;
        for (sr_field field; sr_next_field(&cursor, &field);)
            continue;
        if (sr_swallows_rows(&cursor))
            return apply_rule(self, SR_TEXT_SWALLOWED_ROWS, &self->sample.rows[i], error);
    }
    return true;
}

/* A name ends at any zero byte in it. */
static bool add_name(sr_bytes *names, sr_field field, sr_error *error) {
    size_t start = names->size;
    if (!sr_append_field(names, field, error))
        return false;
    names->size = start + strlen(names->data + start) + 1;
    return true;
}

static bool read_names(const sr_sniffer *self, sr_cursor header, sr_error *error) {
    sr_dialect *dialect = self->dialect;
    sr_bytes *names = &self->columns->names;
    sr_cursor after = header;
    sr_row row = sr_survey_row(&after);
    sr_field field;
    if (dialect->has_index && !sr_bytes_append(names, "index", sizeof "index", error))
        return false;
    bool lacks_index = dialect->has_index && row.count < self->sample.usual->count;
    if (dialect->has_index && !lacks_index)
        sr_next_field(&header, &field);
    dialect->end = sr_min(self->sample.usual->count, row.count + lacks_index);
    dialect->most = sr_max(self->sample.usual->count, row.count + lacks_index);
    dialect->is_table = dialect->has_header = true;
    dialect->offset = (uint64_t)(after.at - self->head.data);
    dialect->line = after.line;
    for (size_t k = dialect->has_index; k < dialect->end && sr_next_field(&header, &field); k++)
        if (!add_name(names, field, error))
            return false;
    return true;
}

static bool find_text_columns(const sr_sniffer *self, sr_error *error) {
    sr_dialect *dialect = self->dialect;
    size_t from = self->top + self->has_header;
    if (!dialect->is_table && !(self->sample.kinds & SR_FIELDS_UNREAD))
        return true;
    sr_column_survey *columns = self->columns->survey = sr_survey_columns(&self->sample, from, dialect->end, error);
    if (!columns)
        return false;
    dialect->text_first = self->sample.kinds & SR_FIELDS_UNREAD && (columns->kinds & SR_FIELDS_TEXT || !columns->first);
    for (size_t k = 0; k < dialect->end; k++)
        dialect->is_table |= columns[k].first & SR_FIELDS_TEXT && !(columns[k].kinds & SR_FIELD_NUMBER);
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
                             sr_format(error, "%s: the empty column at the %s of the rows is left out",
                                       self->findings->file, dialect->first ? "start" : "end"),
                             error);
    return true;
}

/* "site,2020,2021", or ",0,1" from a data frame: a header with no word above a number. */
static bool has_counting_names(const sr_row *row) {
    sr_cursor cursor = row->start;
    size_t labels = 0, counted = 0;
    double next = 0;
    for (sr_field field; sr_next_field(&cursor, &field);) {
        sr_text_value value = sr_field_value(&cursor, field, SR_F64);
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

/* "0,1" over "1.5,2.5": a data frame that was saved with no index. */
static bool has_numbered_columns(const sr_sample *sample) {
    const sr_row *row = sample->rows;
    if (sample->count < 2 || row->count < 2 || row->first || !sr_counts_from_zero(row))
        return false;
    return find_in_line(row + 1, '.') || (row->start.separator != ',' && find_in_line(row + 1, ','));
}

static bool check_first_data(const sr_sniffer *self, sr_error *error) {
    const sr_row *row = self->sample.rows;
    bool guessed = !self->told && !self->lone_keys;
    if (guessed && is_bracketed(row))
        return apply_rule(self, SR_TEXT_BRACKETS, row, error);
    if (self->request->inputs->header == SR_GUESS && (has_counting_names(row) || has_numbered_columns(&self->sample)))
        return apply_rule(self, SR_TEXT_NUMBERS_AS_NAMES, row, error);
    return !guessed || check_commas(self, error);
}

static bool describe_rows(sr_sniffer *self, sr_error *error) {
    sr_dialect *dialect = self->dialect;
    if (!check_quotes(self, error) || !sr_find_top(self, error))
        return false;
    dialect->end = dialect->most = self->sample.usual->count;
    sr_cursor header = self->has_header ? self->sample.rows[self->top].start : self->comment;
    if (header.at ? !read_names(self, header, error) : !check_first_data(self, error))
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
    if (!read_head(self, text, error) || !find_separator(self, error) || !check_decimal(self, error) ||
        !sample_rows(self, error))
        return false;
    *dialect = (sr_dialect){.options = *self->start.options,
                            .separator = self->start.separator,
                            .lenient = self->request->inputs->listing,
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

bool sr_find_dialect(sr_source *text, const sr_list_request *request, sr_dialect *dialect, sr_columns_seen *columns,
                     sr_findings *findings, sr_error *error) {
    sr_sniffer self = {.request = request,
                       .dialect = dialect,
                       .findings = findings,
                       .columns = columns,
                       .lone_keys = request->whole == SR_COLUMN_KEYS && !request->by_column};
    bool found = sniff(&self, text, error);
    sr_bytes_free(&self.head);
    SR_FREE(&self.sample.list);
    return found;
}
