/* A stream of zstd frames that is decoded on a device. */
#ifndef SR_DATA_CODEC_LZ_ZSTD_STREAM_H
#define SR_DATA_CODEC_LZ_ZSTD_STREAM_H

#include "data/codec/device_codec.h"

sr_stream *sr_unzstd_on_device(sr_source *source, const sr_codec *codec, sr_error *error);

#endif
