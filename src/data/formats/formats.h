/* The table of formats. */
#ifndef SR_DATA_FORMATS_FORMATS_H
#define SR_DATA_FORMATS_FORMATS_H

#include "data/formats/format.h"

extern const sr_file_format *const sr_formats, *const sr_formats_end;

/* NULL if there is none. */
const sr_file_format *sr_format_named(const char *name);
/* "raw|npy|...". */
typedef struct {
    char text[256];
} sr_format_names;
sr_format_names sr_spell_formats(void);

#endif
