#include "data/codec/device_members.h"

#include "base/tuning.h"
#include "data/codec/device_spans.h"

typedef struct {
    sr_piece_decoder base;
    sr_survey survey;
    sr_span_launch launch;
} member_inflater;

/* Any place will do for one whose header is not sound, since its chain is never followed. */
static bool list_first_blocks(sr_survey *survey, const sr_piece_batch *batch, sr_error *error) {
    if (!SR_RESERVE(&survey->members, batch->count, error))
        return false;
    survey->members.count = batch->count;
    for (uint32_t i = 0; i < batch->count; i++) {
        sr_device_piece *member = &batch->pieces[i];
        sr_member_header header =
            sr_parse_member_header(batch->codec->framing, batch->host + member->first, member->size);
        member->is_decoded = header.status == SR_HEADER_WHOLE && header.size + SR_MOST_TRAILER < member->size;
        survey->members.at[i] = 8 * (member->first + (member->is_decoded ? (uint32_t)header.size : 0));
    }
    return true;
}

static uint32_t trailer_of(const sr_piece_batch *batch, const sr_device_piece *member) {
    return member->first + member->size - (uint32_t)sr_trailer_size(batch->codec->framing);
}

static uint32_t chained_size(const sr_span_launch *launch) {
    return launch->sums.count ? launch->sums.at[launch->sums.count - 1].end : 0;
}

/* Its spans must lead just to its trailer, and give just its size. */
static bool chain_member(member_inflater *self, const sr_piece_batch *batch, uint32_t number, sr_error *error) {
    sr_device_piece *member = &batch->pieces[number];
    sr_span_launch *launch = &self->launch;
    size_t chained = launch->chain.count;
    uint32_t bit = self->survey.members.at[number], size = 0;
    bool ended = false;
    member->place = chained_size(launch);
    for (const sr_deflate_span *span; member->is_decoded && !ended && bit / 8 < trailer_of(batch, member) &&
                                      (span = sr_span_from(&self->survey, bit)) &&
                                      span->size <= member->decoded_size - size;) {
        if (!sr_chain_span(launch, &self->survey, span, member->place + size, (int32_t)member->place, error))
            return false;
        size += span->size;
        bit = span->end;
        ended = span->is_last;
    }
    member->is_decoded = ended && size == member->decoded_size && sr_divide_up(bit, 8) == trailer_of(batch, member);
    if (!member->is_decoded)
        launch->chain.count = chained;
    return !member->is_decoded || SR_PUSH(&launch->sums, ((sr_member_sums){.end = member->place + size}), error);
}

/* Those that were not chained get the rooms after the others'. */
static void check_trailers(const sr_span_launch *launch, const sr_piece_batch *batch, uint32_t end) {
    size_t number = 0;
    for (sr_device_piece *member = batch->pieces; member < batch->pieces + batch->count; member++) {
        if (!member->is_decoded) {
            member->place = end;
            end += member->decoded_size;
            continue;
        }
        sr_checksum found = sr_launched_checksum(launch, number++, batch->codec->framing);
        member->is_decoded = !launch->too_far &&
                             !sr_check_trailer(batch->codec->framing, batch->host + trailer_of(batch, member), found);
    }
}

static bool inflate_members(member_inflater *self, const sr_piece_batch *batch, sr_error *error) {
    sr_input_queue *device = self->base.device;
    const sr_device_piece *last = &batch->pieces[batch->count - 1];
    sr_span_launch *launch = &self->launch;
    sr_inflate_job job = {.input = batch->device,
                          .size = last->first + last->size,
                          .most_span_bits = 8 * SR_MOST_SPAN,
                          .wants_adler = batch->codec->framing == SR_FRAMING_ZLIB};
    size_t room = sr_round_up(sr_batch_decoded_size(batch), 16);
    for (uint32_t i = 0; i < batch->count; i++)
        job.most_span_size = (uint32_t)sr_max(job.most_span_size, batch->pieces[i].decoded_size);
    if (!sr_device_reserve(device, &launch->output, room, room, error) ||
        !list_first_blocks(&self->survey, batch, error) || !sr_survey_members(&self->survey, device, job, error))
        return false;
    launch->chain.count = launch->sums.count = 0;
    for (uint32_t i = 0; i < batch->count; i++)
        if (!chain_member(self, batch, i, error))
            return false;
    uint32_t end = chained_size(launch);
    if (end && !sr_launch_spans(launch, device, &self->survey, job, NULL, 0, error))
        return false;
    check_trailers(launch, batch, end);
    return true;
}

static uint8_t *decode(sr_piece_decoder *decoder, const sr_piece_batch *batch, sr_error *error) {
    member_inflater *self = (member_inflater *)decoder;
    return inflate_members(self, batch, error) ? self->launch.output.at : NULL;
}

static void close_inflater(sr_piece_decoder *decoder) {
    member_inflater *self = (member_inflater *)decoder;
    sr_survey_free(&self->survey, decoder->device);
    sr_span_launch_free(&self->launch, decoder->device);
    free(self);
}

sr_piece_decoder *sr_open_device_members(sr_input_queue *device, sr_error *error) {
    member_inflater *self = sr_new(1, sizeof *self, error);
    if (!self)
        return NULL;
    self->base = (sr_piece_decoder){decode, close_inflater, device};
    return &self->base;
}
