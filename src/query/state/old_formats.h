/* The jobs and headers of the formats before version 3, which are only read. Their cells and tallies are today's. */
#ifndef SR_QUERY_STATE_OLD_FORMATS_H
#define SR_QUERY_STATE_OLD_FORMATS_H

#include "core/state/header.h"

/* After sr_get_version. */
bool sr_get_old_job(sr_wire_reader *in, sr_state_job *job);
/* False at the end of the arrays, which version 0 does not mark. The names are the caller's to free. */
bool sr_get_old_header(sr_wire_reader *in, const sr_state_job *job, sr_array_header *header);

#endif
