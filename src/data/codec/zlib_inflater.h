/* zlib, from any block's start to the next. It is the judge of damage, and the path for what cannot be split. */
#ifndef SR_DATA_CODEC_ZLIB_INFLATER_H
#define SR_DATA_CODEC_ZLIB_INFLATER_H

#include "data/codec/codec.h"

typedef struct sr_zlib_inflater sr_zlib_inflater;

typedef struct {
    bool reached;
    bool was_last; /* so the trailer follows, and the inflater must be started again before another step */
    uint64_t bit;  /* where the block ended, counted as the start was */
} sr_block_boundary;

/* NULL if there is no memory. */
sr_zlib_inflater *sr_zlib_new(void);
void sr_zlib_free(sr_zlib_inflater *inflater);

/* A block starts at `bit`, after `window`, of up to SR_DEFLATE_WINDOW bytes. Input goes on from byte `bit / 8`. False
 * if there is no memory. */
bool sr_zlib_start(sr_zlib_inflater *inflater, uint64_t bit, const uint8_t *window, size_t window_size);
/* After sr_zlib_start, says that `bit` is in fact within a coded block, whose header is these bits of `header`. */
void sr_zlib_replay_header(sr_zlib_inflater *inflater, const uint8_t *header, uint32_t first_bit, uint32_t end_bit);
/* The header of a gzip member or zlib stream starts at byte `offset`. Its end counts as the first boundary. */
void sr_zlib_start_member(sr_zlib_inflater *inflater, sr_framing framing, uint64_t offset);

/* Goes on to the next boundary, or as far as the flow allows. At a boundary it has taken the bytes up to `bit / 8`,
 * rounded up. It takes no checksum. Gives NULL, or what is wrong. */
const char *sr_zlib_step(sr_zlib_inflater *inflater, sr_flow *flow, sr_block_boundary *boundary);
/* The same for a flow that has input unless there is no more, and room unless it is in a header. It fails if the data,
 * of that codec and name, is damaged or cut short. */
bool sr_zlib_advance(sr_zlib_inflater *inflater, sr_flow *flow, sr_block_boundary *boundary, const sr_codec *codec,
                     const char *name, sr_error *error);
/* Of the next byte of input. */
uint64_t sr_zlib_offset(const sr_zlib_inflater *inflater);
/* Copies the last bytes so far, and gives their count. */
size_t sr_zlib_window(sr_zlib_inflater *inflater, uint8_t window[SR_DEFLATE_WINDOW]);

#endif
