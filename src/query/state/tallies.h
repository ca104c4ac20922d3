/* What an array has in place of cells in a state of counts or hist: a head, and then its values, each with its count,
 * or the edges of its bins and their counts. */
#ifndef SR_QUERY_STATE_TALLIES_H
#define SR_QUERY_STATE_TALLIES_H

#include "core/state/header.h"

typedef struct {
    uint64_t nans, outside; /* the elements that no line counts */
    uint64_t lines;
} sr_tally_head;

void sr_emit_tally_head(sr_emitter *out, sr_tally_head head);
void sr_emit_edge(sr_emitter *out, double edge);
/* For a number; a text is emitted as one. */
void sr_emit_tally_value(sr_emitter *out, sr_number value);

sr_tally_head sr_get_tally_head(sr_wire_reader *in);
double sr_get_edge(sr_wire_reader *in);
/* A text is left in the reader. */
sr_number sr_get_tally_value(sr_wire_reader *in, const sr_array_header *header);
/* Reads past a whole tally, and requires that an input could give it. */
void sr_check_tally(sr_wire_reader *in, const sr_state_job *job, const sr_array_header *header);

#endif
