/* The arrays that describe an array's grid, beside the coordinates of its axes. Their axes lie along the array's axes
 * of the same names, and views of the array have the same views of them. */
#ifndef SR_DATA_ARRAY_COMPANIONS_H
#define SR_DATA_ARRAY_COMPANIONS_H

#include "data/array/store.h"

/* States hold these numbers. */
typedef enum {
    SR_AUXILIARY,   /* a coordinate that is not named as its axis, such as the latitudes of a curvilinear grid */
    SR_CELL_BOUNDS, /* of a coordinate, with one more axis for the corners */
    SR_CELL_AREA,
    SR_MAPPING, /* only its notes count */
    SR_ROLES
} sr_role;

typedef struct sr_companion {
    sr_role role;
    const char *name;
    const char *of; /* for bounds: the name of their axis or auxiliary coordinate */
    sr_array *array;
} sr_companion;

/* The first in that role, or NULL. A name, if given, is its own, or for bounds that of what they bound. */
const sr_companion *sr_companion_of(const sr_array *array, sr_role role, const char *name);
/* The array's axis along which the companion's axis `own` lies; -1 for that of the corners. */
int sr_companion_axis(const sr_array *array, const sr_companion *companion, int own);
/* A bit for each such axis. */
uint32_t sr_companion_axes(const sr_array *array, const sr_companion *companion);
/* Whether it holds numbers, and each of its axes has its like in the array. */
bool sr_companion_fits(const sr_array *array, const sr_companion *companion);
/* Whether it still describes results that keep just these axes. */
bool sr_companion_is_kept(const sr_array *array, const sr_companion *companion, uint32_t kept);
bool sr_add_companion(sr_store *store, sr_array *array, sr_companion companion, sr_error *error);

/* Changes a companion's `array` as `base` was changed, or sets it to NULL if it has no place in the result. */
typedef bool sr_follower(void *context, const sr_array *base, sr_companion *companion, sr_error *error);
/* Gives an array that was made of `base` what `follow` makes of its companions. */
bool sr_carry_companions(sr_store *store, sr_array *array, const sr_array *base, sr_follower *follow, void *context,
                         sr_error *error);

#endif
