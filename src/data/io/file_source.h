/* Sources from paths. A regular file is read in any order, and is closed while it is suspended. */
#ifndef SR_DATA_IO_FILE_SOURCE_H
#define SR_DATA_IO_FILE_SOURCE_H

#include "data/io/source.h"

/* "-" is standard input. What is no regular file becomes a pipe. */
sr_source *sr_source_of_path(const char *path, sr_error *error);
/* If it is a regular file: the byte of the file at which the source starts. Otherwise SR_UNKNOWN. */
uint64_t sr_file_source_start(const sr_source *source);
/* Whether it is a regular file that can be opened again by its name. */
bool sr_source_reopens(const sr_source *source);

static inline bool sr_source_is_file(const sr_source *source) {
    return sr_file_source_start(source) != SR_UNKNOWN;
}
/* After reading, fails if any file among them has got shorter. A map shows that only for whole pages: the rest of the
 * last one reads as zeros. */
bool sr_check_files(const sr_sources *sources, sr_error *error);

#endif
