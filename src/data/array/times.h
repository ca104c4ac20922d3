/* Times: what an array's `units` and `calendar` mean, and exact conversion between two such meanings. */
#ifndef SR_DATA_ARRAY_TIMES_H
#define SR_DATA_ARRAY_TIMES_H

#include "data/array/array.h"
#include "data/array/dates.h"

/* A value x means the instant origin + x * step, in attoseconds since its calendar's 1970-01-01 UTC. */
typedef struct {
    sr_calendar calendar;
    bool counts_months; /* the step is in whole months instead, and the origin is 0 */
    sr_i128 origin, step;
} sr_time_units;

/* Whether its units are those of a time, even ones that sr_time_units_parse declines. */
bool sr_array_is_time(const sr_array *array);
/* Whether it is NumPy's datetime64 or timedelta64. Those are listed with no dtype, and are not reduced, but
 * they can be given SR_I64 and then be read. NaT is their missing value. */
bool sr_is_numpy_time(const sr_array *array);
/* Reads CF's "UNIT since DATE", or NumPy's "datetime64[UNIT]" or "timedelta64[UNIT]". Either text may be NULL. False
 * for anything else, an unknown calendar, and CF's months and years, whose lengths are disputed. */
bool sr_time_units_parse(const char *units, const char *calendar, sr_time_units *parsed);
/* Of two names, where NULL is the standard calendar. That agrees with the proleptic Gregorian one: both count real
 * days. Unknown calendars agree if their names do. */
bool sr_calendars_agree(const char *a, const char *b);
/* Whether values can be converted between them. */
bool sr_time_units_agree(const sr_time_units *a, const sr_time_units *b);
/* Whether they agree, and each value means the same in both. */
bool sr_time_units_equal(const sr_time_units *a, const sr_time_units *b);

typedef struct {
    bool is_whole;
    sr_i128 whole;   /* if it is */
    double f64, f32; /* each rounded once */
} sr_converted_time;

/* Gives the same instant in other units. False if the units do not agree, or the value is not finite, is trillions of
 * years away or has bits below 2^-128; also if only `to` counts months. */
bool sr_time_convert(const sr_time_units *from, sr_number value, const sr_time_units *to, sr_converted_time *converted);

/* "2020-03-01T12:00:00.25", or "2020-03-01" for a midnight in units of whole days. A
 * duration, or a time that cannot be converted, is spelt as its number. */
sr_time_text sr_time_spell(const sr_time_units *units, sr_number value);

/* Seconds are counted from 1970 in the calendar, and stay under this, which is a billion years. */
#define SR_MOST_SECONDS ((int64_t)1 << 55)

/* The units of an array of dates. It fails, with the cause, for any other array and for units that cannot be read. */
bool sr_units_of_dates(const sr_array *array, sr_time_units *units, sr_error *error);
/* For a number that a time is to be compared with, in its own units. It fails if the number is more likely a date, as
 * 20200301 is, and for NumPy's dates, whose units their users do not see. */
bool sr_check_time_number(const sr_array *time, const char *number, sr_error *error);
/* The nearest second. False if the value is not finite, or out of range. */
bool sr_time_second(const sr_time_units *units, sr_number value, int64_t *second);

/* An element, as sr_load gives it, with its array's units and dtype. */
typedef struct {
    const sr_time_units *units;
    sr_dtype dtype;
    sr_number value;
} sr_time;

/* Whether they are one instant, or one is the float nearest to the other: 1 hour is the f64 of 1/24 days. Two NaNs
 * are the same. */
bool sr_times_are_same(sr_time a, sr_time b);

#endif
