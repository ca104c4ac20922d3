// From the records of a block to its sequences, on a block of threads. What a stretch of sequences does to the three
// distances that can be repeated does not depend on their values, so one scan gives those, as it gives the places.
#ifndef SR_KERNELS_LZ_SEQUENCES_CUH
#define SR_KERNELS_LZ_SEQUENCES_CUH

#include "block/scan.cuh"
#include "lz/states.cuh"
#include "lz/tokens.cuh"

// As zstd codes it: an offset past 3 is a distance plus 3, and the others choose one to repeat.
struct Coded {
    uint32_t literals, match, offset;
    uint32_t literals_end; // of LZ4
};

// What some sequences in a row amount to. The sums stop at SR_LZ_LIMIT.
struct Effect {
    uint32_t size, literals, repeats[SR_LZ_REPEATS];

    SR_MEMBER static Effect none() {
        return {0, 0, {sr_handed_distance(0), sr_handed_distance(1), sr_handed_distance(2)}};
    }

    // Afterwards the first of `repeats` is the match's distance.
    SR_MEMBER void add(const Coded &next) {
        uint32_t which = next.offset - 1 + (next.literals == 0);
        uint32_t repeated = which == 1 ? repeats[1] : which == 2 ? repeats[2] : repeats[0] - (which == 3);
        repeats[2] = which > 1 ? repeats[1] : repeats[2];
        repeats[1] = which > 0 ? repeats[0] : repeats[1];
        repeats[0] = next.offset > 3 ? next.offset - 3 : repeated;
        size = lesser(size + next.literals + next.match, SR_LZ_LIMIT);
        literals = lesser(literals + next.literals, SR_LZ_LIMIT);
    }

    template <class Move>
    SR_MEMBER Effect moved(Move move) const {
        return {move(size), move(literals), {move(repeats[0]), move(repeats[1]), move(repeats[2])}};
    }

    friend SR_MEMBER Effect shuffle(const Effect &effect, uint32_t lane) {
        return effect.moved([=](uint32_t word) { return shuffle(word, lane); });
    }

    friend SR_MEMBER Effect shuffle_up(const Effect &effect, uint32_t distance) {
        return effect.moved([=](uint32_t word) { return shuffle_up(word, distance); });
    }
};

struct Then {
    SR_MEMBER Effect operator()(const Effect &a, const Effect &b) const {
        return {lesser(a.size + b.size, SR_LZ_LIMIT),
                lesser(a.literals + b.literals, SR_LZ_LIMIT),
                {sr_distance_after(b.repeats[0], a.repeats), sr_distance_after(b.repeats[1], a.repeats),
                 sr_distance_after(b.repeats[2], a.repeats)}};
    }
};

// For each code of a length: its least value << 8 | its extra bits.
static SR_SHARED uint32_t literal_codes[64], match_codes[64];

SR_INLINE void fill_length_codes() {
    const uint32_t symbol = thread_number() % 64, table = thread_number() < 64 ? SR_LITERAL_LENGTHS : SR_MATCH_LENGTHS;
    if (thread_number() < 128 && symbol < symbols_of(table)) {
        uint32_t least = table == SR_MATCH_LENGTHS ? 3 : 0;
        for (uint32_t below = 0; below < symbol; below++)
            least += 1U << extra_bits_of(table, below);
        (table == SR_MATCH_LENGTHS ? match_codes : literal_codes)[symbol] = least << 8 | extra_bits_of(table, symbol);
    }
    sync_block();
}

SR_INLINE Coded read_zstd(const uint8_t *input, sr_lz_record record) {
    uint32_t literal = literal_codes[record.codes & 255], match = match_codes[record.codes >> 16];
    uint32_t offset_bits = record.codes >> 8 & 255, literal_bits = literal & 31, match_bits = match & 31;
    uint32_t offset = 1U << offset_bits | low_bits(peek_bits(input, record.at - offset_bits), offset_bits);
    uint32_t lengths = peek_bits(input, record.at - offset_bits - match_bits - literal_bits);
    return {(literal >> 8) + low_bits(lengths, literal_bits),
            (match >> 8) + low_bits(lengths >> literal_bits, match_bits), lesser(offset, SR_LZ_LIMIT), 0};
}

// A distance of 0 becomes one that is too far.
SR_INLINE Coded read_lz4(const uint8_t *input, sr_lz_record record, uint32_t end) {
    Token token = read_token(input, record.at, end);
    uint32_t distance = peek_bits(input, 8 * token.literals_end) & 0xffff;
    return {token.literals, token.match, distance ? distance + 3 : (uint32_t)SR_LZ_LIMIT, token.literals_end};
}

// Calls use(number, coded, effect) for each sequence, with the effect of all up to its end. Gives that of all.
template <uint32_t Count, class Use>
SR_INLINE Effect scan_sequences(const sr_lz_job &job, const sr_lz_block &block, Effect so_far, Use use) {
    if (block.sequence_count)
        fill_length_codes();
    SR_ROLLED
    for (uint32_t tile = 0; tile < block.sequence_count; tile += Count * SR_BLOCK) {
        const uint32_t first = tile + Count * thread_number();
        Coded own[Count];
        Effect effect = Effect::none();
        SR_UNROLL
        for (uint32_t k = 0; k < Count; k++) {
            sr_lz_record record = job.records[block.records + lesser(first + k, block.sequence_count - 1)];
            own[k] = block.is_lz4 ? read_lz4(job.input, record, block.end) : read_zstd(job.input, record);
            if (first + k < block.sequence_count)
                effect.add(own[k]);
        }
        Scanned<Effect> scanned = scan_block(effect, Effect::none(), Then());
        effect = Then()(so_far, scanned.before);
        so_far = Then()(so_far, scanned.total);
        SR_UNROLL
        for (uint32_t k = 0; k < Count; k++) {
            effect.add(own[k]);
            if (first + k < block.sequence_count)
                use(first + k, own[k], effect);
        }
    }
    return so_far;
}

SR_INLINE uint32_t last_literals(const sr_lz_block &block, const Effect &all) {
    return block.is_lz4 ? 0 : block.literal_count - all.literals;
}

SR_INLINE void measure_block(const sr_lz_job &job, sr_lz_block &measured) {
    const sr_lz_block block = measured;
    if (block.is_bad)
        return;
    Effect all = scan_sequences<SR_MEASURED_SEQUENCES>(job, block, Effect::none(), [](uint32_t, Coded, Effect) {});
    if (thread_number())
        return;
    measured.is_bad = !block.is_lz4 && all.literals > block.literal_count;
    measured.size = all.size + last_literals(block, all);
    for (uint32_t k = 0; k < SR_LZ_REPEATS; k++)
        measured.repeats[k] = all.repeats[k];
}

SR_INLINE void list_block(const sr_lz_job &job, const sr_lz_placed placed) {
    const sr_lz_block block = job.blocks[placed.block];
    sr_lz_sequence *to = job.sequences + placed.first_sequence;
    auto literals_end = [&](uint32_t taken) {
        return block.literal_kind * (uint32_t)SR_LZ_LIMIT + block.literals +
               (block.literal_kind == SR_REPEATED_LITERALS ? 0 : taken);
    };
    const Effect start = {placed.place, 0, {placed.repeats[0], placed.repeats[1], placed.repeats[2]}};
    Effect all = scan_sequences<SR_LISTED_SEQUENCES>(job, block, start, [&](uint32_t number, Coded own, Effect after) {
        uint32_t match = after.size - own.match, distance = after.repeats[0];
        to[number] = {block.is_lz4 ? own.literals_end : literals_end(after.literals), match, after.size, distance};
        if (own.match && distance - 1 >= match - (uint32_t)placed.floor)
            job.flags->too_far = 1;
    });
    uint32_t end = all.size + last_literals(block, all);
    if (thread_number() == 0)
        to[block.sequence_count] = {literals_end(block.literal_count), end, end, 0};
}

#endif
