// CRC-32 and Adler-32 of each member in the output. Both are linear, so a thread sums a piece, weighs that by the bytes
// which follow it in the member, and adds it in.
#ifndef SR_KERNELS_INFLATE_CHECKSUM_CUH
#define SR_KERNELS_INFLATE_CHECKSUM_CUH

#include "inflate/bits.cuh"

constexpr uint32_t crc_polynomial = 0xedb88320, adler_modulus = 65521;

// Polynomials modulo the CRC's, with x^0 in the top bit.
SR_INLINE uint32_t times_x(uint32_t a) {
    return a >> 1 ^ (a & 1 ? crc_polynomial : 0);
}

SR_INLINE uint32_t multiply(uint32_t a, uint32_t b) {
    uint32_t product = 0;
    SR_ROLLED
    for (; a; a <<= 1, b = times_x(b))
        product ^= a >> 31 ? b : 0;
    return product;
}

static SR_SHARED uint32_t crc_of_byte[4][256]; // that 0 to 3 zero bytes follow
static SR_SHARED uint32_t crc_shift[32];       // x^(8 * 2^k), which moves a CRC past 2^k bytes

SR_INLINE void fill_crc_tables() {
    static_assert(SR_BLOCK == 256, "a thread for each byte");
    uint32_t crc = thread_number();
    for (uint32_t bit = 1; bit <= 32; bit++) {
        crc = times_x(crc);
        if (bit % 8 == 0)
            crc_of_byte[bit / 8 - 1][thread_number()] = crc;
    }
    for (uint32_t k = 0, power = 1U << (31 - 8); thread_number() == 0 && k < 32; k++, power = multiply(power, power))
        crc_shift[k] = power;
    sync_block();
}

struct Crc {
    uint32_t value = ~0U;

    SR_MEMBER void add_byte(uint32_t byte) { value = value >> 8 ^ crc_of_byte[0][(value ^ byte) & 255]; }

    SR_MEMBER void add_word(uint32_t word) {
        word ^= value;
        value = crc_of_byte[3][word & 255] ^ crc_of_byte[2][word >> 8 & 255] ^ crc_of_byte[1][word >> 16 & 255] ^
                crc_of_byte[0][word >> 24];
    }

    SR_MEMBER void add_to(sr_member_sums &sums, uint32_t following) const {
        uint32_t crc = ~value;
        for (; following; following &= following - 1)
            crc = multiply(crc_shift[lowest_bit(following)], crc);
        atomic_xor(&sums.crc, crc);
    }
};

struct Adler {
    static_assert(SR_CHECKSUM_BYTES <= 5552, "the sums of a piece must fit 32 bits");
    uint32_t sum = 0, weighted_sum = 0;

    SR_MEMBER void add_byte(uint32_t byte) { weighted_sum += sum += byte; }

    SR_MEMBER void add_word(uint32_t word) {
        SR_UNROLL
        for (uint32_t k = 0; k < 4; k++)
            add_byte(word >> 8 * k & 255);
    }

    SR_MEMBER void add_to(sr_member_sums &sums, uint32_t following) const {
        atomic_add(&sums.sum, sum);
        atomic_add(&sums.weighted_sum, weighted_sum + (uint64_t)sum * (following % adler_modulus));
    }
};

template <class Checksum>
SR_INLINE Checksum checksum_of(const uint8_t *bytes, uint32_t at, uint32_t end) {
    Checksum checksum;
    for (; at < end && at % 32; at++)
        checksum.add_byte(bytes[at]);
    for (; at + 32 <= end; at += 32) {
        const auto *vectors = reinterpret_cast<const Vector *>(bytes + at);
        const Vector both[2] = {read_only(vectors), read_only(vectors + 1)};
        SR_UNROLL
        for (uint32_t k = 0; k < 8; k++)
            checksum.add_word(both[k / 4].word[k % 4]);
    }
    for (; at < end; at++)
        checksum.add_byte(bytes[at]);
    return checksum;
}

template <class Checksum>
SR_INLINE void check_piece(const sr_inflate_job &job, uint32_t at) {
    uint32_t end = lesser(at + SR_CHECKSUM_BYTES, job.output_size), member = 0;
    for (uint32_t step = 1 << 30; step; step /= 2)
        member += member + step < job.sum_count && job.sums[member + step - 1].end <= at ? step : 0;
    for (; at < end; member++) {
        sr_member_sums &sums = job.sums[member];
        uint32_t until = lesser(end, sums.end);
        checksum_of<Checksum>(job.output, at, until).add_to(sums, sums.end - until);
        at = until;
    }
}

#endif
