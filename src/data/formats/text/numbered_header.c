#include "data/formats/text/numbered_header.h"

#include <strings.h>

#include "core/exact/round.h"

enum { FIRST_YEAR = 1800, LAST_YEAR = 2100 };

/* The numbers of a row. */
typedef struct {
    size_t count, whole, years;
    size_t rises, falls, steps_up, steps_down; /* from one to the next; a step is by 1 */
    double first, last;
} series;

static void add_number(series *numbers, sr_text_value value) {
    double x = sr_double(value.element), change = numbers->count ? x - numbers->last : 0;
    bool is_whole = value.facts & SR_WHOLE && !(value.facts & SR_CURRENCIES);
    numbers->first = numbers->count++ ? numbers->first : x;
    numbers->last = x;
    numbers->whole += is_whole;
    numbers->years += is_whole && x >= FIRST_YEAR && x <= LAST_YEAR;
    numbers->rises += change > 0;
    numbers->falls += change < 0;
    numbers->steps_up += change == 1;
    numbers->steps_down += change == -1;
}

/* Of the row's fields that stand below numbers of `top`, which may be the row itself. It then ends at the first that is
 * not whole, since a row may be long. */
static series series_of(const sr_row *row, const sr_row *top) {
    series numbers = {0};
    sr_cursor cursor = row->start, above = top->start;
    for (sr_field field, name; sr_next_field(&cursor, &field) && sr_next_field(&above, &name);) {
        sr_text_value value = sr_field_value(&cursor, field, SR_F64);
        if (value.kind == SR_FIELD_NUMBER && (row == top || sr_field_value(&above, name, SR_F64).kind == value.kind))
            add_number(&numbers, value);
        if (row == top && (numbers.whole < numbers.count || (numbers.rises && numbers.falls)))
            break;
    }
    return numbers;
}

static bool counts_from(series numbers, double start) {
    return numbers.whole == numbers.count && numbers.first == start && numbers.steps_up + 1 == numbers.count;
}

bool sr_counts_from_zero(const sr_row *row) {
    return !(row->kinds & SR_FIELDS_TEXT) && counts_from(series_of(row, row), 0);
}

static bool is_above_fractions(const sr_row *top, const sr_row *end) {
    size_t count = 0;
    for (const sr_row *row = top + 1; row < end; row++) {
        series numbers = series_of(row, top);
        if (numbers.whole)
            return false;
        count += numbers.count;
    }
    return count > 0;
}

/* Whether most rows are years too, and do not fall unless the top's do. */
static bool is_above_years(const sr_row *top, const sr_row *end, bool may_fall) {
    ptrdiff_t alike = 0;
    for (const sr_row *row = top + 1; row < end; row++) {
        series numbers = series_of(row, top);
        alike += numbers.count && numbers.years == numbers.count && (may_fall || !numbers.falls);
    }
    return 2 * alike > end - top - 1;
}

/* A data frame that has no names calls its columns 0, 1, 2, and leaves the name above its index empty. */
static bool numbers_a_frame(const sr_sniffer *self, const sr_row *top, series names, const sr_row *end) {
    if (!counts_from(names, 0) || counts_from(series_of(top + 1, top), (double)names.count))
        return false;
    if (top->first == 1 && top[1].first == 0 && !(top->kinds & SR_FIELDS_TEXT))
        return true;
    return sr_has_ending(self->findings->file, ".csv") &&
           (names.count >= 3 || (top->count == 1 && is_above_fractions(top, end)));
}

static bool is_usual_heading(sr_field label) {
    static const char *const headings[] = {
        "account", "age",      "area",     "category", "city",    "class",   "code",    "company", "country", "county",
        "date",    "day",      "district", "entity",   "group",   "hour",    "id",      "item",    "jahr",    "key",
        "label",   "location", "monat",    "month",    "name",    "period",  "product", "quarter", "region",  "sample",
        "sector",  "site",     "species",  "state",    "station", "subject", "time",    "type",    "week",    "year"};
    for (size_t i = 0; i < sizeof headings / sizeof *headings; i++)
        if (strlen(headings[i]) == sr_field_size(label) && !strncasecmp(headings[i], label.text, sr_field_size(label)))
            return true;
    return false;
}

/* Whether the row starts with a usual name of a column, or with a small letter where all below have none. In a list
 * such as "year,2019 / month,3" the next row has such a name too. */
static bool has_heading(const sr_row *top, const sr_row *end) {
    sr_field label = sr_first_field(top);
    bool stands_out = *label.text >= 'a' && *label.text <= 'z' && end - top > 2;
    for (const sr_row *row = top + 1; stands_out && row < end; row++)
        stands_out = sr_is_digit(*sr_first_field(row).text) ||
                     (*sr_first_field(row).text >= 'A' && *sr_first_field(row).text <= 'Z');
    return (stands_out || is_usual_heading(label)) && !is_usual_heading(sr_first_field(top + 1));
}

/* Whether several rows follow, and none is like it: within a factor of four of a lone number, or rising as it does. */
static bool stands_alone(const sr_row *top, series names, const sr_row *end) {
    for (const sr_row *row = top + 1; row < end; row++) {
        series numbers = series_of(row, top);
        if (names.count > 1 ? !numbers.falls : numbers.first > names.first / 4 && numbers.first < names.first * 4)
            return false;
    }
    return end - top > (names.count > 1 ? 2 : 5);
}

/* As in "country,2019" or "month,1,2,3", whose numbers alone could well be data. */
static bool follow_a_heading(const sr_row *top, series names, const sr_row *end) {
    if (!(top->kinds & SR_FIELD_WORD) || (names.count == 1 ? !names.years : names.rises + 1 < names.count))
        return false;
    bool is_telling = names.count == 1 || (names.count >= 4 && (counts_from(names, 0) || counts_from(names, 1)));
    return (has_heading(top, end) && !is_above_years(top, end, false)) || (is_telling && stands_alone(top, names, end));
}

bool sr_may_be_names(const sr_sniffer *self, const sr_row *row) {
    const sr_row *end = self->sample.rows + self->sample.count;
    if (row + 1 >= end || self->lone_keys || row->kinds & (SR_FIELD_MISSING | SR_FIELD_NAN))
        return false;
    series names = series_of(row, row);
    if (!names.count || names.whole < names.count)
        return false;
    bool rise = names.count >= 2 && names.rises + 1 == names.count;
    bool count_down = names.count >= 2 && names.steps_down + 1 == names.count; /* as in a company's accounts */
    if (names.years == names.count && (rise || count_down) && !is_above_years(row, end, count_down))
        return true;
    return (rise && is_above_fractions(row, end)) || numbers_a_frame(self, row, names, end) ||
           follow_a_heading(row, names, end);
}
