/* The inflaters against zlib: the same bytes, and the same refusals. Random bytes are seldom a sound stream, so the
 * input is also compressed, in ways that it chooses, and then perhaps damaged. */
#define ZLIB_CONST
#include <zlib.h>

#include "data/codec/inflate_stream.h"

enum { MOST_OUTPUT = 1 << 19, MOST_PACKED = 1 << 17, KNOBS = 8 };

typedef struct {
    const sr_codec *codec;
    int window_bits;
} framing;

static const framing framings[] = {{&sr_codec_gzip, 31}, {&sr_codec_zlib, 15}, {&sr_codec_deflate, -15}};
static uint8_t expected[MOST_OUTPUT], found[MOST_OUTPUT], made_up[MOST_PACKED];

typedef enum { REFUSED, SOUND, TOO_LONG } verdict;

static verdict ask_zlib(const framing *kind, const uint8_t *data, size_t size, size_t *made, size_t *members) {
    z_stream z = {.next_in = data, .avail_in = (uInt)size, .next_out = expected, .avail_out = MOST_OUTPUT};
    int result = inflateInit2(&z, kind->window_bits);
    for (*members = 0; result == Z_OK && (result = inflate(&z, Z_FINISH)) == Z_STREAM_END; ++*members) {
        *made = MOST_OUTPUT - z.avail_out;
        for (; kind->codec == &sr_codec_gzip && z.avail_in && *z.next_in == 0; z.avail_in--)
            z.next_in++;
        if (z.avail_in)
            result = inflateReset(&z);
    }
    inflateEnd(&z);
    return z.avail_out == 0 ? TOO_LONG : result == Z_STREAM_END ? SOUND : REFUSED;
}

static bool read_stream(const framing *kind, const uint8_t *data, size_t size, const uint8_t *knobs, size_t *made) {
    sr_error error;
    sr_source *packed = sr_source_of_bytes("input", data, size, &error);
    sr_source *source = sr_source_decoding(packed, NULL, NULL, &error);
    source->allowance = packed->allowance = (uint64_t)4096 << knobs[1] % 10;
    sr_stream *stream = sr_inflate_stream(source, kind->codec, 0, SR_UNKNOWN, &error);
    size_t step = (size_t)37 << knobs[2] % 12, got = 1;
    bool sound = true;
    for (*made = 0; sound && got; *made += got)
        sound = stream->read(stream, found + *made, sr_min(step, MOST_OUTPUT - *made), &got, &error);
    stream->close(stream);
    sr_source_free(source);
    sr_source_free(packed);
    return sound;
}

static void compare(const framing *kind, const uint8_t *data, size_t size, const uint8_t *knobs) {
    size_t wanted = 0, members, made;
    verdict judged = ask_zlib(kind, data, size, &wanted, &members);
    if (judged == TOO_LONG)
        return;
    bool sound = read_stream(kind, data, size, knobs, &made);
    if (sound != (judged == SOUND) || (sound && (made != wanted || memcmp(found, expected, made) != 0)))
        abort();
    sr_flow flow = {data, found, size, sound ? wanted : MOST_OUTPUT, false};
    memset(found, 0, wanted);
    if (kind->codec->decode(&flow) ? !sound || flow.room || memcmp(found, expected, wanted) != 0
                                   : sound && members == 1 && kind->codec != &sr_codec_gzip)
        abort();
}

/* Stretches of the data, in no order, so that there are matches at any distance. */
static size_t compress_stretches(const framing *kind, const uint8_t *data, size_t size, const uint8_t *knobs) {
    static const int flushes[] = {Z_NO_FLUSH,   Z_BLOCK,         Z_BLOCK,      Z_BLOCK,
                                  Z_SYNC_FLUSH, Z_PARTIAL_FLUSH, Z_FULL_FLUSH, Z_FINISH};
    z_stream z = {.next_out = made_up, .avail_out = MOST_PACKED};
    uint64_t random = sr_little(knobs, KNOBS);
    deflateInit2(&z, 1 + knobs[3] % 6, Z_DEFLATED, kind->window_bits, 1 + knobs[3] / 64, Z_DEFAULT_STRATEGY);
    for (int left = knobs[4] % 64; left >= 0; left--) {
        random = random * 6364136223846793005U + 1;
        if ((random >> 20) % 8 == 0)
            deflateParams(&z, (int)(random >> 24 & 3), (int)((random >> 28) % 5));
        z.next_in = data + (random >> 32) % size;
        z.avail_in = (uInt)((random >> 44) % (size_t)(data + size - z.next_in + 1));
        if (deflate(&z, left ? flushes[(random >> 60) % (1 + knobs[5] % 8)] : Z_FINISH) == Z_STREAM_END)
            deflateReset(&z);
    }
    deflateEnd(&z);
    return MOST_PACKED - z.avail_out;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size <= KNOBS)
        return 0;
    const framing *kind = framings + data[0] % 3;
    sr_set_threads(1 + data[0] / 3 % 4);
    compare(kind, data + KNOBS, size - KNOBS, data);
    size_t packed = compress_stretches(kind, data + KNOBS, size - KNOBS, data), place = sr_little(data + 6, 2);
    if (data[0] >= 128)
        made_up[place / 8 % packed] ^= (uint8_t)(1 << place % 8);
    compare(kind, made_up, data[0] >= 240 ? place % packed : packed, data);
    return 0;
}
