#include "data/codec/lz/pieces.h"

#include "data/codec/lz/zstd_headers.h"

/* A frame with more blocks than this allows is left to the host, which bounds their list. */
enum { FEW_BLOCKS = 16, BYTES_A_BLOCK = 256, SHORTEST_SEQUENCE = 3 };

/* Blocks that must give more than the part are not listed, which bounds their literals and records. */
static bool list_frame(sr_lz_launch *launch, const uint8_t *input, sr_lz_part *part, bool *is_listed, sr_error *error) {
    sr_walker walker = {input, part->first, part->first + part->size};
    sr_zstd_frame frame;
    sr_lz_block block;
    *is_listed = sr_walk_frame_header(&walker, &frame) == SR_WALKED &&
                 (frame.stated_size == SR_UNKNOWN || frame.stated_size == part->decoded_size);
    for (uint64_t left = FEW_BLOCKS + part->decoded_size / BYTES_A_BLOCK, least = 0; *is_listed && frame.is_open;) {
        *is_listed = left-- && sr_walk_block(&walker, &frame, &block) == SR_WALKED &&
                     (least += block.literal_count + SHORTEST_SEQUENCE * block.sequence_count) <= part->decoded_size;
        if (*is_listed && !sr_lz_add_block(launch, block, error))
            return false;
    }
    if ((*is_listed = *is_listed && walker.at == walker.end)) {
        part->most_block_size = sr_most_block_size(&frame);
        part->has_checksum = frame.has_checksum;
        part->checksum = frame.checksum;
    }
    return true;
}

static sr_lz_block block_of(const sr_lz_part *part) {
    if (part->kind == SR_STORED_PART)
        return (sr_lz_block){.literals = part->first, .literal_count = part->size};
    return (sr_lz_block){.is_lz4 = true,
                         .first = part->first,
                         .end = part->first + part->size,
                         .sequence_count = part->size / SHORTEST_SEQUENCE + 1};
}

/* A part that cannot be listed has no blocks. */
static bool list_part(sr_lz_launch *launch, const uint8_t *input, sr_lz_part *part, sr_error *error) {
    bool is_listed = true;
    part->first_block = (uint32_t)launch->blocks.count;
    part->most_block_size = part->decoded_size;
    if (part->kind == SR_ZSTD_PART ? !list_frame(launch, input, part, &is_listed, error)
                                   : !sr_lz_add_block(launch, block_of(part), error))
        return false;
    if (!is_listed)
        sr_lz_keep_blocks(launch, part->first_block);
    part->end_block = (uint32_t)launch->blocks.count;
    return true;
}

static bool is_sound(const sr_lz_launch *launch, const sr_lz_part *part) {
    uint64_t size = 0;
    for (uint32_t i = part->first_block; i < part->end_block; i++) {
        const sr_lz_block *block = &launch->blocks.at[i];
        if (block->is_bad || block->size > part->most_block_size)
            return false;
        size += block->size;
    }
    return size == part->decoded_size;
}

static bool place_part(sr_lz_pieces *self, const sr_lz_part *part, sr_error *error) {
    sr_lz_frame frame = SR_NEW_FRAME;
    const uint32_t place = self->launch.job.size;
    for (uint32_t i = part->first_block; i < part->end_block; i++)
        if (!sr_lz_place(&self->launch, i, &frame, 0, error))
            return false;
    sr_checked checked = {place, place + part->decoded_size, true, true, .checksum = part->checksum};
    return !part->has_checksum || SR_PUSH(&self->checker.listed, checked, error);
}

/* Sound pieces get the first rooms, so that they fill the output without a gap. */
static bool place_pieces(sr_lz_pieces *self, const sr_piece_batch *batch, sr_error *error) {
    const sr_lz_part *parts = self->parts.at, *const end = parts + self->parts.count;
    uint32_t last_room = sr_batch_decoded_size(batch);
    for (uint32_t number = 0; number < batch->count; number++) {
        sr_device_piece *piece = &batch->pieces[number];
        const sr_lz_part *first = parts;
        for (piece->is_decoded = true; parts < end && parts->piece == number; parts++)
            piece->is_decoded &= is_sound(&self->launch, parts);
        piece->is_decoded &= first < parts;
        piece->place = piece->is_decoded ? self->launch.job.size : (last_room -= piece->decoded_size);
        for (; piece->is_decoded && first < parts; first++)
            if (!place_part(self, first, error))
                return false;
    }
    return true;
}

/* A match that reaches too far, or a wrong checksum, leaves all to the host, which finds the piece and fails. */
uint8_t *sr_decode_parts(sr_lz_pieces *self, const sr_piece_batch *batch, sr_error *error) {
    const size_t size = sr_batch_decoded_size(batch);
    const sr_checked *wrong;
    bool is_written;
    sr_lz_keep_blocks(&self->launch, 0);
    self->checker.listed.count = 0;
    for (size_t i = 0; i < self->parts.count; i++)
        if (!list_part(&self->launch, batch->host, &self->parts.at[i], error))
            return NULL;
    if (!sr_device_reserve(self->base.device, &self->output, size, size, error) ||
        !sr_lz_measure(&self->launch, batch->device, error) || !place_pieces(self, batch, error) ||
        !sr_lz_write(&self->launch, self->output.at, &is_written, error) ||
        !sr_start_check(&self->checker, self->output.at, error) || !sr_await_check(&self->checker, &wrong, error))
        return NULL;
    for (uint32_t i = 0; i < batch->count; i++)
        batch->pieces[i].is_decoded &= is_written && !wrong;
    return self->output.at;
}

void sr_close_lz_pieces(sr_piece_decoder *decoder) {
    sr_lz_pieces *self = (sr_lz_pieces *)decoder;
    sr_checker_free(&self->checker);
    sr_lz_free(&self->launch);
    decoder->device->release(decoder->device, self->output.at);
    SR_FREE(&self->parts);
    free(self);
}

static uint8_t *decode_frames(sr_piece_decoder *decoder, const sr_piece_batch *batch, sr_error *error) {
    sr_lz_pieces *self = (sr_lz_pieces *)decoder;
    self->parts.count = 0;
    for (uint32_t i = 0; i < batch->count; i++) {
        const sr_device_piece *piece = &batch->pieces[i];
        sr_lz_part part = {SR_ZSTD_PART, i, piece->first, piece->size, .decoded_size = piece->decoded_size};
        if (!SR_PUSH(&self->parts, part, error))
            return NULL;
    }
    return sr_decode_parts(self, batch, error);
}

void *sr_new_lz_pieces(sr_input_queue *device, size_t size, sr_error *error) {
    sr_lz_pieces *self = sr_new(1, size, error);
    if (self)
        *self = (sr_lz_pieces){
            {decode_frames, sr_close_lz_pieces, device}, .launch.device = device, .checker.device = device};
    return self;
}

sr_piece_decoder *sr_open_zstd_pieces(sr_input_queue *device, sr_error *error) {
    return sr_new_lz_pieces(device, sizeof(sr_lz_pieces), error);
}
