/* Decodes many pieces on a device in one launch. A piece is some parts in a row, each of a known decoded size. */
#ifndef SR_DATA_CODEC_LZ_PIECES_H
#define SR_DATA_CODEC_LZ_PIECES_H

#include "data/codec/device_codec.h"
#include "data/codec/lz/checker.h"
#include "data/codec/lz/launch.h"

/* Of the device's, at most: a byte each of output, literals and a copy to check, its place of 4, and a third of a
 * record and of a sequence. */
enum { SR_LZ_MEMORY_A_BYTE = 16 };

typedef enum { SR_STORED_PART, SR_LZ4_PART, SR_ZSTD_PART } sr_part_kind; /* the last is just one frame */

typedef struct {
    sr_part_kind kind;
    uint32_t piece, first, size, decoded_size;
    /* The rest is the decoder's own. */
    uint32_t first_block, end_block, most_block_size, checksum;
    bool has_checksum;
} sr_lz_part;

/* It is a piece decoder for zstd, and the start of others. */
typedef struct {
    sr_piece_decoder base;
    SR_VECTOR(sr_lz_part) parts; /* of all pieces, in order */
    sr_lz_launch launch;
    sr_checker checker;
    sr_device_room output;
} sr_lz_pieces;

/* Zeroed after the first member. */
void *sr_new_lz_pieces(sr_input_queue *device, size_t size, sr_error *error);
/* For the listed parts. A piece that has none is not decoded. */
uint8_t *sr_decode_parts(sr_lz_pieces *self, const sr_piece_batch *batch, sr_error *error);
void sr_close_lz_pieces(sr_piece_decoder *decoder);

sr_piece_decoder *sr_open_zstd_pieces(sr_input_queue *device, sr_error *error);

#endif
