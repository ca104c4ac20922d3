/* From a file to its arrays, whatever its format and compression. */
#ifndef SR_DATA_FORMATS_CONTENTS_H
#define SR_DATA_FORMATS_CONTENTS_H

#include "data/formats/format.h"

/* Arrays `first` to `end` - 1 of a store. Those that the file adds after them cannot be chosen. */
typedef struct {
    const char *file; /* for messages */
    const sr_file_format *format;
    size_t first, end;
} sr_contents;

/* The request has no storage for an operand's own file, to which the layout and the flags for formats do not apply. A
 * NULL file stands for the layout alone. */
bool sr_contents_list(sr_contents *contents, sr_store *store, sr_source *file, const sr_list_request *request,
                      sr_error *error);
/* Gives up what is open, once the arrays have been looked at. */
void sr_contents_suspend(const sr_contents *contents, const sr_store *store);

#endif
