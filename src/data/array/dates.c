#include "data/array/dates.h"

#include <inttypes.h>
#include <stdio.h>
#include <strings.h>

/* Years are counted from March, so that a leap day is the last of its year. */
int64_t sr_day_number(sr_calendar calendar, int64_t year, int month, int day) {
    if (calendar == SR_360_DAY_CALENDAR)
        return (year - 1970) * 360 + (int64_t)(month - 1) * 30 + day - 1;
    if (calendar == SR_STANDARD_CALENDAR)
        calendar =
            year > 1582 || (year == 1582 && month * 100 + day >= 1015) ? SR_GREGORIAN_CALENDAR : SR_JULIAN_CALENDAR;
    int64_t years = year - (month < 3), days = years * 365 + (153 * ((month + 9) % 12) + 2) / 5 + day - 1;
    switch (calendar) {
    case SR_NO_LEAP_CALENDAR:
        return days - (1969 * 365 + 306);
    case SR_ALL_LEAP_CALENDAR:
        return days + years - (1969 * 366 + 306);
    case SR_JULIAN_CALENDAR:
        return days + sr_divide_down(years, 4) - 719470;
    default:
        return days + sr_divide_down(years, 4) - sr_divide_down(years, 100) + sr_divide_down(years, 400) - 719468;
    }
}

bool sr_has_day(sr_calendar calendar, int64_t year, int month, int day) {
    if (month < 1 || month > 12 || day < 1)
        return false;
    if (calendar == SR_STANDARD_CALENDAR && year == 1582 && month == 10 && day > 4 && day < 15)
        return false;
    return sr_day_number(calendar, year, month, day) < sr_day_number(calendar, year + month / 12, month % 12 + 1, 1);
}

static size_t digits_at(const char *text) {
    return strspn(text, "0123456789");
}

/* Of up to `most` digits. */
static int take_number(const char **text, size_t most) {
    int number = 0;
    for (size_t left = sr_min(digits_at(*text), most); left; left--)
        number = number * 10 + (*(*text)++ - '0');
    return number;
}

/* One of `marks`, if a digit follows it. */
static bool take_mark(const char **text, const char *marks) {
    bool is_there = **text && strchr(marks, **text) && digits_at(*text + 1);
    *text += is_there;
    return is_there;
}

static void skip_blanks(const char **text) {
    *text += strspn(*text, " \t");
}

/* Their year -1 comes just before 1. */
static bool lacks_year_zero(sr_calendar calendar) {
    return calendar == SR_STANDARD_CALENDAR || calendar == SR_JULIAN_CALENDAR;
}

int64_t sr_written_year(sr_calendar calendar, int64_t year) {
    return year - (year < 1 && lacks_year_zero(calendar));
}

static bool take_date(const char **text, sr_calendar calendar, int64_t *days) {
    bool is_negative = take_mark(text, "-"), is_packed = digits_at(*text) == 8;
    if (!digits_at(*text))
        return false;
    int64_t year = take_number(text, is_packed ? 4 : 7);
    int month = is_packed || take_mark(text, "-/") ? take_number(text, 2) : 1;
    int day = is_packed || take_mark(text, "-/") ? take_number(text, 2) : 1;
    if (is_negative)
        year = lacks_year_zero(calendar) - year;
    if (digits_at(*text) || !sr_has_day(calendar, year, month, day))
        return false;
    *days = sr_day_number(calendar, year, month, day);
    return true;
}

/* Hours, then perhaps minutes and seconds, with colons or as pairs of digits. */
static bool take_clock(const char **text, sr_i128 *length) {
    size_t digits = digits_at(*text);
    int hours = take_number(text, digits == 3 ? 1 : 2);
    int minutes = digits > 2 || take_mark(text, ":") ? take_number(text, 2) : 0;
    bool has_seconds = digits == 6 || take_mark(text, ":");
    int seconds = has_seconds ? take_number(text, 2) : 0;
    *length = (sr_i128)((hours * 60 + minutes) * 60 + seconds) * SR_ATTOSECONDS;
    if (has_seconds && **text == '.') {
        ++*text;
        for (int64_t place = SR_ATTOSECONDS / 10; place && digits_at(*text); place /= 10)
            *length += (sr_i128)place * take_number(text, 1);
        *text += strspn(*text, "0");
    }
    return !digits_at(*text) && *length <= SR_DAY && minutes < 60 && seconds <= 60;
}

/* A name for UTC, an offset from it, both or neither. An offset to the east may lack its sign. */
static bool take_zone(const char **text, sr_i128 *offset) {
    skip_blanks(text);
    if (strncasecmp(*text, "UTC", 3) == 0 || strncasecmp(*text, "GMT", 3) == 0)
        *text += 3;
    else
        *text += strncasecmp(*text, "Z", 1) == 0;
    skip_blanks(text);
    bool is_west = **text == '-';
    take_mark(text, "+-");
    if (!take_clock(text, offset))
        return false;
    *offset = is_west ? -*offset : *offset;
    skip_blanks(text);
    return true;
}

bool sr_instant_parse(const char *text, sr_calendar calendar, sr_i128 *instant) {
    int64_t days;
    sr_i128 clock, offset;
    skip_blanks(&text);
    if (!take_date(&text, calendar, &days))
        return false;
    skip_blanks(&text);
    take_mark(&text, "Tt_");
    if (!take_clock(&text, &clock) || !take_zone(&text, &offset))
        return false;
    *instant = days * SR_DAY + clock - offset;
    return *text == '\0';
}

/* Each guess at the year leaves under a fiftieth of the distance. */
sr_date sr_date_of(sr_calendar calendar, int64_t days) {
    sr_date found = {1970, 1, 1};
    for (int64_t left; (left = days - sr_day_number(calendar, found.year, 1, 1)) < 0 || left >= 366;)
        found.year += sr_divide_down(left, 366);
    found.year += days >= sr_day_number(calendar, found.year + 1, 1, 1);
    found.month += (int)(days - sr_day_number(calendar, found.year, 1, 1)) / 31;
    while (found.month < 12 && days >= sr_day_number(calendar, found.year, found.month + 1, 1))
        found.month++;
    found.day += (int)(days - sr_day_number(calendar, found.year, found.month, 1));
    if (calendar == SR_STANDARD_CALENDAR && found.year == 1582 && found.month == 10 && found.day > 4)
        found.day += 10;
    return found;
}

sr_time_text sr_instant_spell(sr_calendar calendar, sr_i128 instant, bool with_clock) {
    sr_i128 clock = (instant % SR_DAY + SR_DAY) % SR_DAY;
    sr_date day = sr_date_of(calendar, (int64_t)((instant - clock) / SR_DAY));
    int seconds = (int)(clock / SR_ATTOSECONDS);
    sr_time_text spelt;
    day.year = sr_written_year(calendar, day.year);
    int length = snprintf(spelt.text, sizeof spelt.text, "%04" PRId64 "-%02d-%02d", day.year, day.month, day.day);
    if (!with_clock)
        return spelt;
    length += snprintf(spelt.text + length, sizeof spelt.text - (size_t)length, "T%02d:%02d:%02d.%018" PRId64,
                       seconds / 3600, seconds / 60 % 60, seconds % 60, (int64_t)(clock % SR_ATTOSECONDS));
    while (spelt.text[length - 1] == '0')
        length--;
    spelt.text[length - (spelt.text[length - 1] == '.')] = '\0';
    return spelt;
}
