#include "data/array/device_chunks.h"

#include "base/tuning.h"

/* Chunks of this size are each sent as they are staged, while the device decodes an earlier window. Smaller ones go
 * together, as a call for each would cost more. */
enum { LEAST_SENT_CHUNK = SR_TUNED(256 << 10, 4000) };

/* The device undoes a shuffle that came first, and a codec if that came next. These count the filters up to each. */
static int after_shuffle(const sr_chunks *chunks) {
    return chunks->filter_count && chunks->filters[0].filter->is_shuffle;
}

/* NULL if the device has none to undo. */
static const sr_codec *codec_of(const sr_chunks *chunks) {
    int k = after_shuffle(chunks);
    const sr_codec *codec = k < chunks->filter_count ? chunks->filters[k].filter->codec : NULL;
    return codec && codec->on_device ? codec : NULL;
}

static int after_codec(const sr_chunks *chunks) {
    return after_shuffle(chunks) + (codec_of(chunks) != NULL);
}

static bool suit_a_device(const sr_chunks *chunks) {
    return chunks->shape.rank <= SR_PLACED_AXES && chunks->bytes >= SR_LEAST_STAGED_CHUNK &&
           chunks->bytes <= SR_MOST_STAGED;
}

bool sr_device_decodes(const sr_chunks *chunks) {
    return codec_of(chunks) && suit_a_device(chunks);
}

/* Beside what its codec needs, a byte has a place in the input and one in the window. */
uint64_t sr_most_staged(const sr_device_chunks *self) {
    const sr_codec *codec = codec_of(self->chunks);
    if (!self->device || !suit_a_device(self->chunks))
        return 0;
    return sr_min(SR_MOST_STAGED, self->device->memory / (2 + (codec ? codec->on_device->memory_a_byte : 0)));
}

static bool reserve(sr_device_chunks *self, sr_device_room *room, size_t size, sr_error *error) {
    return sr_device_reserve(self->device, room, size, size, error);
}

bool sr_start_staging(sr_device_chunks *self, sr_staged_chunks *staged, uint64_t parts, sr_error *error) {
    size_t capacity = parts * self->chunks->bytes;
    if (capacity > staged->capacity) {
        self->device->release(self->device, staged->bytes);
        staged->capacity = 0;
        if (!(staged->bytes = self->device->allocate(self->device, capacity, false, error)))
            return false;
        staged->capacity = capacity;
    }
    staged->used = staged->pieces.count = 0;
    staged->parts.count = parts;
    return reserve(self, &staged->input, staged->capacity + SR_INPUT_PADDING, error) &&
           SR_RESERVE(&staged->parts, parts, error) && SR_RESERVE(&staged->pieces, parts, error);
}

/* One that its codec did not make smaller is decoded on the host, so that none takes more room than its elements. */
static bool stays_packed(const sr_chunks *chunks, const sr_raw_chunk *raw) {
    const sr_codec *codec = codec_of(chunks);
    if (!codec || raw->skipped >> after_shuffle(chunks) & 1 || !raw->size || raw->size >= chunks->bytes)
        return false;
    return !codec->on_device->takes || codec->on_device->takes(raw->data, raw->size, chunks->bytes);
}

static bool upload(const sr_device_chunks *self, const sr_staged_chunks *staged, size_t first, size_t size, bool waits,
                   sr_error *error) {
    return self->device->transfer(self->device, (char *)staged->input.at + first, staged->bytes + first, size,
                                  SR_TO_DEVICE, waits, error);
}

bool sr_stage_chunk(sr_device_chunks *self, sr_staged_chunks *staged, sr_placement *part, sr_raw_chunk *raw,
                    sr_bytes *spare, sr_error *error) {
    const sr_chunks *chunks = self->chunks;
    int shuffles = after_shuffle(chunks);
    if (!sr_raw_chunk_undo(raw, after_codec(chunks), spare, error))
        return false;
    bool is_packed = stays_packed(chunks, raw);
    if (!is_packed && !sr_raw_chunk_decode(raw, shuffles, spare, error))
        return false;
    part->origin = is_packed ? SR_FROM_DECODED : SR_FROM_INPUT;
    part->shuffle = shuffles && !(raw->skipped & 1) ? (uint32_t)sr_max(1, chunks->filters[0].element_size) : 1;

    pthread_mutex_lock(&self->lock);
    uint32_t first = (uint32_t)staged->used;
    staged->used += raw->size;
    part->chunk = is_packed ? (uint32_t)staged->pieces.count++ : first;
    pthread_mutex_unlock(&self->lock);
    if (is_packed)
        staged->pieces.at[part->chunk] =
            (sr_device_piece){first, (uint32_t)raw->size, .decoded_size = (uint32_t)chunks->bytes};
    memcpy(staged->bytes + first, raw->data, raw->size);
    return chunks->bytes < LEAST_SENT_CHUNK || upload(self, staged, first, raw->size, false, error);
}

static bool decode_on_host(sr_device_chunks *self, const sr_staged_chunks *staged, const sr_device_piece *piece,
                           uint8_t *output, sr_error *error) {
    int shuffles = after_shuffle(self->chunks);
    sr_raw_chunk raw = {
        staged->bytes + piece->first, piece->size, ~0U << (shuffles + 1), self->chunks, &self->buffer, NULL};
    return sr_raw_chunk_decode(&raw, shuffles, &self->spare, error) &&
           self->device->copy(self->device, output + piece->place, raw.data, raw.size, SR_TO_DEVICE, error);
}

/* Gives the output, or NULL. */
static uint8_t *decode_pieces(sr_device_chunks *self, const sr_codec *codec, sr_staged_chunks *staged, uint64_t *failed,
                              sr_error *error) {
    sr_piece_batch batch = {codec, staged->bytes, staged->input.at, staged->pieces.at, (uint32_t)staged->pieces.count};
    if (!self->decoder && !(self->decoder = codec->on_device->open_pieces(self->device, error)))
        return NULL;
    uint8_t *output = self->decoder->decode(self->decoder, &batch, error);
    for (size_t i = 0; output && i < staged->parts.count; i++) {
        sr_placement *part = &staged->parts.at[i];
        if (part->origin != SR_FROM_DECODED)
            continue;
        const sr_device_piece *piece = &staged->pieces.at[part->chunk];
        part->chunk = piece->place;
        if (!piece->is_decoded && !decode_on_host(self, staged, piece, output, error)) {
            *failed = i;
            return NULL;
        }
    }
    return output;
}

static uint32_t most_tiles(const sr_staged_chunks *staged, uint32_t rank) {
    uint64_t most = 0;
    for (const sr_placement *part = staged->parts.at; part < staged->parts.at + staged->parts.count; part++) {
        uint64_t elements = 1;
        for (uint32_t axis = 0; axis < rank; axis++)
            elements *= part->count[axis];
        most = sr_max(most, elements);
    }
    return (uint32_t)sr_divide_up(most, SR_PLACED_TILE);
}

bool sr_place_chunks(sr_device_chunks *self, sr_staged_chunks *staged, sr_placing job, uint64_t elements,
                     uint64_t *failed, sr_error *error) {
    const sr_chunks *chunks = self->chunks;
    const sr_codec *codec = codec_of(chunks);
    sr_input_queue *device = self->device;
    if (!reserve(self, &self->parts, SR_BYTES_OF(&staged->parts), error) ||
        !reserve(self, &self->window, elements * chunks->chunk.element_size, error) ||
        !upload(self, staged, 0, chunks->bytes < LEAST_SENT_CHUNK ? staged->used : 0, true, error) ||
        (codec && staged->pieces.count && !(job.decoded = decode_pieces(self, codec, staged, failed, error))))
        return false;
    job.input = staged->input.at;
    job.parts = self->parts.at;
    job.window = self->window.at;
    job.part_count = (uint32_t)staged->parts.count;
    job.rank = (uint32_t)chunks->shape.rank;
    job.tiles = most_tiles(staged, job.rank);
    job.element_size = chunks->chunk.element_size;
    job.chunk_bytes = (uint32_t)chunks->bytes;
    job.fill = chunks->fill;
    job.padding = chunks->padding;
    return device->copy(device, self->parts.at, staged->parts.at, SR_BYTES_OF(&staged->parts), SR_TO_DEVICE, error) &&
           device->run(device, SR_DECODE_UNIT, &(sr_kernel){"place_chunks", elements, SR_A_STRIDE}, 1, &job, error);
}

bool sr_convert_on_device(sr_device_chunks *self, const void *from, bool from_host, void *to, uint64_t count,
                          bool *clashed, sr_error *error) {
    sr_input_queue *device = self->device;
    const sr_decoding *decoding = &self->chunks->decoding;
    size_t size = count * self->chunks->chunk.element_size;
    uint32_t flag = 0;
    if (!sr_needs_converting(decoding))
        return device->copy(device, to, from, size, from_host ? SR_TO_DEVICE : SR_ON_DEVICE, error);
    if (!reserve(self, &self->clashed, sizeof flag, error) ||
        (from_host && (!reserve(self, &self->window, size, error) ||
                       !device->copy(device, self->window.at, from, size, SR_TO_DEVICE, error))))
        return false;
    sr_converting job = {*decoding, from_host ? self->window.at : from, to, count, self->clashed.at};
    bool converted =
        device->copy(device, job.clashed, &flag, sizeof flag, SR_TO_DEVICE, error) &&
        device->run(device, SR_DECODE_UNIT, &(sr_kernel){"convert_elements", count, SR_A_STRIDE}, 1, &job, error) &&
        device->copy(device, &flag, job.clashed, sizeof flag, SR_TO_HOST, error);
    *clashed = flag;
    return converted;
}

void sr_staged_chunks_free(const sr_device_chunks *self, sr_staged_chunks *staged) {
    if (self->device) {
        self->device->release(self->device, staged->bytes);
        self->device->release(self->device, staged->input.at);
    }
    SR_FREE(&staged->parts);
    SR_FREE(&staged->pieces);
}

void sr_device_chunks_free(sr_device_chunks *self) {
    sr_input_queue *device = self->device;
    if (!device)
        return;
    if (self->decoder)
        self->decoder->close(self->decoder);
    device->release(device, self->parts.at);
    device->release(device, self->window.at);
    device->release(device, self->clashed.at);
    sr_bytes_free(&self->buffer);
    sr_bytes_free(&self->spare);
}
