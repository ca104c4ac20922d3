/* The rules of --rename, each written as s/REGEX/TEXT/. */
#ifndef SR_DATA_CATALOG_RENAMES_H
#define SR_DATA_CATALOG_RENAMES_H

#include "base/vector.h"

/* Starts zeroed. */
typedef struct {
    SR_VECTOR(struct sr_rename_rule) rules;
    sr_bytes names[2]; /* each rule reads one and writes the other */
} sr_renames;

/* The text must outlive them. */
bool sr_renames_add(sr_renames *renames, const char *text, sr_error *error);
/* What all rules make of a name, which is good until the next call; or NULL. If none matches, it is `name` itself. */
const char *sr_renamed(sr_renames *renames, const char *name, sr_error *error);
void sr_renames_free(sr_renames *renames);

#endif
