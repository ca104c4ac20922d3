// The sums of SR_STEP_SUM_STREAKS. A warp goes through its own rows a window at a time, and each lane adds its part of
// the window in turn. A second kernel joins the streaks that cross from one warp's rows to another's.
#define SR_BASIC_CELL

#include "accumulate/bounded_sum.cuh"
#include "config.cuh"
#include "keys/streak_marks.cuh"

namespace {

using Sum = BoundedSum<2>;
constexpr uint32_t warps = SR_BLOCK / SR_WARP;
static_assert(warps == SR_RUN_WARPS, "each warp has its ends");

SR_INLINE void store(double (&to)[3], const Sum &sum) {
    to[0] = sum.high;
    to[1] = sum.rest.up;
    to[2] = sum.rest.down;
}

SR_INLINE void add_stored(Sum &sum, const double (&from)[3]) {
    sum.merge({from[0], {from[1], from[2]}}, [](double value) { return value; });
}

template <class Fetch>
SR_INLINE Sum fetched(const Sum &sum, Fetch fetch) {
    return {fetch(sum.high), {fetch(sum.rest.up), fetch(sum.rest.down)}};
}

SR_INLINE bool is_ordinary(const Sum &sum) {
    return fabs(sum.high) + fabs(sum.rest.up) < SR_LARGEST_ADDEND;
}

// False if the sum leaves the result in doubt.
template <class Bits>
SR_INLINE bool round_sum(const Sum &sum, Bits &bits) {
    constexpr sr_dtype type = sizeof(Bits) == 8 ? SR_F64 : SR_F32;
    if (sum.rest.up == 0 && sum.rest.down == 0) { // the usual case for floats
        bits = (Bits)sr_narrow(sum.high, type);
        return true;
    }
    bits = (Bits)sr_round_pair(sum.high, sum.rest.up, type);
    if (SR_RARELY(sum.rest.up != sum.rest.down) && bits != sr_round_pair(sum.high, sum.rest.down, type))
        return false;
    return is_ordinary(sum);
}

// A lane's results are neighbours, so they pass through shared memory to be stored in whole lines. With the windows,
// this fills the 48 KiB that a block may have.
SR_INLINE auto &warp_outbox() {
    static SR_SHARED uint64_t room[warps][248];
    return room[thread_number() / SR_WARP];
}

template <class Bits>
struct Outbox {
    static constexpr uint32_t room = sizeof warp_outbox() / sizeof(Bits);
    Bits *results, *held = reinterpret_cast<Bits *>(warp_outbox());
    bool are_settled = true;

    SR_MEMBER void put(uint32_t rank, const Sum &sum) {
        Bits bits;
        are_settled &= round_sum(sum, bits);
        if (rank < room)
            held[rank] = bits;
        else
            results[rank] = bits;
    }

    // The whole warp calls it.
    SR_MEMBER void send(uint32_t count) {
        sync_warp();
        for (uint32_t rank = thread_number() % SR_WARP; rank < count && rank < room; rank += SR_WARP)
            results[rank] = held[rank];
        results += count;
    }
};

// Shows `count` rows, and zeros after them. Meanwhile it moves the keys of the streaks that close there.
template <class Value>
SR_INLINE void fill_and_move_keys(const Value *x, uint32_t count, uint32_t *to, const uint32_t *from, uint32_t words) {
    constexpr uint32_t per_vector = sizeof(Vector) / sizeof(Value), loads = 8;
    const uint32_t lane = thread_number() % SR_WARP;
    SR_ROLLED
    for (uint32_t first = 0; first == 0 || first < words; first += loads * SR_WARP) {
        uint32_t keys[loads];
        SR_UNROLL
        for (uint32_t k = 0, at = first + lane; k < loads; k++, at += SR_WARP)
            keys[k] = at < words ? read_once(from + at) : 0;
        if (first == 0)
            fill_window(x, 0, (count + per_vector - 1) / per_vector);
        SR_UNROLL
        for (uint32_t k = 0, at = first + lane; k < loads; k++, at += SR_WARP)
            if (at < words)
                to[at] = keys[k];
    }
    SR_ROLLED
    for (uint32_t at = count + lane; at < window_vectors * per_vector; at += SR_WARP)
        memset(window_vector(at / per_vector).word + at % per_vector * sizeof(Value) / 4, 0, sizeof(Value));
    sync_warp();
}

// Adds a lane's part of the window to `open`. Gives the sum before its first mark, and puts those of the later streaks
// after rank `first`. The whole warp calls it.
template <class Load, class Bits>
SR_INLINE Sum add_lane_rows(Sum &open, uint32_t marks, uint32_t first, Outbox<Bits> &outbox) {
    constexpr uint32_t vectors = window_vectors / SR_WARP;
    Sum head;
    SR_ROLLED
    for (uint32_t k = 0, rank = first; k < vectors; k++, marks >>= Load::per_vector) {
        const Vector vector = window_vector(thread_number() % SR_WARP * vectors + k);
        if (!warp_ballot(marks % (1U << Load::per_vector))) { // with no branch between them, the additions overlap
            SR_UNROLL
            for (int j = 0; j < Load::per_vector; j++)
                open.add(Load::element(vector, j));
            continue;
        }
        SR_UNROLL
        for (int j = 0; j < Load::per_vector; j++) {
            if (marks >> j & 1) {
                if (rank == first)
                    head = open;
                else
                    outbox.put(rank, open);
                open = Sum();
                rank++;
            }
            open.add(Load::element(vector, j));
        }
    }
    return head;
}

// Adds to each lane's open sum those of the lanes below, back to the last that has a mark.
SR_INLINE void scan_open_sums(Sum &open, bool has_marks) {
    const uint32_t lane = thread_number() % SR_WARP;
    const uint32_t reach = lane + 1 - sr_bit_length((warp_ballot(has_marks) | 1) & SR_ALL_LANES >> (31 - lane));
    SR_ROLLED
    for (uint32_t distance = 1; warp_ballot(distance <= reach); distance *= 2) {
        const Sum below = fetched(open, [&](double value) { return shuffle_up(value, distance); });
        if (distance <= reach)
            open.merge(below, [](double value) { return value; });
    }
}

// A thread's share of the marks of some rows, in a team of so many.
SR_INLINE uint32_t count_marks(const sr_streak_search &search, uint32_t begin, uint32_t rows, uint32_t team) {
    uint32_t marks = 0;
    for (uint32_t word = thread_number() % team; word < rows / 32; word += team)
        marks += count_bits(read_only(marks_of(search) + begin / 32 + word));
    return marks;
}

// The streaks that close before a tile. The search counted those before each of its own blocks.
SR_INLINE uint32_t streaks_before(const sr_streak_sums &job, uint32_t row) {
    const uint64_t tiles = sr_divide_up(job.search.rows, SR_STREAK_TILE);
    const uint64_t block = ((row / SR_STREAK_TILE + 1ULL) * job.search_blocks - 1) / tiles;
    const auto begin = (uint32_t)(tiles * block / job.search_blocks * SR_STREAK_TILE);
    return (uint32_t)blocks_of(job.search)[block].streaks +
           scan_block(count_marks(job.search, begin, row - begin, SR_BLOCK), 0U, Add()).total;
}

struct WarpRows {
    uint32_t begin, end, first_streak;
};

// The result of a warp's first streak is wrong until it has been joined.
template <class Load, class Bits>
SR_INLINE void sum_rows(const sr_streak_sums &job, const WarpRows &rows) {
    using Marks = std::conditional_t<Load::narrow, uint32_t, uint16_t>;
    constexpr uint32_t shown = window_vectors * Load::per_vector;
    static_assert(shown == SR_WARP * 8 * sizeof(Marks), "a lane has a bit for each of its rows");
    const sr_streak_search &search = job.search;
    const uint32_t lane = thread_number() % SR_WARP, key_words = search.key_size / 4;
    const auto *x = static_cast<const typename Load::Value *>(search.tasks->x);
    auto marks_at = [&](uint32_t row) -> uint32_t {
        return row < rows.end ? read_only(reinterpret_cast<const Marks *>(marks_of(search) + row / 32) + lane) : 0;
    };
    sr_streak_ends &ends = job.ends[block_number() * warps + thread_number() / SR_WARP];
    Outbox<Bits> outbox = {reinterpret_cast<Bits *>(search.tasks->results) + rows.first_streak};
    uint32_t streaks = 0, next = marks_at(rows.begin), moved = 0;
    Sum open;
    SR_ROLLED
    for (uint32_t row = rows.begin; row < rows.end; row += shown) {
        const uint32_t marks = next;
        const bool gives_up = row / shown % 8 == 0 && sr_load_fresh(job.in_doubt); // seldom, as all warps read it
        const Scanned<uint32_t> ranks = scan_warp(count_bits(marks), 0U, Add());
        next = marks_at(row + shown);
        fill_and_move_keys(x + row, (uint32_t)sr_min(shown, rows.end - row),
                           static_cast<uint32_t *>(search.values) + (rows.first_streak + streaks) * key_words,
                           static_cast<uint32_t *>(closed_keys_near(search, row)) + (row % warp_rows ? moved : 0),
                           ranks.total * key_words);
        moved = ranks.total * key_words;
        Sum head = add_lane_rows<Load>(open, marks, ranks.before, outbox);
        scan_open_sums(open, marks);
        open = fetched(open, [&](double value) { return shuffle(value, (lane + SR_WARP - 1) % SR_WARP); });
        if (lane) { // the first lane goes on with the last one's sum
            head.merge(open, [](double value) { return value; });
            open = Sum();
        }
        if (marks)
            outbox.put(ranks.before, head);
        if (marks && streaks + ranks.before == 0)
            store(ends.head, head);
        outbox.send(ranks.total);
        streaks += ranks.total;
        if (warp_ballot(gives_up || !outbox.are_settled)) {
            *job.in_doubt = true;
            return;
        }
    }
    if (lane == 0) {
        store(ends.tail, open);
        ends.first_streak = rows.first_streak;
        ends.streaks = streaks;
    }
}

// The tails of the warps before this one, back to the last that has a mark. The first lane gets the sum.
SR_INLINE Sum sum_of_tails(const sr_streak_ends *ends, uint32_t warp) {
    const uint32_t lane = thread_number() % SR_WARP;
    Sum sum;
    for (uint32_t back = 0, marked = 0; !marked && back < warp; back += SR_WARP) {
        const sr_streak_ends own = back + lane < warp ? ends[warp - 1 - back - lane] : sr_streak_ends{};
        marked = warp_ballot(own.streaks);
        if (!(marked & ((1U << lane) - 1)))
            add_stored(sum, own.tail);
    }
    for (uint32_t distance = 1; distance < SR_WARP; distance *= 2)
        sum.merge(Sum(sum), [&](double value) { return shuffle_down(value, distance); });
    return sum;
}

// The streaks that come from the batch before or go on in the next need an exact cell.
SR_INLINE bool deliver(const Sum &sum, uint32_t streak) {
    const sr_task &task = run.task;
    if (streak >= task.carried && streak < task.closed)
        return run.launch.spec.finish[0].type == SR_F64
                   ? round_sum(sum, reinterpret_cast<uint64_t *>(task.results)[streak])
                   : round_sum(sum, reinterpret_cast<uint32_t *>(task.results)[streak]);
    if (sum.error_bound() != 0 || !is_ordinary(sum))
        return false;
    sr_cell cell;
    sr_cell_start(&cell, SR_TUNED_SUM);
    sum.for_terms([&](double term) { sr_cell_add_term(&cell, SR_SUM, term, spill_of(thread_number())); });
    sr_deliver(&run.launch, &task, &cell, SR_TUNED_SUM, streak, spill_of(thread_number()));
    return true;
}

} // namespace

// Each block is a run, so a multiprocessor gets as many as of the kernel of segments.
SR_KERNEL(sum_streaks, 3)(sr_streak_sums job) {
    const uint64_t start = nanoseconds();
    const Stretch all(job.search.rows, SR_STREAK_TILE);
    const uint32_t each = (all.end - all.begin + SR_STREAK_TILE - 1) / SR_STREAK_TILE * warp_rows;
    const uint32_t begin = all.begin + thread_number() / SR_WARP * each;
    const Scanned<uint32_t> marks = scan_block(count_marks(job.search, begin, each, SR_WARP), 0U, Add());
    const WarpRows rows = {begin, (uint32_t)sr_min(begin + each, all.end),
                           streaks_before(job, all.begin) + shuffle(marks.before, 0)};
    const bool gives_doubles = job.launch.spec.finish[0].type == SR_F64;
    if (job.launch.spec.dtype == SR_F64)
        gives_doubles ? sum_rows<Loader<SR_F64>, uint64_t>(job, rows) : sum_rows<Loader<SR_F64>, uint32_t>(job, rows);
    else
        gives_doubles ? sum_rows<Loader<SR_F32>, uint64_t>(job, rows) : sum_rows<Loader<SR_F32>, uint32_t>(job, rows);
    sync_block();
    if (thread_number() == 0 && job.launch.records)
        job.launch.records[block_number()] = {start, nanoseconds(), all.end - all.begin, marks.total, 0, 0};
}

// A warp takes the first streak of the warp of its number above. One more block is for the streak that stays open.
SR_KERNEL(join_streaks, 4)(sr_streak_sums job) {
    const uint32_t warp = block_number() * warps + thread_number() / SR_WARP, last = (block_count() - 1) * warps;
    if (thread_number() == 0) {
        run.launch = job.launch;
        run.task = *job.search.tasks;
        run.task.closed = job.search.status->streaks;
    }
    run.handle[thread_number()] = SR_NO_HANDLE;
    if (any_in_block(sr_load_fresh(job.in_doubt)) || warp > last || (warp < last && job.ends[warp].streaks == 0))
        return;
    Sum sum = sum_of_tails(job.ends, warp);
    if (warp < last)
        add_stored(sum, job.ends[warp].head);
    if (thread_number() % SR_WARP == 0 &&
        !deliver(sum, warp < last ? job.ends[warp].first_streak : (uint32_t)run.task.closed))
        *job.in_doubt = true;
}
