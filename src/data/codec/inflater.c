#include "data/codec/inflater.h"

typedef uint64_t chunk __attribute__((vector_size(16)));

/* One turn of the fast loop refills twice, and writes three literals and a match, which may run over by four chunks. */
enum { INPUT_MARGIN = 24, OUTPUT_MARGIN = 3 + SR_LONGEST_MATCH + 4 * sizeof(chunk), LITERALS_A_TURN = 4 };

/* Only the low six bits of `count` count, so that a whole entry can be taken from it. After a refill it is at least 56,
 * and all 64 of `bits` are true. */
typedef struct {
    const uint8_t *next;
    uint64_t bits;
    uint32_t count;
} bit_reader;

SR_INLINE void refill(bit_reader *in) {
    in->bits |= sr_little_word(in->next) << (in->count & 63);
    in->next += ~in->count >> 3 & 7;
    in->count |= 56;
}

SR_INLINE void consume(bit_reader *in, uint32_t entry) {
    in->bits >>= entry & 63;
    in->count -= entry;
}

SR_INLINE uint32_t literal_entry(const sr_block_codes *codes, uint64_t bits) {
    return codes->literals[sr_low_bits(bits, SR_LITERAL_TABLE_BITS)];
}

SR_INLINE uint32_t distance_entry(const sr_block_codes *codes, uint64_t bits) {
    return codes->distances[sr_low_bits(bits, SR_DISTANCE_TABLE_BITS)];
}

SR_INLINE uint8_t *put_literal(uint8_t *to, uint32_t literal, size_t width) {
    if (width == 1)
        *to = (uint8_t)literal;
    else
        memcpy(to, &(uint16_t){(uint16_t)literal}, width);
    return to + width;
}

/* A match that overlaps itself repeats a pattern, which is loaded once: a load of what was just stored would stall. */
SR_INLINE void repeat_pattern(uint8_t *to, const uint8_t *end, size_t distance) {
    static const uint64_t spread[8] = {0,           0x0101010101010101, 0x0001000100010001, 0x0001000001000001,
                                       0x100000001, 0x10000000001,      0x1000000000001,    0x100000000000001};
    static const uint8_t steps[sizeof(chunk)] = {0, 16, 16, 6, 16, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    size_t step = steps[distance];
    chunk pattern;
    if (distance < 8) {
        uint64_t word = sr_low_bits(sr_little_word(to - distance), 8 * (unsigned)distance) * spread[distance];
        word = sr_little_word((const uint8_t *)&word);
        pattern = (chunk){word, word};
    } else {
        memcpy(&pattern, to - distance, sizeof pattern);
    }
    do {
        for (int i = 0; i < 4; i++, to += step)
            memcpy(to, &pattern, sizeof pattern);
    } while (to < end);
}

SR_INLINE void copy_match(uint8_t *to, const uint8_t *end, size_t distance) {
    if (distance < sizeof(chunk)) {
        repeat_pattern(to, end, distance);
        return;
    }
    const uint8_t *from = to - distance;
    do {
        for (int i = 0; i < 3; i++, to += sizeof(chunk), from += sizeof(chunk))
            memcpy(to, from, sizeof(chunk));
    } while (to < end);
}

/* Runs while there are margins, and stops before any symbol that is not a literal or a sound match. Each entry is
 * looked up before the refill that follows it, which keeps the refill off the chain of dependent loads. Of the 56 bits,
 * three literals take up to 33, and a length up to 20; 11 true ones are then left for the next lookup. */
SR_INLINE void decode_fast(sr_inflater *self, const sr_packed *packed, sr_symbols *output, size_t width) {
    if (self->bit / 8 + 2 * (uint64_t)INPUT_MARGIN > packed->end ||
        (size_t)(output->end - output->next) <= OUTPUT_MARGIN * width)
        return;
    const sr_block_codes *codes = &self->codes;
    const uint8_t *input_end = sr_packed_at(packed, packed->end - INPUT_MARGIN), *history = output->history;
    uint8_t *to = output->next, *output_end = output->end - OUTPUT_MARGIN * width;
    bit_reader in = {sr_packed_at(packed, self->bit / 8), 0, 0};
    uint32_t unused = 0;
    refill(&in);
    consume(&in, self->bit % 8);
    refill(&in);
    uint32_t entry = literal_entry(codes, in.bits);
next_turn:
    while (in.next < input_end && to < output_end) {
        refill(&in);
        SR_UNROLL
        for (int i = 1; i <= LITERALS_A_TURN; i++) {
            if (!(entry & SR_ENTRY_LITERAL))
                break;
            consume(&in, entry);
            to = put_literal(to, entry >> 16, width);
            entry = literal_entry(codes, in.bits);
            if (i == LITERALS_A_TURN)
                goto next_turn;
        }
        if (SR_RARELY(entry & SR_ENTRY_RARE)) {
            if (!(entry & SR_ENTRY_LONG))
                break;
            entry = sr_long_entry(&codes->sorted_literals, SR_LITERAL_TABLE_BITS, in.bits);
            if (entry & (SR_ENTRY_LITERAL | SR_ENTRY_RARE)) {
                if (entry & SR_ENTRY_RARE)
                    break;
                consume(&in, entry);
                to = put_literal(to, entry >> 16, width);
                entry = literal_entry(codes, in.bits);
                continue;
            }
        }
        size_t length = sr_entry_value(entry, in.bits) * width;
        consume(&in, entry);
        uint32_t far = distance_entry(codes, in.bits);
        refill(&in);
        if (SR_RARELY(far & SR_ENTRY_RARE)) {
            far = far & SR_ENTRY_LONG ? sr_long_entry(&codes->sorted_distances, SR_DISTANCE_TABLE_BITS, in.bits) : far;
            if (far & SR_ENTRY_RARE) {
                unused = (uint8_t)entry;
                break;
            }
        }
        size_t distance = sr_entry_value(far, in.bits) * width;
        if (SR_RARELY(width == 1 && distance > (size_t)(to - history))) {
            unused = (uint8_t)entry;
            break;
        }
        consume(&in, far);
        entry = literal_entry(codes, in.bits);
        copy_match(to, to + length, distance);
        to += length;
    }
    self->bit = (packed->offset + (uint64_t)(in.next - packed->data)) * 8 - (in.count & 63) - unused;
    output->next = to;
}

SR_INLINE void decode_either_width(sr_inflater *self, const sr_packed *packed, sr_symbols *output) {
    if (output->is_wide)
        decode_fast(self, packed, output, 2);
    else
        decode_fast(self, packed, output, 1);
}

#ifdef __x86_64__
__attribute__((target("bmi,bmi2"))) static void decode_with_bmi2(sr_inflater *self, const sr_packed *packed,
                                                                 sr_symbols *output) {
    decode_either_width(self, packed, output);
}
#endif

static void decode_within_margins(sr_inflater *self, const sr_packed *packed, sr_symbols *output) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2")) {
        decode_with_bmi2(self, packed, output);
        return;
    }
#endif
    decode_either_width(self, packed, output);
}

typedef struct {
    uint32_t entry, bits;
    size_t length, distance; /* the latter is 0 unless it is a match */
} symbol;

static symbol next_symbol(const sr_block_codes *codes, uint64_t bits) {
    uint32_t entry = literal_entry(codes, bits);
    if (entry & SR_ENTRY_LONG)
        entry = sr_long_entry(&codes->sorted_literals, SR_LITERAL_TABLE_BITS, bits);
    if (entry & (SR_ENTRY_LITERAL | SR_ENTRY_RARE))
        return (symbol){entry, (uint8_t)entry, 1, 0};
    uint64_t rest = bits >> (uint8_t)entry;
    uint32_t far = distance_entry(codes, rest);
    if (far & SR_ENTRY_LONG)
        far = sr_long_entry(&codes->sorted_distances, SR_DISTANCE_TABLE_BITS, rest);
    if (far & SR_ENTRY_RARE)
        return (symbol){.entry = far};
    return (symbol){entry, (uint8_t)(entry + far), sr_entry_value(entry, bits), sr_entry_value(far, rest)};
}

/* One symbol at a time, with every check. */
static sr_inflate_status decode_to_end(sr_inflater *self, const sr_packed *packed, sr_symbols *output) {
    size_t width = output->is_wide ? 2 : 1;
    for (;;) {
        symbol next = next_symbol(&self->codes, sr_packed_bits(packed, self->bit));
        size_t size = next.length * width, distance = next.distance * width;
        if (self->bit + next.bits > packed->end * 8 || distance > (size_t)(output->next - output->history) ||
            (next.entry & (SR_ENTRY_RARE | SR_ENTRY_END)) == SR_ENTRY_RARE)
            return SR_DECLINED;
        if (!(next.entry & SR_ENTRY_END) && size > (size_t)(output->end - output->next))
            return SR_OUTPUT_FULL;
        self->bit += next.bits;
        if (next.entry & SR_ENTRY_END)
            return SR_BLOCK_ENDED;
        if (distance == 0)
            put_literal(output->next, next.entry >> 16, width);
        for (uint8_t *to = output->next; distance && to < output->next + size; to++)
            *to = *(to - distance);
        output->next += size;
    }
}

static sr_inflate_status copy_stored(sr_inflater *self, const sr_packed *packed, sr_symbols *output) {
    size_t held = packed->end - self->bit / 8, room = (size_t)(output->end - output->next) >> output->is_wide;
    size_t count = sr_min(self->stored_left, sr_min(held, room));
    const uint8_t *from = sr_packed_at(packed, self->bit / 8);
    uint8_t *to = output->next;
    if (output->is_wide)
        for (size_t i = 0; i < count; i++)
            put_literal(to + 2 * i, from[i], 2);
    else if (count)
        memcpy(to, from, count);
    output->next += count << output->is_wide;
    self->bit += 8 * count;
    self->stored_left -= (uint32_t)count;
    return self->stored_left == 0 ? SR_BLOCK_ENDED : count == held ? SR_DECLINED : SR_OUTPUT_FULL;
}

static bool start_stored(sr_inflater *self, const sr_packed *packed) {
    uint64_t bit = sr_round_up(self->bit + 3, 8), lengths = sr_packed_bits(packed, bit);
    if (bit + 32 > packed->end * 8 || (uint16_t)(lengths ^ lengths >> 16) != UINT16_MAX)
        return false;
    self->bit = bit + 32;
    self->stored_left = (uint16_t)lengths;
    self->stage = SR_IN_STORED_BLOCK;
    return true;
}

static bool start_block(sr_inflater *self, const sr_packed *packed) {
    uint64_t bit = self->bit, head = sr_packed_bits(packed, bit), type = head >> 1 & 3;
    if (bit + 3 > packed->end * 8)
        return false;
    self->is_last = head & 1;
    if (type == SR_BLOCK_STORED)
        return start_stored(self, packed);
    if (type == SR_BLOCK_FIXED && !self->has_fixed_codes)
        sr_fixed_codes(&self->codes);
    self->has_fixed_codes = type == SR_BLOCK_FIXED;
    if (type == SR_BLOCK_FIXED)
        bit += 3;
    else if (type != SR_BLOCK_DYNAMIC || !sr_dynamic_codes(&self->codes, packed, &bit))
        return false;
    self->header_start = self->bit % 8;
    self->header_end = (uint32_t)(self->header_start + bit - self->bit);
    memcpy(self->header, sr_packed_at(packed, self->bit / 8), sr_divide_up(self->header_end, 8));
    self->bit = bit;
    self->stage = SR_IN_CODED_BLOCK;
    return true;
}

static void end_block(sr_inflater *self, const sr_packed *packed) {
    uint64_t aligned = sr_round_up(self->bit + 3, 8);
    self->stage = self->is_last ? SR_AT_TRAILER : SR_AT_BLOCK;
    if (!self->is_last && aligned <= packed->end * 8 &&
        sr_low_bits(sr_packed_bits(packed, self->bit), (unsigned)(aligned - self->bit)) == 0)
        self->bit = aligned - 3;
}

sr_inflate_status sr_inflate_block(sr_inflater *self, const sr_packed *packed, sr_symbols *output) {
    if (self->stage == SR_AT_BLOCK && !start_block(self, packed))
        return SR_DECLINED;
    bool is_stored = self->stage == SR_IN_STORED_BLOCK;
    if (!is_stored)
        decode_within_margins(self, packed, output);
    sr_inflate_status status = is_stored ? copy_stored(self, packed, output) : decode_to_end(self, packed, output);
    if (status == SR_BLOCK_ENDED)
        end_block(self, packed);
    return status;
}
