#include "data/formats/text/find_dialect.h"

#include "data/formats/text/header.h"
#include "data/formats/text/marks.h"
#include "data/formats/text/numbered_header.h"

enum { HEAD_ROWS = 4, BINARY_PROBE = 1024 };

/* Whether a line ends within quotes, as far as can be told before the separator is known. */
static bool ends_in_quotes(const char *line, const char *end, bool in_quotes) {
    for (const char *at = line; (at = memchr(at, '"', (size_t)(end - at))); at++)
        in_quotes = !in_quotes && (at == line || strchr(",;\t|\"", at[-1]));
    return in_quotes;
}

static bool has_enough_rows(sr_cursor cursor) {
    size_t rows = 0;
    for (bool in_quotes = false; cursor.at < cursor.end && rows < HEAD_ROWS;)
        if (sr_start_line(&cursor) == SR_LINE_ROW) {
            sr_skip_line(&cursor);
            in_quotes = !cursor.options->no_quotes && ends_in_quotes(cursor.row, cursor.at, in_quotes);
            rows += !in_quotes;
        }
    return rows == HEAD_ROWS;
}

/* Whole lines: SR_HEAD_BYTES of them, or more to get a few rows, up to the longest line. */
static bool read_head(sr_sniffer *self, sr_source *text, sr_error *error) {
    for (size_t want = SR_HEAD_BYTES, got;; want = sr_min(4 * want, SR_LONGEST_LINE + 2)) {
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
        const char *head = self->head.data, *decimal = self->request->inputs->text.decimal;
        self->start = (sr_cursor){.at = head + (strncmp(head, "\xef\xbb\xbf", 3) == 0 ? 3 : 0),
                                  .end = head + self->head.size,
                                  .line = self->request->inputs->skip_lines + 1,
                                  .options = &self->request->inputs->text,
                                  .separator = SR_WHOLE_LINE,
                                  .notation = {(char)(decimal ? *decimal : 0), decimal != NULL}};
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
    return !decimal || *decimal != self->start.separator ||
           SR_FAIL(error, "%s: the comma cannot be both the separator and the decimal mark; save it with semicolons",
                   self->findings->file);
}

/* Rows that a quote has taken in would mislead the search for a header. */
static bool check_quotes(const sr_sniffer *self, sr_error *error) {
    for (size_t i = 0; self->start.separator == '\t' && i < self->sample.count; i++) {
        sr_cursor cursor = self->sample.rows[i].start;
        sr_skip_fields(&cursor);
        if (sr_swallows_rows(&cursor))
            return sr_apply_to_row(self, SR_TEXT_SWALLOWED_ROWS, &self->sample.rows[i], error);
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

static bool survey_data(const sr_sniffer *self, bool by_column, sr_error *error) {
    sr_cursor data = sr_dialect_cursor(self->dialect);
    data.at = self->head.data + self->dialect->offset;
    data.end = self->start.end;
    free(self->columns->survey);
    self->columns->survey =
        by_column ? sr_survey_columns(data, self->dialect->end, error) : sr_survey_as_one(data, error);
    return self->columns->survey != NULL;
}

/* Numbers with commas or groups may read otherwise once the mark is settled, and are then surveyed again. */
static bool survey_numbers(const sr_sniffer *self, size_t *columns, sr_error *error) {
    bool by_column = self->dialect->is_table || self->sample.kinds & SR_FIELDS_UNREAD;
    *columns = by_column ? self->dialect->end : 1;
    if (!survey_data(self, by_column, error))
        return false;
    sr_settle_marks(self->dialect, self->columns->survey, *columns);
    sr_facts changing = SR_FIELD_COMMAS | (self->dialect->notation.decimal == ',' ? SR_POINT | SR_POINT_DOUBT
                                                                                  : SR_COMMA | SR_COMMA_DOUBT);
    for (size_t k = 0; self->dialect->notation.decimal && k < *columns; k++)
        if (self->columns->survey[k].facts & changing)
            return survey_data(self, by_column, error);
    return true;
}

/* A list of codes that are only told apart is a table of one column, since only a table has text. */
static bool is_list_of_codes(const sr_sniffer *self) {
    const sr_storage *storage = self->request->storage;
    return self->dialect->end == 1 && sr_has_codes(self->columns->survey->facts) && storage && !storage->has_shape &&
           !storage->dtype && self->dialect->options.codes == SR_CODES_ARE_TEXT;
}

static bool describe_columns(sr_sniffer *self, sr_error *error) {
    sr_dialect *dialect = self->dialect;
    size_t count;
    if (!survey_numbers(self, &count, error))
        return false;
    sr_column_survey *columns = self->columns->survey;
    dialect->text_first = self->sample.kinds & SR_FIELDS_UNREAD && (columns->facts & SR_FIELDS_TEXT || !columns->first);
    for (size_t k = 0; k < count; k++)
        dialect->is_table |= columns[k].first & SR_FIELDS_TEXT && !(columns[k].facts & SR_FIELD_NUMBER);
    dialect->is_table |= is_list_of_codes(self);
    if (!dialect->is_table)
        sr_join_surveys(columns, count);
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

/* Split as it stands, "[1, 2, 3]" would be one number between two words. So would a tuple, but "(1,234)" is a debt. */
static bool is_bracketed(const sr_row *row) {
    sr_field line = sr_row_line(row);
    bool is_tuple = *line.text == '(' && memmem(line.text, strcspn(line.text, ")\r\n"), ", ", 2);
    const char *at = line.text;
    while (*at && strchr("[]()0123456789+-.eE, \t", *at))
        at++;
    return (*line.text == '[' || is_tuple) && strchr("]),", line.end[-1]) && at >= line.end;
}

/* "0,1" over "1.5,2": perhaps a data frame that was saved with no index. */
static bool has_numbered_columns(const sr_sample *sample) {
    const sr_row *row = sample->rows;
    if (sample->count < 2 || row->count < 2 || row->kinds != SR_FIELD_NUMBER || !sr_counts_from_zero(row))
        return false;
    sr_field next = sr_row_line(row + 1);
    return memchr(next.text, '.', sr_field_size(next)) ||
           (row->start.separator != ',' && memchr(next.text, ',', sr_field_size(next)));
}

static bool check_first_data(const sr_sniffer *self, sr_error *error) {
    const sr_row *row = self->sample.rows;
    if (!self->told && !self->lone_keys && is_bracketed(row))
        return sr_apply_to_row(self, SR_TEXT_BRACKETS, row, error);
    return self->request->inputs->header != SR_GUESS || !has_numbered_columns(&self->sample) ||
           sr_apply_to_row(self, SR_TEXT_NUMBERS_AS_NAMES, row, error);
}

static bool describe_rows(sr_sniffer *self, sr_error *error) {
    sr_dialect *dialect = self->dialect;
    if (!check_quotes(self, error) || !sr_find_top(self, error))
        return false;
    dialect->end = dialect->most = self->sample.usual->count;
    sr_cursor header = self->has_header ? self->sample.rows[self->top].start : self->comment;
    if (header.at ? !read_names(self, header, error) : !check_first_data(self, error))
        return false;
    bool is_guessed = !self->told && !self->lone_keys,
         is_count_sure = !is_guessed || (header.at && !dialect->has_index);
    if ((is_guessed && !sr_check_blanks(self, error)) || (!is_count_sure && !sr_check_commas(self, error)) ||
        !describe_columns(self, error))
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
                            .notation = self->start.notation,
                            .is_all_surveyed = self->has_all,
                            .lenient = self->request->inputs->listing,
                            .is_table = self->request->by_column || self->lone_keys,
                            .flowing = self->sample.count == 0,
                            .end = 1,
                            .most = 1,
                            .offset = (uint64_t)(self->start.at - self->head.data),
                            .line = self->start.line};
    if (!(self->sample.count ? describe_rows : describe_columns)(self, error))
        return false;
    dialect->flowing &= !dialect->is_table;
    bool has_units = self->columns->survey->facts & SR_CURRENCIES; /* which may stand after a blank */
    if (dialect->separator == SR_WHOLE_LINE && !dialect->is_table && !has_units)
        dialect->separator = SR_BLANKS;
    return true;
}

bool sr_find_dialect(sr_source *text, const sr_list_request *request, sr_dialect *dialect, sr_columns_seen *columns,
                     sr_text_findings *findings, sr_error *error) {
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
