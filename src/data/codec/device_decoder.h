/* Inflates the members of one input on a device. A launch chains spans from a known start, and runs on into the members
 * that seem to follow. zlib takes over wherever the chain breaks, and so is the only judge of damage. */
#ifndef SR_DATA_CODEC_DEVICE_DECODER_H
#define SR_DATA_CODEC_DEVICE_DECODER_H

#include "data/codec/device_input.h"
#include "data/codec/framing.h"
#include "data/io/stream_source.h"

typedef struct sr_device_decoder sr_device_decoder;

/* Of the parent of `source`, which names it in messages. The checksum of a bare member is CRC-32. */
sr_device_decoder *sr_device_decoder_open(sr_source *source, const sr_codec *codec, sr_error *error);
/* It stays with the device, with its buffers and what it decoded ahead, for the next to be opened. */
void sr_device_decoder_close(sr_device_decoder *self);

/* For what lies between the members. */
sr_device_input *sr_device_decoder_input(sr_device_decoder *self);
/* The next member's first block starts at this byte. */
void sr_device_decoder_start(sr_device_decoder *self, uint64_t offset);
/* Gives no bytes only at the member's end. */
bool sr_device_decoder_read(sr_device_decoder *self, sr_target to, size_t size, size_t *got, sr_error *error);
/* After that: the byte that follows its last block, and its checksum. */
uint64_t sr_device_decoder_end(const sr_device_decoder *self, sr_checksum *checksum);

#endif
