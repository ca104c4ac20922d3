/* Names, sorted so that one is found quickly among many; and patterns, most of which are just names. */
#ifndef SR_DATA_CATALOG_NAMES_H
#define SR_DATA_CATALOG_NAMES_H

#include "base/vector.h"

typedef struct {
    const char *text; /* not its own */
    size_t index;
} sr_name;

/* Starts zeroed. It is sorted after the last name is added. */
typedef SR_VECTOR(sr_name) sr_names;

bool sr_names_add(sr_names *names, const char *text, size_t index, sr_error *error);
void sr_names_sort(sr_names *names);
/* The entry with this text and the least index, or NULL. */
const sr_name *sr_names_find(const sr_names *names, const char *text);
/* The next entry with the same text, or NULL. */
const sr_name *sr_names_next(const sr_names *names, const sr_name *name);

/* The number from 1 on that the text is in plain digits, or 0. */
size_t sr_column_number(const char *text);

typedef enum { SR_NO_MATCH, SR_GLOB_MATCH, SR_EXACT_MATCH } sr_match;

/* Starts zeroed. */
typedef struct {
    const char *const *text;
    size_t count;
    sr_names sorted;
    SR_VECTOR(size_t) globs;
    bool *by_name, *by_number; /* for each: whether an array has matched it so */
    bool has_numbers;
} sr_patterns;

bool sr_patterns_start(sr_patterns *patterns, const char *const *text, size_t count, sr_error *error);
/* The best match, and marks all that match. */
sr_match sr_patterns_match(const sr_patterns *patterns, const char *name);
/* Marks the patterns that are this column number, and gives the first; or NULL. */
const sr_name *sr_patterns_match_number(const sr_patterns *patterns, const char *number);
void sr_patterns_free(sr_patterns *patterns);

#endif
