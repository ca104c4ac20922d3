#include "data/codec/device_estimate.h"

#include <zlib.h>

enum { SAMPLE_BYTES = 128 << 10, MOST_SAMPLE_OUTPUT = 1 << 20, EITHER_FRAMING = 32 + MAX_WBITS };

uint64_t sr_estimate_inflated(sr_source *source) {
    sr_error met_again_later;
    uint8_t dropped[16 << 10];
    size_t size = 0;
    const uint8_t *sample = sr_source_is_random(source->parent)
                                ? sr_source_peek(source->parent, SAMPLE_BYTES, &size, &met_again_later)
                                : NULL;
    z_stream z = {.next_in = (Bytef *)sample, .avail_in = (uInt)size};
    bool started = sample && inflateInit2(&z, EITHER_FRAMING) == Z_OK;
    for (int result = Z_OK; started && result == Z_OK && z.total_out < MOST_SAMPLE_OUTPUT;
         result = inflate(&z, Z_NO_FLUSH)) {
        z.next_out = dropped;
        z.avail_out = sizeof dropped;
    }
    uint64_t estimate = z.total_in ? sr_times(source->parent->size, z.total_out) / z.total_in : 0;
    inflateEnd(&z);
    sr_source_suspend(source);
    return estimate;
}
