// A zstd block's Huffman-coded literals (RFC 8878, 4.2). One lane builds the table, and then four take a stream each.
#ifndef SR_KERNELS_LZ_LITERALS_CUH
#define SR_KERNELS_LZ_LITERALS_CUH

#include "lz/fse.cuh"

constexpr uint32_t longest_code = 11, most_weights = 255, weight_log = 6, ring_vectors = 8;
using LiteralStream = BackwardStream<ring_vectors, SR_ROUND_LITERALS * longest_code + 64>;

struct LiteralSeat {
    Vector rings[4][ring_vectors];
    uint16_t codes[1 << longest_code]; // by the next `log` bits: symbol << 8 | length
    uint32_t log;                      // 0 if the tree is bad
    uint8_t weights[most_weights + 1];
    uint16_t starts[longest_code + 1];
    Distribution distribution;
    Cell cells[1 << weight_log];
};

// Two states take turns, until one reads past the start. Gives the count of weights, or 0.
SR_INLINE uint32_t decode_weights(const uint8_t *input, uint32_t first, uint32_t end, LiteralSeat &seat) {
    first = read_distribution(input, first, longest_code + 1, weight_log, seat.distribution);
    const int32_t log = seat.distribution.log, start = (int32_t)(8 * first);
    int32_t at = end_mark(input, first, end) - 2 * log;
    if (!seat.distribution.symbols || at < start)
        return 0;
    build_cells(seat.distribution, seat.cells, [](uint32_t) { return 0U; });
    Cell own = seat.cells[low_bits(peek_bits(input, at + log), log)];
    Cell other = seat.cells[low_bits(peek_bits(input, at), log)];
    uint32_t count = 0;
    SR_ROLLED
    for (; at >= start && count < most_weights - 1; count++) {
        seat.weights[count] = (uint8_t)own.symbol();
        at -= (int32_t)own.state_bits();
        Cell next = seat.cells[own.next(peek_bits(input, at))];
        own = other;
        other = next;
    }
    seat.weights[count] = (uint8_t)own.symbol();
    return at < start ? count + 1 : 0;
}

SR_INLINE uint32_t read_weights(const uint8_t *input, uint32_t tree, LiteralSeat &seat) {
    uint32_t header = read_only(input + tree);
    if (header < 128)
        return decode_weights(input, tree + 1, tree + 1 + header, seat);
    SR_ROLLED
    for (uint32_t i = 0; i < header - 127; i++)
        seat.weights[i] = read_only(input + tree + 1 + i / 2) >> (i % 2 ? 0 : 4) & 15;
    return header - 127;
}

// A symbol of weight w has 2^(w - 1) entries. The last one's weight is what fills the table. Gives its log, or 0.
SR_INLINE uint32_t complete_weights(LiteralSeat &seat, uint32_t count) {
    uint32_t sum = 0;
    SR_ROLLED
    for (uint32_t symbol = 0; symbol < count; symbol++)
        sum += 1U << seat.weights[symbol] >> 1;
    uint32_t log = width_of(sum), rest = (1U << log) - sum;
    seat.weights[count] = (uint8_t)width_of(rest);
    return log <= longest_code && !(rest & (rest - 1)) ? log : 0;
}

SR_INLINE uint32_t build_codes(const uint8_t *input, uint32_t tree, LiteralSeat &seat) {
    const uint32_t count = read_weights(input, tree, seat), log = complete_weights(seat, count);
    for (uint16_t &start : seat.starts)
        start = 0;
    SR_ROLLED
    for (uint32_t symbol = 0; log && symbol <= count; symbol++)
        seat.starts[seat.weights[symbol]]++;
    if (!seat.starts[1])
        return 0;
    SR_ROLLED
    for (uint32_t weight = 1, start = 0; weight <= log; weight++) {
        uint32_t entries = (uint32_t)seat.starts[weight] << (weight - 1);
        seat.starts[weight] = (uint16_t)start;
        start += entries;
    }
    SR_ROLLED
    for (uint32_t symbol = 0; symbol <= count; symbol++) {
        uint32_t weight = seat.weights[symbol], start = seat.starts[weight], end = start + (1U << weight >> 1);
        seat.starts[weight] = (uint16_t)end;
        SR_ROLLED
        for (; start < end; start++)
            seat.codes[start] = (uint16_t)(symbol << 8 | (log + 1 - weight));
    }
    return log;
}

class LiteralDecoder {
    LiteralStream &stream;
    const uint16_t *codes;
    const uint32_t shift;
    uint32_t high = 0, low = 0; // the next 64 bits

    // `low` is needed only after both look-ups, so fetching it costs no time.
    SR_MEMBER uint32_t take_two() {
        uint32_t first = codes[high >> shift], second = codes[high << (first & 31) >> shift];
        high = funnel_right(low, high, 0 - first - second);
        stream.at -= (int32_t)((first + second) & 31);
        low = stream.peek(stream.at - 64);
        return first >> 8 | (second & 0xff00);
    }

  public:
    SR_MEMBER LiteralDecoder(LiteralStream &own, const LiteralSeat &seat)
        : stream(own), codes(seat.codes), shift(32 - seat.log) {}

    SR_MEMBER void take_bytes(uint8_t *to, uint32_t count) {
        stream.start_round();
        SR_ROLLED
        for (uint32_t i = 0; i < count; i++) {
            uint32_t code = codes[stream.peek(stream.at - 32) >> shift];
            stream.at -= (int32_t)(code & 31);
            to[i] = (uint8_t)(code >> 8);
        }
    }

    SR_MEMBER void take_round(uint32_t *to) {
        stream.start_round();
        high = stream.peek(stream.at - 32);
        low = stream.peek(stream.at - 64);
        SR_UNROLL
        for (uint32_t i = 0; i < SR_ROUND_LITERALS / 4; i++) {
            uint32_t word = take_two();
            to[i] = word | take_two() << 16;
        }
    }
};

// The stream's bytes, and its stretch of `literals`.
struct LiteralShare {
    uint32_t first, end, from, to;
};

// Four streams follow the sizes of the first three, which the host has checked.
SR_INLINE LiteralShare share_of(const uint8_t *input, const sr_lz_block &block, uint32_t number) {
    LiteralShare own = {block.streams, block.streams_end, block.literals, block.literals + block.literal_count};
    if (block.stream_count == 1)
        return own;
    auto size_of = [&](uint32_t k) { return peek_bits(input, 8 * (block.streams + 2 * k)) & 0xffff; };
    uint32_t literals = (block.literal_count + 3) / 4;
    own.first += 6;
    for (uint32_t k = 0; k < number; k++)
        own.first += size_of(k);
    own.from += number * literals;
    return number == 3 ? own : LiteralShare{own.first, own.first + size_of(number), own.from, own.from + literals};
}

SR_INLINE bool decode_stream(const sr_lz_job &job, LiteralShare own, LiteralSeat &seat, uint32_t lane) {
    int32_t mark = end_mark(job.input, own.first, own.end);
    if (mark < 0 || !seat.log)
        return false;
    LiteralStream stream(job.input, seat.rings[lane], mark);
    LiteralDecoder decoder(stream, seat);
    uint32_t at = lesser((own.from + 3) / 4 * 4, own.to);
    decoder.take_bytes(job.literals + own.from, at - own.from);
    SR_ROLLED
    for (; at + SR_ROUND_LITERALS <= own.to; at += SR_ROUND_LITERALS)
        decoder.take_round(reinterpret_cast<uint32_t *>(job.literals + at));
    decoder.take_bytes(job.literals + at, own.to - at);
    return stream.ends_at(own.first);
}

// For all lanes of a warp. Those of a seat are numbered 0 to 3, and `block` is null for the others.
SR_INLINE void decode_literals(const sr_lz_job &job, sr_lz_block *block, LiteralSeat &seat, uint32_t lane) {
    const uint32_t streams = block && block->literal_kind == SR_CODED_LITERALS ? block->stream_count : 0;
    if (streams && lane == 0)
        seat.log = build_codes(job.input, block->tree, seat);
    sync_warp();
    if (lane < streams && !decode_stream(job, share_of(job.input, *block, lane), seat, lane))
        block->is_bad = 1;
}

#endif
