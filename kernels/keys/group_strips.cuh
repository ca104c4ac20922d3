// Sums of rows that an order has sorted by group, read where they lie. A thread takes a strip of a few columns, of a
// short group or of one stretch of a long one. A group is long if two stretches start in it.
#ifndef SR_KERNELS_KEYS_GROUP_STRIPS_CUH
#define SR_KERNELS_KEYS_GROUP_STRIPS_CUH

#include "keys/group_results.cuh"

// The stretches that start within a group's places in the order; none if it is too short to be long.
struct Stretches {
    uint32_t first = 0, count = 0;

    SR_MEMBER Stretches(const sr_group_sums &job, uint32_t begin, uint32_t rows) {
        if (rows > job.stretch) {
            first = (begin + job.stretch - 1) / job.stretch;
            count = (begin + rows - 1) / job.stretch + 1 - first;
        }
    }
};

// A thread's work. The threads of all stretches come first, and then those of all groups.
struct Strip {
    uint32_t item, column, group = 0;
    uint32_t group_begin = 0, rows = 0, begin = 0, end = 0; // places in the order
    bool is_active = false;

    SR_MEMBER Strip(const sr_group_sums &job, uint32_t thread)
        : item(thread / job.strips), column(thread % job.strips * SR_STRIP_COLUMNS) {
        const sr_group_sort &sort = job.sorting.sort;
        const bool is_stretch = item < job.stretches;
        if (item >= job.stretches + sort.count)
            return;
        group = is_stretch ? read_only(sort.groups + read_only(sort.order + item * job.stretch)) : item - job.stretches;
        group_begin = (uint32_t)read_only(sort.offsets + group);
        rows = (uint32_t)read_only(sort.offsets + group + 1) - group_begin;
        const Stretches all(job, group_begin, rows);
        is_active = is_stretch == (all.count > 1);
        begin = is_stretch && item > all.first ? item * job.stretch : group_begin;
        end = is_stretch && item + 1 < all.first + all.count ? (item + 1) * job.stretch : group_begin + rows;
    }
};

struct StripSums {
    BoundedSum<2> sum[SR_STRIP_COLUMNS];
    uint32_t flags = 0; // a byte of SR_SAW flags for each column, whose sum leaves those elements out

    // A slot's words lie `step` apart.
    SR_MEMBER void park(uint64_t *slot, uint64_t step) const {
        *slot = flags;
        SR_UNROLL
        for (const auto &own : sum) {
            *(slot += step) = sr_bits(own.high);
            *(slot += step) = sr_bits(own.rest.up);
            *(slot += step) = sr_bits(own.rest.down);
        }
    }

    SR_MEMBER void merge(const uint64_t *slot, uint64_t step) {
        auto next = [&] { return sr_double(sr_load_fresh(slot += step)); };
        flags |= (uint32_t)sr_load_fresh(slot);
        SR_UNROLL
        for (auto &own : sum)
            own.merge({next(), {next(), next()}}, [](double value) { return value; });
    }
};

// A strip of one row. It is `whole` if all of the array's are aligned, and move as words or vectors.
template <class Item>
struct StripItems {
    static constexpr uint32_t size = SR_STRIP_COLUMNS * sizeof(Item);
    using Unit = std::conditional_t < size<sizeof(Vector), uint64_t, Vector>;
    Item item[SR_STRIP_COLUMNS];

    static SR_MEMBER bool are_whole(const void *array, uint32_t width) {
        return width % SR_STRIP_COLUMNS == 0 && reinterpret_cast<uintptr_t>(array) % sizeof(Unit) == 0;
    }

    template <bool Whole>
    SR_MEMBER void load(const Item *from, uint32_t columns) {
        if constexpr (Whole) {
            Unit units[size / sizeof(Unit)];
            SR_UNROLL
            for (uint32_t k = 0; k < size / sizeof(Unit); k++)
                units[k] = read_only(reinterpret_cast<const Unit *>(from) + k);
            memcpy(item, units, size);
        } else {
            SR_UNROLL
            for (uint32_t k = 0; k < SR_STRIP_COLUMNS; k++)
                item[k] = k < columns ? read_only(from + k) : 0;
        }
    }
};

template <class Load>
SR_INLINE void add_row(const sr_group_sums &job, const StripItems<typename Load::Stored> &row, StripSums &sums) {
    typename Load::Value values[SR_STRIP_COLUMNS];
    bool are_finite = true;
    SR_UNROLL
    for (uint32_t c = 0; c < SR_STRIP_COLUMNS; c++)
        are_finite &= is_finite(values[c] = Load::value_of(row.item[c]));
    if (SR_RARELY(!are_finite)) {
        SR_UNROLL
        for (uint32_t c = 0; c < SR_STRIP_COLUMNS; c++) {
            sums.flags |= is_finite(values[c]) ? 0 : flag_of(job, values[c]) << 8 * c;
            values[c] = is_finite(values[c]) ? values[c] : 0;
        }
    }
    SR_UNROLL
    for (uint32_t c = 0; c < SR_STRIP_COLUMNS; c++)
        sums.sum[c].add(values[c]);
}

// The numbers of the next rows are on their way while these are added. Loads past the end repeat the last row.
template <class Load, bool Whole>
SR_INLINE void add_strip(const sr_group_sums &job, const Strip &strip, StripSums &sums) {
    constexpr uint32_t loads = Load::narrow ? 4 : 3;
    const auto *x = static_cast<const typename Load::Stored *>(job.x) + strip.column;
    uint32_t rows[loads];
    auto load_rows = [&](uint32_t place) {
        SR_UNROLL
        for (uint32_t k = 0; k < loads; k++)
            rows[k] = read_only(job.sorting.sort.order + (place + k < strip.end ? place + k : strip.end - 1));
    };
    load_rows(strip.begin);
    SR_ROLLED
    for (uint32_t place = strip.begin; place < strip.end; place += loads) {
        StripItems<typename Load::Stored> stored[loads];
        SR_UNROLL
        for (uint32_t k = 0; k < loads; k++)
            stored[k].template load<Whole>(x + (uint64_t)rows[k] * job.width, job.width - strip.column);
        load_rows(place + loads);
        SR_UNROLL
        for (uint32_t k = 0; k < loads; k++)
            if (k == 0 || place + k < strip.end)
                add_row<Load>(job, stored[k], sums);
    }
}

// The stretches of a group meet in a tree, where the last to arrive at a node goes on. A node counts its arrivals at
// its second child, which is that of no other node. True for the thread that has the whole group.
SR_INLINE bool merge_stretches(const sr_group_sums &job, const Strip &strip, StripSums &sums) {
    constexpr uint32_t fan_in = SR_LEAST_FAN_IN;
    if (strip.item >= job.stretches)
        return true;
    const Stretches all(job, strip.group_begin, strip.rows);
    const uint32_t slots = job.stretches * job.strips;
    auto slot = [&](uint32_t own) { return (all.first + own) * job.strips + strip.column / SR_STRIP_COLUMNS; };
    for (uint32_t own = strip.item - all.first, step = 1; step < all.count; step *= fan_in) {
        const uint32_t node = own & ~(fan_in * step - 1);
        const auto children = (uint32_t)sr_min(fan_in, (all.count - node + step - 1) / step);
        if (children == 1)
            continue;
        sums.park(job.slots + slot(own), slots);
        fence();
        if (fetch_add(job.arrivals + slot(node + step), 1) + 1 < children)
            return false;
        fence();
        SR_ROLLED
        for (uint32_t child = node; child < node + children * step; child += step)
            if (child != own)
                sums.merge(job.slots + slot(child), slots);
        own = node;
    }
    return true;
}

template <class Bits>
SR_INLINE void put_strip(const sr_group_sums &job, const Strip &strip, const uint64_t (&bits)[SR_STRIP_COLUMNS]) {
    using Items = StripItems<Bits>;
    Bits *to = static_cast<Bits *>(job.results) + strip.group * job.width + strip.column;
    const bool is_whole = Items::are_whole(job.results, job.width);
    Items items;
    SR_UNROLL
    for (uint32_t c = 0; c < SR_STRIP_COLUMNS; c++) {
        items.item[c] = (Bits)bits[c];
        if (!is_whole && strip.column + c < job.width)
            to[c] = items.item[c];
    }
    typename Items::Unit units[Items::size / sizeof(typename Items::Unit)];
    memcpy(units, items.item, sizeof units);
    SR_UNROLL
    for (uint32_t k = 0; is_whole && k < sizeof units / sizeof *units; k++)
        reinterpret_cast<typename Items::Unit *>(to)[k] = units[k];
}

// Gives a bit for each column whose result is in doubt.
SR_INLINE uint32_t round_strip(const sr_group_sums &job, const Strip &strip, const StripSums &sums) {
    uint64_t bits[SR_STRIP_COLUMNS];
    uint32_t doubts = 0;
    bool are_plain = !sums.flags && !job.op.steps && job.op.type == SR_F64; // two doubles then round as they add
    SR_UNROLL
    for (uint32_t c = 0; c < SR_STRIP_COLUMNS; c++) {
        const BoundedSum<2> &sum = sums.sum[c];
        are_plain &= sum.error_bound() == 0;
        bits[c] = sr_bits(sum.high + sum.rest.up);
    }
    SR_UNROLL
    for (uint32_t c = 0; c < SR_STRIP_COLUMNS && !are_plain; c++) {
        const Rounded result = round_sum(job, sums.sum[c].interval(), sums.flags >> 8 * c & 0xff, strip.rows);
        bits[c] = result.bits;
        doubts |= !result.is_settled && strip.column + c < job.width ? 1U << c : 0;
    }
    if (job.op.type == SR_F64)
        put_strip<uint64_t>(job, strip, bits);
    else if (job.op.type == SR_F32)
        put_strip<uint32_t>(job, strip, bits);
    else
        put_strip<uint16_t>(job, strip, bits);
    return doubts;
}

// One column of one group.
struct GroupColumn {
    const void *x;
    const uint32_t *order;
    uint32_t width, column, rows;
    sr_dtype dtype;
};

// By one thread or by the whole warp, with a superaccumulator in each. Elements that are not finite are left out.
SR_COLD uint64_t round_exactly(GroupColumn cell, uint32_t lanes, sr_finish op) {
    int64_t words[SR_SUM_DIGITS] = {}, carry = 0;
    for (uint32_t place = thread_number() % lanes; place < cell.rows; place += lanes) {
        const uint64_t at = (uint64_t)read_only(cell.order + place) * cell.width + cell.column;
        double x = 0;
        with_loader(cell.dtype, [&](auto loader) { x = loader.load(cell.x, at); });
        int32_t digits[3];
        int64_t *word = words + sr_digits_of(is_finite(x) ? x : 0, 0, SR_SUM_POINT, digits);
        SR_UNROLL
        for (int32_t digit : digits)
            *word++ += digit;
    }
    int32_t room[SR_SUM_DIGITS];
    sr_big big;
    sr_big_start(&big, room, SR_SUM_POINT);
    sr_big_cover(&big, 0, SR_SUM_DIGITS);
    SR_ROLLED
    for (int k = 0; k < SR_SUM_DIGITS; k++) {
        int64_t word = words[k];
        for (uint32_t distance = 1; distance < lanes; distance *= 2)
            word += shuffle(word, thread_number() % SR_WARP ^ distance);
        carry += word;
        room[k] = sr_take_digit(&carry);
    }
    sr_big_normalize(&big);
    return sr_big_round(&big, op.steps & SR_DIVIDE ? cell.rows : 1, 1, false, (sr_dtype)op.type);
}

// The whole warp calls it, and takes the cells of large groups together.
SR_INLINE void settle_doubts(const sr_group_sums &job, const Strip &strip, uint32_t doubts) {
    constexpr uint32_t most_alone = 256;
    const uint32_t rows = strip.rows;
    auto result = [&](uint32_t begin, uint32_t count, uint32_t column, uint32_t lanes) {
        return round_exactly({job.x, job.sorting.sort.order + begin, job.width, column, count, job.dtype}, lanes,
                             job.op);
    };
    SR_ROLLED
    for (; warp_ballot(doubts); doubts &= doubts - 1) {
        const uint32_t column = strip.column + lowest_bit(doubts);
        uint64_t bits = doubts && rows <= most_alone ? result(strip.group_begin, rows, column, 1) : 0;
        for (uint32_t owners = warp_ballot(doubts && rows > most_alone); owners; owners &= owners - 1) {
            const uint32_t owner = lowest_bit(owners), begin = shuffle(strip.group_begin, owner);
            const uint32_t count = shuffle(rows, owner);
            const uint64_t shared = result(begin, count, shuffle(column, owner), SR_WARP);
            bits = owner == thread_number() % SR_WARP ? shared : bits;
        }
        if (doubts)
            put_result(job, strip.group * job.width + column, bits);
    }
}

// The whole warp calls it.
SR_INLINE void sum_strip(const sr_group_sums &job, const Strip &strip) {
    StripSums sums;
    if (strip.is_active && strip.rows)
        with_loader(job.dtype, [&](auto loader) {
            using Load = decltype(loader);
            if (StripItems<typename Load::Stored>::are_whole(job.x, job.width))
                add_strip<Load, true>(job, strip, sums);
            else
                add_strip<Load, false>(job, strip, sums);
        });
    settle_doubts(job, strip, strip.is_active && merge_stretches(job, strip, sums) ? round_strip(job, strip, sums) : 0);
}

#endif
