// Finds streaks of equal keys in two passes. The first reads the keys, marks each row that closes a streak with a
// bit, and counts; its last block to arrive scans the counts. The second reads only the marks, and lists the streaks.
#include "keys/streak_marks.cuh"

namespace {

template <class Key>
SR_INLINE Key key_in(const Vector &vector, int i) {
    if constexpr (sizeof(Key) == 8)
        return (Key)vector.word[2 * i + 1] << 32 | vector.word[2 * i];
    else
        return (Key)(vector.word[i * sizeof(Key) / 4] >> i * sizeof(Key) % 4 * 8);
}

// The marks of the 32 rows from this one of the window on. `before` is the key before the window.
template <class Key>
SR_INLINE uint32_t mark_shown_rows(uint32_t row, Key before) {
    constexpr uint32_t per_vector = sizeof(Vector) / sizeof(Key);
    uint32_t word = 0;
    if (row)
        before = key_in<Key>(window_vector(row / per_vector - 1), per_vector - 1);
    SR_UNROLL
    for (uint32_t k = 0; k < 32 / per_vector; k++) {
        const Vector vector = window_vector(row / per_vector + k);
        SR_UNROLL
        for (uint32_t i = 0; i < per_vector; i++) {
            Key key = key_in<Key>(vector, i);
            word |= key != before ? 1U << (k * per_vector + i) : 0;
            before = key;
        }
    }
    return word;
}

// Stores the key before each mark, and gives the next free place. The window starts at the rows of `first_lane`.
template <class Key>
SR_INLINE Key *keep_closed_keys(Key *to, uint32_t word, uint32_t first_lane, Key before) {
    constexpr uint32_t per_vector = sizeof(Vector) / sizeof(Key);
    const uint32_t lane = thread_number() % SR_WARP;
    SR_ROLLED
    for (uint32_t owners = warp_ballot(word); owners; owners &= owners - 1) {
        const uint32_t marks = shuffle(word, lowest_bit(owners)), row = 32 * (lowest_bit(owners) - first_lane) + lane;
        if (marks >> lane & 1)
            to[count_bits(marks & ((1U << lane) - 1))] =
                row ? reinterpret_cast<const Key *>(&window_vector((row - 1) / per_vector))[(row - 1) % per_vector]
                    : before;
        to += count_bits(marks);
    }
    return to;
}

// Marks a warp's rows from `first` on: lane k gives the word of rows 32k to 32k + 31. Rows past the end are never
// marked. Keys of 8 bytes take two windows, each for half of the lanes.
template <class Key>
SR_INLINE uint32_t mark_rows(const sr_streak_sums &job, uint32_t first) {
    constexpr uint32_t per_vector = sizeof(Vector) / sizeof(Key), room = window_vectors * per_vector;
    constexpr uint32_t shown = room < warp_rows ? room : warp_rows;
    const sr_streak_search &search = job.search;
    const Key *keys = static_cast<const Key *>(search.keys);
    uint32_t rows = (uint32_t)search.rows, row = first + 32 * (thread_number() % SR_WARP), word = 0;
    Key *closed = job.ends ? static_cast<Key *>(closed_keys_near(search, first)) : nullptr;
    SR_ROLLED
    for (uint32_t start = first; start < rows && start < first + warp_rows; start += shown) {
        Key before = start == 0 && search.open_length ? (Key)search.open_key : read_only(keys + start - (start > 0));
        fill_window(keys + start, 0, ((uint32_t)sr_min(shown, rows - start) + per_vector - 1) / per_vector);
        uint32_t own = row - start < shown && row < rows ? mark_shown_rows(row - start, before) : 0;
        word |= own = rows - row < 32 ? own & ((1U << (rows - row)) - 1) : own;
        if (sizeof(Key) >= 4 && closed)
            closed = keep_closed_keys(closed, own, (start - first) / 32, before);
    }
    return word;
}

SR_INLINE int32_t last_mark(uint32_t word, uint32_t row) {
    return word ? (int32_t)row + sr_bit_length(word) - 1 : -1;
}

// The marks of a word that close a streak of `least` rows or more, given the mark before the word.
SR_INLINE uint32_t long_enough(uint32_t word, uint32_t row, int64_t before, uint64_t least) {
    uint32_t kept = word;
    for (; least > 1 && word; word &= word - 1) {
        int64_t mark = row + lowest_bit(word);
        if ((uint64_t)(mark - before) < least)
            kept ^= word & (0 - word);
        before = mark;
    }
    return kept;
}

SR_INLINE sr_streak_block load_block(const sr_streak_block *block) {
    const auto *words = reinterpret_cast<const uint64_t *>(block);
    return {sr_load_fresh(words), (int64_t)sr_load_fresh(words + 1), (int64_t)sr_load_fresh(words + 2)};
}

// Replaces each block's own summary with that of all before it.
SR_INLINE void scan_blocks(sr_streak_search search) {
    sr_streak_block total = {0, -1, -(int64_t)search.open_length};
    for (uint32_t first = 0; first < block_count(); first += SR_BLOCK) {
        uint32_t number = first + thread_number();
        sr_streak_block own = {0, -1, -1};
        if (number < block_count())
            own = load_block(blocks_of(search) + number);
        Scanned<int32_t> last = scan_block((int32_t)own.last, -1, Larger());
        sr_streak_block before = {0, -1, last.before < 0 ? total.last : last.before};
        Scanned<uint32_t> streaks =
            scan_block((uint32_t)sr_join_streak_blocks(before, own, search.least).streaks, 0U, Add());
        before.streaks = total.streaks + streaks.before;
        if (number < block_count())
            blocks_of(search)[number] = before;
        total = {total.streaks + streaks.total, -1, last.total < 0 ? total.last : last.total};
    }
    if (thread_number() == 0) {
        uint64_t key = 0;
        for (uint32_t i = 0; i < search.key_size; i++)
            key |= (uint64_t) static_cast<const uint8_t *>(search.keys)[(search.rows - 1) * search.key_size + i]
                   << 8 * i;
        search.offsets = nullptr; // their room may hold keys until they are listed
        sr_end_streak_search(&search, total, key);
        search.status->arrivals = 0;
    }
}

// With no least length, every mark counts, and the threads need not meet until the end.
template <class Key>
SR_INLINE sr_streak_block mark_stretch(const sr_streak_sums &job) {
    const sr_streak_search &search = job.search;
    Stretch rows(search.rows, SR_STREAK_TILE);
    uint32_t count = 0;
    int32_t first = INT32_MAX, last = -1;
    for (uint32_t tile = rows.begin; tile < rows.end; tile += SR_STREAK_TILE) {
        uint32_t row = tile + 32 * thread_number();
        uint32_t word = mark_rows<Key>(job, tile + thread_number() / SR_WARP * warp_rows), kept = word;
        marks_of(search)[row / 32] = word;
        if (word && first == INT32_MAX)
            first = (int32_t)(row + lowest_bit(word));
        if (search.least > 1) {
            Scanned<int32_t> marks = scan_block(last_mark(word, row), -1, Larger());
            int32_t before = Larger()(marks.before, last);
            kept = long_enough(word, row, before, search.least) | (before < 0 ? word & (0 - word) : 0);
            last = Larger()(last, marks.total);
        }
        last = Larger()(last, last_mark(word, row));
        count += count_bits(kept);
    }
    count = scan_block(count, 0U, Add()).total;
    last = scan_block(last, -1, Larger()).total;
    first = -scan_block(-first, -INT32_MAX, Larger()).total;
    return {count - (last >= 0), last >= 0 ? first : -1, last};
}

// Each warp scatters its marks by rank into shared memory, padded by a word in 32 against bank conflicts. Lanes then
// take neighbouring ranks, starting early enough that each store is of whole cache lines.
template <class Key>
SR_INLINE void list_stretch(const sr_streak_search &search, uint16_t *exchange) {
    Stretch rows(search.rows, SR_STREAK_TILE);
    sr_streak_block done = blocks_of(search)[block_number()];
    uint32_t lane = thread_number() % SR_WARP;
    auto padded = [](uint32_t rank) { return rank + rank / 64 * 2; };
    for (uint32_t tile = rows.begin; tile < rows.end; tile += SR_STREAK_TILE) {
        uint32_t row = tile + 32 * thread_number(), warp_row = row - 32 * lane, word = marks_of(search)[row / 32];
        if (row + SR_STREAK_TILE < rows.end)
            prefetch(marks_of(search) + (row + SR_STREAK_TILE) / 32);
        Scanned<int32_t> marks = scan_block(last_mark(word, row), -1, Larger());
        int64_t before = marks.before < 0 ? done.last : marks.before;
        Scanned<uint32_t> kept = scan_block(count_bits(long_enough(word, row, before, search.least)), 0U, Add());
        Scanned<uint32_t> ranks = scan_warp(count_bits(word), 0U, Add());
        for (uint32_t rank = ranks.before; word; word &= word - 1, rank++)
            exchange[padded(rank)] = (uint16_t)(32 * lane + lowest_bit(word));
        sync_warp();
        uint64_t number = done.streaks + shuffle(kept.before, 0);
        before = shuffle(before, 0);
        auto count = (int32_t)ranks.total;
        for (int32_t first = count ? -(int32_t)(number % SR_WARP) : 0; first < count;
             first += SR_STREAK_LOADS * SR_WARP) {
            Key values[SR_STREAK_LOADS];
            SR_UNROLL
            for (uint32_t k = 0, rank = first + lane; k < SR_STREAK_LOADS; k++, rank += SR_WARP) {
                uint32_t end = rank < ranks.total ? warp_row + exchange[padded(rank)] : 0;
                values[k] = end ? read_only(static_cast<const Key *>(search.keys) + end - 1) : (Key)search.open_key;
            }
            SR_UNROLL
            for (uint32_t k = 0, rank = first + lane; k < SR_STREAK_LOADS; k++, rank += SR_WARP) {
                if (first + (int32_t)k * SR_WARP >= count)
                    break;
                bool valid = rank < ranks.total;
                int64_t end = valid ? warp_row + exchange[padded(rank)] : 0;
                int64_t start = valid && rank ? warp_row + exchange[padded(rank - 1)] : before;
                valid = valid && (uint64_t)(end - start) >= search.least;
                uint32_t listed = warp_ballot(valid);
                if (valid) {
                    uint64_t own = number + count_bits(listed & ((1U << lane) - 1));
                    static_cast<Key *>(search.values)[own] = values[k];
                    sr_list_streak(&search, own, start, end);
                }
                number += count_bits(listed);
            }
        }
        done = {done.streaks + kept.total, -1, marks.total < 0 ? done.last : marks.total};
    }
}

} // namespace

SR_KERNEL(mark_streaks, SR_STREAK_BLOCKS)(sr_streak_sums job) {
    const sr_streak_search &search = job.search;
    static SR_SHARED bool arrived_last;
    sr_streak_block own = search.key_size == 1   ? mark_stretch<uint8_t>(job)
                          : search.key_size == 2 ? mark_stretch<uint16_t>(job)
                          : search.key_size == 4 ? mark_stretch<uint32_t>(job)
                                                 : mark_stretch<uint64_t>(job);
    if (thread_number() == 0) {
        blocks_of(search)[block_number()] = own;
        fence();
        arrived_last = fetch_add(&search.status->arrivals, 1) + 1 == block_count();
        fence();
    }
    sync_block();
    if (arrived_last && job.ends)
        *job.in_doubt = false;
    if (arrived_last)
        scan_blocks(search);
}

SR_KERNEL(list_streaks, SR_STREAK_BLOCKS)(sr_streak_sums job) {
    const sr_streak_search &search = job.search;
    static SR_SHARED uint16_t exchanges[SR_BLOCK / SR_WARP][33 * 32];
    uint16_t *exchange = exchanges[thread_number() / SR_WARP];
    const bool is_summed = job.ends && !*job.in_doubt;
    if (block_number() == 0 && thread_number() == 0) {
        const sr_status &status = *search.status;
        sr_end_streak_search(&search, {status.streaks, -1, status.open_row}, status.open_key);
        if (is_summed)
            search.tasks->segments = 0;
    }
    if (is_summed)
        return;
    if (search.key_size == 1)
        list_stretch<uint8_t>(search, exchange);
    else if (search.key_size == 2)
        list_stretch<uint16_t>(search, exchange);
    else if (search.key_size == 4)
        list_stretch<uint32_t>(search, exchange);
    else
        list_stretch<uint64_t>(search, exchange);
}
