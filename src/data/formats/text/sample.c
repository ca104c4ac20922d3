#include "data/formats/text/sample.h"

enum { MOST_ROWS = 4096 };

sr_row sr_survey_row(sr_cursor *cursor) {
    sr_row row = {.start = *cursor};
    for (sr_field field; sr_next_field(cursor, &field);) {
        sr_text_value value = sr_field_value(cursor, field, SR_F64);
        row.kinds |= value.kind;
        row.count++;
        if (value.kind != SR_FIELD_EMPTY) {
            row.first = row.filled ? row.first : row.count - 1;
            row.filled = row.count;
        }
    }
    row.spans = cursor->line > row.start.line + 1;
    return row;
}

static bool is_all_numbers(const sr_row *row) {
    return row->kinds & SR_FIELDS_NUMERIC && !(row->kinds & SR_FIELDS_TEXT);
}

/* A first row of numbers can be no title, so it sets the count. Otherwise the rows with numbers vote, and the others
 * break ties. */
static const sr_row *usual_row(const sr_sample *sample) {
    const sr_row *rows = sample->rows, *usual = NULL;
    size_t most = 0;
    if (sample->count && is_all_numbers(rows))
        return rows;
    for (size_t i = 0; i < sample->count; i++) {
        size_t twin = 0, votes = 0;
        while (rows[twin].count != rows[i].count)
            twin++;
        for (size_t k = i; twin == i && k < sample->count; k++)
            votes += rows[k].count != rows[i].count ? 0 : rows[k].kinds & SR_FIELDS_NUMERIC ? MOST_ROWS : 1;
        usual = votes > most ? &rows[i] : usual;
        most = sr_max(most, votes);
    }
    return usual;
}

static bool take_rows(sr_sample *sample, sr_cursor *from, sr_error *error) {
    sample->list.count = sample->count = sample->kinds = 0;
    while (from->at < from->end && sample->count < MOST_ROWS) {
        if (sr_start_line(from) != SR_LINE_ROW)
            continue;
        sr_row row = sr_survey_row(from);
        if (from->fault)
            break;
        if (!SR_PUSH(&sample->list, row, error))
            return false;
        sample->kinds |= row.kinds;
        sample->count++;
    }
    sample->rows = sample->list.at;
    sample->usual = usual_row(sample);
    return true;
}

/* How some lines are read depends on the field count, so if there are such, the others settle that first. */
bool sr_take_sample(sr_sample *sample, sr_cursor from, sr_error *error) {
    sr_cursor first = from;
    if (!take_rows(sample, &first, error))
        return false;
    from.least = sample->count ? sample->usual->count : 1;
    from.most = sample->count ? from.least : SIZE_MAX;
    return !first.wanted_count || take_rows(sample, &from, error);
}

bool sr_commas_group_thousands(const sr_sample *sample) {
    bool any = false;
    for (size_t i = 0; i < sample->count; i++) {
        sr_field line = sr_row_line(&sample->rows[i]);
        bool has_comma = memchr(line.text, ',', (size_t)(line.end - line.text)) != NULL;
        if (has_comma && !sr_has_thousands(line, ','))
            return false;
        any |= has_comma;
    }
    return any;
}

typedef struct {
    bool splits, frees_numbers; /* some row has several fields; and a number among them */
    bool even;                  /* all rows have the same field count */
    bool spans;                 /* a row of the usual count has line ends in a quoted field, as do few by chance */
    bool gaps;                  /* some row has an empty field */
    size_t numeric;             /* rows of numbers alone, if most rows with a number are such */
    size_t steady;              /* neighbouring rows that both have the usual field count */
} merit;

static merit judge(const sr_sample *sample) {
    merit result = {.even = true, .gaps = sample->kinds & SR_FIELD_EMPTY};
    size_t with_numbers = 0, usual = 0;
    for (size_t i = 0; i < sample->count; i++) {
        const sr_row *row = &sample->rows[i];
        bool numbers = row->kinds & (SR_FIELDS_NUMERIC | SR_FIELD_MISSING | SR_FIELD_NAN);
        result.splits |= row->count > 1;
        result.frees_numbers |= row->count > 1 && numbers;
        result.even &= row->count == sample->rows->count;
        usual += row->count == sample->usual->count;
        result.spans |= row->spans && row->count > 1 && row->count == sample->usual->count;
        with_numbers += numbers;
        result.numeric += numbers && !(row->kinds & SR_FIELDS_TEXT);
        result.steady += i && row->count == sample->usual->count && row[-1].count == row->count;
    }
    result.spans &= 2 * usual > sample->count;
    result.numeric = 2 * result.numeric > with_numbers ? result.numeric : 0;
    return result;
}

/* Blanks are in most text, so they face two more tests. They would pick numbers out of fields such as "5 Main St",
 * and swallow the empty fields between tabs. Tabs and semicolons are in little text, so they hold if they split all
 * rows alike and the rival does not. `held` is the best so far. */
static bool beats(merit rival, merit best, bool blanks, char held) {
    if (rival.spans != best.spans)
        return rival.spans;
    if ((held == '\t' || held == ';') && best.even && best.steady && !rival.even)
        return false;
    if (blanks && best.splits && best.even && !best.frees_numbers && !rival.numeric)
        return false;
    if (rival.frees_numbers != best.frees_numbers || !best.splits)
        return rival.frees_numbers || !best.splits;
    if (rival.numeric != best.numeric)
        return rival.numeric > best.numeric;
    return rival.steady > best.steady && !(blanks && held == '\t' && best.gaps);
}

/* "$4,2" is more likely a price and a count, since no currency that leads has tenths. */
bool sr_is_one_amount(const sr_cursor *cursor, sr_field text) {
    const sr_cursor whole = {.options = cursor->options, .separator = SR_WHOLE_LINE};
    bool has_tenths = sr_field_size(text) > 2 && text.end[-2] == ',' && sr_is_digit(text.end[-1]);
    return !has_tenths && sr_field_value(&whole, text, SR_F64).facts & (SR_CURRENCIES | SR_PERCENT);
}

/* Whether a row names the two columns that its separator would make of "12,50 EUR". "Price, net" is one name. */
static bool names_halves(sr_cursor names) {
    if (!names.row)
        return false;
    const char *comma = names.row + strcspn(names.row, ",\r\n");
    return sr_count_fields(&names) == 2 && (names.separator != ',' || comma[1] != ' ');
}

/* Whether each line, below a few of words, is one number, and some are amounts that the separator would cut. */
static bool is_list_of_amounts(sr_cursor from) {
    enum { MOST_TITLES = 8 };
    sr_cursor names = {0}, whole = {.options = from.options, .separator = SR_WHOLE_LINE};
    size_t titles = 0;
    bool has_numbers = false, has_amounts = false;
    while (from.at < from.end && titles < MOST_TITLES) {
        if (sr_start_line(&from) != SR_LINE_ROW)
            continue;
        sr_field line = sr_row_line(&(sr_row){.start = from});
        sr_facts facts = sr_field_value(&whole, line, SR_F64).facts;
        if (facts & SR_FIELDS_TEXT && !(facts & SR_PERCENT)) {
            if (has_numbers)
                return false;
            names = from;
            titles++;
        }
        has_numbers |= facts & (SR_FIELDS_NUMERIC | SR_PERCENT);
        has_amounts |= facts & (SR_CURRENCIES | SR_PERCENT) && sr_is_one_amount(&from, line);
        sr_skip_line(&from);
    }
    return has_amounts && !names_halves(names);
}

bool sr_choose_separator(sr_cursor from, bool keys, char *separator, sr_error *error) {
    static const char candidates[] = {'\t', ';', ',', SR_BLANKS, '|'}; /* the earlier wins a tie */
    const char *decimal = from.options->decimal;
    sr_sample sample = {0};
    merit best = {0};
    bool sampled = true, tabs = memchr(from.at, '\t', (size_t)(from.end - from.at)) != NULL;
    *separator = SR_WHOLE_LINE;
    for (size_t i = 0; sampled && i < sizeof candidates; i++) {
        bool blanks = (from.separator = candidates[i]) == SR_BLANKS;
        if ((decimal && *decimal == from.separator) ||
            (!(blanks && tabs) && !memchr(from.at, from.separator, (size_t)(from.end - from.at))))
            continue;
        sampled = sr_take_sample(&sample, from, error);
        merit rival = sampled ? judge(&sample) : (merit){0};
        bool in_text = ((blanks || from.separator == '|') && !rival.frees_numbers) ||
                       (keys && from.separator != '\t' && !rival.numeric) ||
                       (decimal && from.separator == ',' && sampled && sr_commas_group_thousands(&sample));
        if (rival.splits && !in_text && beats(rival, best, blanks, *separator)) {
            best = rival;
            *separator = from.separator;
        }
    }
    SR_FREE(&sample.list);
    from.separator = *separator;
    if ((*separator == ',' || *separator == SR_BLANKS) && is_list_of_amounts(from))
        *separator = SR_WHOLE_LINE;
    return sampled;
}

sr_field sr_first_field(const sr_row *row) {
    sr_cursor cursor = row->start;
    sr_field field = {.text = cursor.at, .end = cursor.at};
    sr_next_field(&cursor, &field);
    return field;
}

sr_field sr_row_line(const sr_row *row) {
    sr_field line = {.text = row->start.at, .end = row->start.at};
    while (!sr_is_line_end(*line.end))
        line.end++;
    while (sr_is_blank(*line.text))
        line.text++;
    while (line.end > line.text && sr_is_blank(line.end[-1]))
        line.end--;
    return line;
}

void sr_find_filled(const sr_sample *sample, size_t from, size_t *first, size_t *end) {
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
