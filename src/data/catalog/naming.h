/* Listing a file's arrays under the names that the command knows them by: --rename, and the pick of a whole group. */
#ifndef SR_DATA_CATALOG_NAMING_H
#define SR_DATA_CATALOG_NAMING_H

#include "data/catalog/listing.h"
#include "data/catalog/renames.h"

/* Fills the listing's contents. The request's callbacks see the new names too. `renames` and `pick` may be NULL.
 *
 * If the pick is the name of no array, but the start of some names up to a dot or a slash, the listing is cut down to
 * those arrays, which lose that start, and it gets `is_group`. The rules apply after that. */
bool sr_list_named(sr_listing *listing, sr_source *file, const sr_list_request *request, sr_renames *renames,
                   const char *pick, sr_error *error);

#endif
