/* Pieces of a fixed size are deflated on their own. Each ends on a byte, so that they join into one stream. */
#include "query/output/compressor.h"

#include <endian.h>
#include <zlib.h>

#include "base/common.h"
#include "data/io/threads.h"

/* At worst deflate adds 5 bytes to each 16 KiB, and as many for the flush. */
enum { PIECE = 256 << 10, PACKED_PIECE = PIECE + 1024, MOST_PIECES = 32, ZLIB_MEMORY_LEVEL = 8 };

typedef struct {
    size_t size; /* 0 if zlib found no memory */
    uLong crc;
} packed_piece;

struct sr_compressor {
    sr_byte_taker *take;
    void *context;
    bool started;
    uLong crc;
    uint64_t size;
    sr_bytes plain, packed;
    packed_piece piece[MOST_PIECES];
};

sr_compressor *sr_compressor_new(sr_byte_taker *take, void *context, sr_error *error) {
    sr_compressor *self = sr_new(1, sizeof *self, error);
    if (self) {
        self->take = take;
        self->context = context;
    }
    return self;
}

static uInt piece_size(const sr_compressor *self, uint64_t index) {
    return (uInt)sr_min(PIECE, self->plain.size - index * PIECE);
}

/* On the digits of random doubles, zlib's default level took 6 times as long as its fastest, and saved 6%. */
static void pack_piece(void *context, uint64_t index) {
    sr_compressor *self = context;
    z_stream stream = {.next_in = (Bytef *)self->plain.data + index * PIECE,
                       .avail_in = piece_size(self, index),
                       .next_out = (Bytef *)self->packed.data + index * PACKED_PIECE,
                       .avail_out = PACKED_PIECE};
    self->piece[index] = (packed_piece){0, crc32(0, stream.next_in, stream.avail_in)};
    if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, -MAX_WBITS, ZLIB_MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
        return;
    if (deflate(&stream, Z_SYNC_FLUSH) == Z_OK && stream.avail_out > 0)
        self->piece[index].size = stream.total_out;
    deflateEnd(&stream);
}

static bool pack(sr_compressor *self, sr_error *error) {
    static const uint8_t header[10] = {0x1f, 0x8b, Z_DEFLATED, [9] = 3 /* Unix */};
    uint64_t pieces = sr_divide_up(self->plain.size, PIECE);
    if (!sr_bytes_reserve(&self->packed, pieces * PACKED_PIECE, error) ||
        (!self->started && !self->take(self->context, header, sizeof header, error)))
        return false;
    self->started = true;
    sr_parallel(pieces, pack_piece, self);
    for (uint64_t i = 0; i < pieces; i++) {
        if (!self->piece[i].size) {
            sr_out_of_memory(error, PIECE);
            return false;
        }
        if (!self->take(self->context, self->packed.data + i * PACKED_PIECE, self->piece[i].size, error))
            return false;
        self->crc = crc32_combine(self->crc, self->piece[i].crc, piece_size(self, i));
    }
    self->size += self->plain.size;
    self->plain.size = 0;
    return true;
}

bool sr_compressor_write(sr_compressor *self, const void *data, size_t size, sr_error *error) {
    size_t batch = sr_min(MOST_PIECES, 2 * (uint64_t)sr_threads()) * PIECE;
    for (size_t done = 0, part; done < size; done += part) {
        part = sr_min(size - done, batch - self->plain.size);
        if (!sr_bytes_append(&self->plain, (const char *)data + done, part, error) ||
            (self->plain.size == batch && !pack(self, error)))
            return false;
    }
    return true;
}

bool sr_compressor_finish(sr_compressor *self, sr_error *error) {
    static const uint8_t empty_last_block[2] = {3, 0};
    if (!pack(self, error))
        return false;
    uint32_t trailer[2] = {htole32((uint32_t)self->crc), htole32((uint32_t)self->size)};
    return self->take(self->context, empty_last_block, sizeof empty_last_block, error) &&
           self->take(self->context, trailer, sizeof trailer, error);
}

void sr_compressor_free(sr_compressor *self) {
    if (!self)
        return;
    sr_bytes_free(&self->plain);
    sr_bytes_free(&self->packed);
    free(self);
}
