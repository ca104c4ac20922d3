/* The arrays of one file, found by name, or in a table with a header by number or in another letter case. */
#ifndef SR_DATA_CATALOG_LISTING_H
#define SR_DATA_CATALOG_LISTING_H

#include "data/catalog/names.h"
#include "data/formats/contents.h"

/* Starts zeroed but for `store`. */
typedef struct {
    sr_store *store;
    sr_source *file; /* of an input */
    sr_contents contents;
    bool is_group;   /* it has only the arrays of a group that was picked: see naming.h */
    sr_names arrays; /* with their places in the store; made when first needed */
    bool is_indexed;
    SR_VECTOR(char *) header;
    sr_names columns;  /* of the header, with their numbers */
    sr_names caseless; /* the same, sorted with no regard to letter case */
    /* Columns that a word of each kind means in another letter case, with the word's index. */
    struct {
        sr_names picked, selected, excluded;
    } recased;
} sr_listing;

typedef struct {
    char text[24];
} sr_number_text;

/* From then on, columns have numbers. */
bool sr_listing_see_header(sr_listing *listing, const char *const *names, size_t count, sr_error *error);
/* If `word` is no column's name: that of the column whose number it is, or of the only one from which it differs in
 * letter case alone. If it is the path of a link: that of its target, good until the next call. Otherwise `word`. */
const char *sr_listing_name_for(const sr_listing *listing, const char *word);
/* The number for which that gives the column `name`, or the empty one. */
sr_number_text sr_listing_number_of(const sr_listing *listing, const char *name);

/* The first array that has this name, or is complex and has a part of this name; see sr_names_next. NULL is an error.
 */
const sr_name *sr_listing_look_up(sr_listing *listing, const char *name, sr_error *error);
/* That array, or that part. */
sr_array *sr_listing_find(sr_listing *listing, const char *name, sr_error *error);
void sr_listing_free(sr_listing *listing);

#endif
