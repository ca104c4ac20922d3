/* How a codec is decoded on a device: a whole input as a stream, or many pieces of known sizes in one launch. */
#ifndef SR_DATA_CODEC_DEVICE_CODEC_H
#define SR_DATA_CODEC_DEVICE_CODEC_H

#include "core/device/input_queue.h"
#include "data/codec/codec.h"
#include "data/io/stream_source.h"

enum { SR_INPUT_PADDING = 256 }; /* readable bytes after the input on a device, of any value */

typedef struct {
    uint32_t first, size; /* bytes of the input */
    uint32_t decoded_size;
    uint32_t place;  /* of its room in the output */
    bool is_decoded; /* if not, the caller must decode it on the host, and fill that room */
} sr_device_piece;

typedef struct {
    const sr_codec *codec;
    const uint8_t *host, *device; /* the same input; SR_INPUT_PADDING follows the latter */
    sr_device_piece *pieces;      /* in its order, and at least one */
    uint32_t count;
} sr_piece_batch;

static inline uint32_t sr_batch_decoded_size(const sr_piece_batch *batch) {
    uint32_t size = 0;
    for (uint32_t i = 0; i < batch->count; i++)
        size += batch->pieces[i].decoded_size;
    return size;
}

/* The start of each codec's own struct. */
typedef struct sr_piece_decoder sr_piece_decoder;
struct sr_piece_decoder {
    /* Gives the output, in the device's memory and good until the next call; or NULL. Damage is no failure: it leaves
     * a piece to the host, which alone judges it. */
    uint8_t *(*decode)(sr_piece_decoder *self, const sr_piece_batch *batch, sr_error *error);
    void (*close)(sr_piece_decoder *self);
    sr_input_queue *device;
};

struct sr_device_codec {
    /* All of the parent of a source that has a device. */
    sr_stream *(*open_stream)(sr_source *source, const sr_codec *codec, sr_error *error);
    sr_piece_decoder *(*open_pieces)(sr_input_queue *device, sr_error *error);
    uint32_t memory_a_byte; /* of the device's, that a decoded byte of a piece takes at most */
    /* Whether the device can decode a piece at all. NULL stands for any. */
    bool (*takes)(const uint8_t *bytes, size_t size, uint64_t decoded_size);
};

/* As far as its size is known. */
bool sr_is_worth_offloading(const sr_source *source);
/* Whether an offloaded source is. A pipe is looked into for that. */
bool sr_decodes_on_device(sr_source *source);

#endif
