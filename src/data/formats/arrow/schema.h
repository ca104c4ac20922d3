/* Arrow's schema: a tree of fields, whose leaves are the columns. A batch has a node for each field, and buffers for
 * each, in the order in which a walk of the tree first meets them. */
#ifndef SR_DATA_FORMATS_ARROW_SCHEMA_H
#define SR_DATA_FORMATS_ARROW_SCHEMA_H

#include "data/formats/arrow/flatbuffer.h"
#include "data/formats/table/paged.h"

typedef enum {
    SR_ARROW_OPAQUE, /* with no buffer of validity */
    SR_ARROW_NULLS,
    SR_ARROW_FIXED,   /* values of one size, or bits */
    SR_ARROW_BYTES,   /* offsets, and the bytes that they cut */
    SR_ARROW_VIEWS,   /* of texts in any of the buffers that follow */
    SR_ARROW_INDICES, /* into a dictionary */
    SR_ARROW_STRUCT,
    SR_ARROW_LIST,
    SR_ARROW_FIXED_LIST
} sr_arrow_layout;

typedef struct {
    sr_arrow_layout layout;
    sr_stored_type stored;
    uint32_t width; /* the bytes of an offset or an index, or the length of a fixed list */
    bool is_nullable, is_signed;
    size_t node;
    size_t buffer, views_before; /* its first, but for the buffers that so many fields of views add */
} sr_arrow_field;

typedef struct {
    size_t nodes, buffers, views;
} sr_arrow_counts;

typedef struct {
    sr_paged_column column;
    sr_arrow_field *path; /* from a field of the table down to its own */
    size_t depth;
    size_t list; /* the place in the path of its outermost list, or `depth` */

    /* If its own field has indices: */
    int64_t dictionary_id;
    sr_arrow_field entries;    /* as the batches of its dictionary have them */
    sr_dictionary *dictionary; /* the latest, or NULL */
    bool dictionary_has_nulls;
    size_t slot; /* among the dictionaries of a batch */
} sr_arrow_column;

/* Adds columns of that kind to the table. If the schema is damaged it sets `failed` of its buffer, and no error. */
bool sr_arrow_schema_read(sr_paged_table *table, const sr_paged_kind *kind, sr_flat_table schema, int version,
                          sr_arrow_counts *counts, sr_error *error);

#endif
