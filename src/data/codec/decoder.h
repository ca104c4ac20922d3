/* A stream of decompressed bytes. */
#ifndef SR_DATA_CODEC_DECODER_H
#define SR_DATA_CODEC_DECODER_H

#include "data/codec/codec.h"
#include "data/io/stream_source.h"

/* Decodes the bytes of the source's parent from `start` up to `end`, which may be SR_UNKNOWN. */
sr_stream *sr_unpack(sr_source *source, const sr_codec *codec, uint64_t start, uint64_t end, sr_error *error);

#endif
