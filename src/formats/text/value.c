#include "formats/text/value.h"

#include "exact/round.h"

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

bool sr_has_thousands(sr_field field, char mark) {
    const char *first = field.text + (field.text < field.end && (*field.text == '-' || *field.text == '+'));
    const char *at = first;
    while (at < field.end && sr_is_digit(*at))
        at++;
    if (at == first || at - first > 3 || *first == '0')
        return false;
    const char *groups = at;
    while (field.end - at >= 4 && *at == mark && sr_is_digit(at[1]) && sr_is_digit(at[2]) && sr_is_digit(at[3]))
        at += 4;
    if (at == groups)
        return false;
    if (at < field.end && *at == (mark == ',' ? '.' : ','))
        for (at++; at < field.end && sr_is_digit(*at);)
            at++;
    return at == field.end;
}

static size_t size_of(sr_field field) {
    return (size_t)(field.end - field.text);
}

static bool holds(sr_field field, char c) {
    return memchr(field.text, c, size_of(field)) != NULL;
}

/* In bytes. The minus sign of print, U+2212, has three. */
static size_t sign_size(sr_field field) {
    if (field.end - field.text > 3 && memcmp(field.text, "\xe2\x88\x92", 3) == 0)
        return 3;
    return *field.text == '-' || *field.text == '+';
}

bool sr_starts_like_number(sr_field field) {
    const char *at = field.text + sign_size(field);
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
        if (size_of(entry) == size_of(field) && memcmp(entry.text, field.text, size_of(field)) == 0)
            return !sr_is_number(entry);
    return false;
}

static bool is_printed(sr_field field, const char *word) {
    const char *at = field.text + sign_size(field);
    for (; *word; word++, at++)
        if (at == field.end || (*at == ',' ? '.' : sr_is_letter(*at) ? *at | 0x20 : *at) != *word)
            return false;
    while (at < field.end && (*at == '0' || *at == '+' || (*at | 0x20) == 'e'))
        at++;
    return at == field.end;
}

static sr_text_value value_of(const char *text, const char *end, unsigned kind, sr_dtype dtype) {
    sr_text_value value = {kind, kind, 0, 0};
    value.facts |= sr_element_parse(text, end, dtype, &value.element) ? 0 : SR_FIELD_MISFIT;
    return value;
}

static sr_text_value value_called(const char *text, unsigned kind, sr_dtype dtype) {
    return value_of(text, text + strlen(text), kind, dtype);
}

static bool read_spelling(sr_field field, sr_dtype dtype, sr_text_value *value) {
    for (size_t i = 0; i < sizeof spellings / sizeof *spellings; i++) {
        const char *word = spellings[i].word;
        if (spellings[i].printed ? is_printed(field, word)
                                 : *word == *field.text && strlen(word) == size_of(field) &&
                                       memcmp(word, field.text, size_of(field)) == 0) {
            bool negative = spellings[i].kind == SR_FIELD_NUMBER && sign_size(field) && *field.text != '+';
            *value = value_called(negative ? "-inf" : spellings[i].value, spellings[i].kind, dtype);
            return true;
        }
    }
    return false;
}

static bool read_number(sr_field field, sr_dtype dtype, sr_text_value *value) {
    double x;
    if (sr_parse_double(field.text, field.end, &x) != field.end || field.end[-1] == ')') /* nan(...) is a word */
        return false;
    *value = value_of(field.text, field.end, isnan(x) ? SR_FIELD_NAN : SR_FIELD_NUMBER, dtype);
    return true;
}

/* Without `grouping`, and with a point for a comma, an e for Fortran's D, and a plain minus. */
static bool read_respelt(sr_field field, char grouping, sr_dtype dtype, sr_text_value *value) {
    char copy[LONGEST_RESPELT + SR_TEXT_PADDING], *end = copy;
    if (size_of(field) > LONGEST_RESPELT)
        return false;
    if (sign_size(field) && *field.text != '+')
        *end++ = '-';
    for (const char *at = field.text + sign_size(field); at < field.end; at++)
        if (*at != grouping || !grouping)
            *end++ = (char)(*at == ',' ? '.' : (*at | 0x20) == 'd' ? 'e' : *at);
    memset(end, 0, SR_TEXT_PADDING);
    return sr_read_plain(copy, dtype, (sr_marks){'.', '.'}, value) == end ||
           read_number((sr_field){.text = copy, .end = end}, dtype, value);
}

static unsigned find_mark_fact(sr_field field) {
    const char *first = field.text + sign_size(field), *mark = first;
    while (mark < field.end && sr_is_digit(*mark))
        mark++;
    if (mark == field.end || (*mark != '.' && *mark != ','))
        return 0;
    bool three = field.end - mark == 4 && sr_is_digit(mark[1]) && sr_is_digit(mark[2]) && sr_is_digit(mark[3]);
    return sr_mark_fact(first, mark, three ? 3 : 0);
}

static sr_text_value only_kind(unsigned kind) {
    return (sr_text_value){kind, kind, 0, 0};
}

/* Of a field that starts like a number. Only --decimal lets the other mark group thousands. */
static sr_text_value read_marked(const sr_cursor *cursor, sr_field field, sr_dtype dtype) {
    sr_marks marks = sr_marks_of(cursor);
    char other = (char)(marks.first != marks.second ? 0 : marks.first == '.' ? ',' : '.');
    bool has_other = other && holds(field, other);
    bool grouped = has_other && cursor->options->decimal && sr_has_thousands(field, other);
    sr_text_value value;
    if (!read_respelt(field, (char)(grouped ? other : 0), dtype, &value) &&
        (has_other || !read_number(field, dtype, &value))) {
        bool thousands = holds(field, ',') && (sr_has_thousands(field, ',') || sr_has_thousands(field, '.'));
        return only_kind(thousands ? SR_FIELD_COMMAS : SR_FIELD_ODD);
    }
    if (has_other && !grouped)
        return only_kind(SR_FIELD_COMMAS);
    value.facts |= marks.second == ',' && !grouped ? find_mark_fact(field) : 0;
    return value;
}

sr_text_value sr_field_value(const sr_cursor *cursor, sr_field field, sr_dtype dtype) {
    while (field.text < field.end && sr_is_blank(*field.text))
        field.text++;
    while (field.text < field.end && sr_is_blank(field.end[-1]))
        field.end--;
    if (field.text == field.end)
        return value_called("nan", SR_FIELD_EMPTY, dtype);
    if (is_listed_missing(cursor->options->missing, field))
        return value_called("nan", SR_FIELD_MISSING, dtype);
    sr_text_value value;
    const char *start = field.text + (*field.text == '+' && sr_is_digit(field.text[1]));
    const char *stop = sr_read_plain(start, dtype, sr_marks_of(cursor), &value);
    if (stop == field.end)
        return value;
    if (stop && (*stop == '-' || *stop == '/' || *stop == ':')) /* dates and times, quickly */
        return only_kind(SR_FIELD_ODD);
    if (read_spelling(field, dtype, &value))
        return value;
    if (sr_starts_like_number(field))
        return read_marked(cursor, field, dtype);
    return read_number(field, dtype, &value) ? value : only_kind(SR_FIELD_WORD);
}

sr_text_rule sr_misfit_rule(const sr_cursor *cursor, unsigned facts, sr_dtype dtype, sr_evidence *evidence) {
    const char *decimal = cursor->options->decimal, *text = evidence->text.text;
    evidence->name = sr_dtype_name(dtype);
    if (facts & SR_FIELD_MISFIT)
        return facts & SR_FIELDS_ABSENT ? SR_TEXT_NO_NAN : SR_TEXT_NOT_WHOLE;
    if (!(facts & SR_FIELD_COMMAS) && !sr_has_thousands((sr_field){.text = text, .end = text + strlen(text)}, '.'))
        return SR_TEXT_WORD_NEAR_TOP;
    evidence->name = decimal;
    if (decimal)
        return SR_TEXT_MISPLACED_MARKS;
    return cursor->separator == ',' ? SR_TEXT_QUOTED_COMMAS : SR_TEXT_UNKNOWN_MARKS;
}
