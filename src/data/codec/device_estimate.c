#include "data/codec/device_estimate.h"

#include "data/codec/compression.h"

/* The sample holds several of zstd's blocks, which give nothing until they are whole. */
enum { SAMPLE_BYTES = 1 << 20, MOST_SAMPLE_OUTPUT = 1 << 20 };

/* Gives the bytes that it made, and takes from the flow those that it used. */
static uint64_t decode_sample(const sr_codec *codec, sr_flow *flow) {
    uint8_t dropped[16 << 10];
    uint64_t made = 0;
    void *decoder = codec->start();
    for (bool goes_on = decoder != NULL; goes_on && made < MOST_SAMPLE_OUTPUT; made += sizeof dropped - flow->room) {
        *flow = (sr_flow){flow->from, dropped, flow->size, sizeof dropped, false};
        goes_on = !codec->step(decoder, flow) && flow->size;
    }
    if (decoder)
        codec->stop(decoder);
    return made;
}

uint64_t sr_estimate_inflated(sr_source *source) {
    const sr_codec *codec = sr_codec_of(source);
    sr_error met_again_later;
    sr_flow flow = {0};
    if (codec && sr_source_is_random(source->parent))
        flow.from = sr_source_peek(source->parent, SAMPLE_BYTES, &flow.size, &met_again_later);
    const size_t size = flow.size;
    const uint64_t made = flow.from ? decode_sample(codec, &flow) : 0;
    sr_source_suspend(source);
    return made && flow.size < size ? sr_times(source->parent->size, made) / (size - flow.size) : 0;
}
