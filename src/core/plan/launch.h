/* What a launch is, for both backends. Pointers are in the memory of the device that runs it. */
#ifndef SR_CORE_PLAN_LAUNCH_H
#define SR_CORE_PLAN_LAUNCH_H

#include "core/ops/superaccumulator.h"

enum {
    SR_MOST_RUNS = 65536,
    SR_LEAST_FAN_IN = 8,                 /* of the tree that merges a shared box */
    SR_TREE_LEVELS = 6,                  /* 8^6 >= SR_MOST_RUNS */
    SR_RUN_COUNTERS = SR_TREE_LEVELS + 1 /* the last is a handle: see sr_box_handle */
};

/* The most cells of a task. */
#define SR_LAUNCH_CELLS INT32_MAX

typedef struct {
    uint64_t length, stride; /* in elements */
} sr_dim;

/* What x[i] is multiplied by. */
typedef enum {
    SR_PAIR_NONE,
    SR_PAIR_SAME,   /* y has the shape of x */
    SR_PAIR_VECTOR, /* y is indexed by position */
    SR_PAIR_GATHER  /* y[gather[i]] */
} sr_pairing;

/* What the elements of a task turned out to hold. It starts zeroed. */
typedef struct {
    uint64_t bad_weight; /* the complement of the first element that has one */
    uint32_t flags;      /* those of its cells that tell of NaNs and infinities */
} sr_findings;

/* One array's part of a chunk: a dense slab of `outer` * `length` * `columns` elements.
 *
 * The reduced axes are numbered together by a position, 0 to length - 1. Kept axes that lie inside all reduced ones
 * are the columns; the others are numbered together by `outer`. Segments cut the positions, and cell (s, o, c) has
 * the number (s * outer + o) * columns + c. */
typedef struct {
    const void *x, *y;
    const struct sr_filter *filter; /* for full cells */
    sr_findings *findings;          /* NULL unless they are wanted */
    const uint32_t *gather;
    const int64_t *offsets; /* segments + 1 row numbers; NULL for one segment */
    const uint32_t *order;  /* for groups: the row that stands at each place of the offsets */
    /* With several stretches of reduced axes: the outer kept axes, then the reduced ones around the innermost
     * stretch, each from the inside out. Otherwise both ranks are 0 and the slab is (outer, length, columns). */
    const sr_dim *dims;
    uint32_t kept_rank, reduced_rank;
    uint64_t outer, length, columns;
    uint64_t stretch; /* positions that lie `columns` apart in a row */
    uint64_t segments, row_positions;
    uint64_t first_index; /* of position 0, for argmin and argmax */

    /* All 0 unless a GPU reads a caller's view where it lies, which only the kernels of basic cells can. x and y are
     * then aligned, `lead` elements before the first. A gap is added to the dense stride of its axis, modulo 2^64. */
    uint64_t outer_gap, position_gap, column_gap;
    uint64_t lead;
    uint64_t end; /* if it is not 0, no element may be read from this one on, nor before the first */

    /* Cells below `carried` go on from carry_in. Cells below `closed` go to `results`, the others to carry_out. */
    const uint64_t *carry_in;
    uint64_t *carry_out;
    uint8_t *results;
    uint64_t carried, closed, capacity;

    /* Set by the planner. A box is `width` columns of one segment and outer index. */
    uint64_t first_step, first_box, tiles;
    uint64_t grain;        /* positions in a step */
    uint32_t width, lanes; /* lanes: GPU threads for each row that is held whole */
} sr_task;

SR_INLINE uint64_t sr_task_cells(const sr_task *task) {
    return task->segments * task->outer * task->columns;
}

SR_INLINE uint64_t sr_task_elements(const sr_task *task) {
    return task->outer * task->length * task->columns;
}

/* Whether its elements follow each other from an aligned start. Its last vector may still be cut short by `end`. */
SR_INLINE bool sr_is_dense_task(const sr_task *task) {
    return !(task->outer_gap | task->position_gap | task->column_gap | task->lead);
}

typedef enum {
    SR_SHAPE_ROWS,     /* one column, equal cells */
    SR_SHAPE_SEGMENTS, /* one column, ragged cells in one stretch */
    SR_SHAPE_COLUMNS,  /* all else */
    SR_SHAPE_SHORT,    /* many cells of a few elements, in rows or columns, which no runs share */
    SR_SHAPES
} sr_shape_class;

/* What a run did, as the device saw it. Times are nanoseconds on the device's clock. */
typedef struct {
    uint64_t start, end, elements, whole;
    uint32_t parked, merged;
} sr_run_record;

typedef struct {
    uint32_t spills;  /* superaccumulators asked for */
    uint64_t streaks; /* listed by a search for streaks */
    int64_t open_row; /* where the streak that it left open began; negative if before row 0 */
    uint64_t open_key;
    uint32_t arrivals; /* of its blocks */
} sr_status;

/* Tasks of one shape, dtype and spec, laid on one line and cut into runs. */
typedef struct {
    sr_spec spec;
    sr_pool pool, carried_pool;
    const sr_task *tasks; /* on a GPU, NULL for `lone_task`; a redo then leaves the status zero */
    uint64_t *slots;      /* two for each run, of slot_width cells; never assumed zero */
    uint32_t *counters;   /* SR_RUN_COUNTERS for each run; zero before and after every launch */
    sr_status *status;
    sr_run_record *records; /* one for each run, or NULL */
    uint32_t task_count, runs, slot_width;
    sr_shape_class shape;
    sr_pairing pairing;
    bool check_finite;
    bool indirect; /* some task has an order */
    /* If it is not 0, each run of a GPU has so many of the pool's superaccumulators to itself, and wants no more. */
    uint32_t own_spills;
    sr_task lone_task;
} sr_launch;

#endif
