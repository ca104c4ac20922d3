/* The reduction spec: all that decides a cell's results, in a form that either device can read. */
#ifndef SR_CORE_OPS_SPEC_H
#define SR_CORE_OPS_SPEC_H

#include "core/ops/accumulators.h"

/* Of one command, with its percentiles; and of the table of ops, which a spec has room for. */
enum { SR_MOST_OPS = 64, SR_MOST_SPEC_OPS = 32 };

/* What an op's result is read from. */
typedef enum { SR_OF_SUM, SR_OF_EXTREME, SR_OF_INDEX, SR_OF_COUNTER, SR_OF_RATIO, SR_OF_RANGE } sr_finish_kind;

/* What is done to that, exactly and in this order, before it is rounded. n elements took part. */
enum {
    SR_CENTRE = 1, /* a sum of squares S becomes (n S - sum^2) / (n - ddof) */
    SR_DIVIDE = 2, /* by n */
    SR_ROOT = 4,
    SR_ZERO_IF_EMPTY = 8,    /* an extreme is otherwise NaN */
    SR_ROOT_OF_DIVISOR = 16, /* of a ratio */
    SR_DISTANCE = 32,        /* a ratio is 0 if its top is, and else infinite if its divisor is 0 */
    SR_UNDEFINED = 64        /* the result is NaN */
};

typedef struct {
    uint8_t kind, source; /* an sr_finish_kind, and the tag of a sum, an extreme, a counter or a ratio */
    uint8_t steps;
    uint8_t type;  /* the sr_dtype of the result */
    int8_t places; /* of decimals: a float result is divided by 10^places before it is rounded */
} sr_finish;

typedef struct {
    sr_scale x, y, weight;
} sr_scales;

/* A block of results holds one column for each op: column k starts at byte before[k] * capacity. */
typedef struct {
    sr_number missing; /* elements equal to it count as NaN; NaN if there is none */
    uint64_t ddof;
    uint32_t accumulators, cell_words;
    sr_dtype dtype, y_dtype;
    uint32_t ops, result_bytes; /* of one cell */
    sr_finish finish[SR_MOST_SPEC_OPS];
    uint16_t before[SR_MOST_SPEC_OPS];
    bool skip_nan;
    /* Of an array with missing values, where a sum must tell them from NaNs that are skipped. Either a cell with no
     * element left and any count of NaNs has SR_SAW_MISSING, or that flag must be set where one is seen. */
    bool nans_are_missing, flags_missing;
    sr_scales scales;
    bool divides; /* by a power of ten, for some op. Only big integers can, so no fast finish is tried */
    bool partial; /* closed cells are stored as they are, not finished */

    /* For full cells, which take missing values from a task's filter. */
    bool absolute, bitwise;
    bool missing_is_nan; /* an array's own missing value is otherwise left out */
    sr_dtype weight_dtype;
    double atol, rtol;
} sr_spec;

SR_INLINE bool sr_gives_indices(const sr_spec *spec) {
    for (uint32_t k = 0; k < spec->ops; k++)
        if (spec->finish[k].kind == SR_OF_INDEX)
            return true;
    return false;
}

/* Whether the ops need only the sum, with or without counts. */
SR_INLINE bool sr_is_plain_sum(const sr_spec *spec) {
    return (spec->accumulators & ~(uint32_t)SR_ACC_COUNT) == SR_ACC_SUM;
}

SR_INLINE bool sr_needs_full_cell(const sr_spec *spec) {
    return spec->accumulators & SR_ACC_FULL;
}

/* The bytes of a closed cell. */
SR_INLINE uint64_t sr_closed_cell_bytes(const sr_spec *spec) {
    return spec->partial ? spec->cell_words * sizeof(uint64_t) : spec->result_bytes;
}

#endif
