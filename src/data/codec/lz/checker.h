/* Verifies the checksums of zstd frames that were decoded on a device. A checksum is four chains of multiplications,
 * its lanes, which a core runs several times as fast as a card. So the bytes are fetched, and hashed in the background.
 * A short frame takes one thread. The device sorts a long one's words by lane, so that four threads each read a
 * quarter. */
#ifndef SR_DATA_CODEC_LZ_CHECKER_H
#define SR_DATA_CODEC_LZ_CHECKER_H

#include "base/vector.h"
#include "core/device/input_queue.h"
#include "data/codec/xxh64.h"
#include "data/io/threads.h"

/* Bytes of one frame. */
typedef struct {
    uint32_t place, end;
    bool starts, ends; /* its frame */
    uint32_t checksum; /* that the frame states, if it ends */
    uint64_t offset;   /* of its end in the input, for a message */
    sr_xxh64 hash;
} sr_checked;
typedef SR_VECTOR(sr_checked) sr_checked_list;

/* Bytes of the output that are fetched at once. If they are sorted by lane, they are whole stripes of one frame. */
typedef struct {
    uint32_t place, end;
    bool is_sorted;
} sr_checked_piece;

/* The caller sets the device, and leaves the rest zero. It must stay in place. */
typedef struct {
    sr_input_queue *device;
    sr_checked_list listed; /* by the caller, in the order of their places, for the next start */
    sr_checked_list started;
    const uint8_t *output;
    sr_xxh64 open; /* of the frame that the last check did not end */

    SR_VECTOR(sr_checked_piece) pieces;
    sr_device_room sorted; /* each such piece starts at its place, rounded down to a word */
    uint8_t *pinned;       /* two pieces */
    size_t piece_size;
    sr_loop loop;
    bool failed;
    sr_error error;
} sr_checker;

/* Starts on what is listed. The check before must have been waited for, and `output` must stay until this one is. */
bool sr_start_check(sr_checker *self, const uint8_t *output, sr_error *error);
/* *wrong is the first whose checksum is, or NULL. */
bool sr_await_check(sr_checker *self, const sr_checked **wrong, sr_error *error);
void sr_checker_free(sr_checker *self);

#endif
