// A warp decodes a span, block by block, to measure it or to write its symbols. It cuts a block's bits into tiles, and
// a tile into a stretch for each lane. A lane guesses where a code starts in its stretch by decoding a lead-in, since
// Huffman codes fall into step. Lanes then repeat until each starts where the one before ended, which is the proof.
#ifndef SR_KERNELS_INFLATE_SPAN_CUH
#define SR_KERNELS_INFLATE_SPAN_CUH

#include "inflate/block_header.cuh"
#include "inflate/huffman.cuh"
#include "inflate/symbols.cuh"

struct WarpTables {
    Rings rings;
    HuffmanTable<SR_LITERAL_TABLE_BITS, 288> literals;
    HuffmanTable<SR_DISTANCE_TABLE_BITS, 32> distances;
    uint8_t lengths[288 + 32];
};

SR_INLINE WarpTables &warp_tables() {
    static SR_SHARED WarpTables all[SR_BLOCK / SR_WARP];
    return all[thread_number() / SR_WARP];
}

enum class Stop : uint32_t { none, block_ended, bad_code };

struct Progress {
    uint32_t bit;
    Stop stop;
};

// Calls use(symbol, count) for the codes that start before `until`. A lead-in goes on whatever it meets.
template <bool LeadIn, class Use>
SR_INLINE Progress decode_stretch(const sr_inflate_job &job, uint32_t bit, uint32_t until, Use use) {
    WarpTables &tables = warp_tables();
    Stop stop = Stop::none;
    SR_ROLLED
    for (LaneReader reader(job.input, tables.rings, bit); bit < until; reader.advance()) {
        SR_ROLLED
        for (uint32_t end = lesser(until, reader.end()); bit < end;) {
            uint32_t bits = reader.peek(bit), entry = tables.literals.decode(bits);
            uint32_t symbol = literal_bit | (entry >> 8), count = 1;
            bit += entry & 15;
            if (entry & Entry::is_length) {
                uint32_t extra = entry >> 4 & 7, first = entry;
                if (extra < Entry::no_length) {
                    count = 3 + (entry >> 8) + low_bits(bits >> (entry & 15), extra);
                    bits = reader.peek(bit += extra);
                    entry = tables.distances.decode(bits);
                }
                if ((entry & Entry::special) != Entry::special) {
                    extra = entry >> 4 & 15;
                    symbol = (entry >> 8 << extra) + low_bits(bits >> (entry & 15), extra);
                    bit += (entry & 15) + extra;
                } else if (!LeadIn) {
                    stop = first >> 4 == Entry::block_end >> 4 ? Stop::block_ended : Stop::bad_code;
                    end = until = symbol = count = 0;
                }
            }
            use(symbol, count);
        }
    }
    return {bit, stop};
}

// A lane's stretch of a tile, once all lanes are in step. Those after the block's end are empty, and stop as it did.
struct LaneStretch {
    uint32_t from, size;
    Progress to;
};

SR_INLINE LaneStretch bring_into_step(const sr_inflate_job &job, uint32_t origin, uint32_t step) {
    uint32_t lane = thread_number() % SR_WARP, from = lesser(origin + lane * step, 8 * job.size);
    uint32_t until = lesser(from + step, 8 * job.size), size = 0, last_lane = 0;
    Progress to =
        decode_stretch<true>(job, from - lesser(from - origin, SR_LEAD_IN_BITS), from, [](uint32_t, uint32_t) {});
    from = to.bit;
    SR_ROLLED
    for (bool is_astray = true;;) {
        if (is_astray) {
            size = 0;
            to = decode_stretch<false>(job, from, until, [&](uint32_t, uint32_t count) { size += count; });
        }
        uint32_t stopped = warp_ballot(to.stop != Stop::none), before = shuffle_up(to.bit, 1);
        last_lane = lowest_bit(stopped | 1U << (SR_WARP - 1));
        is_astray = lane && !(stopped >> (lane - 1) & 1) && before != from;
        from = is_astray ? before : from;
        if (!warp_ballot(is_astray && lane <= last_lane))
            break;
    }
    uint32_t source = lesser(lane, last_lane);
    return {from, lane <= last_lane ? size : 0, {shuffle(to.bit, source), (Stop)shuffle((uint32_t)to.stop, source)}};
}

// All lanes hold the same members.
template <bool Writes>
class SpanDecoder {
    const sr_inflate_job &job;
    const sr_deflate_span span;
    uint32_t bit, size = 0, tiles = 0; // so far

    SR_MEMBER bool is_within_limits() const {
        return bit <= 8 * job.size && bit - span.start <= job.most_span_bits && size <= job.most_span_size;
    }

    SR_MEMBER bool take_stored() {
        uint32_t at = stored_length_at(bit), word = peek_bits(job.input, 8 * at), length = word & 0xffff;
        for (uint32_t i = thread_number() % SR_WARP; Writes && i < length; i += SR_WARP)
            job.symbols[span.place + size + i] = (uint16_t)(literal_bit | read_only(job.input + at + 4 + i));
        bit = 8 * (at + 4 + length);
        size += length;
        return is_stored_length(word);
    }

    SR_MEMBER bool take_header(uint32_t type) {
        WarpTables &tables = warp_tables();
        uint32_t lane = thread_number() % SR_WARP, literal_codes = 288, distance_codes = 32;
        if (type == FIXED_BLOCK) {
            for (uint32_t i = lane; i < sizeof tables.lengths; i += SR_WARP)
                tables.lengths[i] = i < 144 ? 8 : i < 256 ? 9 : i < 280 ? 7 : i < 288 ? 8 : 5;
            bit += 3;
        } else {
            const DynamicHeader header(job, bit, [&](uint32_t first, uint32_t count, uint32_t length) {
                SR_ROLLED
                for (uint32_t i = lane; i < count; i += SR_WARP)
                    tables.lengths[first + i] = (uint8_t)length;
            });
            if ((bit = header.end) == SR_NO_BIT)
                return false;
            literal_codes = header.literal_codes;
            distance_codes = header.distance_codes;
        }
        sync_warp();
        tables.literals.build(tables.lengths, literal_codes, [](uint32_t symbol) { return Entry::of_literal(symbol); });
        tables.distances.build(tables.lengths + literal_codes, distance_codes,
                               [](uint32_t symbol) { return Entry::of_distance(symbol); });
        return true;
    }

    SR_MEMBER void write(const LaneStretch &own, uint32_t place) const {
        SymbolWriter writer(job.symbols, span, place);
        bool too_far = false;
        decode_stretch<false>(job, own.from, own.to.bit, [&](uint32_t symbol, uint32_t count) {
            too_far |= count > 1 && symbol >= writer.place - (uint32_t)span.floor;
            writer.put(symbol, count);
        });
        writer.finish();
        if (too_far)
            *job.too_far = 1;
    }

    SR_MEMBER LaneStretch take_tile(uint32_t bits) {
        uint32_t lane = thread_number() % SR_WARP, tile = tiles++;
        auto *kept = job.kept[span.number].lanes[tile % SR_KEPT_TILES];
        if (Writes && tile < SR_KEPT_TILES)
            return {lane ? kept[lane - 1].end : bit, kept[lane].size, {kept[lane].end, (Stop)kept[lane].stop}};
        LaneStretch own =
            bring_into_step(job, bit, lesser(bits / SR_WARP / 32 * 32 + SR_LEAST_STRETCH_BITS, SR_MOST_STRETCH_BITS));
        if (tile < SR_KEPT_TILES)
            kept[lane] = {own.to.bit, own.size, (uint32_t)own.to.stop};
        return own;
    }

    // A tile reaches to where the block is thought to end. Past that, tiles grow with what has been taken.
    SR_MEMBER bool take_codes(uint32_t likely_end) {
        SR_ROLLED
        for (uint32_t first = bit; bit < 8 * job.size && is_within_limits();) {
            const LaneStretch own = take_tile(likely_end > bit ? likely_end - bit : (bit - first) / 4);
            Scanned<uint32_t> sizes = scan_warp(own.size, 0U, Add());
            if (Writes && own.size)
                write(own, span.place + size + sizes.before);
            size += sizes.total;
            bit = shuffle(own.to.bit, SR_WARP - 1);
            if (auto stop = (Stop)shuffle((uint32_t)own.to.stop, SR_WARP - 1); stop != Stop::none)
                return stop == Stop::block_ended;
        }
        return false;
    }

    // The search cannot tell where in the padding a stored block's header lies, and gives the last place it could.
    SR_MEMBER void skip_to_stored_header() {
        uint32_t latest = 8 * stored_length_at(bit) - 3;
        if (latest < 8 * job.size && low_bits(peek_bits(job.input, bit), latest + 3 - bit) == 0)
            bit = latest;
    }

    SR_MEMBER bool take_block(uint32_t likely_end, bool &is_last) {
        uint32_t header = peek_bits(job.input, bit), type = header >> 1 & 3;
        is_last = header & 1;
        bool is_sound =
            type == STORED_BLOCK ? take_stored() : type <= DYNAMIC_BLOCK && take_header(type) && take_codes(likely_end);
        if (!is_sound || !is_within_limits())
            return false;
        if (!is_last)
            skip_to_stored_header();
        return true;
    }

  public:
    SR_MEMBER SpanDecoder(const sr_inflate_job &whole, const sr_deflate_span &own)
        : job(whole), span(own), bit(own.start) {}

    // next_start(bit) is the first start at or after a bit. It takes blocks until one ends at such a start, is its
    // member's last, or is not sound, and gives the span of those that were.
    template <class NextStart>
    SR_MEMBER sr_deflate_span run(NextStart next_start) {
        sr_deflate_span done = {span.start, span.start, 0, 0, 0, 0, 0, 0, 0};
        uint32_t likely_bits = SR_WARP * SR_MOST_STRETCH_BITS, next = next_start(bit + 1);
        SR_ROLLED
        for (bool is_last = false; !is_last && bit != next && take_block(lesser(next, bit + likely_bits), is_last);) {
            if (size != done.size) // an empty block, as a flush writes, says nothing of the next
                likely_bits = (bit - done.end) / 8 * 9;
            done = {span.start, bit, size, is_last, 0, 0, 0, 0, 0};
            next = next_start(bit);
        }
        return done;
    }
};

#endif
