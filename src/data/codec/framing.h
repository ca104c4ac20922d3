/* What lies around deflate's blocks: the header and trailer of a gzip member or a zlib stream. A bare stream, as in a
 * zip, has empty ones. */
#ifndef SR_DATA_CODEC_FRAMING_H
#define SR_DATA_CODEC_FRAMING_H

#include "data/codec/codec.h"

enum { SR_MOST_TRAILER = 8 };

typedef enum { SR_HEADER_WHOLE, SR_HEADER_PARTIAL, SR_HEADER_BAD } sr_header_status;

typedef struct {
    sr_header_status status;
    size_t size;       /* if it is whole */
    const char *wrong; /* if it is bad */
} sr_member_header;

/* The header that starts `bytes`. A name has no limit on its length; sr_zlib_start_member reads one in steps. */
sr_member_header sr_parse_member_header(sr_framing framing, const uint8_t *bytes, size_t size);

/* Of a member's decoded bytes: CRC-32 for gzip, Adler-32 for zlib, and only the size for a bare stream. */
typedef struct {
    uint32_t value;
    uint64_t size;
} sr_checksum;

/* On this thread. With no bytes, it is where a member's checksum starts. */
sr_checksum sr_checksum_of(sr_framing framing, const void *data, size_t size);
sr_checksum sr_parallel_checksum(sr_framing framing, const void *data, size_t size);
sr_checksum sr_checksum_join(sr_framing framing, sr_checksum first, sr_checksum second);

/* The trailer starts at the first whole byte after the last block. */
size_t sr_trailer_size(sr_framing framing);
/* NULL, or what is wrong. */
const char *sr_check_trailer(sr_framing framing, const uint8_t *trailer, sr_checksum found);

/* The size that a BGZF member states in its header; 0 for any other. */
size_t sr_bgzf_size(const uint8_t *bytes, size_t size);

/* The members of one input, as a reader meets them. The caller sets the first two. */
typedef struct {
    const sr_codec *codec;
    const char *name;
    bool any;
    bool must_go_on; /* the last was a BGZF block, but not the end marker */
} sr_members;

/* One starts at `bytes`, of which 64 are enough. */
void sr_member_starts(sr_members *self, const uint8_t *bytes, size_t size);
/* Checks the trailer at `bytes`, which lies at `offset` of the input. */
bool sr_member_ends(const sr_members *self, const uint8_t *bytes, size_t size, uint64_t offset, sr_checksum found,
                    sr_error *error);
/* Checks that the input may end after the members so far. */
bool sr_members_end(const sr_members *self, sr_error *error);

#endif
