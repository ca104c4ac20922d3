#include "data/codec/lz/zstd_headers.h"

#include "base/memory.h"

enum { MAGIC_BYTES = 4, CHECKSUM_BYTES = 4, BLOCK_HEADER = 3, SKIPPABLE_HEADER = 8, WIDEST_WINDOW_LOG = 31 };
enum { HAS_CHECKSUM = 4, RESERVED_FLAG = 8, SINGLE_SEGMENT = 32 };
enum { STORED, REPEATED, CODED, WITH_EARLIER_TREE }; /* kinds of literals, and the first three of blocks */
enum { JUMP_TABLE = 6, LEAST_SPLIT_LITERALS = 6, LEAST_MATCH = 3 };

static bool has(const sr_walker *walker, size_t size) {
    return size <= walker->end - walker->at;
}

static uint64_t take(sr_walker *walker, size_t size) {
    walker->at += size;
    return sr_little(walker->bytes + walker->at - size, (int)size);
}

uint64_t sr_skippable_size(const sr_walker *walker) {
    sr_walker own = *walker;
    if (!has(&own, SKIPPABLE_HEADER) || take(&own, MAGIC_BYTES) >> 4 != 0x184d2a5)
        return 0;
    return SKIPPABLE_HEADER + take(&own, 4);
}

sr_walk sr_walk_frame_header(sr_walker *walker, sr_zstd_frame *frame) {
    sr_walker own = *walker;
    if (!has(&own, SKIPPABLE_HEADER)) /* no frame is shorter */
        return SR_NEEDS_MORE;
    uint64_t magic = take(&own, MAGIC_BYTES), flags = take(&own, 1);
    if (magic != 0xfd2fb528 || flags & RESERVED_FLAG)
        return SR_NOT_TAKEN;
    bool is_single = flags & SINGLE_SEGMENT;
    size_t dictionary_bytes = 1U << (flags & 3) >> 1, size_bytes = flags >> 6 ? 1U << (flags >> 6) : is_single;
    if (!has(&own, !is_single + dictionary_bytes + size_bytes))
        return SR_NEEDS_MORE;
    uint64_t window = take(&own, !is_single), log = 10 + window / 8, dictionary = take(&own, dictionary_bytes);
    uint64_t size = size_bytes ? take(&own, size_bytes) + (size_bytes == 2 ? 256 : 0) : SR_UNKNOWN;
    if (dictionary || log > WIDEST_WINDOW_LOG)
        return SR_NOT_TAKEN;
    *frame =
        (sr_zstd_frame){size, is_single ? size : (8 + window % 8) << (log - 3), flags & HAS_CHECKSUM, .is_open = true};
    memset(frame->descriptions, 0xff, sizeof frame->descriptions);
    *walker = own;
    return SR_WALKED;
}

static bool walk_plain_literals(sr_walker *walker, bool is_repeated, uint32_t count, sr_lz_block *block) {
    size_t size = is_repeated ? 1 : count;
    if (!has(walker, size))
        return false;
    block->literal_kind = is_repeated ? SR_REPEATED_LITERALS : SR_STORED_LITERALS;
    block->literals = (uint32_t)walker->at;
    block->literal_count = count;
    walker->at += size;
    return true;
}

static bool walk_tree(sr_walker *walker, sr_zstd_frame *frame) {
    if (!has(walker, 1))
        return false;
    frame->descriptions[SR_TREE] = (uint32_t)walker->at;
    size_t header = take(walker, 1), size = header < 128 ? header : (header - 126) / 2;
    if (!has(walker, size))
        return false;
    walker->at += size;
    return true;
}

static bool are_four_streams(sr_walker streams, uint32_t literals) {
    if (literals < LEAST_SPLIT_LITERALS || !has(&streams, JUMP_TABLE))
        return false;
    size_t three = 0;
    for (int k = 0; k < 3; k++)
        three += take(&streams, 2);
    return has(&streams, three);
}

static bool walk_coded_literals(sr_walker *walker, uint32_t kind, uint32_t format, sr_zstd_frame *frame,
                                sr_lz_block *block) {
    const uint32_t width = format < 2 ? 10 : 6 + 4 * format, header_size = (4 + 2 * width) / 8;
    if (!has(walker, header_size))
        return false;
    uint64_t sizes = take(walker, header_size) >> 4;
    if (!has(walker, sizes >> width))
        return false;
    sr_walker streams = {walker->bytes, walker->at, walker->at + (sizes >> width)};
    walker->at = streams.end;
    if (kind == CODED && !walk_tree(&streams, frame))
        return false;
    *block = (sr_lz_block){.literal_kind = SR_CODED_LITERALS,
                           .literal_count = (uint32_t)sizes & ((1U << width) - 1),
                           .tree = frame->descriptions[SR_TREE],
                           .streams = (uint32_t)streams.at,
                           .streams_end = (uint32_t)streams.end,
                           .stream_count = format ? 4 : 1};
    return block->tree != SR_NOT_DESCRIBED && block->literal_count &&
           (!format || are_four_streams(streams, block->literal_count));
}

static bool walk_literals(sr_walker *walker, sr_zstd_frame *frame, sr_lz_block *block) {
    if (!has(walker, 1))
        return false;
    const uint32_t kind = walker->bytes[walker->at] & 3, format = walker->bytes[walker->at] >> 2 & 3;
    if (kind >= CODED)
        return walk_coded_literals(walker, kind, format, frame, block);
    size_t header_size = format == 1 ? 2 : format == 3 ? 3 : 1;
    if (!has(walker, header_size))
        return false;
    uint32_t count = (uint32_t)take(walker, header_size) >> (header_size == 1 ? 3 : 4);
    return walk_plain_literals(walker, kind == REPEATED, count, block);
}

static bool walk_sequences(sr_walker *walker, sr_zstd_frame *frame, sr_lz_block *block) {
    if (!has(walker, 1))
        return false;
    uint32_t count = (uint32_t)take(walker, 1), more = count == 255 ? 2 : count >= 128;
    if (count == 0 || !has(walker, more + 1))
        return count == 0 && walker->at == walker->end;
    count = (count == 255 ? 0x7f00 : count >= 128 ? (count - 128) << 8 : count) + (uint32_t)take(walker, more);
    block->sequence_count = count;
    block->first = (uint32_t)walker->at;
    block->end = (uint32_t)walker->end;
    uint32_t modes = (uint32_t)take(walker, 1);
    for (uint32_t table = 0; table < SR_FSE_TABLES; table++) {
        if (sr_table_mode(modes, table) != SR_EARLIER_TABLE)
            frame->descriptions[table] = block->first;
        if ((block->modes[table] = frame->descriptions[table]) == SR_NOT_DESCRIBED)
            return false;
    }
    return count && modes % 4 == 0;
}

sr_walk sr_walk_block(sr_walker *walker, sr_zstd_frame *frame, sr_lz_block *block) {
    sr_walker own = *walker;
    if (!has(&own, BLOCK_HEADER))
        return SR_NEEDS_MORE;
    const uint32_t header = (uint32_t)take(&own, BLOCK_HEADER), kind = header >> 1 & 3, size = header >> 3;
    const bool is_last = header & 1;
    const size_t stored = kind == REPEATED ? 1 : size, trailer = is_last && frame->has_checksum ? CHECKSUM_BYTES : 0;
    if (kind > CODED || size > sr_most_block_size(frame))
        return SR_NOT_TAKEN;
    if (!has(&own, stored + trailer))
        return SR_NEEDS_MORE;
    sr_walker content = {own.bytes, own.at, own.at + stored};
    sr_zstd_frame after = *frame;
    *block = (sr_lz_block){0};
    bool is_sound = kind == CODED ? walk_literals(&content, &after, block) && walk_sequences(&content, &after, block)
                                  : walk_plain_literals(&content, kind == REPEATED, size, block);
    if (!is_sound || block->literal_count + LEAST_MATCH * block->sequence_count > sr_most_block_size(frame))
        return SR_NOT_TAKEN;
    walker->at = content.end;
    after.checksum = (uint32_t)take(walker, trailer);
    after.is_open = !is_last;
    *frame = after;
    return SR_WALKED;
}
