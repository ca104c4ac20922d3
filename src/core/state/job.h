/* What a state says first: its version, and the job that made it. */
#ifndef SR_CORE_STATE_JOB_H
#define SR_CORE_STATE_JOB_H

#include "base/vector.h"
#include "core/ops/request.h"
#include "core/state/fields.h"

#define SR_STATE_MAGIC "\x89SRD\r\n\x1a\n"
#define SR_OLD_TALLY_MAGIC "\x89SRTALLY"
/* Before version 3, counts and hist had a format with a magic number of its own. It counts as version 0. */
enum { SR_STATE_MAGIC_BYTES = 8, SR_OLD_TALLY_VERSION = 0, SR_STATE_VERSION = 3 };

/* The fields that a state is made of. */
enum { SR_STATE_END = 0, SR_JOB_FIELD = 1, SR_COORDINATE_FIELD = 3, SR_ARRAY_FIELD = 5 };

/* Each array of a state has cells, or else a tally of its values or of its bins. */
typedef enum { SR_STATE_OF_OPS, SR_STATE_OF_COUNTS, SR_STATE_OF_HIST } sr_state_kind;

/* Shards `first` to `end` - 1. */
typedef struct {
    uint32_t first, end;
} sr_shard_range;

typedef struct {
    sr_state_kind kind;
    sr_request request; /* only its ops, shards, ddof, out_dtype, and the options that a cell depends on */
    SR_VECTOR(sr_shard_range) ranges; /* rising, and never touching */
    char *choices;                    /* its conditions and its list of missing values, spelt out; or NULL */
    bool stacks;                      /* axis 0 of its arrays is that of --stack */
    bool no_align;                    /* its arrays meet others by position */

    /* Of a state that was read. */
    uint32_t version;
    uint64_t tables; /* in version 0, which does not mark the end of its arrays */
    uint64_t extras; /* how many texts end each cell, for optional accumulators of a later release */
} sr_state_job;

typedef struct {
    char text[8 * SR_MOST_OPS];
} sr_ops_text;
/* "sum,mean", "counts" or "hist". */
sr_ops_text sr_ops_spell(const sr_state_job *job);

/* Whether its cells may leave elements out. */
static inline bool sr_is_full_job(const sr_request *request) {
    return sr_request_accumulators(request) & SR_ACC_FULL;
}

/* Whether a state spells out this counter. A cell's size follows from the shape, and the tail of a gap goes with that
 * extreme. */
static inline bool sr_state_has_counter(uint32_t accumulators, int counter) {
    return counter != SR_ELEMENTS && counter != SR_GAP_TAIL && sr_has_counter(accumulators, counter) &&
           (counter != SR_LEFT_OUT || accumulators & SR_ACC_COUNT);
}

/* Starts with the magic number. */
void sr_emit_job(sr_emitter *out, const sr_state_job *job);
/* Reads the magic number and the version. */
bool sr_get_version(sr_wire_reader *in, sr_state_job *job);
/* What follows them in version 3. */
bool sr_get_job(sr_wire_reader *in, sr_state_job *job);

/* The parts of a job that versions 1 and 2 spell as version 3 does. The options come after the ops. */
void sr_get_ops(sr_wire_reader *in, sr_state_job *job);
void sr_get_options(sr_wire_reader *in, sr_state_job *job);
void sr_get_tolerances(sr_wire_reader *in, sr_state_job *job);
void sr_get_shards(sr_wire_reader *in, sr_state_job *job);
/* Requires that the ops and options go together. */
bool sr_check_state_job(sr_wire_reader *in, const sr_state_job *job);

#endif
