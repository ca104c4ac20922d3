/* The parts of a grid that only describe its results: an array's notes, and what its keys are. */
#ifndef SR_QUERY_STATE_GRID_NOTES_H
#define SR_QUERY_STATE_GRID_NOTES_H

#include "core/state/fields.h"
#include "data/array/cut.h"
#include "data/array/store.h"

/* Each emits nothing if the array has nothing of that kind. */
void sr_emit_notes(sr_emitter *out, const sr_array *array, uint64_t tag);
void sr_emit_key_names(sr_emitter *out, const sr_array *array, uint64_t tag);
void sr_emit_key_parts(sr_emitter *out, const sr_array *array, uint64_t tag);
bool sr_has_named_keys(const sr_array *array);

/* These read a field's content, up to `end`. */
void sr_get_notes(sr_wire_reader *in, uint64_t end, sr_store *store, sr_array *array);
void sr_get_key_names(sr_wire_reader *in, uint64_t end, sr_store *store, sr_array *array);
void sr_get_key_parts(sr_wire_reader *in, uint64_t end, sr_store *store, sr_array *array);
/* Gives the array a new one, with what its own has so far. NULL after a failure. */
sr_cut *sr_new_cut(sr_wire_reader *in, sr_store *store, sr_array *array);
/* A text without a zero byte, which the store keeps; or NULL after a failure. */
const char *sr_get_kept_text(sr_wire_reader *in, sr_store *store);

/* Whether the keys of two grids, either of which may be NULL, are the same parts of times, or none. */
bool sr_have_same_parts(const sr_array *a, const sr_array *b);

#endif
