/* A folder that is no model or store: a container of the array files at any depth in it. */
#ifndef SR_DATA_FORMATS_ARRAY_FOLDER_H
#define SR_DATA_FORMATS_ARRAY_FOLDER_H

#include "data/formats/format.h"

/* True of any folder, so its row comes after the others. */
bool sr_is_array_folder(const char *path);
/* Adds the arrays of each file, in the order of the paths' bytes. An array is named by its file's path less the ending,
 * and then by a slash and its own name if it has one. A folder with just one .safetensors file stands for that file. */
bool sr_array_folder_list(sr_store *store, sr_source *folder, const sr_list_request *request, sr_error *error);

#endif
