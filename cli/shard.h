/* --shard, and what goes with --partial. */
#ifndef CLI_SHARD_H
#define CLI_SHARD_H

#include "options.h"

/* For every command, once the options are parsed. Sets the request's shard from I/N or the scheduler's variables, puts
 * it for %r in the output's path, and refuses what a state cannot hold. */
bool resolve_shard(options *parsed, sr_error *error);

#endif
