#include "data/codec/lz/zstd_listing.h"

#include "data/codec/lz/tuning.h"

/* A window's margin starts with the descriptions, and ends with a block that began in the window before. */
enum { MARGIN = (SR_DESCRIPTIONS * SR_LZ_DESCRIPTION + SR_LONGEST_ZSTD_STEP + 15) / 16 * 16, LEAST_WINDOW = 256 << 10 };
/* The parts of the device's memory for each of two windows, the literals, the records and each of two histories. */
enum { WINDOW_PARTS = 20, LITERAL_PARTS = 10, RECORD_PARTS = 10, HISTORY_PARTS = 5, MOST_HISTORY = 600 << 20 };
_Static_assert((int)SR_INPUT_PADDING >= (int)SR_LZ_DESCRIPTION, "the kernels read that far");

void sr_zstd_listing_open(sr_zstd_listing *self, sr_source *source) {
    sr_input_queue *device = source->device;
    size_t window = sr_min(SR_MOST_WINDOW, sr_max(LEAST_WINDOW, device->memory / WINDOW_PARTS));
    *self = (sr_zstd_listing){.input = {.device = device, .margin = MARGIN, .most_bytes = window},
                              .launch = {.device = device}};
    sr_device_input_attach(&self->input, source->parent);
}

/* The format allows the window. libzstd holds a match only to its buffer, which is two blocks larger and is used as a
 * ring; so for the usual windows this takes what it takes. */
uint64_t sr_zstd_reach(const sr_zstd_frame *frame) {
    enum { USUAL_WINDOW = 8 << 20 };
    uint64_t window = sr_min(frame->window, SR_LZ_LIMIT);
    return sr_min(frame->stated_size, window + sr_min(window, USUAL_WINDOW) + 4 * sr_most_block_size(frame) + 128);
}

static sr_walk walk_frame_header(sr_zstd_listing *self, sr_walker *walker) {
    uint64_t most = sr_min(MOST_HISTORY, self->input.device->memory / HISTORY_PARTS);
    sr_walker own = *walker;
    sr_zstd_frame frame;
    sr_walk walk = sr_walk_frame_header(&own, &frame);
    if (walk != SR_WALKED || sr_zstd_reach(&frame) > most)
        return walk == SR_WALKED ? SR_NOT_TAKEN : walk;
    self->last.frame = frame;
    self->last.starts_frame = true;
    *walker = own;
    return SR_WALKED;
}

static bool is_full(const sr_zstd_listing *self) {
    const sr_lz_launch *launch = &self->launch;
    uint64_t memory = launch->device->memory;
    return launch->blocks.count == SR_MOST_LZ_BLOCKS ||
           launch->literal_bytes > sr_min(SR_MOST_LZ_OUTPUT, memory / LITERAL_PARTS) ||
           launch->record_count > sr_min(SR_MOST_LZ_OUTPUT / 2, memory / RECORD_PARTS / sizeof(sr_lz_record));
}

/* A skippable frame may leave the walker past its end. */
static bool walk_step(sr_zstd_listing *self, sr_walker *walker, sr_error *error) {
    sr_block_note *last = &self->last;
    const uint64_t origin = sr_window_origin(&self->input);
    const bool is_block = last->frame.is_open;
    const uint64_t skipped = is_block ? 0 : sr_skippable_size(walker);
    sr_lz_block block;
    walker->at += skipped;
    if (!is_block)
        last->frame_offset = last->end;
    if (!skipped)
        self->stop = is_block ? sr_walk_block(walker, &last->frame, &block) : walk_frame_header(self, walker);
    last->end = origin + walker->at;
    if (!is_block || self->stop != SR_WALKED)
        return true;
    bool listed = sr_lz_add_block(&self->launch, block, error) && SR_PUSH(&self->notes, *last, error);
    last->starts_frame = false;
    return listed;
}

/* Between frames it starts from the last byte that was walked over, which shows that a skippable frame is whole. */
static bool walk_window(sr_zstd_listing *self, bool *is_at_end, sr_error *error) {
    const sr_input_window *window = &self->input.present;
    const uint64_t offset = self->last.end, back = !self->last.frame.is_open && offset;
    if (!sr_device_input_reach(&self->input, offset - back, SR_LONGEST_ZSTD_STEP, error))
        return false;
    sr_walker walker = {window->host, offset - sr_window_origin(&self->input), window->end};
    self->stop = SR_WALKED;
    while (self->stop == SR_WALKED && walker.at < walker.end && !is_full(self))
        if (!walk_step(self, &walker, error))
            return false;
    *is_at_end = window->is_last;
    if (self->stop == SR_WALKED && (walker.at > walker.end || self->last.frame.is_open || !self->last.end))
        self->stop = SR_NEEDS_MORE;
    return true;
}

/* Before the window moves on. */
static bool keep_frame(sr_zstd_listing *self, sr_error *error) {
    const sr_block_note *last = &self->last;
    if (!self->input.source->once || !last->frame.is_open)
        return true;
    if (self->kept_offset != last->frame_offset)
        self->kept.size = 0;
    self->kept_offset = last->frame_offset;
    if (last->end - last->frame_offset > sr_min(SR_MOST_KEPT_FRAME, self->input.device->memory)) {
        sr_bytes_free(&self->kept);
        return true;
    }
    size_t held, from = self->kept_offset + self->kept.size;
    return sr_bytes_append(&self->kept, sr_window_bytes(&self->input, from, &held), last->end - from, error);
}

static void keep_descriptions(sr_zstd_listing *self) {
    const sr_input_window *window = &self->input.present;
    uint32_t *positions = self->last.frame.descriptions;
    for (uint32_t k = 0; self->last.frame.is_open && k < SR_DESCRIPTIONS; k++)
        if (positions[k] != SR_NOT_DESCRIBED && positions[k] >= sizeof self->descriptions) {
            memcpy(self->descriptions[k], window->host + positions[k],
                   sr_min(SR_LZ_DESCRIPTION, window->end - positions[k]));
            positions[k] = k * SR_LZ_DESCRIPTION;
        }
}

bool sr_list_zstd_blocks(sr_zstd_listing *self, sr_error *error) {
    sr_input_queue *device = self->input.device;
    const sr_input_window *window = &self->input.present;
    sr_lz_keep_blocks(&self->launch, 0);
    self->notes.count = 0;
    keep_descriptions(self);
    for (bool is_at_end = false; !self->notes.count && !is_at_end && self->stop != SR_NOT_TAKEN;)
        if (!keep_frame(self, error) || !walk_window(self, &is_at_end, error))
            return false;
    return !self->notes.count ||
           (device->copy(device, window->device, self->descriptions, sizeof self->descriptions, SR_TO_DEVICE, error) &&
            sr_lz_measure(&self->launch, window->device, error));
}

bool sr_can_read_again(const sr_zstd_listing *self, uint64_t frame_offset) {
    const sr_device_input *input = &self->input;
    return !input->source->once || frame_offset >= sr_window_origin(input) + input->present.first ||
           (frame_offset == self->kept_offset && self->kept.size);
}

bool sr_read_again(void *listing, uint64_t offset, void *to, size_t size, size_t *got, sr_error *error) {
    sr_zstd_listing *self = listing;
    size_t part = 1;
    for (*got = 0; *got < size && part; *got += part, offset += part) {
        const void *from;
        if (offset - self->kept_offset < self->kept.size) {
            from = self->kept.data + (offset - self->kept_offset);
            part = self->kept.size - (offset - self->kept_offset);
        } else if (sr_device_input_reach(&self->input, offset, 1, error)) {
            from = sr_window_bytes(&self->input, offset, &part);
        } else {
            return false;
        }
        part = sr_min(part, size - *got);
        memcpy((char *)to + *got, from, part);
    }
    return true;
}

void sr_zstd_listing_free(sr_zstd_listing *self) {
    sr_device_input_free(&self->input);
    sr_lz_free(&self->launch);
    SR_FREE(&self->notes);
    sr_bytes_free(&self->kept);
}
