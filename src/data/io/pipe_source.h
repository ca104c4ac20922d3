/* A stream from a descriptor that can be read only once. */
#ifndef SR_DATA_IO_PIPE_SOURCE_H
#define SR_DATA_IO_PIPE_SOURCE_H

#include "data/io/source.h"

/* It owns `fd`, unless it fails. */
sr_source *sr_source_of_pipe(const char *name, int fd, sr_error *error);

#endif
