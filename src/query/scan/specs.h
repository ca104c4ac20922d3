/* The spec of each item. Items of one kind share theirs, and so can share a launch. */
#ifndef SR_QUERY_SCAN_SPECS_H
#define SR_QUERY_SCAN_SPECS_H

#include "query/filters.h"

/* Starts zeroed but for the first two. */
typedef struct {
    const sr_request *request;
    sr_missing_lists *lists;
    SR_VECTOR(struct sr_known_spec *) known;
} sr_specs;

sr_dtypes sr_item_dtypes(const sr_item *item);
/* It stays in place until the specs are freed. */
const sr_spec *sr_specs_for(sr_specs *specs, const sr_item *item, sr_error *error);
void sr_specs_free(sr_specs *specs);

#endif
