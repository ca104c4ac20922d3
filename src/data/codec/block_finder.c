#include "data/codec/block_finder.h"

#include <pthread.h>

#include "data/codec/framing.h"
#include "data/codec/inflater.h"

/* A word holds the first 13 bits of a header at each bit of its first STEP bytes. */
enum { STEP = 6, COMPLETE = 128, KRAFT_BITS = 12, LONGEST_MEMBER_HEADER = 1024, LONGEST_STORED_BLOCK = 5 + UINT16_MAX };

/* The Kraft sum of four code lengths of three bits, in units of 2^-7. */
static uint16_t kraft_sums[1 << KRAFT_BITS];

static void make_kraft_sums(void) {
    for (unsigned i = 1; i < 1 << KRAFT_BITS; i++)
        kraft_sums[i] = (uint16_t)(kraft_sums[i >> 3] + (i & 7 ? COMPLETE >> (i & 7) : 0));
}

/* Whether the code of the code lengths is complete, as it is for about one candidate in 200. */
SR_INLINE bool has_complete_code(const sr_packed *packed, uint64_t bit, uint64_t head) {
    uint64_t lengths = sr_low_bits(sr_packed_bits(packed, bit + 17), 3 * (4 + (unsigned)(head >> 13 & 15)));
    unsigned sum = 0;
    SR_UNROLL
    for (int i = 0; i < 5; i++)
        sum += kraft_sums[sr_low_bits(lengths >> i * KRAFT_BITS, KRAFT_BITS)];
    return sum == COMPLETE;
}

/* A bit for each place where the type is right, and the counts of symbols are under 30. */
SR_INLINE uint64_t dynamic_candidates(uint64_t word) {
    uint64_t pairs = word & word >> 1, fours = pairs & pairs >> 2;
    return sr_low_bits(~word & ~(word >> 1) & word >> 2 & ~(fours >> 4) & ~(fours >> 9), 8 * STEP);
}

static uint64_t find_dynamic(sr_packed packed, uint64_t offset, uint64_t end, sr_block_codes *scratch) {
    for (; offset < end; offset += STEP) {
        uint64_t word = sr_packed_bits(&packed, offset * 8);
        for (uint64_t left = dynamic_candidates(word); left; left &= left - 1) {
            unsigned place = (unsigned)__builtin_ctzll(left);
            uint64_t bit = offset * 8 + place;
            if (SR_RARELY(has_complete_code(&packed, bit, word >> place)) &&
                sr_dynamic_codes(scratch, &(sr_packed){packed.data, packed.offset, packed.end}, &(uint64_t){bit}))
                return bit < end * 8 ? bit : SR_UNKNOWN;
        }
    }
    return SR_UNKNOWN;
}

SR_INLINE bool is_stored_length(uint64_t bits) {
    return (uint16_t)(bits ^ bits >> 16) == UINT16_MAX;
}

/* Random bytes pass for a stored block's header once in 2^19, so the next header must be sound too. */
static bool is_followed_well(const sr_packed *packed, uint64_t offset, sr_block_codes *scratch) {
    uint64_t bit = offset * 8, head = sr_packed_bits(packed, bit);
    if ((head >> 1 & 3) == SR_BLOCK_DYNAMIC)
        return sr_dynamic_codes(scratch, packed, &bit);
    return (head & 0xfe) == 0 && is_stored_length(head >> 8);
}

/* Headers that end or start on a byte's boundary. */
static uint64_t find_aligned(const sr_packed *packed, uint64_t offset, uint64_t end, sr_framing framing,
                             sr_block_codes *scratch) {
    for (; offset < end; offset++) {
        uint64_t word = sr_packed_bits(packed, offset * 8);
        if (SR_RARELY(is_stored_length(word >> 8)) && (word & 0xe0) == 0 &&
            is_followed_well(packed, offset + 5 + (uint16_t)(word >> 8), scratch))
            return offset * 8 + 5;
        if (SR_RARELY((word & 0xe0ffffff) == 0x088b1f) && framing == SR_FRAMING_GZIP) {
            size_t size = sr_min(packed->end - offset, LONGEST_MEMBER_HEADER);
            sr_member_header header = sr_parse_member_header(framing, sr_packed_at(packed, offset), size);
            if (header.status == SR_HEADER_WHOLE)
                return (offset + header.size) * 8;
        }
    }
    return SR_UNKNOWN;
}

uint64_t sr_find_block(const sr_packed *packed, uint64_t offset, uint64_t end, sr_framing framing,
                       sr_block_codes *scratch) {
    enum { STRETCH = 256 * STEP };
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_kraft_sums);
    uint64_t found = SR_UNKNOWN;
    for (; offset < end && found == SR_UNKNOWN; offset += STRETCH) {
        uint64_t stop = sr_min(end, offset + STRETCH), aligned = find_aligned(packed, offset, stop, framing, scratch);
        found = sr_min(aligned, find_dynamic(*packed, offset, stop, scratch));
    }
    return found;
}

uint64_t sr_find_stored_block(const sr_packed *packed, uint64_t offset, uint64_t end, sr_framing framing,
                              sr_block_codes *scratch) {
    return find_aligned(packed, offset, sr_min(end, offset + LONGEST_STORED_BLOCK), framing, scratch);
}

bool sr_is_findable(const sr_packed *packed, uint64_t bit) {
    uint64_t head = sr_packed_bits(packed, bit) & 7;
    return head == SR_BLOCK_DYNAMIC << 1 || (head == SR_BLOCK_STORED << 1 && bit % 8 == 5);
}
