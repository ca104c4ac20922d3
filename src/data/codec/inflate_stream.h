/* Deflate, in any framing and any number of members, inflated on all threads with no index. */
#ifndef SR_DATA_CODEC_INFLATE_STREAM_H
#define SR_DATA_CODEC_INFLATE_STREAM_H

#include "data/codec/codec.h"
#include "data/io/stream_source.h"

/* sr_unpack, for a codec with a framing. */
sr_stream *sr_inflate_stream(sr_source *source, const sr_codec *codec, uint64_t start, uint64_t end, sr_error *error);

#endif
