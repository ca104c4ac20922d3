/* One launch that decodes measured spans on a device. */
#ifndef SR_DATA_CODEC_DEVICE_SPANS_H
#define SR_DATA_CODEC_DEVICE_SPANS_H

#include "data/codec/device_survey.h"
#include "data/codec/framing.h"

/* Starts zeroed. The caller lists the spans, and the end of each member among them. */
typedef struct {
    sr_spans chain;
    SR_VECTOR(sr_member_sums) sums;
    sr_device_room lists, symbols, output;
    bool too_far; /* a match reached before its member, so the output is worth nothing */
} sr_span_launch;

/* Adds a span of the survey to the chain, with its bytes at `place`; once for each of its writers. */
bool sr_chain_span(sr_span_launch *self, const sr_survey *survey, const sr_deflate_span *span, uint32_t place,
                   int32_t floor, sr_error *error);
/* `job` is the one that the spans were measured with. `history` has the bytes before the first. */
bool sr_launch_spans(sr_span_launch *self, sr_input_queue *device, const sr_survey *survey, sr_inflate_job job,
                     const uint8_t *history, size_t history_size, sr_error *error);
/* Of the launch's bytes of a member. */
sr_checksum sr_launched_checksum(const sr_span_launch *self, size_t member, sr_framing framing);
void sr_span_launch_free(sr_span_launch *self, sr_input_queue *device);

#endif
