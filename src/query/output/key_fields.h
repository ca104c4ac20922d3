/* A table's key as the output shows it: one field, or one for each part of a tuple. */
#ifndef SR_QUERY_OUTPUT_KEY_FIELDS_H
#define SR_QUERY_OUTPUT_KEY_FIELDS_H

#include "query/output/sink.h"

static inline bool sr_has_tuple_keys(const sr_table *table) {
    return table->labels && table->labels->parts[0];
}

static inline int sr_key_fields(const sr_table *table) {
    return sr_has_tuple_keys(table) ? (int)strlen(table->labels->parts) : table->key_dtype != SR_NO_DTYPE;
}

static inline const char *sr_key_heading(const sr_table *table) {
    return table->key_heading ? table->key_heading : "key";
}

/* The key's heading, or key0, key1 and so on. */
const char *sr_key_field_heading(const sr_table *table, int field);
/* The key's own name, such as month or region, if it has one that no other key or axis has; or else its heading. */
const char *sr_key_field_name(const sr_table *table, int field);
/* SR_NO_DTYPE for text. */
sr_dtype sr_key_field_dtype(const sr_table *table, int field);
/* These two are for a table with labels, given the number of one. The text is not terminated. */
const char *sr_key_field_text(const sr_table *table, uint32_t label, int field, size_t *length);
uint64_t sr_key_field_integer(const sr_table *table, uint32_t label, int field);

#endif
