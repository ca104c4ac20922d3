/* Compares arrays whose elements stand for something else: texts, the labels of enums, and times. */
#ifndef SR_DATA_CATALOG_DIFF_MEANINGS_H
#define SR_DATA_CATALOG_DIFF_MEANINGS_H

#include "data/array/times.h"

/* An array, and what its elements mean: its own `labels` if it has any, else those of `enumerated`, else times. */
typedef struct {
    sr_array *array;
    const sr_array *enumerated; /* or NULL */
    sr_time_units units;
} sr_meaning;

typedef struct {
    char text[128];
} sr_shown_element;

typedef struct {
    uint64_t count;
    uint64_t first;            /* its index, in C order */
    sr_shown_element shown[2]; /* the two elements there */
    bool skipped_lone_missing; /* one was missing, and its partner was not */
} sr_unlike_elements;

/* Both sides have one shape, and both are times or neither is. Two missing elements are alike. */
bool sr_compare_meanings(const sr_meaning meanings[2], bool skips_missing, sr_unlike_elements *unlike, sr_error *error);

#endif
