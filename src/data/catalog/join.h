/* Makes one array of those of several inputs, which must agree in what their elements mean. It reads their
 * coordinates, and none of their own elements. */
#ifndef SR_DATA_CATALOG_JOIN_H
#define SR_DATA_CATALOG_JOIN_H

#include "data/array/store.h"

/* Starts zeroed but for the first four. One should serve all the arrays of the same inputs. */
typedef struct {
    sr_store *store;
    const char *flag; /* for messages */
    bool no_align;
    bool keeps_order; /* a part whose axes would have to be turned or reversed is refused */
    /* The coordinates that were joined last, and what was made of each. */
    sr_arrays given, rebased;
    sr_arrays companions; /* pairs: one of the first part's, and what it was joined to, or NULL */
} sr_joiner;

/* `axis` is the first part's, as sr_join_axis gives it, or 0 with --no-align. For SR_TAKEN_ONCE, the parts must agree
 * on all axes, and the first is given back. Each part is replaced by what it is in the whole. */
sr_array *sr_join(sr_joiner *joiner, sr_array **parts, size_t count, int axis, sr_error *error);
/* The same on a new axis 0. */
sr_array *sr_stack(sr_joiner *joiner, sr_array **parts, size_t count, sr_error *error);
void sr_joiner_free(sr_joiner *joiner);

#endif
