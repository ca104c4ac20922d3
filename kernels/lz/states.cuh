// The serial part of a zstd block's sequences (RFC 8878, 3.1.1.3.2): three lanes build a table each, and a fourth
// follows the three states. It only records each sequence's codes and where its extra bits lie, which keeps a step to
// two look-ups in shared memory.
#ifndef SR_KERNELS_LZ_STATES_CUH
#define SR_KERNELS_LZ_STATES_CUH

#include "lz/fse.cuh"

constexpr uint32_t longest_sequence = 31 + 16 + 16 + 9 + 8 + 9, state_ring_vectors = 32; // the first in bits
using StateStream = BackwardStream<state_ring_vectors, SR_ROUND_SEQUENCES * longest_sequence>;

struct StateSeat {
    union {
        Distribution distributions[SR_FSE_TABLES + 1]; // for each lane
        Vector ring[state_ring_vectors];
    };
    Cell literal_lengths[1 << 9], offsets[1 << 8], match_lengths[1 << 9];
    int32_t logs[SR_FSE_TABLES]; // -1 if a table is bad
};

SR_INLINE uint32_t symbols_of(uint32_t table) {
    return table == SR_LITERAL_LENGTHS ? 36 : table == SR_OFFSETS ? 32 : most_fse_symbols;
}

// The irregular ones are the digits of a number, from its low end.
SR_INLINE uint32_t extra_bits_of(uint32_t table, uint32_t symbol) {
    if (table == SR_LITERAL_LENGTHS)
        return symbol < 16 ? 0 : symbol < 25 ? (uint32_t)(0x433221111 >> 4 * (symbol - 16)) & 15 : symbol - 19;
    if (table == SR_MATCH_LENGTHS)
        return symbol < 32 ? 0 : symbol < 43 ? (uint32_t)(0x54433221111 >> 4 * (symbol - 32)) & 15 : symbol - 36;
    return symbol;
}

// Each digit is a count plus one.
SR_INLINE void predefine(uint32_t table, Distribution &to) {
    const char *digits = table == SR_LITERAL_LENGTHS ? "543333333333322233333333343222220000"
                         : table == SR_OFFSETS       ? "22222233322222222222222200000"
                                                     : "25433333322222222222222222222222222222222222220000000";
    to.log = table == SR_OFFSETS ? 5 : 6;
    SR_ROLLED
    for (to.symbols = 0; digits[to.symbols]; to.symbols++)
        to.counts[to.symbols] = (int16_t)(digits[to.symbols] - '1');
}

// Gives the byte after what the block with these modes says of its tables before `end`. The last of those that it
// describes is left in `to`.
SR_INLINE uint32_t read_tables(const uint8_t *input, uint32_t modes, uint32_t end, Distribution &to) {
    uint32_t at = modes + 1;
    SR_ROLLED
    for (uint32_t table = 0; table < end; table++) {
        uint32_t mode = sr_table_mode(read_only(input + modes), table);
        at += mode == SR_ONE_SYMBOL;
        if (mode == SR_DESCRIBED_TABLE)
            at = read_distribution(input, at, symbols_of(table), table == SR_OFFSETS ? 8 : 9, to);
    }
    return at;
}

// `end` is what read_tables gave for the tables up to this one. Gives its log, or -1.
SR_INLINE int32_t build_table(const uint8_t *input, uint32_t modes, uint32_t end, uint32_t table, StateSeat &seat) {
    Cell *cells = table == SR_LITERAL_LENGTHS ? seat.literal_lengths
                  : table == SR_OFFSETS       ? seat.offsets
                                              : seat.match_lengths;
    Distribution &own = seat.distributions[table];
    uint32_t mode = sr_table_mode(read_only(input + modes), table);
    if (mode == SR_ONE_SYMBOL) {
        uint32_t symbol = read_only(input + end - 1);
        cells[0] = Cell::of(symbol, 0, 0, extra_bits_of(table, symbol));
        return symbol < symbols_of(table) ? 0 : -1;
    }
    if (mode == SR_PREDEFINED_TABLE)
        predefine(table, own);
    if (!own.symbols)
        return -1;
    build_cells(own, cells, [=](uint32_t symbol) { return extra_bits_of(table, symbol); });
    return own.log;
}

class States {
    StateStream &stream;
    const StateSeat &seat;
    Cell literal, offset, match;

    SR_MEMBER uint32_t take_first(uint32_t table) {
        return low_bits(stream.peek(stream.at -= seat.logs[table]), (uint32_t)seat.logs[table]);
    }

    SR_MEMBER Cell sum() const { return {literal.word + offset.word + match.word}; }

    SR_MEMBER sr_lz_record record() const {
        return {(uint32_t)stream.at, literal.symbol() | offset.symbol() << 8 | match.symbol() << 16};
    }

  public:
    SR_MEMBER States(StateStream &own, const StateSeat &tables) : stream(own), seat(tables) {
        stream.start_round();
        literal = seat.literal_lengths[take_first(SR_LITERAL_LENGTHS)];
        offset = seat.offsets[take_first(SR_OFFSETS)];
        match = seat.match_lengths[take_first(SR_MATCH_LENGTHS)];
    }

    SR_MEMBER void step(sr_lz_record &to) {
        to = record();
        uint32_t bits = stream.peek(stream.at -= (int32_t)sum().all_bits());
        literal = seat.literal_lengths[literal.next(bits >> Cell{offset.word + match.word}.state_bits())];
        match = seat.match_lengths[match.next(bits >> offset.state_bits())];
        offset = seat.offsets[offset.next(bits)];
    }

    // No states follow the last sequence.
    SR_MEMBER void finish(sr_lz_record &to) {
        to = record();
        stream.at -= (int32_t)(sum().all_bits() - sum().state_bits());
    }
};

SR_INLINE bool record_sequences(const sr_lz_job &job, const sr_lz_block &block, uint32_t first, StateSeat &seat) {
    int32_t mark = end_mark(job.input, first, block.end);
    if ((mark | seat.logs[0] | seat.logs[1] | seat.logs[2]) < 0)
        return false;
    StateStream stream(job.input, seat.ring, mark);
    States states(stream, seat);
    sr_lz_record *to = job.records + block.records;
    uint32_t steps = block.sequence_count - 1;
    SR_ROLLED
    for (; steps >= SR_ROUND_SEQUENCES; steps -= SR_ROUND_SEQUENCES) {
        stream.start_round();
        SR_UNROLL
        for (uint32_t i = 0; i < SR_ROUND_SEQUENCES; i++)
            states.step(*to++);
    }
    stream.start_round();
    SR_ROLLED
    for (; steps; steps--)
        states.step(*to++);
    states.finish(*to);
    return stream.ends_at(first);
}

// For all lanes of a warp. Those of a seat are numbered 0 to 3, and `block` is null for the others.
SR_INLINE void follow_states(const sr_lz_job &job, sr_lz_block *block, StateSeat &seat, uint32_t lane) {
    const bool has_work = block && block->sequence_count && !block->is_lz4, builds = lane < SR_FSE_TABLES;
    uint32_t end = 0;
    if (has_work) {
        uint32_t modes = builds ? block->modes[lane] : block->first;
        end = read_tables(job.input, modes, builds ? lane + 1 : lane, seat.distributions[lane]);
        if (builds)
            seat.logs[lane] = build_table(job.input, modes, end, lane, seat);
    }
    sync_warp();
    if (has_work && !builds && !record_sequences(job, *block, end, seat))
        block->is_bad = 1;
}

#endif
