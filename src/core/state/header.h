/* What a state says of an array before its cells or its tally. */
#ifndef SR_CORE_STATE_HEADER_H
#define SR_CORE_STATE_HEADER_H

#include "base/string_table.h"
#include "core/state/job.h"
#include "core/types/shape.h"

enum { SR_NO_JOIN_AXIS = -1 };

typedef struct {
    char *label; /* as the output would show it */
    char *name;  /* its own; NULL if its file is just this array */
} sr_state_names;

typedef struct {
    sr_state_names names;
    sr_dtype dtype, y_dtype, weight_dtype;
    sr_scales scales;
    sr_number missing;
    sr_shape shape; /* of the whole array, not the shard; a tally has 0 for a length that was not known */
    uint32_t reduced;
    sr_dtype key_dtype;                             /* of --group or of a tally's values; or SR_NO_DTYPE */
    char text_keys[SR_MOST_PARTS + sizeof "text:"]; /* "text", then a colon and the parts of any tuples; or empty */
    bool empty_is_null;                             /* as in their labels */
    uint64_t keys;
    int cut_axis;          /* where axis 0 stood before keys moved it to the front */
    int join_axis;         /* along which others would be joined to it, or SR_NO_JOIN_AXIS */
    struct sr_array *grid; /* of one that was read: what its grid's reader made; or NULL */
} sr_array_header;

/* Its `text_keys`, the keys' dtype, or "" without keys. */
const char *sr_key_type_name(const sr_array_header *header);
/* `labels` may be NULL. */
void sr_set_text_keys(sr_array_header *header, const sr_string_table *labels);
/* As a string table has them. */
const char *sr_key_parts(const sr_array_header *header);

/* How many of an array's rows fall to a range of shards. */
uint64_t sr_rows_in_range(uint64_t rows, sr_shard_range range, uint32_t shards);
/* The header's shape, with only the rows that the job's shards hold. */
sr_shape sr_held_shape(const sr_state_job *job, const sr_array_header *header);
/* Whether the array is within the limit of 2^63 bytes. Empty axes count as 1, so that no product of axes overflows. */
bool sr_array_header_fits(const sr_array_header *header);

static inline uint32_t sr_all_axes(const sr_shape *shape) {
    return (uint32_t)((1ULL << shape->rank) - 1);
}

/* The one axis in which the arrays of several inputs may differ. */
static inline int sr_lengthened_axis(const sr_array_header *header) {
    return header->join_axis == SR_NO_JOIN_AXIS ? 0 : header->join_axis;
}

/* The axis that was the input's first. */
static inline int sr_first_input_axis(int cut_axis) {
    return cut_axis > 0;
}

/* An array's grid, the names and coordinates of its axes, is a field that the caller spells. */
typedef void sr_grid_emitter(sr_emitter *out, uint64_t tag, void *context);
typedef struct sr_array *sr_grid_reader(sr_wire_reader *in, uint64_t end, const sr_array_header *header, void *context);

/* `emit_grid` may be NULL. */
void sr_emit_array_header(sr_emitter *out, const sr_array_header *header, sr_grid_emitter *emit_grid, void *context);
/* Reads the content of an array's field, and without `get_grid` passes over its grid. Even after a failure, the names
 * are the caller's to free. */
void sr_get_array_fields(sr_wire_reader *in, const sr_state_job *job, sr_array_header *header, sr_grid_reader *get_grid,
                         void *context);

/* The parts of a header that the old formats spell as version 3 does, in this order. */
void sr_get_shape(sr_wire_reader *in, sr_array_header *header);
void sr_get_key_type(sr_wire_reader *in, sr_array_header *header);
/* Requires that the header fits the job. */
bool sr_check_array_header(sr_wire_reader *in, const sr_state_job *job, const sr_array_header *header);

void sr_state_names_free(sr_state_names *names);

#endif
