#include "data/codec/device_estimate.h"

#include "data/codec/compression.h"

/* The sample holds several of zstd's blocks, which give nothing until they are whole. */
enum { SAMPLE_BYTES = 512 << 10 };

/* Gives the bytes that it made, and takes from the flow those that it used. */
static uint64_t decode_sample(const sr_codec *codec, sr_flow *flow) {
    uint8_t dropped[16 << 10];
    uint64_t made = 0;
    void *decoder = codec->start();
    for (bool goes_on = decoder != NULL; goes_on && made < SAMPLE_BYTES; made += sizeof dropped - flow->room) {
        *flow = (sr_flow){flow->from, dropped, flow->size, sizeof dropped, false};
        goes_on = !codec->step(decoder, flow) && flow->size;
    }
    if (decoder)
        codec->stop(decoder);
    return made;
}

double sr_estimate_ratio(const sr_source *source) {
    const sr_codec *codec = sr_codec_of(source);
    sr_error met_again_later;
    uint8_t *sample = codec && sr_source_is_random(source->parent) ? malloc(SAMPLE_BYTES) : NULL;
    size_t size = 0;
    bool has_sample = sample && sr_source_read(source->parent, 0, sample, SAMPLE_BYTES, &size, &met_again_later);
    sr_flow flow = {.from = sample, .size = size};
    const uint64_t made = has_sample ? decode_sample(codec, &flow) : 0;
    free(sample);
    return flow.size < size ? (double)made / (double)(size - flow.size) : 0;
}
