/* A buffered output. A regular file is written beside its place, and takes it only when it is whole. */
#ifndef SR_QUERY_OUTPUT_FILE_H
#define SR_QUERY_OUTPUT_FILE_H

#include "base/memory.h"

typedef struct sr_file sr_file;

/* NULL or "-" is standard output. `path` must outlive the file. */
sr_file *sr_file_open(const char *path, sr_error *error);
/* Makes it a gzip file. Only before the first write. */
bool sr_file_compress(sr_file *file, sr_error *error);
/* For messages. */
const char *sr_file_name(const sr_file *file);
bool sr_file_is_terminal(const sr_file *file);

bool sr_file_write(sr_file *file, const void *data, size_t size, sr_error *error);
bool sr_file_print(sr_file *file, sr_error *error, const char *format, ...) SR_PRINTF(3, 4);
bool sr_file_flush(sr_file *file, sr_error *error);
/* The bytes written so far, before any compression. */
uint64_t sr_file_size(const sr_file *file);
/* Whether bytes that were written can be written over. */
bool sr_file_can_patch(const sr_file *file);
bool sr_file_patch(sr_file *file, uint64_t offset, const void *data, size_t size, sr_error *error);

bool sr_file_commit(sr_file *file, sr_error *error);
/* Without a commit, the old file stays. */
void sr_file_close(sr_file *file);

/* Says that the next file to be opened gets the same bytes as the last one, which is still open. Both may then be
 * written in turn, and a pipe, a terminal or a descriptor gets each byte once. */
void sr_rerun_output(void);
/* Whether any byte has left a file's buffer. Until then, a second run may write other bytes. */
bool sr_output_has_begun(void);

/* `hook` is called before each write to a terminal, so that a status line can make way. */
void sr_before_terminal(void (*hook)(void));

#endif
