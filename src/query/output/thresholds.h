/* --fail-if: results are held against thresholds on their way out. */
#ifndef SR_QUERY_OUTPUT_THRESHOLDS_H
#define SR_QUERY_OUTPUT_THRESHOLDS_H

#include "data/catalog/item.h"
#include "query/output/sink.h"

typedef struct {
    const char *text; /* as written, and starting with the op */
    int op_length;
    sr_comparison comparison;
    double real;       /* what a float is compared with */
    const char *value; /* as written, for integers and decimals to be compared exactly */
} sr_threshold;

/* Starts zeroed. */
typedef struct sr_thresholds {
    SR_VECTOR(sr_threshold) list;
    bool have_failed;
} sr_thresholds;

/* The text, OP CMP VALUE, must outlive them. */
bool sr_thresholds_add(sr_thresholds *thresholds, const char *text, sr_error *error);
/* Fails unless each names one of the table's columns. */
bool sr_thresholds_check_ops(const sr_thresholds *thresholds, const sr_table *table, sr_error *error);
/* Whether any holds for a cell of the block, or its result is NaN. It then says so, and sets `have_failed`. */
bool sr_thresholds_fail(sr_thresholds *thresholds, const sr_table *table, const sr_block *block);
/* A sink that does so once for each table, and passes all on. It owns `next`, even if it gives NULL. */
sr_sink *sr_testing_thresholds(sr_sink *next, sr_thresholds *thresholds, sr_error *error);

#endif
