/* Streams that are inflated on a device. */
#ifndef SR_DATA_CODEC_DEVICE_STREAM_H
#define SR_DATA_CODEC_DEVICE_STREAM_H

#include "data/codec/device_codec.h"

/* All of the parent, as gzip members or zlib streams. */
sr_stream *sr_inflate_on_device(sr_source *source, const sr_codec *codec, sr_error *error);
/* The member of a zip that lies in the parent from `start` to `end`. Its CRC is left in *crc when it ends. */
sr_stream *sr_unzip_on_device(sr_source *source, uint64_t start, uint64_t end, uint32_t *crc, sr_error *error);

#endif
