/* Angles in fixed point, exact for any coordinate, and their sines to far more bits than a double has. It calls
 * nothing of libm that rounds, so the areas of cells are the same on every host. */
#ifndef SR_DATA_CATALOG_DEGREES_H
#define SR_DATA_CATALOG_DEGREES_H

#include "base/common.h"

enum { SR_FIXED_WORDS = 6 };

/* Two's complement, lowest word first. All words but the last are the fraction. */
typedef struct {
    uint64_t word[SR_FIXED_WORDS];
} sr_fixed;

/* False for what no angle is: not finite, past 2^24, or under 2^-88 and not 0. */
bool sr_fixed_of(double value, sr_fixed *fixed);
sr_fixed sr_fixed_whole(int64_t whole);
sr_fixed sr_fixed_add(sr_fixed a, sr_fixed b);
sr_fixed sr_fixed_subtract(sr_fixed a, sr_fixed b);
sr_fixed sr_fixed_half(sr_fixed a);
sr_fixed sr_fixed_size(sr_fixed a);
/* -1, 0 or 1. */
int sr_fixed_compare(sr_fixed a, sr_fixed b);
/* From 0 up to 360. */
sr_fixed sr_fixed_modulo_360(sr_fixed a);
/* |sin a - sin b|, for angles from -90 to 90, to 256 bits after the point. Where that is rational, it is exact. */
sr_fixed sr_sine_difference(sr_fixed a, sr_fixed b);
/* a * b, rounded once. */
double sr_fixed_product(const sr_fixed *a, const sr_fixed *b);

#endif
