/* Giving an array another name, once it has been listed. */
#ifndef SR_DATA_ARRAY_RENAME_H
#define SR_DATA_ARRAY_RENAME_H

#include "data/array/array.h"

/* Leaves its title as it is. That must end with the name, which may point into it or into the old name. */
bool sr_array_set_name(sr_array *array, const char *name, sr_error *error);
/* Its title becomes FILE:NAME too. If `file` is NULL, the title keeps what stood before the old name. */
bool sr_array_rename(sr_array *array, const char *file, const char *name, sr_error *error);

#endif
