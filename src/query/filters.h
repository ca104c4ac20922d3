/* The values that choose elements, from their text to numbers that a device can compare. */
#ifndef SR_QUERY_FILTERS_H
#define SR_QUERY_FILTERS_H

#include "core/ops/request.h"
#include "core/plan/filter.h"
#include "data/catalog/item.h"

/* Whether it has conditions, or other missing values than one of --missing in x alone. */
bool sr_item_is_filtered(const sr_request *request, const sr_item *item);
bool sr_catalog_is_filtered(const sr_request *request, const sr_catalog *catalog);

/* The values of --missing, read in each dtype when first needed. Starts zeroed but for `text`. */
typedef struct {
    const char *text;
    struct {
        SR_VECTOR(sr_number) values;
        bool read;
    } in[SR_DTYPES + SR_DECIMAL_DIGITS + 1]; /* decimals come last, by their places */
} sr_missing_lists;

/* Refuses a word in the list, unless the array came from text. */
bool sr_missing_check(const sr_missing_lists *lists, const sr_array *array, sr_error *error);
/* Refuses a number of --missing that no array of the catalog can hold, as -1 beside bytes whose 255 was meant. */
bool sr_missing_check_use(const char *list, const sr_catalog *catalog, sr_error *error);
/* An array's own missing value and, unless `lists` is NULL, those that its dtype can hold of them. */
bool sr_missing_of(sr_missing *missing, const sr_array *array, sr_missing_lists *lists, sr_error *error);
void sr_missing_lists_free(sr_missing_lists *lists);

/* A number that stands to every integer as the text times 10^places does. `nearest` is the f64 of the text. */
sr_number sr_among_integers(const char *text, double nearest, int places);
/* Sets `value` and `accepts`, for the type of the values that it tests. */
bool sr_set_condition(sr_broadcast *test, const sr_array *values, const sr_condition *condition, sr_error *error);

#endif
