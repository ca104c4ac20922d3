/* Lays an operand along the axes of its array: by their names if both have names, and else by their lengths. */
#ifndef SR_DATA_CATALOG_PLACING_H
#define SR_DATA_CATALOG_PLACING_H

#include "data/array/store.h"

typedef struct {
    sr_store *store;
    bool no_align; /* coordinates do not count, and only weights and conditions go by names */
    sr_array *x;
    const uint32_t *reduced; /* of x; NULL if that is not known yet */
    bool *has_told;          /* of a fit in several places; needed only with `reduced` */
} sr_placer;

/* Whether the names of its axes say where it lies. */
bool sr_lies_by_name(const sr_array *x, const sr_array *operand);
/* Weights or a condition, with x's rank, and each length x's or 1. Along `filled`, unless that is negative, it has x's
 * length even if its elements only repeat. These give NULL after a failure. */
sr_array *sr_place_broadcast(const sr_placer *placer, sr_array *operand, const char *flag, int filled, sr_error *error);
/* y or the indices of --gather, with x's shape. If it `may_be_vector`, one that lies along just the reduced axes has
 * their shape. One with no names whose shape does not fit is left for the engine to refuse. */
sr_array *sr_place_paired(const sr_placer *placer, sr_array *operand, const char *flag, bool may_be_vector,
                          sr_error *error);

#endif
