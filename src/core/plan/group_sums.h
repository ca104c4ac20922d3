/* A GPU's own way to one sum or mean of floats for each group and column, where no cell stays open. It needs no pool.
 *
 * Narrow rows are first added to fixed-point digits with integer atomics. Wide rows, and narrow ones whose digits leave
 * any result in doubt, are sorted by group and added where they lie. */
#ifndef SR_CORE_PLAN_GROUP_SUMS_H
#define SR_CORE_PLAN_GROUP_SUMS_H

#include "core/plan/ragged.h"

enum {
    SR_GROUP_DIGITS = 3, /* of a cell, which has one more word for its tally */
    SR_DIGIT_LOADS = 4,  /* rows that a thread has in flight */
    SR_DIGIT_BLOCKS = 5, /* on a multiprocessor */
    SR_STRIP_BLOCKS = 3,
    SR_STRIP_COLUMNS = 4,                          /* that a thread takes of sorted rows */
    SR_STRIP_SLOT_WORDS = 3 * SR_STRIP_COLUMNS + 1 /* their sums, and flags */
};

/* The group of each row as a caller gave it, in 4 or 8 bytes. One that is out of range counts as 0. */
typedef struct {
    const void *at;
    uint32_t size;
    uint32_t *faults; /* takes SR_FAULT_GROUP, unless it is NULL */
} sr_group_numbers;

/* The argument of the kernels that sort. */
typedef struct {
    sr_group_sort sort;
    uint32_t *ranks;        /* of each row in its group */
    sr_group_numbers given; /* if there are any, the sort first writes its `groups` from them */
    uint32_t *is_wanted;    /* if not NULL, nothing is done while it is 0 */
} sr_sorting;

typedef struct sr_group_sums {
    sr_sorting sorting;
    const void *x; /* dense rows */
    void *results;
    uint32_t width;
    sr_dtype dtype;
    sr_finish op;
    bool skip_nan;

    /* The rest is planned. */
    uint64_t zeroed; /* bytes from the sort's scratch on */

    uint32_t copies;   /* of the digits, so that few cells do not meet at a few words; 0 if there are none */
    uint64_t *largest; /* the exponent field, as a double's, of the largest finite element */
    /* Each cell's first words, which most elements go to, lie apart from its others, so that more fit the cache. */
    uint64_t *upper, *lower;
    uint32_t upper_words;

    uint32_t stretch, stretches; /* places of the sorted order that a thread takes of a long group; how many */
    uint32_t strips;             /* of a row */
    uint64_t *slots;             /* for each stretch and strip, as are the arrivals */
    uint32_t *arrivals;
} sr_group_sums;

#endif
