/* An array: its type and shape, and where its elements are. */
#ifndef SR_INPUT_ARRAY_H
#define SR_INPUT_ARRAY_H

#include "base/labels.h"
#include "input/source.h"
#include "layout/layout.h"

typedef struct sr_array sr_array;

struct sr_array {
    char *name;     /* its own; NULL if its file is just this array */
    char *title;    /* for messages: FILE or FILE:NAME */
    sr_dtype dtype; /* SR_NO_DTYPE if it is not numbers */
    sr_shape shape; /* only the slowest axis can be SR_UNKNOWN */
    bool fortran, big_endian;
    const sr_labels *labels; /* if set, the elements are SR_U32 numbers of these texts */

    sr_source *source;
    uint64_t offset;
    bool ends_source; /* nothing may follow it */

    /* Instead of a source: arrays joined along axis 0. */
    sr_array **parts;
    size_t part_count;
};

/* Checks the shape against the limits and, if the source's size is known, against that, which also settles a -1. */
bool sr_array_fit(sr_array *array, sr_error *error);
/* Makes every length known, by spooling the source if need be. */
bool sr_array_settle(sr_array *array, sr_error *error);
/* Whether its storage order differs from C order. */
bool sr_array_is_transposed(const sr_array *array);
/* The error for a source that has `bytes` after the offset; SR_UNKNOWN for "more than the shape has". */
bool sr_array_misfit(const sr_array *array, uint64_t bytes, sr_error *error);

#endif
