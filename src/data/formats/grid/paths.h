/* The paths of arrays within a file, whose groups end in a slash. */
#ifndef SR_DATA_FORMATS_GRID_PATHS_H
#define SR_DATA_FORMATS_GRID_PATHS_H

#include <stddef.h>

/* What follows the last slash. */
const char *sr_last_part(const char *path);
/* Of the first `length` bytes of a path, which end in a slash: the length of the group above, with its slash. */
size_t sr_group_above(const char *path, size_t length);

#endif
