#include "data/formats/text/marks.h"

#include "data/formats/text/amount.h"

/* A number among many words, or among versions or lists such as 1.2.3, shows nothing. */
static bool has_a_say(const sr_column_survey *column) {
    return column->lead >= 0 && (!(column->facts & SR_FIELD_ODD) || column->facts & SR_PERCENT);
}

void sr_settle_marks(sr_dialect *dialect, const sr_column_survey *survey, size_t columns) {
    if (dialect->options.decimal)
        return;
    sr_facts facts = 0;
    for (size_t k = 0; k < columns; k++)
        facts |= has_a_say(&survey[k]) ? survey[k].facts : 0;
    bool either = dialect->separator == ';' || dialect->separator == '\t';
    unsigned shown = facts & (SR_POINT | SR_COMMA);
    if (!shown)
        shown = (facts & SR_POINT_LIKELY ? SR_POINT : 0) | (either && facts & SR_COMMA_LIKELY ? SR_COMMA : 0);
    dialect->shown = shown;
    if (shown == SR_POINT || shown == SR_COMMA)
        dialect->notation = (sr_notation){shown == SR_POINT ? '.' : ',', true};
    else if (!shown && !either)
        dialect->notation = (sr_notation){'.', false};
}

static const char *find_comma(const sr_row *row) {
    sr_field line = sr_row_line(row);
    return memchr(line.text, ',', sr_field_size(line));
}

/* With this decimal mark, and as if between semicolons, where a blank may group thousands. Else 0. */
static sr_facts as_one_number(const sr_row *row, const char *decimal) {
    const sr_cursor as_one = {
        .options = &(sr_text_options){.decimal = decimal}, .separator = ';', .notation = {*decimal, true}};
    sr_text_value value = sr_field_value(&as_one, sr_row_line(row), SR_F64);
    return value.kind == SR_FIELD_NUMBER ? value.facts : 0;
}

static bool has_spacer(sr_field field) {
    while (field.text < field.end && !sr_spacer_size(field))
        field.text++;
    return field.text < field.end;
}

/* Two columns that are likely one number with a decimal comma. The signs are a zero after the comma, spaced thousands,
 * or points between thousands where every comma has two digits after it. Gives the first row with one, or NULL. */
static const sr_row *find_cents(const sr_sample *sample) {
    const sr_row *cents = NULL, *pointed = NULL;
    bool has_two_places = true;
    for (const sr_row *row = sample->rows; row < sample->rows + sample->count; row++) {
        const char *comma = find_comma(row);
        if (!comma)
            continue;
        if (row->count != 2 || !as_one_number(row, ","))
            return NULL;
        sr_field line = sr_row_line(row);
        has_two_places &= line.end - comma == 3;
        cents = !cents && ((comma[1] == '0' && sr_is_digit(comma[2])) || has_spacer(line)) ? row : cents;
        pointed = !pointed && sr_has_thousands(line, '.') ? row : pointed;
    }
    return cents || !has_two_places ? cents : pointed;
}

/* Columns between blanks that are likely one number. The signs are a decimal comma, a currency, or a group that starts
 * with a zero: "1 234,50", "$1 234.50" or "12 000". Gives the first row with one, or NULL. */
static const sr_row *find_spaced_thousands(const sr_row *row, const sr_row *end, const char *decimal) {
    const sr_row *first = NULL;
    for (; row < end; row++) {
        sr_facts facts = as_one_number(row, decimal);
        if (!facts)
            return NULL;
        sr_field line = sr_row_line(row);
        bool has_sign = facts & (SR_COMMA | SR_CURRENCIES) || memmem(line.text, sr_field_size(line), " 0", 2);
        first = !first && row->count > 1 && has_sign ? row : first;
    }
    return first;
}

bool sr_check_blanks(const sr_sniffer *self, sr_error *error) {
    if (self->start.separator != SR_BLANKS)
        return true;
    const sr_row *first = self->sample.rows + self->top + self->has_header;
    const sr_row *end = self->sample.rows + self->sample.count, *row = find_spaced_thousands(first, end, ",");
    const char *mark = row && find_comma(row) ? "," : ".";
    if (!row && !(row = find_spaced_thousands(first, end, ".")))
        return true;
    sr_evidence evidence = {row->start.line, sr_field_excerpt(sr_row_line(row)), .name = mark};
    return sr_apply_rule(self->findings, SR_TEXT_SPACED_OR_COLUMNS, evidence, error);
}

/* Whether two neighbours are one amount, or hold one between blanks. */
static bool are_halves(const sr_cursor *cursor, sr_field left, sr_field right) {
    if (left.quoted || right.quoted || left.end + 1 != right.text || left.text == left.end)
        return false;
    const char *last_word = memrchr(left.text, ' ', sr_field_size(left));
    const char *blank = memchr(right.text, ' ', sr_field_size(right));
    const char *starts[] = {left.text, last_word ? last_word + 1 : left.text};
    const char *ends[] = {right.end, blank ? blank : right.end};
    for (int i = 0; i < 4; i++)
        if (sr_is_one_amount(cursor, (sr_field){.text = starts[i / 2], .end = ends[i % 2]}))
            return true;
    return false;
}

typedef enum { NO_AMOUNT, WHOLE_AMOUNTS, CUT_AMOUNT } amounts;

static amounts find_amounts(const sr_row *row) {
    amounts found = NO_AMOUNT;
    sr_cursor cursor = row->start;
    sr_field left = {.quoted = true};
    bool left_has_unit = false;
    for (sr_field field; sr_next_field(&cursor, &field); left = field) {
        bool has_unit = field.text < field.end && sr_amount_of(field).unit;
        if ((has_unit || left_has_unit) && are_halves(&cursor, left, field))
            return CUT_AMOUNT;
        found = has_unit ? WHOLE_AMOUNTS : found;
        left_has_unit = has_unit;
    }
    return found;
}

/* The first row with a currency or percent sign, if in every such row a comma seems to cut an amount; or NULL. */
static const sr_row *find_cut_amount(const sr_row *row, const sr_row *end) {
    const sr_row *first = NULL;
    for (; row < end; row++) {
        amounts found = find_amounts(row);
        if (found == WHOLE_AMOUNTS)
            return NULL;
        first = !first && found ? row : first;
    }
    return first;
}

/* How many neighbours in a row would be one number with thousands, as 1 and 234.50 would. */
static size_t count_cut_thousands(const sr_row *row) {
    size_t count = 0;
    sr_cursor cursor = row->start;
    sr_field left = {.quoted = true};
    for (sr_field field; sr_next_field(&cursor, &field); left = field)
        count +=
            !left.quoted && !field.quoted && sr_has_thousands((sr_field){.text = left.text, .end = field.end}, ',');
    return count;
}

/* Rows that are a field longer than their header have names, unless each has one number that its comma has cut. */
static bool are_longer_by_thousands(const sr_row *header, const sr_row *end) {
    for (const sr_row *row = header + 1; row < end; row++)
        if (row->count <= header->count || *row->start.at == '"' || count_cut_thousands(row) != 1)
            return false;
    return header + 1 < end;
}

/* A count over pairs of numbers, as in "2 / 4,5 / 6,7", is also a list with decimal commas. */
static bool is_count_over_pairs(const sr_sample *sample) {
    for (size_t i = 0; i < sample->count; i++) {
        const sr_row *row = &sample->rows[i];
        sr_facts facts = sr_field_value(&row->start, sr_row_line(row), SR_F64).facts;
        if (!(facts & (i ? SR_COMMA : SR_WHOLE)) || facts & (SR_CURRENCIES | SR_PERCENT))
            return false;
    }
    return sample->count > 1;
}

/* 1,234 is two numbers or one, and so is 12,05. */
static bool check_bare_numbers(const sr_sniffer *self, sr_error *error) {
    const sr_row *row = self->sample.rows;
    if (self->start.options->decimal)
        return true;
    if (self->start.separator == SR_WHOLE_LINE && is_count_over_pairs(&self->sample))
        return sr_apply_to_row(self, SR_TEXT_FRACTION_OR_COLUMNS, row + 1, error);
    if (self->start.separator != ',')
        return true;
    if (!sr_commas_group_thousands(&self->sample))
        return !(row = find_cents(&self->sample)) || sr_apply_to_row(self, SR_TEXT_FRACTION_OR_COLUMNS, row, error);
    while (!find_comma(row))
        row++;
    return sr_apply_to_row(self, SR_TEXT_THOUSANDS_OR_COLUMNS, row, error);
}

bool sr_check_commas(const sr_sniffer *self, sr_error *error) {
    const sr_row *first = self->sample.rows + self->top + self->has_header;
    const sr_row *end = self->sample.rows + self->sample.count, *cut = NULL;
    if (self->start.separator == ',')
        cut = self->has_header && are_longer_by_thousands(first - 1, end) ? first : find_cut_amount(first, end);
    if (cut)
        return sr_apply_to_row(self, SR_TEXT_CUT_AMOUNT, cut, error);
    return self->has_header || check_bare_numbers(self, error);
}
