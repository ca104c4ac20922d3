/* The kinds of array that --only keeps. */
#ifndef SR_DATA_CATALOG_KINDS_H
#define SR_DATA_CATALOG_KINDS_H

#include "data/catalog/item.h"

/* Fails for a word that names no kind. */
bool sr_check_kinds(const sr_choices *choices, sr_error *error);
/* Whether it is of every kind that was asked for. An array that cannot be read is kept unless it is known not to be. */
bool sr_only_keeps(const sr_choices *choices, const sr_array *array);

#endif
