/* A buffered output. A regular file is written beside its place, and takes it only when it is whole. */
#ifndef SR_OUTPUT_FILE_H
#define SR_OUTPUT_FILE_H

#include "base/memory.h"

typedef struct sr_file sr_file;

/* NULL or "-" is standard output. */
sr_file *sr_file_open(const char *path, sr_error *error);
bool sr_file_is_terminal(const sr_file *file);
bool sr_file_write(sr_file *file, const void *data, size_t size, sr_error *error);
bool sr_file_commit(sr_file *file, sr_error *error);
/* Without a commit, the old file stays. */
void sr_file_close(sr_file *file);

#endif
