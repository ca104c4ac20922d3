/* The files of a Zarr store. Symbolic links in it are never followed, since they could lead anywhere. */
#ifndef SR_DATA_FORMATS_GRID_ZARR_FOLDER_H
#define SR_DATA_FORMATS_GRID_ZARR_FOLDER_H

#include <cjson/cJSON.h>

#include "base/error.h"
#include "core/exact/number.h"

/* Opens the regular file at a path below a folder. *fd is -1 if there is none. */
bool sr_zarr_open_file(int folder, const char *path, int *fd, uint64_t *size, sr_error *error);
/* Opens a folder below the store's own, which `path` names if it is empty. -1 after an error. */
int sr_zarr_open_folder(const char *store, const char *path, sr_error *error);
/* Reads all `size` bytes. */
bool sr_zarr_read(int fd, uint64_t offset, void *to, uint64_t size, sr_error *error);

/* *json is NULL if there is no such file. It may have Python's NaN and Infinity. */
bool sr_zarr_load(int folder, const char *name, cJSON **json, sr_error *error);
/* Its numbers are read with these, which keep integers exact. Each gives false or NULL for anything else. */
bool sr_json_number(const cJSON *item, sr_number *number, bool *is_float);
const char *sr_json_text(const cJSON *item);

static inline const cJSON *sr_json_get(const cJSON *object, const char *key) {
    return cJSON_IsObject(object) ? cJSON_GetObjectItemCaseSensitive(object, key) : NULL;
}

#endif
