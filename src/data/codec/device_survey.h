/* Where blocks and members seem to start in a window of input, and how far the blocks from each start reach. */
#ifndef SR_DATA_CODEC_DEVICE_SURVEY_H
#define SR_DATA_CODEC_DEVICE_SURVEY_H

#include "data/codec/device_input.h"
#include "data/codec/device_job.h"

typedef SR_VECTOR(sr_deflate_span) sr_spans;
typedef SR_VECTOR(uint32_t) sr_bit_list;

/* Starts zeroed. Bits count from the start of the window. */
typedef struct {
    uint64_t moves; /* those of the input when it was made; 0 if there is none */
    uint32_t first; /* bit */
    sr_spans spans; /* by their starts */
    sr_bit_list starts, members;
    sr_device_room scratch, kept;
} sr_survey;

/* From `bit`, which is known to start a block. A bare framing stands for the members of a zip. `job` has the input and
 * the limits of a span. */
bool sr_survey_window(sr_survey *self, const sr_device_input *input, sr_framing framing, uint32_t bit,
                      sr_inflate_job job, sr_error *error);
/* The same where the caller has listed `members`, in order, and at least one. */
bool sr_survey_members(sr_survey *self, sr_input_queue *device, sr_inflate_job job, sr_error *error);
/* The span of sound blocks from just this bit on, or NULL. */
const sr_deflate_span *sr_span_from(const sr_survey *self, uint32_t bit);
/* The first block of the first member at or after a bit, or SR_NO_BIT. It is a guess. */
uint32_t sr_member_after(const sr_survey *self, uint32_t bit);
void sr_survey_free(sr_survey *self, sr_input_queue *device);

#endif
