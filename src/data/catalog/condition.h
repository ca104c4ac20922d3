/* The conditions of --where: how they are written. */
#ifndef SR_DATA_CATALOG_CONDITION_H
#define SR_DATA_CATALOG_CONDITION_H

#include "data/catalog/item.h"
#include "data/formats/format.h"

/* Fills in the comparison and the value. *source is NULL if the condition is on the element itself. Both strings last
 * as long as `text` and the catalog. */
bool sr_condition_parse(sr_catalog *catalog, sr_condition *condition, const char **source, const char *text,
                        sr_error *error);
/* Gives the first sign in the text, or NULL. It fills in the comparison, and as the value all that follows. */
const char *sr_find_sign(const char *text, sr_condition *condition);
/* What a column of text is read as, to be tested. */
sr_column_use sr_condition_use(const sr_condition *condition);

/* Whether it is a SRC alone. */
bool sr_condition_is_bare(const sr_condition *condition);
/* Whether its sign is neither == nor !=. */
bool sr_condition_orders(const sr_condition *condition);

/* False unless all of the text is one number. */
bool sr_read_number(const char *text, size_t length, double *number);
bool sr_spells_number(const char *text);
/* An identifier or a time in nanoseconds, which may share its f64 with its neighbours. */
bool sr_is_long_integer(const char *value);

#endif
