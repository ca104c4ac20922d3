// Looks for the starts of blocks at every bit, and for the magic numbers of members at every byte. A false start costs
// time and nothing else, since no true block ends there. Last and fixed blocks ride along with those before them.
#ifndef SR_KERNELS_INFLATE_FIND_CUH
#define SR_KERNELS_INFLATE_FIND_CUH

#include "inflate/block_header.cuh"

// The code space that three precode lengths take, of 128.
static SR_SHARED uint8_t space_of_three[512];

SR_INLINE void fill_space_of_three() {
    for (uint32_t three = thread_number(); three < 512; three += SR_BLOCK)
        space_of_three[three] =
            (uint8_t)((128 >> (three & 7) & 127) + (128 >> (three >> 3 & 7) & 127) + (128 >> (three >> 6) & 127));
    sync_block();
}

// The bits of some words that pass the cheap tests for a header.
class Candidates {
    const uint32_t *words;
    uint32_t next, end;              // words
    uint32_t held[4] = {}, left = 0; // the present word and three more; and its bits that are still to be tried

    // Bits 0 0 1, and neither count of codes above 29, and at least 12 precode lengths, as any block has with a code
    // of under 5 bits; or three zeros that end a byte.
    SR_MEMBER void load() {
        SR_UNROLL
        for (uint32_t k = 0; k < 4; k++)
            held[k] = read_only(words + next + k);
        next++;
        auto from = [&](uint32_t bit) { return funnel_right(held[0], held[1], bit); };
        uint32_t dynamic =
            from(2) & from(16) & ~(from(4) & from(5) & from(6) & from(7)) & ~(from(9) & from(10) & from(11) & from(12));
        left = ~held[0] & ~from(1) & (dynamic | (~from(2) & 0x20202020));
    }

    SR_MEMBER bool passes(uint32_t bit) const {
        uint32_t first = funnel_right(held[0], held[1], bit), second = funnel_right(held[1], held[2], bit), space = 0;
        uint64_t lengths = precode_lengths(first, second, funnel_right(held[2], held[3], bit));
        SR_UNROLL
        for (uint32_t k = 0; k < 7; k++)
            space += space_of_three[lengths >> 9 * k & 511];
        return first & 4 ? space == 128 : is_stored_length(funnel_right(first, second, 3));
    }

  public:
    SR_MEMBER Candidates(const uint8_t *input, uint32_t first_word, uint32_t end_word)
        : words(reinterpret_cast<const uint32_t *>(input)), next(first_word), end(end_word) {}

    // SR_NO_BIT after the last.
    SR_MEMBER uint32_t take() {
        SR_ROLLED
        for (; next < end || left;) {
            if (!left)
                load();
            if (!left)
                continue;
            uint32_t bit = lowest_bit(left);
            left &= left - 1;
            if (passes(bit))
                return (next - 1) * 32 + bit;
        }
        return SR_NO_BIT;
    }
};

SR_INLINE uint32_t first_header_among(const sr_inflate_job &job, Candidates candidates) {
    uint32_t bit = candidates.take();
    SR_ROLLED
    while (bit != SR_NO_BIT && peek_bits(job.input, bit) & 4 &&
           DynamicHeader(job, bit, [](uint32_t, uint32_t, uint32_t) {}).end == SR_NO_BIT)
        bit = candidates.take();
    return bit;
}

// The whole warp calls it. One start in a stride is enough, so the search ends at the first.
SR_INLINE uint32_t first_start_in(const sr_inflate_job &job, uint32_t stride) {
    uint32_t first = (job.first + stride * job.stride) / 4, end = lesser(first + job.stride / 4, (job.size + 3) / 4);
    SR_ROLLED
    for (; first < end; first += SR_WARP * SR_SEARCH_WORDS) {
        uint32_t own = first + thread_number() % SR_WARP * SR_SEARCH_WORDS;
        uint32_t bit = first_header_among(job, {job.input, own, lesser(end, own + SR_SEARCH_WORDS)});
        if (uint32_t finders = warp_ballot(bit != SR_NO_BIT))
            return shuffle(bit, lowest_bit(finders));
    }
    return SR_NO_BIT;
}

SR_INLINE void mark_members_in(const sr_inflate_job &job, uint32_t vector) {
    const Vector own = read_only(reinterpret_cast<const Vector *>(job.input) + vector);
    uint32_t after = read_only(reinterpret_cast<const uint32_t *>(job.input) + 4 * vector + 4), found = 0;
    SR_UNROLL
    for (uint32_t byte = 0; byte < 16; byte++) {
        uint32_t word =
            funnel_right(own.word[byte / 4], byte < 12 ? own.word[(byte / 4 + 1) % 4] : after, byte % 4 * 8);
        found |= (word & job.magic_mask) == job.magic ? 1U << byte : 0;
    }
    for (; found; found &= found - 1)
        if (uint32_t number = fetch_add(job.marks, 1); number < job.most_marks)
            job.marks[1 + number] = 16 * vector + lowest_bit(found);
}

#endif
