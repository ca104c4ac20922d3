/* The one rule by which two arrays meet. Named axes pair by name, and the coordinates of axes that pair must be equal.
 * An axis whose coordinate runs the other way is read reversed. A caller that obeys --no-align does not come here. */
#ifndef SR_DATA_CATALOG_ALIGN_H
#define SR_DATA_CATALOG_ALIGN_H

#include "data/array/join_axis.h"
#include "data/array/view.h"

typedef enum { SR_SAME_COORDINATES, SR_REVERSED_COORDINATES, SR_OTHER_COORDINATES } sr_likeness;

/* Of any two arrays, of which the second may be reversed along axis 0. Floats are compared as f32, times by their
 * instants, and text as text. */
bool sr_compare_coordinates(sr_store *store, sr_array *a, sr_array *b, sr_likeness *likeness, sr_error *error);

/* Whether one can stand for the other: they have one type, shape and meaning, and the same bits. */
bool sr_compare_exactly(sr_array *a, sr_array *b, bool *same, sr_error *error);

/* How an operand lies along an array. The bits are for the array's axes. */
typedef struct {
    sr_view view;     /* for sr_view_apply: the operand, with its axes in the array's order and directions */
    uint32_t unlike;  /* both have coordinates, and those are neither equal nor reversed */
    uint32_t renamed; /* its partner has another name, and no coordinates show that they are the same axis */
} sr_alignment;

/* False for no name, and for dim0, dim_0 and phony_dim_0, which programs give to axes that have none. */
bool sr_axis_has_real_name(const sr_array *array, int axis);

/* The view, of the array's rank, that lays the operand's axes along those of the array whose bit is set: by name where
 * they share one, and the others in their order. The array's remaining axes are new ones, 1 long. */
sr_view sr_pair_along(const sr_array *array, uint32_t axes, const sr_array *operand);

/* For an operand of the array's rank. */
static inline sr_view sr_pair_axes(const sr_array *array, const sr_array *operand) {
    return sr_pair_along(array, UINT32_MAX, operand);
}

/* Given the view, fills in its `reversed`, and the rest. It passes over the axes of time in `exempt`, and those whose
 * lengths differ, which are for the caller to judge. */
bool sr_align_coordinates(sr_store *store, const sr_array *array, const sr_array *operand, uint32_t exempt,
                          sr_alignment *alignment, sr_error *error);
/* Refuses one with an axis that is unlike or renamed. `flag` is what brought the two together. */
bool sr_alignment_check(const sr_alignment *alignment, const sr_array *array, const sr_array *operand, const char *flag,
                        sr_error *error);
/* Requires the same latitudes and longitudes where those are auxiliary coordinates, as on a curvilinear grid or for
 * stations. `view` lays the operand along the array. Those along an `exempt` axis may differ. */
bool sr_check_positions(sr_store *store, const sr_array *array, const sr_array *operand, const sr_view *view,
                        uint32_t exempt, const char *flag, sr_error *error);

#endif
