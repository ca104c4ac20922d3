/* Decodes a window of chunks on a device. The host's threads stage each as it lies, but for filters that only they can
 * undo. The device then decompresses all in one launch, unshuffles them into their places, and converts the elements.
 */
#ifndef SR_DATA_ARRAY_DEVICE_CHUNKS_H
#define SR_DATA_ARRAY_DEVICE_CHUNKS_H

#include <pthread.h>

#include "data/array/chunks.h"
#include "data/array/device_jobs.h"
#include "data/codec/device_codec.h"

/* The chunks of one window, in pinned memory and on the device. Starts zeroed. */
typedef struct {
    uint8_t *bytes;
    sr_device_room input;
    size_t capacity, used;
    SR_VECTOR(sr_placement) parts; /* until they are decoded, `chunk` is a number among the pieces */
    SR_VECTOR(sr_device_piece) pieces;
} sr_staged_chunks;

typedef struct {
    sr_input_queue *device;
    const sr_chunks *chunks;
    pthread_mutex_t lock; /* for staging */
    sr_piece_decoder *decoder;
    sr_device_room parts, window, clashed;
    sr_bytes buffer, spare; /* for what the device leaves to the host */
} sr_device_chunks;

/* Whether these are of a codec and a shape that a device takes. */
bool sr_device_decodes(const sr_chunks *chunks);
/* The bytes of decoded chunks that a window may hold; 0 without a device, or if the chunks do not suit one. */
uint64_t sr_most_staged(const sr_device_chunks *self);
bool sr_start_staging(sr_device_chunks *self, sr_staged_chunks *staged, uint64_t parts, sr_error *error);
/* Any number of threads may call it, each for its own part. It sets where that part is to be taken from. */
bool sr_stage_chunk(sr_device_chunks *self, sr_staged_chunks *staged, sr_placement *part, sr_raw_chunk *raw,
                    sr_bytes *spare, sr_error *error);
/* Leaves the stored elements in `window`. The caller gives the job's steps. If a chunk is damaged, *failed is its part.
 */
bool sr_place_chunks(sr_device_chunks *self, sr_staged_chunks *staged, sr_placing job, uint64_t elements,
                     uint64_t *failed, sr_error *error);
/* Stored elements, on either side, into values on the device. */
bool sr_convert_on_device(sr_device_chunks *self, const void *from, bool from_host, void *to, uint64_t count,
                          bool *clashed, sr_error *error);

void sr_staged_chunks_free(const sr_device_chunks *self, sr_staged_chunks *staged);
void sr_device_chunks_free(sr_device_chunks *self);

#endif
