// A warp finds the record of a small cell. It keeps no copy: the cell stays in the multiprocessor's cache.
#ifndef SR_KERNELS_ORDER_SELECT_CUH
#define SR_KERNELS_ORDER_SELECT_CUH

#include "block/scan.cuh"
#include "order/passes.cuh"

enum { CELL_DIGIT_BITS = 8, CELL_DIGITS = 1 << CELL_DIGIT_BITS, DIGITS_A_LANE = CELL_DIGITS / SR_WARP };

// The slot of element i's value, in a table with room to spare. A slot holds 1 + the number of the first element to
// come with its value.
template <class Word>
SR_INLINE uint32_t claim_slot(const sr_radix &radix, const Word *x, uint32_t i, uint32_t *table, uint32_t size,
                              bool *is_first) {
    uint64_t key = sr_one_zero(&radix, code_of(radix, read_only(x + i)));
    uint64_t hash = (key ^ key >> 32) * 0x9e3779b97f4a7c15U;
    for (auto slot = uint32_t((hash >> 32) * size >> 32);; slot = slot + 1 < size ? slot + 1 : 0) {
        uint32_t holder = *static_cast<volatile uint32_t *>(table + slot);
        holder = holder ? holder : sr_team_claim(table + slot, i + 1);
        *is_first = holder == 0;
        if (holder == 0 || sr_one_zero(&radix, code_of(radix, read_only(x + holder - 1))) == key)
            return slot;
    }
}

template <class Word>
struct WarpCell {
    using Code = CodeOf<Word>;

    const sr_radix &radix;
    const Word *x;
    uint32_t length, *counts; // CELL_DIGITS of them, in shared memory

    SR_MEMBER uint32_t lane() const { return thread_number() % SR_WARP; }

    // Calls use(i, key) for this lane's numbers.
    template <class Use>
    SR_MEMBER void each_number(Use use) const {
        for (uint32_t i = lane(); i < length; i += SR_WARP) {
            Code key = code_of(radix, read_only(x + i));
            if (is_number(radix, key))
                use(i, key);
        }
    }

    SR_MEMBER uint32_t count_numbers() const {
        uint32_t count = 0;
        each_number([&](uint32_t, Code) { count++; });
        return join_warp(count, Add());
    }

    SR_MEMBER uint32_t count_distinct(uint32_t *table) const {
        uint32_t count = 0;
        each_number([&](uint32_t i, Code) {
            bool is_first;
            claim_slot(radix, x, i, table, 2 * length, &is_first);
            count += is_first;
        });
        return join_warp(count, Add());
    }

    // The digit that has *position, which becomes that among the *ties keys of the digit.
    SR_MEMBER uint32_t find_digit(uint32_t *position, uint32_t *ties) const {
        const uint32_t *own = counts + lane() * DIGITS_A_LANE;
        uint32_t sum = 0, digit = 0;
        SR_UNROLL
        for (uint32_t i = 0; i < DIGITS_A_LANE; i++)
            sum += own[i];
        uint32_t left = *position - scan_warp(sum, 0U, Add()).before, holder = lowest_bit(warp_ballot(left < sum));
        while (lane() == holder && left >= own[digit])
            left -= own[digit++];
        *ties = shuffle(own[digit], holder);
        *position = shuffle(left, holder);
        return holder * DIGITS_A_LANE + shuffle(digit, holder);
    }

    // The key at a position, and, if it is wanted, the one after it.
    SR_MEMBER Code find(uint32_t position, bool wants_next, Code *next) const {
        Code found = 0, mask = 0;
        uint32_t ties = 0;
        SR_ROLLED
        for (int shift = 8 * sizeof(Word) - CELL_DIGIT_BITS; shift >= 0; shift -= CELL_DIGIT_BITS) {
            sync_warp();
            for (uint32_t digit = lane(); digit < CELL_DIGITS; digit += SR_WARP)
                counts[digit] = 0;
            sync_warp();
            each_number([&](uint32_t, Code key) {
                if ((key & mask) == found)
                    fetch_add(counts + (key >> shift) % CELL_DIGITS, 1);
            });
            sync_warp();
            found |= Code(find_digit(&position, &ties)) << shift;
            mask |= Code(CELL_DIGITS - 1) << shift;
        }
        *next = found;
        if (wants_next && position + 1 == ties) {
            Code least = ~Code(0);
            each_number([&](uint32_t, Code key) { least = key > found && key < least ? key : least; });
            *next = join_warp(least, [](Code a, Code b) { return a < b ? a : b; });
        }
        return found;
    }

    // With an element or none for each lane: the lane's key in their order. What is no number comes last.
    SR_MEMBER Code sort_lanes() const {
        Code key = lane() < length ? code_of(radix, read_only(x + lane())) : ~Code(0);
        key = is_number(radix, key) ? key : ~Code(0);
        SR_UNROLL
        for (uint32_t size = 2; size <= SR_WARP; size *= 2) {
            SR_UNROLL
            for (uint32_t distance = size / 2; distance; distance /= 2) {
                Code other = shuffle(key, lane() ^ distance);
                bool takes_less = !(lane() & distance) == !(lane() & size);
                key = (other < key) == takes_less ? other : key;
            }
        }
        return key;
    }
};

template <class Word>
SR_INLINE void select_cell(const sr_selecting &job, uint32_t number, uint32_t *counts) {
    const sr_span span = job.spans[number];
    const WarpCell<Word> cell = {job.radix, static_cast<const Word *>(job.x) + span.start, span.length, counts};
    const uint32_t count = cell.count_numbers();
    const bool has_nan = count < span.length && !job.skip_nan, is_tiny = span.length <= SR_WARP;
    const CodeOf<Word> sorted = is_tiny ? cell.sort_lanes() : 0;
    uint64_t *record = job.records + uint64_t(number) * job.record_words;
    SR_ROLLED
    for (uint32_t k = 0; k < job.quantile_count; k++) {
        const sr_quantile quantile = job.quantiles[k];
        if (!quantile.bottom) {
            uint32_t distinct = cell.count_distinct(static_cast<uint32_t *>(job.scratch) + 2 * uint64_t(span.start));
            if (cell.lane() == 0)
                record[quantile.word] = distinct + has_nan;
        } else if (has_nan || count == 0) {
            if (cell.lane() == 0)
                sr_put_marked_nan(&quantile, has_nan, record);
        } else {
            const sr_place place = sr_place_of(&quantile, count);
            const auto position = uint32_t(place.position);
            CodeOf<Word> next = is_tiny ? shuffle(sorted, (position + 1) % SR_WARP) : 0;
            CodeOf<Word> key = is_tiny ? shuffle(sorted, position) : cell.find(position, place.rest != 0, &next);
            if (cell.lane() == 0)
                sr_put_percentile(&quantile, sr_value_of(&job.radix, key), sr_value_of(&job.radix, next), place.rest,
                                  record);
        }
    }
}

#endif
