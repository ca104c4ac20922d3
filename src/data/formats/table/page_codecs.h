/* The compressions of pages, each of which is decoded whole. */
#ifndef SR_DATA_FORMATS_TABLE_PAGE_CODECS_H
#define SR_DATA_FORMATS_TABLE_PAGE_CODECS_H

#include "data/formats/table/page_job.h"

/* The first eight have Parquet's numbers. */
typedef enum {
    SR_PAGE_STORED,
    SR_PAGE_SNAPPY,
    SR_PAGE_GZIP,
    SR_PAGE_LZO,
    SR_PAGE_BROTLI,
    SR_PAGE_OLD_LZ4, /* in any of three framings */
    SR_PAGE_ZSTD,
    SR_PAGE_LZ4_BLOCK,
    SR_PAGE_LZ4_FRAME,
    SR_PAGE_UNKNOWN_CODEC
} sr_page_codec;

/* Fails, naming the codec, if this build cannot decode it. */
bool sr_page_codec_check(sr_page_codec codec, sr_error *error);
/* NULL unless a device can decode it. */
const sr_codec *sr_page_codec_on_device(sr_page_codec codec);
/* For a codec that has passed that, other than SR_PAGE_STORED. The bytes must make exactly `size`. */
bool sr_page_decompress(const sr_page_job *job, sr_page_codec codec, const uint8_t *from, size_t stored, void *to,
                        size_t size);

#endif
