// Sums of narrow rows by group, with no sort. A cell is three fixed-point digits, counted down from the largest
// element, and integer atomics commute. What lies below the last digit is dropped, and the cell's tally bounds it.
#ifndef SR_KERNELS_KEYS_GROUP_DIGITS_CUH
#define SR_KERNELS_KEYS_GROUP_DIGITS_CUH

#include "block/scan.cuh"
#include "keys/group_results.cuh"

constexpr uint32_t cell_words = SR_GROUP_DIGITS + 1;

// A cell's last word. It counts the elements that lost bits, or for a mean all of them.
struct Tally {
    uint32_t count, flags;
    static constexpr uint32_t lost_bits = SR_SAW_SPECIAL + 1;
};

// An element adds less than 2^bits to a digit, so that 64 bits hold those of all rows.
struct Scale {
    int bits, top; // all finite elements are under 2^top, and no unit is near underflow

    SR_MEMBER explicit Scale(const sr_group_sums &job)
        : bits(63 - sr_bit_length(job.sorting.sort.rows - 1)), top(Larger()((int32_t)*job.largest - 1022, -700)) {}

    static SR_MEMBER double power(int exponent) { return sr_double((uint64_t)(exponent + 1023) << 52); }
    SR_MEMBER double unit(int digit) const { return power(top - (digit + 1) * bits); }
};

template <class Load>
SR_INLINE void find_largest(const sr_group_sums &job) {
    constexpr uint64_t tile = 16 * SR_BLOCK;
    const auto *x = static_cast<const typename Load::Stored *>(job.x);
    const uint64_t count = job.sorting.sort.rows * job.width;
    typename Load::Value largest = 0;
    for (uint64_t first = block_number() * tile + thread_number(); first < count; first += block_count() * tile) {
        typename Load::Stored stored[tile / SR_BLOCK];
        const auto left = (uint32_t)sr_min(count - first, tile);
        SR_UNROLL
        for (uint32_t k = 0; k < tile / SR_BLOCK; k++)
            stored[k] = k * SR_BLOCK < left ? read_once(x + first + k * SR_BLOCK) : 0;
        SR_UNROLL
        for (auto own : stored)
            if (auto size = fabs(Load::value_of(own)); is_finite(size) && size > largest)
                largest = size;
    }
    const int32_t field = scan_block((int32_t)(sr_bits(largest) >> 52), 0, Larger()).total;
    if (thread_number() == 0)
        sr_launch_raise(job.largest, (uint64_t)field);
}

SR_INLINE uint64_t *word_of(const sr_group_sums &job, uint32_t upper, uint64_t cell, uint32_t word) {
    return word < upper ? job.upper + cell * upper + word : job.lower + cell * (cell_words - upper) + (word - upper);
}

// What is left of an element, in units of its next digit.
struct Rest {
    double units, base;

    SR_MEMBER uint64_t take_digit() {
        const double whole = trunc(units);
        units = (units - whole) * base;
        return (uint64_t)(int64_t)whole;
    }
};

// The whole warp calls it. Neighbouring lanes add the words of one element, which the memory then takes as one access.
template <uint32_t Upper>
SR_INLINE void add_upper_digits(const sr_group_sums &job, Rest &rest, uint32_t cell) {
    if constexpr (Upper == 1) {
        if (const uint64_t digit = rest.take_digit())
            sr_team_add(job.upper + cell, digit);
    } else {
        alignas(Vector) static SR_SHARED uint64_t digits[SR_BLOCK][Upper];
        const uint32_t lane = thread_number() % SR_WARP;
        SR_UNROLL
        for (uint32_t k = 0; k < Upper; k++)
            digits[thread_number()][k] = k < SR_GROUP_DIGITS ? rest.take_digit() : 0;
        sync_warp();
        SR_UNROLL
        for (uint32_t round = 0, owner = lane / Upper; round < Upper; round++, owner += SR_WARP / Upper) {
            uint64_t *word = word_of(job, Upper, shuffle(cell, owner), lane % Upper);
            if (const uint64_t digit = digits[thread_number() - lane + owner][lane % Upper])
                sr_team_add(word, digit);
        }
        sync_warp();
    }
}

// The whole warp calls it. A lane that has no element gives 0.
template <uint32_t Upper>
SR_INLINE void add_to_digits(const sr_group_sums &job, double x, bool counts, uint32_t cell, double per_unit,
                             double base) {
    Rest rest = {is_finite(x) ? x * per_unit : 0, base};
    const bool is_lost = rest.units == 0 && x != 0;
    add_upper_digits<Upper>(job, rest, cell);
    if (!SR_RARELY(rest.units != 0 || is_lost || counts))
        return;
    SR_UNROLL
    for (uint32_t k = Upper; k < SR_GROUP_DIGITS; k++)
        if (const uint64_t digit = rest.take_digit())
            sr_team_add(word_of(job, Upper, cell, k), digit);
    auto *tally = reinterpret_cast<Tally *>(word_of(job, Upper, cell, SR_GROUP_DIGITS));
    const uint32_t flags = !is_finite(x) ? flag_of(job, x) : rest.units != 0 || is_lost ? Tally::lost_bits : 0;
    if (flags)
        sr_launch_or(&tally->flags, flags);
    if (flags || counts)
        fetch_add(&tally->count, 1);
}

// A thread keeps to one column.
template <class Load, uint32_t Upper>
SR_INLINE void add_rows_to_digits(const sr_group_sums &job) {
    const sr_group_sort &sort = job.sorting.sort;
    const Scale scale(job);
    const double per_unit = Scale::power(scale.bits - scale.top), base = Scale::power(scale.bits);
    const uint32_t step = SR_BLOCK / job.width, tile = SR_DIGIT_LOADS * step, column = thread_number() % job.width;
    const auto rows = (uint32_t)sort.rows;
    const uint32_t own_row = thread_number() / job.width < step ? thread_number() / job.width : rows;
    const uint32_t first_cell = block_number() % job.copies * (uint32_t)sort.count * job.width + column;
    const auto *x = static_cast<const typename Load::Stored *>(job.x) + column;
    for (uint32_t first = block_number() * tile; first < rows; first += block_count() * tile) {
        typename Load::Stored stored[SR_DIGIT_LOADS];
        uint64_t numbers[SR_DIGIT_LOADS];
        SR_UNROLL
        for (uint32_t k = 0, own = own_row; k < SR_DIGIT_LOADS; k++, own += step) {
            const uint32_t row = own < rows - first ? first + own : first;
            stored[k] = read_once(x + (uint64_t)row * job.width);
            numbers[k] = given_number(job.sorting, row);
        }
        SR_UNROLL
        for (uint32_t k = 0, own = own_row; k < SR_DIGIT_LOADS; k++, own += step) {
            const bool is_there = own < rows - first;
            add_to_digits<Upper>(job, is_there ? Load::value_of(stored[k]) : 0, is_there && job.op.steps,
                                 first_cell + checked_group(job.sorting, numbers[k]) * job.width, per_unit, base);
        }
    }
}

// False if the digits leave the result in doubt.
SR_INLINE bool round_digits(const sr_group_sums &job, uint32_t cell, uint32_t cells) {
    uint64_t digits[SR_GROUP_DIGITS] = {};
    Tally tally = {0, 0};
    for (uint32_t copy = 0, at = cell; copy < job.copies; copy++, at += cells) {
        SR_UNROLL
        for (uint32_t k = 0; k < SR_GROUP_DIGITS; k++)
            digits[k] += read_only(word_of(job, job.upper_words, at, k));
        const uint64_t word = read_only(word_of(job, job.upper_words, at, SR_GROUP_DIGITS));
        tally = {tally.count + (uint32_t)word, tally.flags | (uint32_t)(word >> 32)};
    }
    const Scale scale(job);
    BoundedSum<2> sum;
    SR_UNROLL
    for (int k = 0; k < SR_GROUP_DIGITS; k++) {
        const sr_number units = sr_load(SR_I64, digits, k);
        sum.add(units.high * scale.unit(k));
        sum.add(units.low * scale.unit(k));
    }
    sr_interval interval = sum.interval();
    if (tally.flags & Tally::lost_bits)
        interval.radius += tally.count * scale.unit(SR_GROUP_DIGITS - 1);
    const Rounded result = round_sum(job, interval, tally.flags & SR_SAW_SPECIAL, tally.count);
    put_result(job, cell, result.bits);
    return result.is_settled;
}

#endif
