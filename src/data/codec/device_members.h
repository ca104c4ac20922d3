/* Inflates many members of one decoded size on a device, in one launch. Their places in the input are known. */
#ifndef SR_DATA_CODEC_DEVICE_MEMBERS_H
#define SR_DATA_CODEC_DEVICE_MEMBERS_H

#include "data/codec/device_spans.h"

typedef struct {
    uint32_t first, size; /* bytes of the input, with header and trailer */
    uint32_t place;       /* of its room in the output */
    bool is_inflated;     /* if not, the caller must ask zlib, and fill that room */
} sr_device_member;

typedef struct {
    sr_framing framing;
    const uint8_t *host, *device; /* the same input; SR_INPUT_PADDING follows the latter */
    sr_device_member *members;    /* in its order, and at least one */
    uint32_t count, decoded_size;
} sr_member_batch;

/* Starts zeroed. */
typedef struct {
    sr_survey survey;
    sr_span_launch launch; /* it has the output */
} sr_member_inflater;

bool sr_inflate_members(sr_member_inflater *self, sr_decode_device *device, const sr_member_batch *batch,
                        sr_error *error);
void sr_member_inflater_free(sr_member_inflater *self, sr_decode_device *device);

#endif
