/* The order in which a job's axes are taken: that of x's storage, as far as the results allow. */
#ifndef SR_LIBRARY_ARRANGEMENT_H
#define SR_LIBRARY_ARRANGEMENT_H

#include "core/plan/chore.h"
#include "library/job.h"

enum { SR_VECTOR_BYTES = 16 }; /* that a card loads at once */

typedef struct {
    sr_shape shape; /* slowest axis first */
    uint32_t reduced;
    int axis[SR_MOST_AXES]; /* of x, for each of these */
    sr_walk places;         /* of the cells, in this order, among the results */
} sr_arrangement;

/* With `keeps_positions`, the reduced axes stay in their order. */
void sr_arrange(sr_arrangement *self, const sr_checked_job *job, bool keeps_positions);
/* The axes of the arrangement along which a tensor of x's shape is not broadcast. */
uint32_t sr_varying_axes(const sr_arrangement *self, const sr_strided *tensor);
/* The bytes of its elements along some axes of the arrangement. */
void sr_walk_through(sr_walk *walk, const sr_arrangement *self, const sr_strided *tensor, uint32_t axes);

static inline bool sr_is_dense(const sr_walk *walk, int64_t unit) {
    return walk->rank == 1 && (walk->axis[0].length == 1 || walk->axis[0].stride == unit);
}

#endif
