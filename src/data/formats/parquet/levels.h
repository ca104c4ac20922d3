/* From a page's repetition and definition levels to its lists and its nulls. */
#ifndef SR_DATA_FORMATS_PARQUET_LEVELS_H
#define SR_DATA_FORMATS_PARQUET_LEVELS_H

#include "data/formats/parquet/schema.h"
#include "data/formats/table/page_job.h"

typedef struct {
    const sr_leaf_layout *layout;
    uint64_t count;
    sr_thrift repetition, definition; /* as runs */
} sr_page_levels;

/* The elements that a page gives, and how many of them are its values. */
typedef struct {
    uint64_t count, present;
    const uint8_t *valid; /* NULL if all are */
} sr_page_slots;

/* It notes the lengths of lists in the job's output. */
bool sr_find_slots(sr_page_job *job, const sr_page_levels *levels, sr_page_slots *slots);

#endif
