/* Reads the units and calendars of times.h. */
#include <strings.h>

#include "data/array/times.h"

#define COUNT(table) (sizeof(table) / sizeof *(table))

static const struct {
    const char *numpy, *words; /* a word may also end in s */
    int64_t seconds, parts;    /* its length is their ratio */
} steps[] = {
    {"W", " week ", 604800, 1},
    {"D", " day d ", 86400, 1},
    {"h", " hour hr h ", 3600, 1},
    {"m", " minute min ", 60, 1},
    {"s", " second sec s ", 1, 1},
    {"ms", " millisecond millisec msec ms ", 1, 1000},
    {"us", " microsecond microsec usec us ", 1, 1000000},
    {"ns", " nanosecond nanosec nsec ns ", 1, 1000000000},
    {"ps", " picosecond ps ", 1, 1000000000000},
    {"fs", " femtosecond fs ", 1, 1000000000000000},
    {"as", " attosecond ", 1, 1000000000000000000},
};

static const char *const calendars[SR_UNKNOWN_CALENDAR] = {
    [SR_STANDARD_CALENDAR] = " standard gregorian ",
    [SR_GREGORIAN_CALENDAR] = " proleptic_gregorian ",
    [SR_JULIAN_CALENDAR] = " julian ",
    [SR_NO_LEAP_CALENDAR] = " noleap no_leap 365_day 365_days ",
    [SR_ALL_LEAP_CALENDAR] = " all_leap allleap 366_day 366_days ",
    [SR_360_DAY_CALENDAR] = " 360_day 360_days ",
};

typedef struct {
    const char *start;
    size_t length;
} word;

static void skip_blanks(const char **text) {
    *text += strspn(*text, " \t");
}

static word take_word(const char **text) {
    skip_blanks(text);
    word taken = {*text, strcspn(*text, " \t")};
    *text += taken.length;
    return taken;
}

/* Each word of `list` has a blank on both sides. Case does not matter. */
static bool is_among(word sought, const char *list) {
    for (const char *at = list; at[1]; at = strchr(at + 1, ' '))
        if (sought.length && strncasecmp(at + 1, sought.start, sought.length) == 0 && at[1 + sought.length] == ' ')
            return true;
    return false;
}

static bool is_unit_among(word unit, const char *list) {
    bool is_plural = unit.length > 2 && (unit.start[unit.length - 1] | ' ') == 's';
    return is_among(unit, list) || (is_plural && is_among((word){unit.start, unit.length - 1}, list));
}

static sr_i128 step_at(size_t row) {
    return (sr_i128)steps[row].seconds * (SR_ATTOSECONDS / steps[row].parts);
}

/* 0 if its length is not fixed. */
static sr_i128 step_called(word unit, sr_calendar calendar) {
    for (size_t row = 0; row < COUNT(steps); row++)
        if (is_unit_among(unit, steps[row].words))
            return step_at(row);
    if (calendar == SR_360_DAY_CALENDAR && is_unit_among(unit, " month "))
        return 30 * SR_DAY;
    return is_unit_among(unit, " common_year ") ? 365 * SR_DAY : 0;
}

static sr_calendar calendar_called(const char *name) {
    const char *rest = name ? name : "";
    word own = take_word(&rest);
    if (!own.length)
        return SR_STANDARD_CALENDAR;
    int calendar = 0;
    while (calendar < SR_UNKNOWN_CALENDAR && !is_among(own, calendars[calendar]))
        calendar++;
    return take_word(&rest).length ? SR_UNKNOWN_CALENDAR : (sr_calendar)calendar;
}

static bool count_same_days(sr_calendar a, sr_calendar b) {
    return a == b || (a <= SR_GREGORIAN_CALENDAR && b <= SR_GREGORIAN_CALENDAR);
}

bool sr_calendars_agree(const char *a, const char *b) {
    sr_calendar own = calendar_called(a);
    return count_same_days(own, calendar_called(b)) && (own != SR_UNKNOWN_CALENDAR || strcasecmp(a, b) == 0);
}

/* A month has no length of its own. */
bool sr_time_units_agree(const sr_time_units *a, const sr_time_units *b) {
    return count_same_days(a->calendar, b->calendar) &&
           (a->calendar != SR_DURATION || a->counts_months == b->counts_months);
}

bool sr_time_units_equal(const sr_time_units *a, const sr_time_units *b) {
    return sr_time_units_agree(a, b) && a->counts_months == b->counts_months && a->origin == b->origin &&
           a->step == b->step;
}

/* What follows `prefix`, or NULL. */
static const char *after(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

/* "ms]", or a multiple such as "25s]". */
static bool parse_numpy_step(const char *text, sr_time_units *parsed) {
    char *unit;
    long long multiple = strtoll(text, &unit, 10);
    multiple = unit == text ? 1 : multiple;
    if (multiple < 1 || multiple > INT32_MAX)
        return false;
    parsed->counts_months = strcmp(unit, "Y]") == 0 || strcmp(unit, "M]") == 0;
    if (parsed->counts_months)
        parsed->step = (sr_i128)multiple * (*unit == 'Y' ? 12 : 1);
    for (size_t row = 0; row < COUNT(steps); row++) {
        const char *rest = after(unit, steps[row].numpy);
        if (rest && strcmp(rest, "]") == 0)
            parsed->step = multiple * step_at(row);
    }
    return parsed->step != 0;
}

static bool is_since(word link) {
    return is_among(link, " since after from ref @ ");
}

bool sr_time_units_parse(const char *units, const char *calendar, sr_time_units *parsed) {
    if (!units)
        return false;
    const char *date = after(units, "datetime64["), *duration = after(units, "timedelta64[");
    *parsed = (sr_time_units){.calendar = date       ? SR_GREGORIAN_CALENDAR
                                          : duration ? SR_DURATION
                                                     : calendar_called(calendar)};
    if (date || duration)
        return parse_numpy_step(date ? date : duration, parsed);
    parsed->step = step_called(take_word(&units), parsed->calendar);
    return parsed->step && parsed->calendar != SR_UNKNOWN_CALENDAR && is_since(take_word(&units)) &&
           sr_instant_parse(units, parsed->calendar, &parsed->origin);
}

bool sr_is_numpy_time(const sr_array *array) {
    return array->units && (after(array->units, "datetime64") || after(array->units, "timedelta64"));
}

/* CDO also writes "day as %Y%m%d.%f". */
bool sr_array_is_time(const sr_array *array) {
    const char *rest = array->units ? array->units : "";
    word unit = take_word(&rest), link = take_word(&rest);
    return after(unit.start, "datetime64") ||
           ((is_since(link) || is_among(link, " as ")) &&
            (step_called(unit, SR_360_DAY_CALENDAR) || is_unit_among(unit, " year yr a mon calendar_month ")));
}

bool sr_units_of_dates(const sr_array *array, sr_time_units *units, sr_error *error) {
    if (sr_time_units_parse(array->units, array->calendar, units) && units->calendar != SR_DURATION)
        return true;
    if (!sr_array_is_time(array))
        return SR_FAIL(error, "%s: it is no time: its units are '%s', and not such as 'days since 2000-01-01'",
                       array->title, array->units ? array->units : "");
    if (calendar_called(array->calendar) == SR_UNKNOWN_CALENDAR)
        return SR_FAIL(error,
                       "%s: its calendar '%s' is none of standard, proleptic_gregorian, julian, noleap, all_leap and "
                       "360_day",
                       array->title, array->calendar);
    return SR_FAIL(error,
                   "%s: its units '%s' give no dates; they must be days or a shorter unit since a date that its "
                   "calendar has, for months and years have no one length",
                   array->title, array->units);
}

static bool is_packed_date(const char *number) {
    long digits = strlen(number) == 8 && strspn(number, "0123456789") == 8 ? strtol(number, NULL, 10) : 0;
    long year = digits / 10000, month = digits / 100 % 100, day = digits % 100;
    return year >= 1800 && year <= 2100 && month >= 1 && month <= 12 && day >= 1 && day <= 31;
}

bool sr_check_time_number(const sr_array *time, const char *number, sr_error *error) {
    if (after(time->units, "datetime64"))
        return SR_FAIL(error, "'%s' is no date, such as 2020, 2020-03, 2020-03-01 or 2020-03-01T12:00:00", number);
    return !is_packed_date(number) || strstr(time->units, " as ") ||
           SR_FAIL(error, "write %.4s-%.2s-%s for a date, or %s.0 for so many %s", number, number + 4, number + 6,
                   number, time->units);
}
