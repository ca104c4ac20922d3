#include "data/formats/grid/paths.h"

#include <string.h>

const char *sr_last_part(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

size_t sr_group_above(const char *path, size_t length) {
    const char *slash = length > 1 ? memrchr(path, '/', length - 1) : NULL;
    return slash ? (size_t)(slash + 1 - path) : 0;
}
