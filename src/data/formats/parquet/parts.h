/* The files of a table that is a folder, as Spark and Hive leave one. */
#ifndef SR_DATA_FORMATS_PARQUET_PARTS_H
#define SR_DATA_FORMATS_PARQUET_PARTS_H

#include "base/vector.h"

/* Paths, in the order of their bytes. Starts zeroed. */
typedef SR_VECTOR(char *) sr_part_paths;

/* Whether one of the first files in it is named as Parquet or starts so, or it is a kind of table that is refused. */
bool sr_is_parquet_folder(const char *folder);
bool sr_find_parts(const char *folder, sr_part_paths *paths, sr_error *error);
void sr_part_paths_free(sr_part_paths *paths);

#endif
