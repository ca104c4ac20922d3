/* Dates in CF's calendars, as instants: attoseconds since 1970-01-01. */
#ifndef SR_DATA_ARRAY_DATES_H
#define SR_DATA_ARRAY_DATES_H

#include "base/common.h"

#define SR_ATTOSECONDS 1000000000000000000 /* in a second */
#define SR_DAY ((sr_i128)86400 * SR_ATTOSECONDS)

typedef enum {
    SR_STANDARD_CALENDAR, /* Julian up to 4 October 1582, and Gregorian from the next day, the 15th */
    SR_GREGORIAN_CALENDAR,
    SR_JULIAN_CALENDAR,
    SR_NO_LEAP_CALENDAR,
    SR_ALL_LEAP_CALENDAR,
    SR_360_DAY_CALENDAR,
    SR_UNKNOWN_CALENDAR,
    SR_DURATION, /* a length of time, which has no date */
} sr_calendar;

typedef struct {
    char text[64];
} sr_time_text;

enum { SR_DAY_SECONDS = 86400 };

/* The year before 1 is 0. */
typedef struct {
    int64_t year;
    int month, day;
} sr_date;

static inline int64_t sr_divide_down(int64_t a, int64_t b) {
    return a / b - (a % b < 0);
}

/* Days since 1970-01-01, which is the Gregorian one in the calendars of real days. The year before 1 is 0. */
int64_t sr_day_number(sr_calendar calendar, int64_t year, int month, int day);
sr_date sr_date_of(sr_calendar calendar, int64_t days);
bool sr_has_day(sr_calendar calendar, int64_t year, int month, int day);
/* The year as it is written: the standard and the Julian calendar have no year 0. */
int64_t sr_written_year(sr_calendar calendar, int64_t year);
/* Reads all of a date with perhaps a time of day and a zone, as CF's units spell them: "1900-1-1 0:0:0.0 -6:00",
 * "2020-03-01T12:00Z", "20200301". False if the calendar has no such day. */
bool sr_instant_parse(const char *text, sr_calendar calendar, sr_i128 *instant);
/* Ties go to the even second. `is_above` says that the true instant is a little later than this one. */
static inline sr_i128 sr_nearest_second(sr_i128 instant, bool is_above) {
    sr_i128 rest = (instant % SR_ATTOSECONDS + SR_ATTOSECONDS) % SR_ATTOSECONDS;
    sr_i128 second = (instant - rest) / SR_ATTOSECONDS;
    return second + (2 * rest + (is_above || second & 1) > SR_ATTOSECONDS);
}
/* As ISO 8601 does, with a fraction of a second only where there is one. */
sr_time_text sr_instant_spell(sr_calendar calendar, sr_i128 instant, bool with_clock);

#endif
