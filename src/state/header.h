/* What a state says before its cells: the job, and a header for each array. */
#ifndef SR_STATE_HEADER_H
#define SR_STATE_HEADER_H

#include "base/string_table.h"
#include "ops/request.h"
#include "state/wire.h"

#define SR_STATE_MAGIC "\x89SRD\r\n\x1a\n"
enum { SR_STATE_MAGIC_BYTES = 8, SR_STATE_VERSION = 2, SR_STATE_END = 0 };

/* Shards `first` to `end` - 1. */
typedef struct {
    uint32_t first, end;
} sr_shard_range;

typedef struct {
    sr_request request;               /* only its ops, shards, and the options that a cell depends on */
    SR_VECTOR(sr_shard_range) ranges; /* rising, and never touching */
    char *choices;                    /* its conditions and its list of missing values, spelt out; or NULL */
} sr_state_job;

typedef struct {
    char *label; /* as the output would show it */
    char *name;  /* its own; NULL if its file is just this array */
} sr_state_names;

typedef struct {
    sr_state_names names;
    sr_dtype dtype, y_dtype, weight_dtype;
    sr_number missing;
    sr_shape shape; /* of the whole array, not the shard */
    uint32_t reduced;
    sr_dtype key_dtype;                             /* of --group, or SR_NO_DTYPE */
    char text_keys[SR_MOST_PARTS + sizeof "text:"]; /* "text", then a colon and the parts of any tuples; or empty */
    uint64_t keys;
} sr_array_header;

typedef struct {
    char text[8 * SR_MOST_OPS];
} sr_ops_text;
/* "sum,mean". */
sr_ops_text sr_ops_spell(const sr_request *request);
/* Its `text_keys`, the keys' dtype, or "" without --group. */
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

/* Whether it needs version 2. */
static inline bool sr_is_full_job(const sr_request *request) {
    return sr_request_accumulators(request) & SR_ACC_FULL;
}

/* The option in which two jobs differ, or NULL. Their ops are the same. */
const char *sr_jobs_differ_in(const sr_state_job *a, const sr_state_job *b);

/* These start with the magic number. */
bool sr_append_job(sr_bytes *to, const sr_state_job *job, sr_error *error);
bool sr_scan_job(sr_scanner *in, sr_state_job *job);

bool sr_append_array_header(sr_bytes *to, const sr_request *job, const sr_array_header *header, sr_error *error);
/* False at the end of the arrays, or on failure. Otherwise the names are the caller's to free. */
bool sr_scan_array_header(sr_scanner *in, const sr_state_job *job, sr_array_header *header);
void sr_state_names_free(sr_state_names *names);

#endif
