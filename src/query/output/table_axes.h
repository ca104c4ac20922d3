/* What a table's axes stand for in the array that was reduced. */
#ifndef SR_QUERY_OUTPUT_TABLE_AXES_H
#define SR_QUERY_OUTPUT_TABLE_AXES_H

#include "data/array/cut.h"
#include "query/output/sink.h"

/* Whether the table's axis is the one that keys or segments put among those that are kept. */
bool sr_is_cut_axis(const sr_table *table, int place);
/* The array's axis that the table keeps at this place, if that has a name; or NULL. */
const sr_axis *sr_kept_axis(const sr_table *table, int place);

typedef struct {
    char text[16];
} sr_axis_number;

/* Its own name, or else dim0, dim1 and so on, in `room`. */
const char *sr_kept_axis_name(const sr_table *table, int place, sr_axis_number *room);

/* Or NULL. */
static inline const sr_cut *sr_table_cut(const sr_table *table) {
    return table->origin.array ? table->origin.array->cut : NULL;
}

#endif
