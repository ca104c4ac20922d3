/* An array's axes as they lie in storage, and how they are cut into slabs that each fit a chunk. */
#ifndef SR_CORE_PLAN_GEOMETRY_H
#define SR_CORE_PLAN_GEOMETRY_H

#include "core/plan/launch.h"
#include "core/types/shape.h"

/* Slowest axis first. Axes of length 1 are gone and neighbours of one kind are joined, so kept and reduced axes
 * alternate. There is always at least one. Only length[0] can be SR_UNKNOWN. */
typedef struct {
    int rank;
    uint64_t length[SR_MOST_AXES];
    bool reduced[SR_MOST_AXES];
} sr_geometry;

/* `reduced` has a bit for each axis. With `ragged`, axis 0 stays even at length 1. No axis may be empty but axis 0. */
sr_geometry sr_geometry_of(const sr_shape *shape, uint32_t reduced, bool fortran, bool ragged);

/* Products over the axes from `first` on. */
uint64_t sr_geometry_elements(const sr_geometry *geometry, int first);
uint64_t sr_geometry_cells(const sr_geometry *geometry, int first);
/* The cells that are open at once: those inside the slowest reduced axis. */
uint64_t sr_geometry_open_cells(const sr_geometry *geometry);

/* Walks slabs in storage order. A slab is up to `block` indices of one axis, with all of the axes inside it, so it
 * is contiguous in storage, in positions and in cells. Its cells come back, as the same `piece` of the open cells,
 * in a slab for each index of the reduced axes outside it. */
typedef struct {
    sr_geometry geometry;
    int axis;
    uint64_t block;
    uint64_t index[SR_MOST_AXES]; /* of the current slab, up to `axis` */
    bool stays_open;              /* its cells come back after the last slab, so that all of them are open at once */
} sr_cutter;

typedef struct {
    uint64_t count; /* indices of the cut axis */
    uint64_t first_position, piece;
    bool opens, closes; /* no slab before it, or after it, has its cells */
} sr_slab;

/* Takes slabs as large as `elements` and `cells` allow, but of at least one element. */
sr_cutter sr_cutter_of(const sr_geometry *geometry, uint64_t elements, uint64_t cells);
/* If length[0] is unknown, a slab's count is the most that it can be. */
sr_slab sr_cutter_slab(const sr_cutter *cutter);
/* Moves past a slab; false after the last. */
bool sr_cutter_advance(sr_cutter *cutter, uint64_t count);

/* Sets the geometry of a task for `count` indices of `axis`. Gives how many of `dims` it filled. */
uint32_t sr_task_shape(sr_task *task, const sr_geometry *geometry, int axis, uint64_t count, sr_dim dims[SR_MOST_AXES]);
/* The dims of an sr_broadcast for a dense operand that has only the `varying` axes of the shape. Gives their number. */
uint32_t sr_broadcast_dims(const sr_shape *shape, uint32_t varying, sr_dim dims[SR_MOST_AXES]);

#endif
