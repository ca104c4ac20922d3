/* A stream of decompressed bytes. */
#ifndef SR_INPUT_UNPACK_H
#define SR_INPUT_UNPACK_H

#include "input/codec.h"
#include "input/source.h"

/* Decodes the bytes of the source's parent from `start` up to `end`, which may be SR_UNKNOWN. */
sr_stream *sr_unpack(sr_source *source, const sr_codec *codec, uint64_t start, uint64_t end, sr_error *error);

#endif
