/* Inflates many members of one decoded size on a device, in one launch. Their places in the input are known. */
#ifndef SR_DATA_CODEC_DEVICE_MEMBERS_H
#define SR_DATA_CODEC_DEVICE_MEMBERS_H

#include "data/codec/device_codec.h"

sr_piece_decoder *sr_open_device_members(sr_input_queue *device, sr_error *error);

#endif
