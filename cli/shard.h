/* --shard. */
#ifndef CLI_SHARD_H
#define CLI_SHARD_H

#include "options.h"

/* Sets the request's shard from I/N or the scheduler's variables, and puts it for %r in the paths that are written. */
bool resolve_shard(options *parsed, sr_error *error);

#endif
