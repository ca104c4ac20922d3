/* The owner of arrays and sources. */
#ifndef SR_DATA_ARRAY_STORE_H
#define SR_DATA_ARRAY_STORE_H

#include "data/array/array.h"
#include "data/array/links.h"
#include "data/io/spool.h"

typedef SR_VECTOR(sr_array *) sr_arrays;

/* Starts zeroed. */
typedef struct {
    sr_arrays arrays; /* oldest first */
    sr_sources sources;
    sr_links links;
    SR_VECTOR(void *) owned;
    uint64_t bytes, most_bytes; /* the latter, if set, is what --memory allows */
    bool has_late_labels;       /* some of its texts are numbered only as they are read */
    bool was_misled;            /* reading failed only because a table's metadata was taken at its word */
} sr_store;

/* Counts memory that describes the arrays of `file` against --memory. A new array counts by itself. */
bool sr_store_charge(sr_store *store, uint64_t bytes, const char *file, sr_error *error);

/* As sr_new, but the store frees it. */
void *sr_store_new(sr_store *store, size_t count, size_t size, sr_error *error);
/* A copy of the text, which the store frees. */
char *sr_store_text(sr_store *store, const char *text, sr_error *error);

/* Takes a new source, or frees it and gives NULL. NULL passes through. */
sr_source *sr_store_keep(sr_store *store, sr_source *source, sr_error *error);
/* An array of `source`, which may be NULL, in the file called `file`. `name` may be NULL. The rest of it is zero. */
sr_array *sr_store_new_array(sr_store *store, sr_source *source, const char *file, const char *name, sr_error *error);
/* An array with the name, title, type and missing value of `model`, but no shape and no elements. */
sr_array *sr_store_new_like(sr_store *store, const sr_array *model, sr_error *error);
/* A dense array of what has been written to a spool, which it leaves empty. */
sr_array *sr_store_spooled(sr_store *store, const char *title, sr_dtype dtype, const sr_shape *shape, sr_spool *spool,
                           sr_error *error);
void sr_store_free(sr_store *store);

static inline size_t sr_store_count(const sr_store *store) {
    return store->arrays.count;
}

static inline sr_array *sr_store_array(const sr_store *store, size_t index) {
    return store->arrays.at[index];
}

#endif
