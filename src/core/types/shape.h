/* The lengths of an array's axes. */
#ifndef SR_CORE_TYPES_SHAPE_H
#define SR_CORE_TYPES_SHAPE_H

#include <stdbool.h>
#include <stdint.h>

#include "base/common.h"

enum { SR_MOST_AXES = 32 };

typedef struct {
    int rank;
    uint64_t length[SR_MOST_AXES];
} sr_shape;

#ifndef __cplusplus /* kernels need only the type */
/* The product of the lengths of the axes whose bit is set: 0 if one is empty, else SR_UNKNOWN if one is unknown. */
uint64_t sr_shape_product(const sr_shape *shape, uint32_t axes);
uint64_t sr_shape_elements(const sr_shape *shape);
/* The axes whose bit is set. */
sr_shape sr_shape_pick(const sr_shape *shape, uint32_t axes);
/* How many of the axes whose bit is set have a length other than 1. */
int sr_shape_long_axes(const sr_shape *shape, uint32_t axes);
/* The axis of unknown length, or -1. */
int sr_shape_unknown_axis(const sr_shape *shape);
/* An unknown length matches any. */
bool sr_shapes_match(const sr_shape *a, const sr_shape *b);

/* A bit for each of the first `count` axes. */
static inline uint32_t sr_first_axes(int count) {
    return (uint32_t)(((uint64_t)1 << count) - 1);
}

/* "2,3", with -1 for an unknown length. */
typedef struct {
    char text[21 * SR_MOST_AXES];
} sr_shape_text;
sr_shape_text sr_shape_spell(const sr_shape *shape);
#endif

#endif
