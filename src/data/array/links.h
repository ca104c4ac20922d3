/* Other paths to a file's arrays and groups. They serve to pick an array, which is still listed only once. */
#ifndef SR_DATA_ARRAY_LINKS_H
#define SR_DATA_ARRAY_LINKS_H

#include "base/vector.h"

enum { SR_MOST_PATH_BYTES = 4096 };

/* Starts zeroed. A file is known by the place of its first array in the store. */
typedef struct {
    SR_VECTOR(struct sr_link) list;
    bool is_sorted;
    char followed[SR_MOST_PATH_BYTES];
} sr_links;

/* A `path` that ends in a dot stands for the fields of a compound. The empty target is the root. */
bool sr_links_add(sr_links *links, size_t file, const char *path, const char *target, sr_error *error);
/* Where `name` leads, which is good until the next call; or `name` itself, if it has no link or its links loop. */
const char *sr_links_follow(sr_links *links, size_t file, const char *name);
void sr_links_free(sr_links *links);

#endif
