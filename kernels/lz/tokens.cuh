// The serial part of an LZ4 block: finding its tokens. Each lane of a warp reads a sequence from one of the next 32
// bytes, as if a token lay there, and the warp then hops from the true token to those that follow.
#ifndef SR_KERNELS_LZ_TOKENS_CUH
#define SR_KERNELS_LZ_TOKENS_CUH

#include "lz/backward.cuh"

constexpr uint32_t nowhere = UINT32_MAX;

// The last sequence of a block has no match. `next` is nowhere if it breaks the format, or was given up.
struct Token {
    uint32_t literals, literals_end, match, next;
};

// A length of 15 goes on in the bytes from `at`. That becomes nowhere if they pass `end`, or are more than `most`.
SR_INLINE uint32_t read_length(const uint8_t *input, uint32_t length, uint32_t &at, uint32_t end, uint32_t most) {
    SR_ROLLED
    for (uint32_t more = length == 15 ? 255 : 0; more == 255; length += more) {
        if (at >= end || most-- == 0 || length >= SR_LZ_LIMIT / 2) {
            at = nowhere;
            break;
        }
        more = read_only(input + at++);
    }
    return length;
}

SR_INLINE Token read_token(const uint8_t *input, uint32_t at, uint32_t end, uint32_t most_bytes = UINT32_MAX) {
    uint32_t token = read_only(input + at++), literals = read_length(input, token >> 4, at, end, most_bytes);
    if (at > end || literals >= end - at)
        return {literals, end, 0, at <= end && literals == end - at ? end : nowhere};
    uint32_t literals_end = at + literals, next = literals_end + 2;
    uint32_t match = 4 + read_length(input, token & 15, next, end, most_bytes);
    return {literals, literals_end, match, next < end ? next : nowhere};
}

// The format keeps the last match 5 bytes from the end, and its start 12.
SR_INLINE bool ends_well(const sr_lz_job &job, const sr_lz_block &block, uint32_t count) {
    if (count < 2)
        return count;
    const sr_lz_record *last = job.records + block.records + count - 1;
    uint32_t literals = read_token(job.input, last->at, block.end).literals;
    return literals >= 5 && literals + read_token(job.input, last[-1].at, block.end).match >= 12;
}

// Gives their count, or 0.
SR_INLINE uint32_t record_tokens(const sr_lz_job &job, const sr_lz_block block) {
    const uint32_t lane = thread_number() % SR_WARP;
    uint32_t count = 0;
    SR_ROLLED
    for (uint32_t at = block.first; at < block.end;) {
        const uint32_t first = at, own = first + lane, reach = lesser(first + SR_WARP, block.end);
        prefetch(job.input + lesser(first + SR_TOKENS_AHEAD, block.end));
        uint32_t next = nowhere, tokens = 0;
        if (own < block.end)
            next = read_token(job.input, own, block.end, lane ? (uint32_t)SR_GUESSED_LENGTH : UINT32_MAX).next;
        SR_ROLLED
        for (uint32_t after; at < reach && (after = shuffle(next, at - first)) != nowhere; at = after)
            tokens |= 1U << (at - first);
        if (!tokens)
            return 0;
        if (tokens >> lane & 1)
            job.records[block.records + count + count_bits(low_bits(tokens, lane))] = {own, 0};
        count += count_bits(tokens);
    }
    return count;
}

#endif
