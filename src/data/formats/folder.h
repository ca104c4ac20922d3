/* A folder as an input. It is a source with no bytes, whose name is its path. */
#ifndef SR_DATA_FORMATS_FOLDER_H
#define SR_DATA_FORMATS_FOLDER_H

#include "data/array/store.h"

/* As sr_source_of_path, but the path may be a folder's. */
sr_source *sr_source_of_input(const char *path, sr_error *error);
bool sr_source_is_folder(const sr_source *source);

/* A new string: "FOLDER/NAME". */
char *sr_path_in(const char *folder, const char *name, sr_error *error);
/* Whether `name` leads, through any links, to something in the folder. */
bool sr_folder_has(const char *folder, const char *name);
/* How many of its entries that are not hidden match the glob. `last`, if set, has room for a name and gets one. */
size_t sr_folder_matches(const char *folder, const char *glob, char *last);

#endif
