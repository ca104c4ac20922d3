/* All the elements of some cells, as the portions that they came in. The portions are borrowed. */
#ifndef SR_CORE_SELECT_PORTIONS_H
#define SR_CORE_SELECT_PORTIONS_H

#include "core/select/selector.h"

/* A GPU may have had no room for some portions, which then lie on the host. */
typedef enum { SR_RESIDENT, SR_ON_HOST, SR_HOMES } sr_home;

/* Starts zeroed. A later portion may have more segments, but they have as many cells each. */
typedef struct {
    SR_VECTOR(sr_portion) in[SR_HOMES];
    sr_words lengths; /* of each segment's cells, before any element is left out */
    uint64_t segment_cells;
} sr_portions;

/* The dtype in which the steps take elements of this one. */
static inline sr_dtype sr_step_dtype(sr_dtype dtype) {
    return sr_is_float(dtype) && sr_dtype_size(dtype) == 1 ? SR_F32 : dtype;
}

bool sr_portions_add(sr_portions *self, const sr_portion *portion, sr_home home, sr_error *error);
void sr_portions_clear(sr_portions *self);
void sr_portions_free(sr_portions *self);
/* It may be past the portions' cells, and is then empty. */
uint64_t sr_cell_length(const sr_portions *self, uint64_t cell);

/* The positions that a portion has of a cell. */
uint64_t sr_portion_length(const sr_portion *portion, uint64_t cell);
/* Where a cell's elements start, if they lie side by side and all take part just as they are; or else NULL. The next
 * cell's then follow them. */
const char *sr_portion_in_place(const sr_portion *portion, const sr_form *form, uint64_t cell);
/* Says that so many bytes of it were read. */
void sr_portion_evict(const sr_portion *portion, const void *at, size_t size);

/* Gathers from so many portions of each home into `elements` places on the device, which it gives. The spans, which are
 * on the host, come back with their lengths. The job needs no portions, spans, `to` or `turn`. */
const void *sr_gather(sr_selector *selector, sr_gathering job, const sr_portion *const first[SR_HOMES],
                      const size_t counts[SR_HOMES], sr_span *spans, uint64_t elements);

#endif
