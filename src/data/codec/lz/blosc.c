/* Blosc's chunks, on a device; on the host, libblosc decodes them. After a header and the starts of its blocks, a chunk
 * has blocks that were shuffled and then perhaps split. Each split has its size, and is compressed alone or stored. */
#include "data/codec/lz/pieces.h"

enum { HEADER_BYTES = 16, SIZE_BYTES = 4, FORMAT_VERSION = 2, CODEC_VERSION = 1, LZ4 = 1, ZSTD = 4 };
enum { BYTES_SHUFFLED = 1, IS_COPY = 2, BITS_SHUFFLED = 4, RESERVED_FLAG = 8, IS_UNSPLIT = 16 };
enum { MOST_SPLITS = 16, LEAST_SPLIT = 128 };

typedef struct {
    sr_lz_pieces pieces;
    SR_VECTOR(sr_shuffle) shuffles; /* for each room */
    sr_device_room shuffle_list, unshuffled;
} blosc_decoder;

typedef struct {
    uint32_t flags, item_size, decoded_size, block_size, size;
} header;

static uint32_t word_at(const uint8_t *bytes) {
    return (uint32_t)sr_little(bytes, SIZE_BYTES);
}

static header header_of(const uint8_t *bytes) {
    return (header){bytes[2], bytes[3], word_at(bytes + 4), word_at(bytes + 8), word_at(bytes + 12)};
}

static uint64_t blocks_of(const header *chunk) {
    return sr_divide_up(chunk->decoded_size, chunk->block_size);
}

static bool takes(const uint8_t *bytes, size_t size, uint64_t decoded_size) {
    if (size < HEADER_BYTES || bytes[0] != FORMAT_VERSION || bytes[1] != CODEC_VERSION)
        return false;
    const header chunk = header_of(bytes);
    return (chunk.flags >> 5 == LZ4 || chunk.flags >> 5 == ZSTD) && !(chunk.flags & (IS_COPY | RESERVED_FLAG)) &&
           chunk.item_size && chunk.decoded_size == decoded_size && chunk.size <= size &&
           chunk.block_size >= LEAST_SPLIT && chunk.block_size <= decoded_size &&
           HEADER_BYTES + SIZE_BYTES * blocks_of(&chunk) <= chunk.size;
}

static uint32_t splits_of(const header *chunk, uint32_t size) {
    bool is_split = !(chunk->flags & IS_UNSPLIT) && size == chunk->block_size && chunk->item_size <= MOST_SPLITS &&
                    size / chunk->item_size >= LEAST_SPLIT;
    return is_split ? chunk->item_size : 1;
}

/* Gives whether its splits lie in the chunk. There is room for them. One that is larger than its bytes is no writer's,
 * and would need more records than are allowed for. */
static bool list_block(sr_lz_pieces *self, const sr_piece_batch *batch, uint32_t piece, uint32_t block) {
    const uint32_t first = batch->pieces[piece].first;
    const uint8_t *bytes = batch->host + first;
    const header chunk = header_of(bytes);
    const uint32_t size = (uint32_t)sr_min(chunk.block_size, chunk.decoded_size - block * chunk.block_size);
    const uint32_t splits = splits_of(&chunk, size), decoded_size = size / splits;
    uint64_t at = word_at(bytes + HEADER_BYTES + SIZE_BYTES * block);
    for (uint32_t k = 0; k < splits; k++) {
        if (at + SIZE_BYTES > chunk.size)
            return false;
        const uint32_t stored = word_at(bytes + at);
        if ((at += SIZE_BYTES + (uint64_t)stored) > chunk.size || stored > decoded_size)
            return false;
        sr_part_kind kind = stored == decoded_size    ? SR_STORED_PART
                            : chunk.flags >> 5 == LZ4 ? SR_LZ4_PART
                                                      : SR_ZSTD_PART;
        self->parts.at[self->parts.count++] =
            (sr_lz_part){kind, piece, first + (uint32_t)at - stored, stored, .decoded_size = decoded_size};
    }
    return size % splits == 0;
}

static bool list_parts(sr_lz_pieces *self, const sr_piece_batch *batch, sr_error *error) {
    self->parts.count = 0;
    for (uint32_t piece = 0; piece < batch->count; piece++) {
        const header chunk = header_of(batch->host + batch->pieces[piece].first);
        const size_t before = self->parts.count;
        bool is_listed = true;
        for (uint32_t block = 0; is_listed && block < blocks_of(&chunk); block++) {
            if (!SR_RESERVE(&self->parts, self->parts.count + MOST_SPLITS, error))
                return false;
            is_listed = list_block(self, batch, piece, block);
        }
        if (!is_listed)
            self->parts.count = before;
    }
    return true;
}

static sr_shuffle shuffle_of(const header *chunk) {
    sr_shuffle_kind kind = chunk->flags & BYTES_SHUFFLED && chunk->item_size > 1 ? SR_BYTE_SHUFFLE
                           : chunk->flags & BITS_SHUFFLED                        ? SR_BIT_SHUFFLE
                                                                                 : SR_NO_SHUFFLE;
    return (sr_shuffle){kind, chunk->item_size, chunk->block_size};
}

/* The pieces are the chunks of one array, and so of one size. */
static uint8_t *unshuffle(blosc_decoder *self, const sr_piece_batch *batch, uint8_t *decoded, sr_error *error) {
    sr_input_queue *device = self->pieces.base.device;
    const size_t size = sr_batch_decoded_size(batch), list_size = batch->count * sizeof(sr_shuffle);
    bool any = false;
    if (!SR_RESERVE(&self->shuffles, batch->count, error))
        return NULL;
    for (const sr_device_piece *piece = batch->pieces; piece < batch->pieces + batch->count; piece++) {
        const header chunk = header_of(batch->host + piece->first);
        any |= (self->shuffles.at[piece->place / piece->decoded_size] = shuffle_of(&chunk)).kind != SR_NO_SHUFFLE;
    }
    if (!any)
        return decoded;
    if (!sr_device_reserve(device, &self->shuffle_list, list_size, list_size, error) ||
        !sr_device_reserve(device, &self->unshuffled, size, size, error) ||
        !device->copy(device, self->shuffle_list.at, self->shuffles.at, list_size, SR_TO_DEVICE, error))
        return NULL;
    const sr_unshuffling job = {decoded, self->unshuffled.at, self->shuffle_list.at, batch->pieces->decoded_size};
    const sr_kernel kernel = {"unshuffle_blocks", batch->count * sr_divide_up(job.chunk_size, SR_LZ_UNSHUFFLED),
                              SR_A_BLOCK};
    return device->run(device, SR_LZ_UNIT, &kernel, 1, &job, error) ? job.to : NULL;
}

static uint8_t *decode(sr_piece_decoder *decoder, const sr_piece_batch *batch, sr_error *error) {
    blosc_decoder *self = (blosc_decoder *)decoder;
    uint8_t *decoded = list_parts(&self->pieces, batch, error) ? sr_decode_parts(&self->pieces, batch, error) : NULL;
    return decoded ? unshuffle(self, batch, decoded, error) : NULL;
}

static void close_decoder(sr_piece_decoder *decoder) {
    blosc_decoder *self = (blosc_decoder *)decoder;
    decoder->device->release(decoder->device, self->shuffle_list.at);
    decoder->device->release(decoder->device, self->unshuffled.at);
    SR_FREE(&self->shuffles);
    sr_close_lz_pieces(decoder);
}

static sr_piece_decoder *open_decoder(sr_input_queue *device, sr_error *error) {
    sr_piece_decoder *decoder = sr_new_lz_pieces(device, sizeof(blosc_decoder), error);
    if (decoder)
        *decoder = (sr_piece_decoder){decode, close_decoder, device};
    return decoder;
}

static const sr_device_codec on_device = {
    .open_pieces = open_decoder, .memory_a_byte = SR_LZ_MEMORY_A_BYTE + 1, .takes = takes};
const sr_codec sr_codec_blosc = {"blosc", .on_device = &on_device};
