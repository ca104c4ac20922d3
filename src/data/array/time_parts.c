#include "data/array/time_parts.h"

#include <inttypes.h>
#include <stdio.h>

const char *const sr_time_part_names[SR_TIME_PARTS] = {"",          "year",    "month",  "day",       "hour",
                                                       "dayofyear", "weekday", "season", "yearmonth", "date"};

sr_time_part sr_time_part_in(const char *word) {
    const char *dot = strrchr(word, '.');
    for (int part = SR_YEAR; dot && part < SR_TIME_PARTS; part++)
        if (strcmp(dot + 1, sr_time_part_names[part]) == 0)
            return (sr_time_part)part;
    return SR_NO_PART;
}

int64_t sr_part_of_second(sr_time_part part, sr_calendar calendar, int64_t second) {
    int64_t days = sr_divide_down(second, SR_DAY_SECONDS);
    if (part == SR_HOUR)
        return (second - days * SR_DAY_SECONDS) / 3600;
    if (part == SR_WEEKDAY) /* day 0 was a Thursday */
        return days + 3 - 7 * sr_divide_down(days + 3, 7) + 1;
    sr_date date = sr_date_of(calendar, days);
    int64_t year = sr_written_year(calendar, date.year);
    switch (part) {
    case SR_YEAR:
        return year;
    case SR_MONTH:
        return date.month;
    case SR_DAY_OF_MONTH:
        return date.day;
    case SR_DAY_OF_YEAR:
        return days - sr_day_number(calendar, date.year, 1, 1) + 1;
    case SR_SEASON:
        return date.month % 12 / 3;
    case SR_YEAR_MONTH:
        return 100 * year + date.month;
    default:
        return 100 * (100 * year + date.month) + date.day;
    }
}

/* Takes the last two digits off, as a number from 0 to 99. */
static int take_pair(int64_t *value) {
    int pair = (int)((*value % 100 + 100) % 100);
    *value = sr_divide_down(*value, 100);
    return pair;
}

sr_time_text sr_time_part_spell(sr_time_part part, int64_t value) {
    static const char *const seasons[] = {"DJF", "MAM", "JJA", "SON"};
    sr_time_text spelt;
    int day = part == SR_DATE ? take_pair(&value) : 0, month = part >= SR_YEAR_MONTH ? take_pair(&value) : 0;
    if (part == SR_SEASON)
        snprintf(spelt.text, sizeof spelt.text, "%s", seasons[value & 3]);
    else if (part == SR_YEAR_MONTH)
        snprintf(spelt.text, sizeof spelt.text, "%04" PRId64 "-%02d", value, month);
    else if (part == SR_DATE)
        snprintf(spelt.text, sizeof spelt.text, "%04" PRId64 "-%02d-%02d", value, month, day);
    else
        snprintf(spelt.text, sizeof spelt.text, "%" PRId64, value);
    return spelt;
}
