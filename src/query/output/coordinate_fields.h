/* The fields of --coords: for each axis of a table but that of its keys, the coordinate or else the index. */
#ifndef SR_QUERY_OUTPUT_COORDINATE_FIELDS_H
#define SR_QUERY_OUTPUT_COORDINATE_FIELDS_H

#include "data/array/store.h"
#include "data/array/times.h"
#include "query/output/digits.h"
#include "query/output/escape.h"
#include "query/output/sink.h"

typedef struct {
    int place; /* among the table's axes */
    const char *name;
    const sr_array *coordinate; /* NULL for indices */
    void *elements;
    bool is_date;
    sr_time_units units;
} sr_coordinate_field;

/* Starts zeroed. */
typedef struct {
    int count;
    sr_coordinate_field at[SR_MOST_AXES];
    size_t most_bytes; /* of all the fields of a line, with their names */
    sr_store store;
    sr_string_table labels;
} sr_coordinate_fields;

/* Unless they are `asked` for, times that give no dates stay numbers, and segments have no index. Without `indices`,
 * neither has any other axis. */
bool sr_coordinate_fields_load(sr_coordinate_fields *fields, const sr_table *table, bool asked, bool indices,
                               sr_error *error);
/* Gives the end of what it wrote. */
char *sr_put_coordinate(char *to, const sr_coordinate_field *field, uint64_t index, sr_spelling spelling,
                        sr_notation notation);
/* Leaves them zeroed. */
void sr_coordinate_fields_free(sr_coordinate_fields *fields);

#endif
