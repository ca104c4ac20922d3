/* Dates that people write: in a table, in a condition, and in --sel. Nothing depends on the locale or the time zone. */
#ifndef SR_DATA_ARRAY_DATE_TEXT_H
#define SR_DATA_ARRAY_DATE_TEXT_H

#include "base/error.h"
#include "data/array/dates.h"

/* The last field that a date has. */
typedef enum {
    SR_NO_DATE,
    SR_TO_YEAR,
    SR_TO_MONTH,
    SR_TO_DAY,
    SR_TO_HOUR,
    SR_TO_MINUTE,
    SR_TO_SECOND,
    SR_TO_FRACTION
} sr_precision;

/* By its form alone, which is that of ISO 8601, also with slashes, or with a blank for the T. */
sr_precision sr_date_precision(const char *text);
/* Whether it starts with three numbers that have the same mark between them, as dates do in most spellings. */
bool sr_looks_like_date(const char *text, size_t length);

/* The seconds that a date stands for: all of its year, month or day if it ends there. */
typedef struct {
    int64_t first, last;
} sr_period;

/* The error does not say where the text is from. */
bool sr_period_parse(const char *text, sr_calendar calendar, sr_period *period, sr_error *error);

/* Refuses a pattern of strptime(3) that gives no year, or whose meaning would depend on the host. */
bool sr_date_format_check(const char *format, sr_error *error);
/* The nearest second of a field, in the proleptic Gregorian calendar. Without a format, it needs a month at least. */
bool sr_second_of_text(const char *text, size_t length, const char *format, int64_t *second);

#endif
