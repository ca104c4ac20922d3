/* What the states of a job have in common. */
#ifndef SR_LIBRARY_STATE_TYPE_H
#define SR_LIBRARY_STATE_TYPE_H

#include "core/state/flat_state.h"
#include "core/state/header.h"
#include "library/job.h"

/* A mask, as a state file spells it among the conditions. */
#define SR_MASK_CHOICE "c!=0\n"

/* What sr_partial_job gives, and all that it points to. */
typedef struct {
    sr_job job;
    sr_ops_text ops;
    int32_t axes[SR_MOST_AXES];
    int64_t shape[SR_MOST_AXES];
    sr_tensor x, y, weights, where, group;
} sr_model_job;

/* It must stay in place. */
struct sr_partial_type {
    /* As in a state file with no rows. Groups are the keys from 0 on, empty ones too. The texts are static. */
    sr_state_job job;
    sr_array_header header;

    sr_spec spec;   /* its cells always count their elements, since a file gives the size of each group */
    sr_shape cells; /* of each result */
    sr_flat_form form;
    sr_model_job model;
};

/* Takes only the request, whether there are choices, and the header's dtypes, axes and keys. */
bool sr_describe_states(sr_partial_type *type, const sr_state_job *job, const sr_array_header *header, sr_error *error);
bool sr_describe_job_states(sr_partial_type *type, const sr_checked_job *job, sr_error *error);
bool sr_require_same_type(const sr_partial_type *a, const sr_partial_type *b, sr_error *error);
/* The start of a state file, up to its cells. */
void sr_emit_state_head(sr_emitter *out, const sr_partial_type *type, uint64_t rows);

#endif
