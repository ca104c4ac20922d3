#include "data/formats/text/value.h"

#include "core/exact/round.h"
#include "data/formats/text/amount.h"

enum { LONGEST_RESPELT = 1200 }; /* every double, written out in full, is shorter */

/* Words that have a value. */
static const struct {
    const char *word;
    unsigned kind;
    const char *value;
    bool printed; /* by a C library: after a sign, in any case, with either mark, and before zeros and an exponent */
} spellings[] = {
    {"NA", SR_FIELD_MISSING, "nan", false},   {"N/A", SR_FIELD_MISSING, "nan", false},
    {"n/a", SR_FIELD_MISSING, "nan", false},  {"#N/A", SR_FIELD_MISSING, "nan", false},
    {"#NV", SR_FIELD_MISSING, "nan", false},  {"null", SR_FIELD_MISSING, "nan", false},
    {"Null", SR_FIELD_MISSING, "nan", false}, {"NULL", SR_FIELD_MISSING, "nan", false},
    {"nan(ind)", SR_FIELD_NAN, "nan", true},  {"nan(snan)", SR_FIELD_NAN, "nan", true},
    {"nan(qnan)", SR_FIELD_NAN, "nan", true}, {"1.#qnan", SR_FIELD_NAN, "nan", true},
    {"1.#snan", SR_FIELD_NAN, "nan", true},   {"1.#ind", SR_FIELD_NAN, "nan", true},
    {"1.#inf", SR_FIELD_NUMBER, "inf", true},
};

static const char *skip_digits(const char *at, const char *end) {
    while (at < end && sr_is_digit(*at))
        at++;
    return at;
}

static bool is_mark(char c) {
    return c == '.' || c == ',';
}

static char other_mark(char mark) {
    return mark == '.' ? ',' : '.';
}

/* The whole part of a number with no sign. */
typedef struct {
    const char *end;
    size_t groups; /* of thousands, after the first digits */
    char mark;     /* before each of those, or 0 for a spacer */
} whole_part;

/* It has groups only if nothing but a fraction follows them. */
static whole_part find_whole_part(sr_field number) {
    const whole_part plain = {.end = skip_digits(number.text, number.end)};
    if (plain.end == number.text || plain.end - number.text > 3 || *number.text == '0' || plain.end == number.end)
        return plain;
    whole_part part = {plain.end, .mark = (char)(is_mark(*plain.end) ? *plain.end : 0)};
    size_t size = part.mark ? 1 : sr_spacer_size((sr_field){.text = plain.end, .end = number.end});
    while (size && (size_t)(number.end - part.end) >= size + 3 && memcmp(part.end, plain.end, size) == 0 &&
           skip_digits(part.end + size, number.end) == part.end + size + 3) {
        part.end += size + 3;
        part.groups++;
    }
    bool ends = part.end == number.end ||
                (is_mark(*part.end) && *part.end != part.mark && skip_digits(part.end + 1, number.end) == number.end);
    return part.groups && ends ? part : plain;
}

bool sr_has_thousands(sr_field field, char mark) {
    sr_amount amount = field.text < field.end ? sr_amount_of(field) : (sr_amount){.digits = field};
    return find_whole_part(amount.digits).mark == mark;
}

bool sr_starts_like_number(sr_field field) {
    const char *at = field.text + sr_sign_size(field);
    at += at < field.end && (*at == '.' || *at == ',');
    return at < field.end && sr_is_digit(*at);
}

bool sr_is_number(sr_field entry) {
    double x;
    return entry.text < entry.end && sr_parse_double(entry.text, entry.end, &x) == entry.end && entry.end[-1] != ')';
}

bool sr_next_missing(const char *list, sr_field *entry) {
    if (!list || (entry->end && !*entry->end))
        return false;
    entry->text = entry->end ? entry->end + 1 : list;
    entry->end = entry->text + strcspn(entry->text, ",");
    return true;
}

static bool is_listed_missing(const char *list, sr_field field) {
    for (sr_field entry = {0}; sr_next_missing(list, &entry);)
        if (sr_field_size(entry) == sr_field_size(field) && memcmp(entry.text, field.text, sr_field_size(field)) == 0)
            return !sr_is_number(entry);
    return false;
}

static bool is_printed(sr_field field, const char *word) {
    const char *at = field.text + sr_sign_size(field);
    for (; *word; word++, at++)
        if (at == field.end || (*at == ',' ? '.' : sr_is_letter(*at) ? *at | 0x20 : *at) != *word)
            return false;
    while (at < field.end && (*at == '0' || *at == '+' || (*at | 0x20) == 'e'))
        at++;
    return at == field.end;
}

static bool read_decimal(const char *text, const char *end, int places, sr_text_value *value) {
    value->element = SR_NO_DECIMAL;
    if (value->kind & SR_FIELDS_ABSENT)
        return false;
    int shown = sr_places_shown(text, end);
    value->facts |= shown > places && shown <= SR_DECIMAL_DIGITS ? (sr_facts)1 << (SR_PLACES_AT + shown) : 0;
    return sr_decimal_parse(text, end, places, &value->element);
}

static sr_text_value value_of(const char *text, const char *end, unsigned kind, sr_text_type type) {
    sr_text_value value = {kind, kind, 0, 0};
    bool fits = type < SR_DECIMALS ? sr_element_parse(text, end, (sr_dtype)type, &value.element)
                                   : read_decimal(text, end, sr_text_type_places(type), &value);
    value.facts |= fits ? 0 : SR_FIELD_MISFIT;
    return value;
}

static sr_text_value value_called(const char *text, unsigned kind, sr_text_type type) {
    return value_of(text, text + strlen(text), kind, type);
}

static bool read_spelling(sr_field field, sr_text_type type, sr_text_value *value) {
    for (size_t i = 0; i < sizeof spellings / sizeof *spellings; i++) {
        const char *word = spellings[i].word;
        if (spellings[i].printed ? is_printed(field, word)
                                 : *word == *field.text && strlen(word) == sr_field_size(field) &&
                                       memcmp(word, field.text, sr_field_size(field)) == 0) {
            bool negative = spellings[i].kind == SR_FIELD_NUMBER && sr_sign_size(field) && *field.text != '+';
            *value = value_called(negative ? "-inf" : spellings[i].value, spellings[i].kind, type);
            return true;
        }
    }
    return false;
}

static bool read_number(sr_field field, sr_text_type type, sr_text_value *value) {
    double x;
    if (sr_parse_double(field.text, field.end, &x) != field.end || field.end[-1] == ')') /* nan(...) is a word */
        return false;
    *value = value_of(field.text, field.end, isnan(x) ? SR_FIELD_NAN : SR_FIELD_NUMBER, type);
    return true;
}

bool sr_means_missing(const char *list, sr_field field) {
    sr_text_value value;
    return field.text == field.end || is_listed_missing(list, field) ||
           ((read_number(field, SR_F64, &value) || read_spelling(field, SR_F64, &value)) &&
            value.kind & SR_FIELDS_ABSENT);
}

sr_facts sr_long_number_facts(const char *text, const char *end) {
    uint64_t size, unused;
    if (!sr_element_parse(text + (*text == '-'), end, SR_U64, &size) ||
        (*text == '-' && !sr_element_parse(text, end, SR_I64, &unused)))
        return SR_CODE | SR_WIDTHS;
    return size && size >> __builtin_ctzll(size) >> 53 ? SR_ROUNDED : 0;
}

/* Fortran drops the letter of an exponent of three digits: 0.1-119. */
static bool has_bare_exponent(sr_field number) {
    const char *point = skip_digits(number.text, number.end), *sign = number.end - 4;
    return sr_field_size(number) >= strlen(".1-119") && point - number.text <= 1 && *point == '.' &&
           skip_digits(point + 1, sign) == sign && (*sign == '-' || *sign == '+') && sign[1] != '0' &&
           skip_digits(sign + 1, number.end) == number.end;
}

/* With a plain minus, no groups, a point for the decimal mark, and an e before any exponent. */
static bool read_respelt(sr_amount amount, const char *whole_end, sr_text_type type, sr_text_value *value) {
    char copy[LONGEST_RESPELT + 2 + SR_TEXT_PADDING], *end = copy;
    const sr_field number = amount.digits;
    const char *exponent = has_bare_exponent(number) ? number.end - 4 : NULL;
    if (sr_field_size(number) > LONGEST_RESPELT)
        return false;
    if (amount.negative)
        *end++ = '-';
    for (const char *at = number.text; at < number.end; at++) {
        if (at == exponent)
            *end++ = 'e';
        if (at >= whole_end || sr_is_digit(*at))
            *end++ = (char)(*at == ',' ? '.' : (*at | 0x20) == 'd' ? 'e' : *at);
    }
    memset(end, 0, SR_TEXT_PADDING);
    return sr_read_plain(copy, type, SR_POINTS_ONLY, value) == end ||
           read_number((sr_field){.text = copy, .end = end}, type, value);
}

static sr_text_value only_kind(unsigned kind) {
    return (sr_text_value){kind, kind, 0, 0};
}

/* Such as 192.168.100.200. */
static bool is_address(sr_field number, whole_part part) {
    bool is = part.groups == 3 && part.mark == '.' && part.end == number.end;
    for (const char *at = number.end - 11; is && at < number.end; at += 4)
        is = *at != '0' && strncmp(at, "255", 3) <= 0;
    return is;
}

/* An ordinary space also parts the digits of phone numbers, and columns. So it groups only between separators
 * that cannot be mistaken, and beside decimal commas, a currency or a mark that the user has named. Gives the kind of
 * field that the spaces leave it. */
static unsigned judge_spaces(const sr_cursor *cursor, sr_amount amount, whole_part part) {
    const sr_field number = amount.digits;
    if (!part.groups || part.end[-4] != ' ')
        return SR_FIELD_NUMBER;
    if (cursor->separator != ';' && cursor->separator != '\t' && !number.quoted)
        return SR_FIELD_ODD;
    if (cursor->options->decimal || amount.unit > SR_PERCENT_SIGN || cursor->notation.decimal == ',' ||
        (part.end < number.end && *part.end == ','))
        return SR_FIELD_NUMBER;
    return cursor->notation.decimal || part.end < number.end ? SR_FIELD_ODD : SR_FIELD_COMMAS;
}

/* The decimal mark that a number has, or that its groups imply; or 0. */
static char find_mark(sr_field number, whole_part part, sr_facts *fact) {
    if (part.end < number.end && is_mark(*part.end)) {
        bool ends = !part.groups && skip_digits(part.end + 1, number.end) == number.end;
        *fact = sr_mark_fact(number.text, part.end, ends ? number.end - part.end - 1 : 0);
        return *part.end;
    }
    *fact = part.end == number.end ? SR_WHOLE : 0;
    *fact |= !part.mark ? 0 : part.mark == ',' ? SR_POINT_LIKELY : SR_COMMA_LIKELY;
    return (char)(part.mark ? other_mark(part.mark) : 0);
}

/* Of an amount whose digits start like a number. */
static sr_text_value read_amount(const sr_cursor *cursor, sr_amount amount, sr_text_type type) {
    const sr_notation notation = cursor->notation;
    const sr_field number = amount.digits;
    whole_part part = find_whole_part(number);
    if (part.mark && part.groups == 1 && part.end == number.end && (!notation.groups || part.mark == notation.decimal))
        part = (whole_part){.end = part.end - 4};
    sr_text_value value;
    if (!read_respelt(amount, part.end, type, &value) || (!cursor->options->decimal && is_address(number, part)))
        return only_kind(SR_FIELD_ODD);
    unsigned kind = judge_spaces(cursor, amount, part);
    if (kind != SR_FIELD_NUMBER)
        return only_kind(kind);
    sr_facts fact;
    char mark = find_mark(number, part, &fact);
    if (amount.unit == SR_PERCENT_SIGN)
        return (sr_text_value){SR_FIELD_ODD, SR_FIELD_ODD | SR_PERCENT | (fact & (SR_POINT | SR_COMMA)), 0, 0};
    bool only_points = fact & SR_COMMA_LIKELY; /* identifiers are written so too */
    if (only_points && notation.decimal == '.')
        return only_kind(SR_FIELD_ODD);
    if (notation.decimal ? mark && mark != notation.decimal : only_points)
        return (sr_text_value){SR_FIELD_COMMAS, SR_FIELD_COMMAS | (fact & SR_COMMA_LIKELY), 0, 0};
    value.facts |= fact | (amount.unit ? sr_number_fact(amount.unit, SR_CURRENCY_AT) : 0);
    return value;
}

static sr_text_value read_field(const sr_cursor *cursor, sr_field field, sr_text_type type) {
    field = sr_trimmed(field);
    if (field.text == field.end)
        return value_called("nan", SR_FIELD_EMPTY, type);
    if (is_listed_missing(cursor->options->missing, field))
        return value_called("nan", SR_FIELD_MISSING, type);
    sr_text_value value;
    sr_marks marks = sr_marks_of(cursor);
    marks.tells_marks = marks.tells_codes = true;
    const char *start = field.text + (*field.text == '+' && sr_is_digit(field.text[1]));
    const char *stop = sr_read_plain(start, type, marks, &value);
    if (stop == field.end)
        return value;
    if (stop && (*stop == '/' || *stop == ':' || (*stop == '-' && field.end - stop > 4))) /* dates, quickly */
        return only_kind(SR_FIELD_ODD);
    if (read_spelling(field, type, &value))
        return value;
    sr_amount amount = sr_amount_of(field);
    if (sr_field_size(amount.digits) && !sr_sign_size(amount.digits) && sr_starts_like_number(amount.digits)) {
        value = read_amount(cursor, amount, type);
        bool is_word = value.facts == SR_FIELD_ODD && !sr_starts_like_number(field);
        return is_word ? only_kind(SR_FIELD_WORD) : value;
    }
    return read_number(field, type, &value) ? value : only_kind(SR_FIELD_WORD);
}

sr_text_value sr_field_value(const sr_cursor *cursor, sr_field field, sr_text_type type) {
    sr_text_value value = read_field(cursor, field, type);
    if (type >= SR_DECIMALS && value.kind & SR_FIELDS_ABSENT && cursor->options->skips_nan)
        value.facts &= ~(sr_facts)SR_FIELD_MISFIT;
    return value;
}
