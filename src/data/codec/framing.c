#include "data/codec/framing.h"

#include <zlib.h>
#if SR_HAVE_LIBDEFLATE
#include <libdeflate.h>
#endif

#include "base/common.h"
#include "base/memory.h"
#include "base/tuning.h"
#include "data/codec/zlib_inflater.h"
#include "data/io/threads.h"

enum { GZIP_HEADER = 10, LEAST_MEMBER = 20, HAS_EXTRA = 4, BGZF_END_BYTES = 28 };

sr_member_header sr_parse_member_header(sr_framing framing, const uint8_t *bytes, size_t size) {
    if (framing == SR_FRAMING_BARE)
        return (sr_member_header){.status = SR_HEADER_WHOLE};
    sr_zlib_inflater *inflater = sr_zlib_new();
    if (!inflater)
        return (sr_member_header){.status = SR_HEADER_BAD, .wrong = zError(Z_MEM_ERROR)};
    sr_flow flow = {.from = bytes, .size = size};
    sr_block_boundary boundary;
    sr_zlib_start_member(inflater, framing, 0);
    const char *wrong = sr_zlib_step(inflater, &flow, &boundary);
    sr_zlib_free(inflater);
    if (wrong)
        return (sr_member_header){.status = SR_HEADER_BAD, .wrong = wrong};
    return (sr_member_header){boundary.reached ? SR_HEADER_WHOLE : SR_HEADER_PARTIAL, size - flow.size, NULL};
}

sr_checksum sr_checksum_of(sr_framing framing, const void *data, size_t size) {
    if (framing == SR_FRAMING_BARE || size == 0)
        return (sr_checksum){framing == SR_FRAMING_ZLIB, size};
#if SR_HAVE_LIBDEFLATE
    uint32_t value = framing == SR_FRAMING_GZIP ? libdeflate_crc32(0, data, size) : libdeflate_adler32(1, data, size);
#else
    uint32_t value = (uint32_t)(framing == SR_FRAMING_GZIP ? crc32_z(0, data, size) : adler32_z(1, data, size));
#endif
    return (sr_checksum){value, size};
}

sr_checksum sr_checksum_join(sr_framing framing, sr_checksum first, sr_checksum second) {
    if (first.size == 0)
        return second;
    if (framing == SR_FRAMING_GZIP)
        first.value = (uint32_t)crc32_combine(first.value, second.value, (z_off_t)second.size);
    if (framing == SR_FRAMING_ZLIB)
        first.value = (uint32_t)adler32_combine(first.value, second.value, (z_off_t)second.size);
    first.size += second.size;
    return first;
}

typedef struct {
    sr_framing framing;
    const char *data;
    size_t size, piece;
    sr_checksum of_piece[64];
} checksum_job;

static void check_piece(void *context, uint64_t index) {
    checksum_job *job = context;
    size_t start = index * job->piece;
    job->of_piece[index] = sr_checksum_of(job->framing, job->data + start, sr_min(job->piece, job->size - start));
}

sr_checksum sr_parallel_checksum(sr_framing framing, const void *data, size_t size) {
    if (size <= SR_CRC_PIECE || framing == SR_FRAMING_BARE)
        return sr_checksum_of(framing, data, size);
    checksum_job job = {framing, data, .size = size};
    job.piece = sr_max(SR_CRC_PIECE, sr_divide_up(size, sizeof job.of_piece / sizeof *job.of_piece));
    uint64_t count = sr_divide_up(size, job.piece);
    sr_parallel(count, check_piece, &job);
    for (uint64_t i = 1; i < count; i++)
        job.of_piece[0] = sr_checksum_join(framing, job.of_piece[0], job.of_piece[i]);
    return job.of_piece[0];
}

uint32_t sr_crc32(uint32_t crc, const void *data, size_t size) {
    return (uint32_t)crc32_combine(crc, sr_parallel_checksum(SR_FRAMING_GZIP, data, size).value, (z_off_t)size);
}

size_t sr_trailer_size(sr_framing framing) {
    return framing == SR_FRAMING_GZIP ? 8 : framing == SR_FRAMING_ZLIB ? 4 : 0;
}

const char *sr_check_trailer(sr_framing framing, const uint8_t *trailer, sr_checksum found) {
    if (framing == SR_FRAMING_BARE)
        return NULL;
    uint32_t stated = (uint32_t)sr_little(trailer, 4);
    if (found.value != (framing == SR_FRAMING_ZLIB ? __builtin_bswap32(stated) : stated))
        return "incorrect data check";
    if (framing == SR_FRAMING_GZIP && sr_little(trailer + 4, 4) != (uint32_t)found.size)
        return "incorrect length check";
    return NULL;
}

size_t sr_bgzf_size(const uint8_t *bytes, size_t size) {
    if (size < LEAST_MEMBER || sr_little(bytes, 3) != 0x088b1f || !(bytes[3] & HAS_EXTRA))
        return 0;
    size_t end = sr_min(size, GZIP_HEADER + 2 + sr_little(bytes + GZIP_HEADER, 2));
    for (size_t at = GZIP_HEADER + 2; at + 6 <= end; at += 4 + sr_little(bytes + at + 2, 2))
        if (memcmp(bytes + at, "BC\2\0", 4) == 0)
            return sr_little(bytes + at + 4, 2) + 1;
    return 0;
}

void sr_member_starts(sr_members *self, const uint8_t *bytes, size_t size) {
    size_t length = self->codec->framing == SR_FRAMING_GZIP ? sr_bgzf_size(bytes, size) : 0;
    self->any = true;
    self->must_go_on = length && length != BGZF_END_BYTES;
}

bool sr_member_ends(const sr_members *self, const uint8_t *bytes, size_t size, uint64_t offset, sr_checksum found,
                    sr_error *error) {
    size_t trailer_size = sr_trailer_size(self->codec->framing);
    if (size < trailer_size)
        return sr_fail_cut_short(self->codec, self->name, error);
    const char *wrong = sr_check_trailer(self->codec->framing, bytes, found);
    return !wrong || sr_fail_damaged(self->codec, self->name, offset + trailer_size, wrong, error);
}

bool sr_members_end(const sr_members *self, sr_error *error) {
    if (!self->must_go_on)
        return self->any || sr_fail_cut_short(self->codec, self->name, error);
    return SR_FAIL(error,
                   "%s: the BGZF end marker is missing, so the file may be cut short; fetch it again, or pipe it in "
                   "from 'gzip -dc'",
                   self->name);
}
