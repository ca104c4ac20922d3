/* The one scan. It reads arrays that share their rows, such as the columns of a table, with their operands, a batch at
 * a time. Each batch becomes a view of each array, which the core reduces, and which a consumer may take as well. */
#ifndef SR_QUERY_SCAN_SCAN_H
#define SR_QUERY_SCAN_SCAN_H

#include "core/plan/geometry.h"
#include "query/output/deferred.h"
#include "query/scan/filter_feed.h"
#include "query/scan/specs.h"

/* What one scan leaves to the next. */
typedef struct {
    const sr_request *request;
    sr_pipeline pipeline;
    sr_specs specs;
    sr_columns columns;
    sr_filter_feed filters;
    sr_buffer vector;
    const sr_array *vector_array; /* that it holds */
} sr_scanner;

/* An array that is reduced. */
typedef struct {
    const sr_item *item;
    const sr_spec *spec;
    sr_sink *sink;
    sr_table table;
    size_t column;
    bool has_filter, leaves_out; /* the latter if a consumer must test that */
    const sr_filter *filter;     /* of the batch */
} sr_member;

typedef struct {
    sr_scanner *scanner;
    sr_pipeline *pipeline;
    const sr_request *request;
    sr_error *error;
    sr_consumer *consumer;
    sr_member *members;
    size_t member_count;
    const sr_item *item; /* the first member's, whose shape, axes and operands they all have */
    sr_deferrer deferrer;

    sr_pairing pairing;
    sr_selection selection;
    size_t y_column, key_column;
    sr_reader *operand[SR_OPERANDS]; /* of --gather and --offsets, which are checked on the host */

    sr_shape shape;          /* of what is read: a shard's own rows */
    uint32_t reduced;        /* a bit for each axis */
    uint64_t first_position; /* of those rows, in the whole array */
    uint64_t first_element;
    uint64_t first_index;    /* of the whole array, in a total */
    uint64_t batch_element;  /* the first of the batch, in the whole array */
    const void *closing_key; /* of the cells that sr_scan_close_cells closes, or NULL */

    uint64_t chunk, most_elements, most_cells; /* of a launch, for each member */
    sr_integers indices;                       /* on their way to the device */
} sr_scan;

#define SR_EACH_MEMBER(member, scan)                                                                                   \
    for (sr_member * (member) = (scan)->members; (member) < (scan)->members + (scan)->member_count; (member)++)

/* open.c. The scan starts zeroed but for `first_index`. It must be closed even if opening fails. */
bool sr_scan_open(sr_scan *scan, sr_scanner *scanner, const sr_item *items, size_t count, sr_sink *sink);
/* After its last batch: checks that all arrays have ended. */
bool sr_scan_finish(sr_scan *scan);
void sr_scan_close(sr_scan *scan);

static inline bool sr_scan_cuts_rows(const sr_scan *scan) {
    const sr_item *item = scan->item;
    return scan->request->every || item->operand[SR_OFFSETS] || item->operand[SR_KEYS] || item->operand[SR_GROUP];
}

static inline sr_scan_column *sr_scan_column_at(const sr_scan *scan, size_t number) {
    return &scan->scanner->columns.list.at[number];
}

/* That of the first member, or NULL if it is only planned. */
static inline sr_reader *sr_scan_reader(const sr_scan *scan) {
    return sr_scan_column_at(scan, scan->members->column)->reader;
}

/* Of each member. */
static inline uint64_t sr_scan_elements_read(const sr_scan *scan) {
    return scan->scanner->columns.elements_read;
}

/* The most of a launch. A GPU may give a `dot` to the kernel of full cells. */
uint64_t sr_scan_launch_elements(const sr_scan *scan);
/* The bytes of one element, and of one open cell, of all members together. */
uint64_t sr_scan_element_bytes(const sr_scan *scan);
uint64_t sr_scan_cell_bytes(const sr_scan *scan);
/* Checks that `cells` open cells fit the memory, and sizes the launches in what is left. `row_bytes` of keys go with
 * each `row_elements` elements. */
bool sr_scan_budget(sr_scan *scan, uint64_t cells, uint64_t row_bytes, uint64_t row_elements);

/* The members' tables begin and end together, and reach their sink one after another. */
bool sr_scan_begin(sr_scan *scan, const sr_shape *cells);
bool sr_scan_end(sr_scan *scan);

/* A batch takes three calls, which work on one view for all members. The first makes room and reads the elements:
 * `slices` of `slice` elements, or fewer at the end of a stream. */
bool sr_scan_feed(sr_scan *scan, sr_view *view, uint64_t *slices, uint64_t slice, uint64_t extra_bytes, uint64_t cells);
/* Gives the view its geometry, and says where its position 0 stands among those of what is read. */
bool sr_scan_place(sr_scan *scan, sr_view *view, const sr_geometry *geometry, int axis, uint64_t count,
                   uint64_t position);
/* Once the view has its carried and closed cells, of which the open ones are that piece's. With any method but
 * SR_SORTED, each member takes the one that is quickest for it. */
bool sr_scan_add(sr_scan *scan, const sr_view *view, uint64_t piece);

/* Closes `count` cells with no more elements: those of a piece if `carried`, else empty ones. */
bool sr_scan_close_cells(sr_scan *scan, uint64_t count, bool carried, uint64_t piece);
/* Reads up to *count integers of an operand as int64_t, with larger values taken as INT64_MAX. */
bool sr_scan_read_integers(sr_scan *scan, sr_operand operand, int64_t *to, uint64_t *count);
/* The error for an operand that does not have as much as the array has. */
bool sr_scan_mismatch(const sr_scan *scan, sr_operand operand, bool has_fewer);

#endif
