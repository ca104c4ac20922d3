/* The axis along which files of one series follow each other. */
#ifndef SR_DATA_ARRAY_JOIN_AXIS_H
#define SR_DATA_ARRAY_JOIN_AXIS_H

#include "data/array/array.h"

enum { SR_TAKEN_ONCE = -1 };

/* By its coordinate's units, or else by its name. */
bool sr_axis_is_time(const sr_array *array, int axis);
/* A bit for each such axis. */
uint32_t sr_time_axes(const sr_array *array);

/* Time, else the unlimited axis, else axis 0; or SR_TAKEN_ONCE for a static array. */
int sr_join_axis(const sr_array *array);
/* Sets `is_static` in all the arrays of a file, once their axes have their coordinates. */
void sr_mark_static(sr_array *const *arrays, size_t count);

#endif
