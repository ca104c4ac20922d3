/* A stream of decompressed bytes. */
#ifndef SR_DATA_CODEC_DECODER_H
#define SR_DATA_CODEC_DECODER_H

#include "data/codec/codec.h"
#include "data/io/stream_source.h"

/* Decodes the bytes of the source's parent from `start` up to `end`, which may be SR_UNKNOWN. */
sr_stream *sr_unpack(sr_source *source, const sr_codec *codec, uint64_t start, uint64_t end, sr_error *error);

/* As sr_source_read. */
typedef bool sr_byte_reader(void *context, uint64_t offset, void *to, size_t size, size_t *got, sr_error *error);
/* The same up to the parent's end, and not for deflate, where `read` gives the parent's bytes. It asks in order. */
sr_stream *sr_unpack_from(sr_source *source, const sr_codec *codec, uint64_t start, sr_byte_reader *read, void *context,
                          sr_error *error);

#endif
