/* One thread's share of a deflate stream, decoded from a guessed start before the window there is known. A symbol that
 * copies from that window is kept as a marker of its place, so symbols are wide until the last 32 KiB hold no marker.
 */
#ifndef SR_DATA_CODEC_SHARE_H
#define SR_DATA_CODEC_SHARE_H

#include "base/vector.h"
#include "data/codec/codec.h"
#include "data/codec/inflater.h"

enum {
    SR_FIRST_MARKER = 256,
    SR_SHARE_WINDOWS = 3 * SR_DEFLATE_WINDOW /* what a share's memory holds besides its output */
};

/* Where a share went on from one gzip member to the next. */
typedef struct {
    size_t made;
    uint64_t trailer, header; /* offsets */
} sr_member_end;

/* It starts zeroed, and can be used again. */
typedef struct {
    uint64_t start;       /* the bit; SR_UNKNOWN if none was found */
    sr_inflater inflater; /* where it stopped */
    bool started_stored;
    uint8_t *memory;
    size_t room;
    const uint16_t *wide; /* the first `wide_count` of the `made` symbols */
    const uint8_t *bytes; /* the rest */
    size_t wide_count, made;
    SR_VECTOR(sr_member_end) member_ends;
    uint8_t meanings[SR_FIRST_MARKER + SR_DEFLATE_WINDOW]; /* of wide symbols */
} sr_share;

/* Starts in the bytes from `offset` to `end`, and stops where the next share should start. It stops sooner if `room`
 * bytes of output are full, or at anything unusual, which is left for the decoder that takes over. */
void sr_share_decode(sr_share *share, const sr_packed *packed, uint64_t offset, uint64_t end, sr_framing framing,
                     size_t room);
/* Gives it the window that it started after. False if it copies from before that. */
bool sr_share_learn_window(sr_share *share, const uint8_t *window, size_t size);
/* Some of its output as bytes, once it has the window. */
void sr_share_read(const sr_share *share, size_t first, size_t count, uint8_t *to);
void sr_share_free(sr_share *share);

#endif
