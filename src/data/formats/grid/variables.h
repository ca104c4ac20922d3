/* What the gridded formats share: arrays with attributes, read by the CF conventions. */
#ifndef SR_DATA_FORMATS_GRID_VARIABLES_H
#define SR_DATA_FORMATS_GRID_VARIABLES_H

#include "data/formats/format.h"
#include "data/formats/grid/conventions.h"
#include "data/formats/grid/paths.h"

/* The arrays of one file, as they are listed. */
typedef struct {
    sr_store *store;
    sr_source *source;
    const sr_inputs *inputs;
    sr_file_traits traits;
    size_t first;
    SR_VECTOR(struct sr_mention) mentions; /* the attributes that name coordinates */
} sr_variables;

sr_variables sr_variables_of(sr_store *store, sr_source *source, const sr_list_request *request);
/* An array with no dtype yet. `name` is its path, or NULL if the input is just this array. */
sr_array *sr_variables_add(sr_variables *variables, const char *name, const sr_shape *shape, sr_error *error);
bool sr_variables_name_axis(sr_variables *variables, sr_array *array, int axis, const char *name, sr_error *error);
/* Another path to a listed array or group, or to the fields of a compound. */
bool sr_variables_add_link(sr_variables *variables, const char *name, const char *target, bool is_compound,
                           sr_error *error);
/* Stands for whatever lies behind a link that is not followed, as numbers that cannot be read. */
bool sr_variables_add_dead_link(sr_variables *variables, const char *name, const char *why, sr_error *error);
#define SR_EXTERNAL_LINK "it is an external link, and other files are never opened"
/* Makes it a chunked array of stored elements, with a struct of `size` bytes. */
void *sr_variables_chunk(sr_variables *variables, sr_array *array, const sr_chunks_kind *kind, size_t size,
                         sr_decoding stored, sr_error *error);
/* Applies the attributes of an array, which makes a chunked one readable. With no array they are the root's. */
bool sr_variables_describe(sr_variables *variables, sr_array *array, sr_attributes *attributes, sr_error *error);
/* After the last array: joins characters into strings, finds the coordinates, and gives them to the axes of their
 * names. */
bool sr_variables_link(sr_variables *variables, sr_error *error);
/* Puts "FILE:NAME" before a message that does not name the file yet. The name may be empty. It is always false. */
bool sr_variables_fail_in(const sr_variables *variables, const char *name, sr_error *error);
void sr_variables_free(sr_variables *variables);

/* For qsort, of pointers to arrays with names. */
int sr_compare_array_names(const void *a, const void *b);

#endif
