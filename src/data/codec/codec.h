/* What decoders need to know of a compression format. Its data is pieces, such as members or frames, one after
 * another, each of which can be decoded alone. */
#ifndef SR_DATA_CODEC_CODEC_H
#define SR_DATA_CODEC_CODEC_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

typedef enum { SR_NOT_DEFLATE, SR_FRAMING_BARE, SR_FRAMING_ZLIB, SR_FRAMING_GZIP } sr_framing;

/* What is left of a decoder's input and output. */
typedef struct {
    const uint8_t *from;
    uint8_t *to;
    size_t size, room;
    bool piece_ended;
} sr_flow;

typedef struct sr_device_codec sr_device_codec;

typedef struct {
    const char *name;
    sr_framing framing;

    /* A decoder of one piece after another, in any steps; NULL if there is no memory. A step gives NULL, or what is
     * wrong. */
    void *(*start)(void);
    const char *(*step)(void *decoder, sr_flow *flow);
    void (*stop)(void *decoder);

    /* A faster way for input that is exactly one sound piece. It takes from the flow's room what it made. */
    bool (*decode)(sr_flow *flow);

    const sr_device_codec *on_device; /* NULL if only the host decodes it */

    /* The rest are for codecs other than deflate. */

    /* The size of the piece that starts `bytes`, and a bound on its output; 0 if they do not hold all of it. */
    size_t (*measure)(const uint8_t *bytes, size_t size, uint64_t *room);
    /* The bytes of history that the stepwise decoder would keep for that piece. */
    uint64_t (*window)(const uint8_t *bytes, size_t size);
    uint64_t widest_window;
} sr_codec;

/* No deflate stream grows by more: a match of 258 bytes takes two bits. */
enum { SR_DEFLATE_RATIO = 1032 };
/* How far back a match can reach. */
enum { SR_DEFLATE_WINDOW = 32768 };

extern const sr_codec sr_codec_gzip, sr_codec_zlib, sr_codec_deflate;
#if SR_HAVE_ZSTD
extern const sr_codec sr_codec_zstd;
#endif
extern const sr_codec sr_codec_blosc; /* only for chunks on a device */

#define SR_WRONG_CHECKSUM "its checksum is wrong"

/* Both set the error and give false. `name` is the input's. */
bool sr_fail_damaged(const sr_codec *codec, const char *name, uint64_t offset, const char *wrong, sr_error *error);
bool sr_fail_cut_short(const sr_codec *codec, const char *name, sr_error *error);
/* How many of the bytes that follow a piece are zeros that may be skipped. */
size_t sr_padding_size(const sr_codec *codec, const uint8_t *bytes, size_t size);

uint32_t sr_crc32(uint32_t crc, const void *data, size_t size);

#endif
