#include "data/formats/table/device_pages.h"

#include "base/tuning.h"
#include "data/array/device_jobs.h"
#include "data/codec/device_codec.h"

enum { LEAST_SHARE = 4 /* a device is to decompress one part in so many */ };

struct sr_page_unpacker {
    size_t shares;
    sr_input_queue *device;
    uint8_t *pinned; /* a window, as the host leaves it */
    size_t capacity;
    const sr_codec *codec;
    sr_piece_decoder *decoder;

    const sr_packed_page *packed; /* of the window at hand */
    SR_VECTOR(sr_device_piece) pieces;
    const uint8_t *decoded;
    SR_VECTOR(sr_placement) parts;
    sr_bytes heads;
    sr_device_room part_list, head_list;
};

const sr_codec *sr_device_codec_of(const sr_paged_column *column) {
    bool is_plain = column->reading == SR_READ_VALUES && !column->has_nulls && !column->type.is_list;
    return is_plain && column->kind->device_codec ? column->kind->device_codec(column) : NULL;
}

bool sr_pages_suit_device(const sr_device_pages *self) {
    return self->given < self->size || (sr_device_codec_of(self->column) &&
                                        (self->read < SR_DEVICE_WINDOW || self->unpacked >= self->read / LEAST_SHARE));
}

static bool share_unpacker(sr_device_pages *self, sr_input_queue *device, sr_error *error) {
    sr_paged_table *table = self->column->table;
    if (!table->unpacker && !(table->unpacker = sr_new(1, sizeof *table->unpacker, error)))
        return false;
    self->unpacker = table->unpacker;
    self->unpacker->device = device;
    self->unpacker->shares++;
    return true;
}

static void close_decoder(sr_page_unpacker *self) {
    if (self->decoder)
        self->decoder->close(self->decoder);
    self->decoder = NULL;
}

/* Half of the device's memory is for the windows of all columns, and half for decoding one. */
static size_t window_size(const sr_device_pages *self) {
    const sr_paged_column *column = self->column;
    uint64_t parts = 2 * sr_max(column->table->readers, sr_device_codec_of(column)->on_device->memory_a_byte);
    uint64_t size = sr_min(SR_DEVICE_WINDOW, self->unpacker->device->memory / parts);
    return sr_round_up(sr_max(1, sr_min(size, sr_times(column->table->rows, sr_dtype_size(column->dtype)))),
                       sizeof(uint64_t));
}

static bool reserve_pinned(sr_page_unpacker *self, size_t size, sr_error *error) {
    if (size <= self->capacity)
        return true;
    self->device->release(self->device, self->pinned);
    self->pinned = self->device->allocate(self->device, size, false, error);
    self->capacity = self->pinned ? size : 0;
    return self->pinned != NULL;
}

static bool decompress(sr_page_unpacker *self, const sr_codec *codec, const uint8_t *window, sr_error *error) {
    if (!SR_RESERVE(&self->pieces, self->pieces.count, error))
        return false;
    for (size_t i = 0; i < self->pieces.count; i++) {
        const sr_packed_page *page = &self->packed[i];
        self->pieces.at[i] = (sr_device_piece){(uint32_t)(page->at - self->pinned), page->size,
                                               .decoded_size = page->head_size + page->element_bytes};
    }
    if (codec != self->codec)
        close_decoder(self);
    self->codec = codec;
    const sr_piece_batch batch = {codec, self->pinned, window, self->pieces.at, (uint32_t)self->pieces.count};
    return (self->decoder || (self->decoder = codec->on_device->open_pieces(self->device, error))) &&
           (self->decoded = self->decoder->decode(self->decoder, &batch, error));
}

/* Both counts are of elements. */
static bool add_part(sr_page_unpacker *self, uint32_t byte, uint32_t to, uint32_t count, sr_error *error) {
    sr_placement part = {SR_FROM_DECODED, byte, .shuffle = 1, .to = to, .count = {count}, .stored = {count}};
    return !count || SR_PUSH(&self->parts, part, error);
}

/* Copies the listed parts of what was decompressed, and empties the list. All earlier copies have then ended too. */
static bool place_parts(sr_page_unpacker *self, void *to, uint32_t element_size, sr_error *error) {
    sr_input_queue *device = self->device;
    const size_t size = SR_BYTES_OF(&self->parts);
    uint64_t most = 0;
    for (size_t i = 0; i < self->parts.count; i++)
        most = sr_max(most, self->parts.at[i].count[0]);
    if (!sr_device_reserve(device, &self->part_list, size, SIZE_MAX, error))
        return false;
    const sr_placing job = {.decoded = self->decoded,
                            .parts = self->part_list.at,
                            .window = to,
                            .part_count = (uint32_t)self->parts.count,
                            .tiles = (uint32_t)sr_divide_up(most, SR_PLACED_TILE),
                            .rank = 1,
                            .element_size = element_size,
                            .from_step = {element_size},
                            .to_step = {1}};
    const sr_kernel kernel = {"place_chunks", most * self->parts.count, SR_A_STRIDE};
    self->parts.count = 0;
    return device->copy(device, self->part_list.at, self->parts.at, size, SR_TO_DEVICE, error) &&
           device->run(device, SR_DECODE_UNIT, &kernel, 1, &job, error);
}

/* A page that starts otherwise than it must is left to the host. */
static bool check_heads(sr_page_unpacker *self, sr_error *error) {
    sr_input_queue *device = self->device;
    const size_t size = self->pieces.count * SR_MOST_PAGE_HEAD;
    for (uint32_t i = 0; i < self->pieces.count; i++)
        if (self->pieces.at[i].is_decoded &&
            !add_part(self, self->pieces.at[i].place, i * SR_MOST_PAGE_HEAD, self->packed[i].head_size, error))
            return false;
    if (!self->parts.count)
        return true;
    if (!sr_bytes_reserve(&self->heads, size, error) ||
        !sr_device_reserve(device, &self->head_list, size, SIZE_MAX, error) ||
        !place_parts(self, self->head_list.at, 1, error) ||
        !device->copy(device, self->heads.data, self->head_list.at, size, SR_TO_HOST, error))
        return false;
    for (size_t i = 0; i < self->pieces.count; i++)
        self->pieces.at[i].is_decoded &=
            memcmp(self->heads.data + i * SR_MOST_PAGE_HEAD, self->packed[i].head, self->packed[i].head_size) == 0;
    return true;
}

/* The host decodes a page that the device did not, and so is the only judge of damage. */
static bool place_page(sr_device_pages *self, size_t number, sr_error *error) {
    sr_page_unpacker *unpacker = self->unpacker;
    const sr_packed_page *page = &unpacker->packed[number];
    const sr_device_piece *piece = &unpacker->pieces.at[number];
    const uint32_t size = sr_dtype_size(self->column->dtype);
    if (!piece->is_decoded)
        return sr_page_reader_unpack(self->pages, number, error) &&
               unpacker->device->copy(unpacker->device, (char *)self->window.at + piece->first, page->at,
                                      page->element_bytes, SR_TO_DEVICE, error);
    self->unpacked += page->element_bytes;
    return add_part(unpacker, piece->place + page->head_size, piece->first / size, page->element_bytes / size, error);
}

static bool fill_window(sr_device_pages *self, sr_error *error) {
    sr_page_unpacker *unpacker = self->unpacker;
    sr_input_queue *device = unpacker->device;
    const size_t size = window_size(self);
    self->given = self->size = 0;
    if (!reserve_pinned(unpacker, size, error) ||
        !sr_device_reserve(device, &self->window, size + SR_INPUT_PADDING, 0, error) ||
        !sr_page_reader_read_packed(self->pages, unpacker->pinned, size, &self->size, &unpacker->packed,
                                    &unpacker->pieces.count, error) ||
        !device->copy(device, self->window.at, unpacker->pinned, self->size, SR_TO_DEVICE, error) ||
        (unpacker->pieces.count && !(decompress(unpacker, sr_device_codec_of(self->column), self->window.at, error) &&
                                     check_heads(unpacker, error))))
        return false;
    self->read += self->size;
    for (size_t i = 0; i < unpacker->pieces.count; i++)
        if (!place_page(self, i, error))
            return false;
    return place_parts(unpacker, self->window.at, sr_dtype_size(self->column->dtype), error);
}

/* As much as the window has left of what is still wanted. */
static bool give(sr_device_pages *self, char *to, uint64_t size, uint64_t *got, sr_direction direction,
                 sr_error *error) {
    sr_input_queue *device = self->unpacker->device;
    const uint64_t part = sr_min(size - *got, self->size - self->given);
    if (!device->copy(device, to + *got, (char *)self->window.at + self->given, part, direction, error))
        return false;
    self->given += part;
    *got += part;
    return true;
}

bool sr_read_pages_on_device(sr_device_pages *self, sr_input_queue *device, void *to, uint64_t size, uint64_t *got,
                             sr_error *error) {
    *got = 0;
    if (!self->unpacker && !share_unpacker(self, device, error))
        return false;
    for (bool has_more = true; has_more && *got<size; has_more = self->size> 0)
        if ((self->given == self->size && !fill_window(self, error)) || !give(self, to, size, got, SR_ON_DEVICE, error))
            return false;
    return true;
}

bool sr_read_pages_on_host(sr_device_pages *self, void *to, uint64_t size, uint64_t *got, sr_error *error) {
    uint64_t rest;
    *got = 0;
    if ((self->given < self->size && !give(self, to, size, got, SR_TO_HOST, error)) ||
        !sr_page_reader_read(self->pages, (char *)to + *got, size - *got, &rest, error))
        return false;
    *got += rest;
    return true;
}

void sr_device_pages_free(sr_device_pages *self) {
    sr_page_unpacker *unpacker = self->unpacker;
    if (!unpacker)
        return;
    sr_input_queue *device = unpacker->device;
    device->release(device, self->window.at);
    if (--unpacker->shares)
        return;
    close_decoder(unpacker);
    device->release(device, unpacker->pinned);
    device->release(device, unpacker->part_list.at);
    device->release(device, unpacker->head_list.at);
    SR_FREE(&unpacker->pieces);
    SR_FREE(&unpacker->parts);
    sr_bytes_free(&unpacker->heads);
    free(unpacker);
    self->column->table->unpacker = NULL;
}
