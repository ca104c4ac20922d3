/* One item on its way through the pipeline: its readers, its spec, and how much of it a launch may take. */
#ifndef SR_QUERY_SCAN_JOB_H
#define SR_QUERY_SCAN_JOB_H

#include "core/plan/geometry.h"
#include "data/catalog/catalog.h"
#include "query/scan/filter_feed.h"

typedef struct {
    sr_pipeline *pipeline;
    const sr_request *request;
    const sr_item *item;
    sr_sink *sink;
    sr_error *error;

    const sr_spec *spec;
    sr_pairing pairing;
    const void *vector; /* y on the device, unless it is read beside x */
    sr_selection selection;
    sr_filter_feed *filters; /* open if the spec needs full cells */
    sr_reader *x, *operand[SR_OPERANDS];

    sr_shape shape;          /* of what is read: a shard's own rows */
    uint32_t reduced;        /* a bit for each axis */
    uint64_t first_position; /* of those rows, in the whole array */
    uint64_t first_element;
    uint64_t first_index; /* of the whole array, in a total */
    uint64_t elements_read;
    sr_table table;

    uint64_t chunk, most_elements, most_cells; /* of a launch */
    sr_integers indices;                       /* on their way to the device */
} sr_job;

/* A GPU may give a `dot` to the kernel of full cells. */
static inline uint64_t sr_job_launch_elements(const sr_job *job) {
    return job->spec->accumulators & (SR_ACC_FULL | SR_ACC_DOT) ? SR_FULL_LAUNCH_ELEMENTS : SR_LAUNCH_ELEMENTS;
}

/* Checks that `cells` open cells fit the memory, and sizes the launches in what is left. `row_bytes` of keys go with
 * each `row_elements` elements. */
bool sr_job_budget(sr_job *job, uint64_t cells, uint64_t row_bytes, uint64_t row_elements);

/* Makes room for an entry and reads its elements: `slices` of `slice` elements, or fewer at the end of a stream. */
bool sr_job_feed(sr_job *job, sr_entry *entry, uint64_t *slices, uint64_t slice, uint64_t extra_bytes, uint64_t cells);
/* Gives the entry its geometry, and says where its position 0 stands among those of what is read. */
bool sr_job_place(sr_job *job, sr_entry *entry, const sr_geometry *geometry, int axis, uint64_t count,
                  uint64_t position);
/* Closes `count` cells with no more elements: those of a piece if `carried`, else empty ones. */
bool sr_job_close_cells(sr_job *job, uint64_t count, bool carried, uint64_t piece);
/* Reads up to *count integers of an operand as int64_t, with larger values taken as INT64_MAX. */
bool sr_job_read_integers(sr_job *job, sr_operand operand, int64_t *to, uint64_t *count);
/* The error for an operand that does not have as many `units` as the array has. */
bool sr_job_mismatch(const sr_job *job, sr_operand operand, const char *units, bool fewer);

/* The kinds of job. Each writes one table. */
bool sr_reduce_axes(sr_job *job);
/* For that: the tiles in which x would rather be read, or NULL; and the cells of a job that is read so. */
const struct sr_tiles *sr_job_tiles(sr_job *job);
bool sr_reduce_tiles(sr_job *job, const struct sr_tiles *tiles);
bool sr_reduce_segments(sr_job *job);
bool sr_reduce_streaks(sr_job *job);
bool sr_reduce_groups(sr_job *job);
bool sr_encode_streaks(sr_job *job);

#endif
