#include "data/codec/device_decoder.h"

#include "base/tuning.h"
#include "data/codec/device_spans.h"
#include "data/codec/zlib_inflater.h"

enum { LEAST_WINDOW = 4 * SR_HISTORY };
_Static_assert((int)SR_HISTORY == (int)SR_DEFLATE_WINDOW, "the kernels know no other");

/* Decoded bytes of one member. */
typedef struct {
    uint64_t start, end; /* bytes of input: the member's first, if it starts here, and the one after, if it ends here */
    uint32_t place;
    sr_checksum checksum;
} segment;

struct sr_device_decoder {
    sr_input_queue *device;
    const sr_codec *codec;
    const char *name;
    sr_device_input input;
    sr_survey survey;
    uint32_t most_output;

    /* Where decoding goes on, after the last segment. */
    uint64_t bit;
    uint8_t history[SR_HISTORY];
    size_t history_size;
    sr_zlib_inflater *zlib;
    bool in_zlib;
    uint64_t zlib_until; /* the first byte of input at which the device may take over */

    sr_span_launch spans;
    sr_bytes host_output;

    SR_VECTOR(segment) segments;
    bool on_host; /* their bytes are */
    size_t next;  /* the one that is being read */
    uint64_t handed;
    sr_checksum checksum; /* of the member, before that segment */
};

static sr_framing summing(const sr_device_decoder *self) {
    return self->codec->framing == SR_FRAMING_ZLIB ? SR_FRAMING_ZLIB : SR_FRAMING_GZIP;
}

static uint32_t window_bit(const sr_device_decoder *self) {
    return (uint32_t)(self->bit - 8 * sr_window_origin(&self->input));
}

static sr_inflate_job job_of(const sr_device_decoder *self) {
    return (sr_inflate_job){.input = self->input.present.device,
                            .size = (uint32_t)self->input.present.end,
                            .most_span_bits = (uint32_t)(8 * self->input.margin),
                            .most_span_size = self->most_output,
                            .wants_adler = summing(self) == SR_FRAMING_ZLIB};
}

static bool is_surveyed(const sr_device_decoder *self) {
    return self->survey.moves == self->input.moves && self->survey.first <= window_bit(self);
}

/* Lists the spans of a launch, and a segment for each member among them. */
static bool chain_spans(sr_device_decoder *self, sr_error *error) {
    uint64_t origin = sr_window_origin(&self->input);
    uint32_t bit = window_bit(self), place = 0;
    int32_t floor = -(int32_t)self->history_size;
    sr_spans *chain = &self->spans.chain;
    chain->count = 0;
    for (const sr_deflate_span *found;
         (found = sr_span_from(&self->survey, bit)) && found->size <= self->most_output - place;) {
        bool is_first = chain->count == 0, starts = !is_first && chain->at[chain->count - 1].is_last;
        floor = starts ? (int32_t)place : floor;
        if ((is_first || starts) &&
            !SR_PUSH(&self->segments, ((segment){starts ? origin + bit / 8 : SR_UNKNOWN, .place = place}), error))
            return false;
        if (!sr_chain_span(&self->spans, &self->survey, found, place, floor, error))
            return false;
        segment *last = &self->segments.at[self->segments.count - 1];
        last->checksum.size += found->size;
        last->end = found->is_last ? origin + sr_divide_up(found->end, 8) : SR_UNKNOWN;
        place += found->size;
        bit = found->is_last ? sr_member_after(&self->survey, found->end) : found->end;
    }
    return true;
}

static bool keep_history(sr_device_decoder *self, sr_error *error) {
    const segment *last = &self->segments.at[self->segments.count - 1];
    size_t fresh = sr_min(last->checksum.size, SR_HISTORY);
    size_t kept = self->segments.count == 1 ? sr_min(self->history_size, SR_HISTORY - fresh) : 0;
    memmove(self->history, self->history + self->history_size - kept, kept);
    self->history_size = kept + fresh;
    const uint8_t *end = (uint8_t *)self->spans.output.at + last->place + last->checksum.size;
    return self->device->copy(self->device, self->history + kept, end - fresh, fresh, SR_TO_HOST, error);
}

static bool launch(sr_device_decoder *self, sr_error *error) {
    sr_span_launch *spans = &self->spans;
    segment *segments = self->segments.at;
    spans->sums.count = 0;
    for (const segment *own = segments; own < segments + self->segments.count; own++)
        if (!SR_PUSH(&spans->sums, ((sr_member_sums){.end = own->place + (uint32_t)own->checksum.size}), error))
            return false;
    if (!sr_launch_spans(spans, self->device, &self->survey, job_of(self), self->history, self->history_size, error))
        return false;
    if (spans->too_far) {
        self->segments.count = 0;
        return true;
    }
    for (size_t i = 0; i < self->segments.count; i++)
        segments[i].checksum = sr_launched_checksum(spans, i, summing(self));
    self->on_host = false;
    self->bit = 8 * sr_window_origin(&self->input) + spans->chain.at[spans->chain.count - 1].end;
    return keep_history(self, error);
}

/* Leaves no segment if the device cannot go on from here. */
static bool decode_on_device(sr_device_decoder *self, sr_error *error) {
    if (!sr_device_input_reach(&self->input, self->bit / 8, self->input.margin, error))
        return false;
    size_t left;
    sr_window_bytes(&self->input, self->bit / 8, &left);
    if (left == 0)
        return true;
    if (!is_surveyed(self) &&
        !sr_survey_window(&self->survey, &self->input, self->codec->framing, window_bit(self), job_of(self), error))
        return false;
    return chain_spans(self, error) && (self->spans.chain.count == 0 || launch(self, error));
}

static bool step_zlib(sr_device_decoder *self, sr_flow *flow, sr_block_boundary *boundary, sr_error *error) {
    uint64_t offset = sr_zlib_offset(self->zlib);
    if (!sr_device_input_reach(&self->input, offset, 1, error))
        return false;
    flow->from = sr_window_bytes(&self->input, offset, &flow->size);
    return sr_zlib_advance(self->zlib, flow, boundary, self->codec, self->name, error);
}

/* At a block's start. A window that has not been surveyed is worth a try. */
static bool device_takes_over(const sr_device_decoder *self) {
    return self->bit / 8 >= self->zlib_until && (!is_surveyed(self) || sr_span_from(&self->survey, window_bit(self)));
}

static bool decode_with_zlib(sr_device_decoder *self, sr_error *error) {
    if (!self->in_zlib) {
        self->in_zlib = true;
        if (!sr_zlib_start(self->zlib, self->bit, self->history, self->history_size))
            return SR_FAIL(error, "%s: out of memory for zlib", self->name);
    }
    if (!sr_bytes_reserve(&self->host_output, SR_ZLIB_STRETCH, error))
        return false;
    sr_flow flow = {.to = (uint8_t *)self->host_output.data, .room = SR_ZLIB_STRETCH};
    sr_block_boundary boundary = {0};
    while (self->in_zlib && flow.room) {
        if (!step_zlib(self, &flow, &boundary, error))
            return false;
        if (boundary.reached) {
            self->bit = boundary.bit;
            /* The byte that it ends in must still be in the window, as a pipe cannot give it again. */
            bool is_held = self->bit / 8 - sr_window_origin(&self->input) >= self->input.present.first;
            self->in_zlib = !boundary.was_last && !(is_held && device_takes_over(self));
        }
    }
    if (!self->in_zlib)
        self->history_size = sr_zlib_window(self->zlib, self->history);
    segment made = {SR_UNKNOWN, boundary.was_last ? sr_zlib_offset(self->zlib) : SR_UNKNOWN, 0,
                    sr_checksum_of(summing(self), self->host_output.data, SR_ZLIB_STRETCH - flow.room)};
    self->on_host = true;
    return SR_PUSH(&self->segments, made, error);
}

static bool decode_more(sr_device_decoder *self, sr_error *error) {
    self->segments.count = self->next = 0;
    if (!self->in_zlib && self->bit / 8 >= self->zlib_until) {
        if (!decode_on_device(self, error))
            return false;
        self->zlib_until = self->segments.count ? 0 : self->bit / 8 + SR_ZLIB_STRETCH;
    }
    return self->segments.count || decode_with_zlib(self, error);
}

static bool hand_out(sr_device_decoder *self, sr_target to, size_t size, sr_error *error) {
    sr_input_queue *device = self->device;
    uint64_t place = self->segments.at[self->next].place + self->handed;
    self->handed += size;
    if (!to.at)
        return true;
    if (!self->on_host)
        return device->copy(device, to.at, (char *)self->spans.output.at + place, size,
                            to.on_device ? SR_ON_DEVICE : SR_TO_HOST, error);
    if (to.on_device)
        return device->copy(device, to.at, self->host_output.data + place, size, SR_TO_DEVICE, error);
    memcpy(to.at, self->host_output.data + place, size);
    return true;
}

bool sr_device_decoder_read(sr_device_decoder *self, sr_target to, size_t size, size_t *got, sr_error *error) {
    for (;; self->next++, self->handed = 0) {
        if (self->next == self->segments.count && !decode_more(self, error)) {
            self->segments.count = self->next = 0;
            return false;
        }
        const segment *own = &self->segments.at[self->next];
        *got = sr_min(size, own->checksum.size - self->handed);
        if (*got || own->end != SR_UNKNOWN)
            return *got == 0 || hand_out(self, to, *got, error);
        self->checksum = sr_checksum_join(summing(self), self->checksum, own->checksum);
    }
}

uint64_t sr_device_decoder_end(const sr_device_decoder *self, sr_checksum *checksum) {
    const segment *own = &self->segments.at[self->next];
    *checksum = sr_checksum_join(summing(self), self->checksum, own->checksum);
    return own->end;
}

void sr_device_decoder_start(sr_device_decoder *self, uint64_t offset) {
    self->checksum = sr_checksum_of(summing(self), NULL, 0);
    self->handed = 0;
    while (self->next < self->segments.count && self->segments.at[self->next].start != offset)
        self->next++;
    if (self->next < self->segments.count)
        return;
    self->zlib_until = self->bit / 8 <= offset ? self->zlib_until : 0;
    self->bit = 8 * offset;
    self->history_size = 0;
    self->in_zlib = false;
}

sr_device_input *sr_device_decoder_input(sr_device_decoder *self) {
    return &self->input;
}

static void free_decoder(void *decoder) {
    sr_device_decoder *self = decoder;
    sr_input_queue *device = self->device;
    sr_device_input_free(&self->input);
    sr_survey_free(&self->survey, device);
    sr_zlib_free(self->zlib);
    sr_span_launch_free(&self->spans, device);
    SR_FREE(&self->segments);
    sr_bytes_free(&self->host_output);
    free(self);
}

/* Two windows lie on either side, and a byte of output takes three. */
static sr_device_decoder *new_decoder(sr_input_queue *device, sr_error *error) {
    sr_device_decoder *self = sr_new(1, sizeof *self, error);
    if (!self)
        return NULL;
    size_t window = sr_min(SR_MOST_WINDOW, sr_max(LEAST_WINDOW, device->memory / 20));
    self->device = device;
    self->input =
        (sr_device_input){.device = device, .margin = sr_min(SR_MOST_SPAN, window / 64 * 16), .most_bytes = window};
    self->most_output = (uint32_t)sr_min(SR_MOST_INFLATED, sr_max(LEAST_WINDOW, device->memory / 4));
    if ((self->zlib = sr_zlib_new()))
        return self;
    sr_out_of_memory(error, SR_HISTORY);
    free(self);
    return NULL;
}

sr_device_decoder *sr_device_decoder_open(sr_source *source, const sr_codec *codec, sr_error *error) {
    sr_input_queue *device = source->device;
    if (!sr_source_resume(source->parent, error))
        return NULL;
    sr_device_decoder *self = sr_take_idle(sr_unit_named(device, SR_INFLATE_UNIT));
    if (!self && !(self = new_decoder(device, error)))
        return NULL;
    if (self->input.source != source->parent)
        self->segments.count = self->next = self->zlib_until = 0;
    sr_device_input_attach(&self->input, source->parent);
    self->codec = codec;
    self->name = source->name;
    return self;
}

void sr_device_decoder_close(sr_device_decoder *self) {
    sr_device_input_wait(&self->input);
    sr_leave_idle(sr_unit_named(self->device, SR_INFLATE_UNIT), self, free_decoder);
}
