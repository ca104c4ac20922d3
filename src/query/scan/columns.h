/* The arrays that share a scan's rows. Each is read once, a batch of rows at a time, however many need it. */
#ifndef SR_QUERY_SCAN_COLUMNS_H
#define SR_QUERY_SCAN_COLUMNS_H

#include "query/scan/pipeline.h"

/* The slot of an array that is reduced; others have those of sr_item_slot. */
#define SR_X_SLOT SIZE_MAX

typedef struct {
    sr_array *array;
    size_t slot;
    bool is_on_host;   /* instead of the device */
    sr_reader *reader; /* NULL if it is only planned */

    const void *at; /* its part of the batch */
    bool is_mapped;
    sr_bytes room; /* on the host */
} sr_scan_column;

/* Starts zeroed but for its pipeline, and serves one scan after another. */
typedef struct {
    sr_pipeline *pipeline;
    SR_VECTOR(sr_scan_column) list;
    size_t shareable;       /* the first so many are weights and conditions */
    size_t first_x;         /* which tells how many rows there are */
    uint64_t elements_read; /* of that */
} sr_columns;

/* Gives the number of a column with the array, slot and `is_on_host` of `wanted`. Weights and conditions come first,
 * and whatever asks for their arrays later gets the same column. `selection` is NULL if it is not to be read. */
bool sr_columns_open(sr_columns *self, sr_scan_column wanted, const sr_selection *selection, size_t *number);
/* The bytes that go to the device for each element of x. Keys have one element a row, and do not count. */
uint64_t sr_columns_element_bytes(const sr_columns *self);
/* Reads the next *rows rows of so many elements, or fewer at the end of a stream. The pipeline must have room. */
bool sr_columns_read(sr_columns *self, uint64_t *rows, uint64_t row_elements);
/* After the last row: checks that each has ended. */
bool sr_columns_finish(sr_columns *self);
void sr_columns_close(sr_columns *self);
void sr_columns_free(sr_columns *self);

/* The error for an operand that does not have as many rows or elements as x. */
bool sr_columns_refuse(const sr_columns *self, const sr_array *x, const sr_array *operand, size_t slot, bool has_fewer);

#endif
