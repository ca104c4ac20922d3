/* An array's grid in a state: the names and coordinates of its axes, and its attributes. A state holds each different
 * coordinate once, before the first array that has it, and arrays give its number. */
#ifndef SR_QUERY_STATE_GRID_H
#define SR_QUERY_STATE_GRID_H

#include "query/state/grid_notes.h"

static inline bool sr_has_grid(const sr_array *array) {
    return array->axes || array->units || array->calendar || array->note_count || array->companion_count ||
           sr_has_named_keys(array);
}

/* The grid may be NULL. */
static inline sr_array *sr_covered_by_keys(const sr_array *grid) {
    return grid && grid->cut ? grid->cut->covered : NULL;
}

/* The coordinates that a state has so far. Starts zeroed. */
typedef struct {
    sr_string_table encoded;
    sr_string_table addresses;   /* of the arrays that were read, so that none is read twice */
    SR_VECTOR(uint32_t) numbers; /* for each of those */
} sr_grid_writer;

/* Reads the array's coordinates, and the companions that its results need, and emits a field for each that is new. */
void sr_emit_coordinates(sr_emitter *out, sr_grid_writer *writer, const sr_array *array, uint32_t reduced,
                         uint64_t tag);
/* After that. */
void sr_emit_grid(sr_emitter *out, sr_grid_writer *writer, const sr_array *array, uint32_t reduced, uint64_t tag);
void sr_grid_writer_free(sr_grid_writer *writer);

/* The grids of the states that are read. Coordinates with the same bytes are one array. Starts zeroed. */
typedef struct {
    sr_store store;
    sr_string_table encoded;
    sr_arrays coordinates; /* for each of those */
    sr_arrays listed;      /* by the state that is being read, in its order */
    sr_string_table labels;
} sr_grids;

/* Reads the size and content of a coordinate's field. */
void sr_get_coordinate(sr_wire_reader *in, sr_grids *grids);
/* Reads a grid up to `end`, into a new array that has no elements. NULL after a failure. */
sr_array *sr_get_grid(sr_wire_reader *in, uint64_t end, sr_grids *grids, const char *name, sr_dtype dtype,
                      const sr_shape *shape);
/* Gives the coordinates their elements. That can take much memory, so it waits until every state is known to be sound.
 */
bool sr_grids_load(sr_grids *grids, sr_error *error);
void sr_grids_free(sr_grids *grids);

#endif
