#include "data/array/date_text.h"

#include <stdio.h>
#include <time.h>

enum { MOST_BYTES = 128 }; /* of a field and of a format */

static size_t digits_at(const char *text) {
    size_t count = 0;
    while (text[count] >= '0' && text[count] <= '9')
        count++;
    return count;
}

/* The mark, and then from `least` to `most` digits. */
static bool take_field(const char **text, char mark, size_t least, size_t most) {
    size_t digits = **text == mark ? digits_at(*text + 1) : 0;
    bool is_there = digits >= least && digits <= most;
    *text += is_there ? 1 + digits : 0;
    return is_there;
}

static bool is_zone_or_empty(const char *text) {
    text += *text == ' ';
    text += strncmp(text, "UTC", 3) == 0 ? 3 : (*text | ' ') == 'z';
    char sign = *text == '+' ? '+' : '-';
    if (!take_field(&text, sign, 4, 4) && take_field(&text, sign, 2, 2))
        take_field(&text, ':', 2, 2);
    return !*text;
}

static sr_precision clock_precision(const char *text) {
    if (!take_field(&text, *text == ' ' ? ' ' : 'T', 1, 2))
        return SR_NO_DATE;
    sr_precision precision = !take_field(&text, ':', 2, 2)            ? SR_TO_HOUR
                             : !take_field(&text, ':', 2, 2)          ? SR_TO_MINUTE
                             : !take_field(&text, '.', 1, MOST_BYTES) ? SR_TO_SECOND
                                                                      : SR_TO_FRACTION;
    return is_zone_or_empty(text) ? precision : SR_NO_DATE;
}

/* A bare year has just four digits, so that other numbers stay numbers. */
sr_precision sr_date_precision(const char *text) {
    size_t digits = digits_at(text);
    text += digits;
    char mark = *text == '/' ? '/' : '-';
    if (!*text)
        return digits == 4 ? SR_TO_YEAR : SR_NO_DATE;
    if (digits < 4 || digits > 7 || !take_field(&text, mark, 1, 2))
        return SR_NO_DATE;
    if (!*text)
        return SR_TO_MONTH;
    return !take_field(&text, mark, 1, 2) ? SR_NO_DATE : *text ? clock_precision(text) : SR_TO_DAY;
}

/* Without the blanks around it. False if it is too long, or holds a NUL. */
static bool copy_field(char room[MOST_BYTES], const char *text, size_t length) {
    for (; length && *text == ' '; length--)
        text++;
    while (length && text[length - 1] == ' ')
        length--;
    if (length >= MOST_BYTES || memchr(text, '\0', length))
        return false;
    memcpy(room, text, length);
    room[length] = '\0';
    return true;
}

bool sr_looks_like_date(const char *text, size_t length) {
    char room[MOST_BYTES];
    size_t digits = copy_field(room, text, length) ? digits_at(room) : 0;
    const char *rest = room + digits;
    if (!digits || digits > 4 || !*rest || !strchr("-/.", *rest))
        return false;
    char mark = *rest;
    return take_field(&rest, mark, 1, 2) && take_field(&rest, mark, digits == 4 ? 1 : 2, digits == 4 ? 2 : 4);
}

static int64_t end_of(sr_calendar calendar, int64_t first, sr_precision precision) {
    static const int64_t lengths[] = {
        [SR_TO_DAY] = SR_DAY_SECONDS, [SR_TO_HOUR] = 3600, [SR_TO_MINUTE] = 60, [SR_TO_SECOND] = 1};
    if (precision >= SR_TO_DAY)
        return first + lengths[precision];
    sr_date date = sr_date_of(calendar, sr_divide_down(first, SR_DAY_SECONDS));
    int month = precision == SR_TO_YEAR ? 12 : date.month;
    return sr_day_number(calendar, date.year + month / 12, month % 12 + 1, 1) * SR_DAY_SECONDS;
}

bool sr_period_parse(const char *text, sr_calendar calendar, sr_period *period, sr_error *error) {
    sr_precision precision = sr_date_precision(text);
    sr_i128 instant;
    if (!precision)
        return SR_FAIL(error, "'%s' is no date, such as 2020, 2020-03, 2020-03-01 or 2020-03-01T12:00:00", text);
    if (!sr_instant_parse(text, calendar, &instant))
        return SR_FAIL(error, "its calendar has no date '%s'", text);
    if (instant % SR_ATTOSECONDS)
        return SR_FAIL(error, "times are compared to the nearest second, so '%s' may have no fraction", text);
    period->first = (int64_t)(instant / SR_ATTOSECONDS);
    period->last = end_of(calendar, period->first, precision == SR_TO_FRACTION ? SR_TO_SECOND : precision) - 1;
    return true;
}

enum { YEAR = 1, MONTH = 2, DAY = 4, HOUR = 8, MINUTE = 16, SECOND = 32, FRACTION = 64, CLOCK_12 = 128, AM_PM = 256 };

/* What a directive gives, or -1 if it is not supported. */
static int fields_of(char directive) {
    static const struct {
        const char *directives;
        int fields;
    } table[] = {{"Yy", YEAR},
                 {"mbBh", MONTH},
                 {"de", DAY},
                 {"j", MONTH | DAY},
                 {"FD", YEAR | MONTH | DAY},
                 {"H", HOUR},
                 {"I", HOUR | CLOCK_12},
                 {"p", AM_PM},
                 {"M", MINUTE},
                 {"S", SECOND},
                 {"f", FRACTION},
                 {"R", HOUR | MINUTE},
                 {"T", HOUR | MINUTE | SECOND},
                 {"aAznt%", 0}};
    for (size_t i = 0; directive && i < sizeof table / sizeof *table; i++)
        if (strchr(table[i].directives, directive))
            return table[i].fields;
    return -1;
}

/* strptime follows any pattern, also one with %M for the month, or with a PM that %H then ignores. */
bool sr_date_format_check(const char *format, sr_error *error) {
    static const char cases[] = "%m is the month, and %M the minute";
    int given = 0;
    if (strlen(format) >= MOST_BYTES)
        return SR_FAIL(error, "--date-format: it is past the limit of %d bytes", MOST_BYTES - 1);
    for (const char *at = strchr(format, '%'); at; at = strchr(at + 2, '%')) {
        int fields = fields_of(at[1]);
        if (fields < 0)
            return SR_FAIL(error, "--date-format: '%.2s' is not supported; splitred-times(7) lists what is", at);
        if (given & fields)
            return SR_FAIL(error, "--date-format: '%.2s' gives a field a second time; %s", at, cases);
        given |= fields;
    }
    if (!(given & YEAR))
        return SR_FAIL(error, "--date-format: '%s' gives no year; it needs %%Y or %%y", format);
    int units = given & (FRACTION * 2 - 1);
    if (units & (units + 1))
        return SR_FAIL(error, "--date-format: '%s' skips a unit between the year and its smallest one; %s", format,
                       cases);
    return !(given & CLOCK_12) == !(given & AM_PM) ||
           SR_FAIL(error, "--date-format: in '%s', write %%I with %%p for AM and PM, or %%H alone", format);
}

/* strptime has no %f, so the digits that stand for it are read, and cut out of the text as it is of the format. */
static bool cut_fraction(char *text, char *format, sr_i128 *fraction) {
    char *mark = strstr(format, "%f");
    struct tm unused = {0};
    if (!mark)
        return true;
    *mark = '\0';
    char *digits = strptime(text, format, &unused);
    size_t count = digits ? digits_at(digits) : 0;
    int64_t place = SR_ATTOSECONDS;
    for (size_t i = 0; i < count; i++)
        *fraction += (sr_i128)(place /= 10) * (digits[i] - '0');
    if (count)
        memmove(digits, digits + count, strlen(digits + count) + 1);
    memmove(mark, mark + 2, strlen(mark + 2) + 1);
    return count > 0;
}

/* strptime takes 31 February, and the 20 of 3/1/20 for a whole year. */
static bool instant_by_format(char *text, const char *given, sr_i128 *instant) {
    char format[MOST_BYTES];
    struct tm time = {.tm_mday = 1};
    snprintf(format, sizeof format, "%s", given);
    *instant = 0;
    const char *end = cut_fraction(text, format, instant) ? strptime(text, format, &time) : NULL;
    int year = time.tm_year + 1900, month = time.tm_mon + 1;
    if (!end || *end || year < 100 || !sr_has_day(SR_GREGORIAN_CALENDAR, year, month, time.tm_mday))
        return false;
    int64_t seconds = (time.tm_hour * 60 + time.tm_min) * 60 + time.tm_sec - time.tm_gmtoff;
    *instant +=
        sr_day_number(SR_GREGORIAN_CALENDAR, year, month, time.tm_mday) * SR_DAY + (sr_i128)seconds * SR_ATTOSECONDS;
    return true;
}

bool sr_second_of_text(const char *text, size_t length, const char *format, int64_t *second) {
    char room[MOST_BYTES];
    sr_i128 instant;
    if (!copy_field(room, text, length) ||
        !(format ? instant_by_format(room, format, &instant)
                 : sr_date_precision(room) >= SR_TO_MONTH && sr_instant_parse(room, SR_GREGORIAN_CALENDAR, &instant)))
        return false;
    *second = (int64_t)sr_nearest_second(instant, false);
    return true;
}
