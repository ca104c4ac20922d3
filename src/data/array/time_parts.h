/* The parts of a time, such as its month. Each is an integer that sorts as the part does; some are shown as text. */
#ifndef SR_DATA_ARRAY_TIME_PARTS_H
#define SR_DATA_ARRAY_TIME_PARTS_H

#include "data/array/dates.h"

/* States hold these numbers. */
typedef enum {
    SR_NO_PART,
    SR_YEAR,
    SR_MONTH,
    SR_DAY_OF_MONTH,
    SR_HOUR,
    SR_DAY_OF_YEAR,
    SR_WEEKDAY,    /* Monday is 1 */
    SR_SEASON,     /* DJF is 0 */
    SR_YEAR_MONTH, /* 100 * year + month */
    SR_DATE,       /* 100 times that, plus the day */
    SR_TIME_PARTS
} sr_time_part;

extern const char *const sr_time_part_names[SR_TIME_PARTS];

/* The part that a word such as "time.month" ends in, after a dot. */
sr_time_part sr_time_part_in(const char *word);
int64_t sr_part_of_second(sr_time_part part, sr_calendar calendar, int64_t second);
sr_time_text sr_time_part_spell(sr_time_part part, int64_t value);

static inline bool sr_time_part_is_text(sr_time_part part) {
    return part >= SR_SEASON;
}

/* Whether each of its values is one stretch of time, and does not come round again. */
static inline bool sr_time_part_is_period(sr_time_part part) {
    return part == SR_YEAR || part == SR_YEAR_MONTH || part == SR_DATE;
}

#endif
