/* Arrays that are worked out from one of text, an element from each label. */
#ifndef SR_DATA_CATALOG_LABEL_VIEW_H
#define SR_DATA_CATALOG_LABEL_VIEW_H

#include "data/catalog/item.h"

typedef struct {
    /* Puts the element in its low bytes. It holds the label's number beforehand. */
    bool (*convert)(const sr_array *array, const char *text, size_t length, uint64_t *element, sr_error *error);
    const char *missing;    /* the list of --missing, or NULL */
    sr_condition condition; /* for a test */
} sr_label_view;

/* Its `own` is a copy of the view. */
sr_array *sr_view_labels(sr_store *store, sr_array *text, sr_dtype dtype, sr_label_view view, sr_error *error);

/* The numbers that a column of codes spells. */
sr_array *sr_labels_as_numbers(sr_store *store, sr_array *text, sr_dtype dtype, const char *missing, sr_error *error);
/* The same text, in which the words of the list are missing; and so is what means NaN, if it holds codes. */
sr_array *sr_labels_less_missing(sr_store *store, sr_array *text, const char *missing, sr_error *error);

/* Whether the text is an entry of a list with commas, which may be NULL. */
bool sr_list_has(const char *list, const char *text, size_t length);

#endif
