/* The device takes blocks for as long as they keep to the format. At the first that does not, or at a frame that is too
 * wide for its memory, the host's decoder takes over for good, from the start of that frame. */
#include "data/codec/lz/zstd_stream.h"

#include "data/codec/decoder.h"
#include "data/codec/lz/checker.h"
#include "data/codec/lz/tuning.h"
#include "data/codec/lz/zstd_listing.h"

/* A byte takes its place of 4 bytes, two outputs, a copy to check and at most a third of a sequence: 31% of the memory.
 */
enum { OUTPUT_PARTS = 40 };

typedef struct {
    sr_device_stream base;
    sr_source *source;
    const sr_codec *codec;
    sr_zstd_listing listing;
    size_t next_block;
    sr_lz_frame frame; /* of the last block that was written */
    sr_checker checker;

    /* One is written while the other is checked. Each starts with the history: the open frame's last bytes. */
    sr_device_room outputs[2];
    const uint8_t *next, *end; /* what is still to be handed out, in the first */
    bool ended;

    sr_stream *on_host;
    uint64_t handed; /* of its bytes, that the device had made already */
    sr_bytes relayed;
} zstd_stream;

static bool await_check(zstd_stream *self, sr_error *error) {
    const sr_checked *wrong;
    return sr_await_check(&self->checker, &wrong, error) &&
           (!wrong || sr_fail_damaged(self->codec, self->source->name, wrong->offset, SR_WRONG_CHECKSUM, error));
}

/* `note` is of the first block that the device has not written. Some versions of libzstd read some blocks that break
 * the format, and others do not, so to refuse one is right too. */
static bool leave_to_host(zstd_stream *self, const sr_block_note *note, bool is_in_frame, sr_error *error) {
    if (!await_check(self, error))
        return false;
    if (!sr_can_read_again(&self->listing, note->frame_offset))
        return sr_fail_damaged(self->codec, self->source->name, note->end, "a block breaks the format", error);
    sr_say(SR_DETAIL, "%s: libzstd takes over from the GPU", self->source->name);
    self->handed = is_in_frame && !note->starts_frame ? self->frame.size : 0;
    self->on_host = sr_unpack_from(self->source, self->codec, note->frame_offset, sr_read_again, &self->listing, error);
    return self->on_host != NULL;
}

static bool keeps_to_frame(const sr_lz_block *block, const sr_block_note *note, uint64_t before) {
    const sr_zstd_frame *frame = &note->frame;
    uint64_t size = (note->starts_frame ? 0 : before) + block->size;
    return !block->is_bad && block->size <= sr_most_block_size(frame) && size <= frame->stated_size &&
           (frame->is_open || frame->stated_size == SR_UNKNOWN || size == frame->stated_size);
}

static bool list_for_check(zstd_stream *self, const sr_block_note *note, uint32_t place, uint32_t end,
                           sr_error *error) {
    sr_checked_list *list = &self->checker.listed;
    if ((note->starts_frame || !list->count) &&
        !SR_PUSH(list, ((sr_checked){.place = place, .starts = note->starts_frame}), error))
        return false;
    sr_checked *last = &list->at[list->count - 1];
    last->end = end;
    last->ends = !note->frame.is_open;
    last->checksum = note->frame.checksum;
    last->offset = note->end;
    return true;
}

/* As many as are sound and make one launch. */
static bool place_blocks(zstd_stream *self, sr_lz_frame *frame, size_t history, sr_error *error) {
    sr_lz_launch *launch = &self->listing.launch;
    const uint64_t most = sr_min(SR_MOST_LZ_OUTPUT, launch->device->memory / OUTPUT_PARTS);
    for (size_t i = self->next_block; i < launch->blocks.count && launch->job.size <= most; i++) {
        const sr_block_note *note = &self->listing.notes.at[i];
        const uint32_t place = launch->job.size;
        if (!keeps_to_frame(&launch->blocks.at[i], note, frame->size))
            break;
        if (note->starts_frame)
            *frame = SR_NEW_FRAME;
        if (!sr_lz_place(launch, i, frame, history, error) ||
            (note->frame.has_checksum && !list_for_check(self, note, place, launch->job.size, error)))
            return false;
    }
    return true;
}

/* Gives where the placed blocks go. The history may still grow, up to the reach. */
static uint8_t *next_output(zstd_stream *self, size_t history, size_t reach, sr_error *error) {
    sr_input_queue *device = self->source->device;
    sr_device_room *room = &self->outputs[1];
    const size_t size = self->listing.launch.job.size;
    if (!sr_device_reserve(device, room, history + size, reach + size + size / 4, error) ||
        (history && !device->copy(device, room->at, self->end - history, history, SR_ON_DEVICE, error)))
        return NULL;
    return (uint8_t *)room->at + history;
}

static bool write_blocks(zstd_stream *self, sr_error *error) {
    sr_lz_launch *launch = &self->listing.launch;
    const sr_block_note *first = &self->listing.notes.at[self->next_block];
    const size_t reach = first->starts_frame ? 0 : sr_zstd_reach(&first->frame),
                 history = sr_min(self->frame.size, reach);
    sr_lz_frame frame = self->frame;
    if (!place_blocks(self, &frame, history, error))
        return false;
    const size_t count = launch->placed.count, size = launch->job.size;
    uint8_t *output = next_output(self, history, reach, error);
    bool is_sound;
    if (!output || !sr_lz_write(launch, output, &is_sound, error))
        return false;
    if (!count || !is_sound)
        return leave_to_host(self, first, true, error);
    sr_device_room written = self->outputs[1];
    self->outputs[1] = self->outputs[0];
    self->outputs[0] = written;
    self->frame = frame;
    self->next_block += count;
    self->next = output;
    self->end = output + size;
    return await_check(self, error) && sr_start_check(&self->checker, output, error);
}

static bool decode_more(zstd_stream *self, sr_error *error) {
    sr_zstd_listing *listing = &self->listing;
    if (self->next_block == listing->notes.count) {
        self->next_block = 0;
        if (!sr_list_zstd_blocks(listing, error))
            return false;
    }
    if (listing->notes.count)
        return write_blocks(self, error);
    const bool is_in_frame = listing->last.frame.is_open;
    if (listing->stop == SR_NOT_TAKEN)
        return leave_to_host(self, &listing->last, is_in_frame, error);
    self->ended = await_check(self, error) &&
                  (listing->stop == SR_WALKED || sr_fail_cut_short(self->codec, self->source->name, error));
    return self->ended;
}

static bool relay(zstd_stream *self, sr_target to, size_t size, size_t *got, sr_error *error) {
    sr_input_queue *device = self->source->device;
    sr_stream *stream = self->on_host;
    if (!sr_bytes_reserve(&self->relayed, SR_RELAYED_BYTES, error))
        return false;
    for (*got = 1; self->handed && *got; self->handed -= *got)
        if (!stream->read(stream, self->relayed.data, sr_min(self->handed, SR_RELAYED_BYTES), got, error))
            return false;
    if (to.at && !to.on_device)
        return stream->read(stream, to.at, size, got, error);
    return stream->read(stream, self->relayed.data, sr_min(size, SR_RELAYED_BYTES), got, error) &&
           (!to.at || device->copy(device, to.at, self->relayed.data, *got, SR_TO_DEVICE, error));
}

static bool deliver(sr_stream *stream, sr_target to, size_t size, size_t *got, sr_error *error) {
    zstd_stream *self = (zstd_stream *)stream;
    sr_input_queue *device = self->source->device;
    while (self->next == self->end && !self->ended && !self->on_host)
        if (!decode_more(self, error))
            return false;
    if (self->on_host)
        return relay(self, to, size, got, error);
    *got = sr_min(size, (size_t)(self->end - self->next));
    if (to.at && !device->copy(device, to.at, self->next, *got, to.on_device ? SR_ON_DEVICE : SR_TO_HOST, error))
        return false;
    if (*got)
        self->next += *got;
    return true;
}

static void close_stream(sr_stream *stream) {
    zstd_stream *self = (zstd_stream *)stream;
    sr_input_queue *device = self->checker.device;
    if (self->on_host)
        self->on_host->close(self->on_host);
    sr_checker_free(&self->checker);
    sr_zstd_listing_free(&self->listing);
    device->release(device, self->outputs[0].at);
    device->release(device, self->outputs[1].at);
    sr_bytes_free(&self->relayed);
    free(self);
}

sr_stream *sr_unzstd_on_device(sr_source *source, const sr_codec *codec, sr_error *error) {
    zstd_stream *self = sr_source_resume(source->parent, error) ? sr_new(1, sizeof *self, error) : NULL;
    if (!self)
        return NULL;
    self->base = (sr_device_stream){{sr_read_from_device, close_stream}, deliver};
    self->source = source;
    self->codec = codec;
    self->checker.device = source->device;
    sr_zstd_listing_open(&self->listing, source);
    return &self->base.stream;
}
