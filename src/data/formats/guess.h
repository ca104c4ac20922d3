/* Tells a file's compression and format: by the flags, else by its content, else by its name. */
#ifndef SR_DATA_FORMATS_GUESS_H
#define SR_DATA_FORMATS_GUESS_H

#include "data/formats/format.h"

/* The format that a name promises, or NULL. */
const sr_file_format *sr_format_by_ending(const char *name);
/* Gives the source of the format's own bytes. */
sr_source *sr_unwrap(sr_store *store, sr_source *file, const sr_list_request *request, const sr_file_format **format,
                     sr_error *error);

#endif
