// Sums of f32 by group, with no sort. Each value is a whole number of its bin's unit, and integer atomics commute.
#define SR_BASIC_CELL

#include "block/scan.cuh"
#include "config.cuh"
#include "plan/ragged.h"

namespace {

// A bin spans 8 binades, so its values are under 2^31 units, and 64 bits hold those of a launch's 2^31 rows.
constexpr uint32_t bins = 32, elements_word = bins, nans_word = bins + 1, plus_word = bins + 2, minus_word = bins + 3;
static_assert(minus_word < SR_BINNED_WORDS, "a group's words");

// Few groups would all meet at a few words. A block then adds 16-bit halves to 32-bit words in shared memory, in as
// many copies as fit. Each word is safe for 2^16 additions.
constexpr uint32_t shared_words = 10240, halves = 2 * SR_BINNED_WORDS, tile_rows = 8 * SR_BLOCK;

// Calls add(word, value) for what one element adds to its group's words.
template <class Use>
SR_INLINE void bin_element(float x, const sr_spec &spec, float missing, Use add) {
    uint32_t bits = sr_float_bits(x), field = bits >> 23 & 0xff, exponent = field ? field : 1;
    auto units = (int32_t)(((bits & 0x7fffff) | (field ? 0x800000 : 0)) << exponent % 8);
    if (SR_RARELY(field == 0xff || x == missing))
        add(x != x || x == missing ? nans_word : x > 0 ? plus_word : minus_word, 1);
    else
        add(exponent / 8, bits >> 31 ? -units : units);
    if (spec.accumulators & SR_ACC_COUNT)
        add(elements_word, 1);
}

template <class Use>
SR_INLINE void bin_rows(const sr_binning &binning, const float *x, uint32_t begin, uint32_t end, Use add) {
    auto missing = (float)binning.launch.spec.missing.high;
    for (uint32_t row = begin + 4 * thread_number(); row < end; row += tile_rows) {
        Vector values[2] = {}, groups[2] = {};
        SR_UNROLL
        for (uint32_t k = 0, at = row; k < 2; k++, at += tile_rows / 2) {
            if (at < end) {
                values[k] = read_only(reinterpret_cast<const Vector *>(x + at));
                groups[k] = read_only(reinterpret_cast<const Vector *>(binning.sort.groups + at));
            }
        }
        SR_UNROLL
        for (uint32_t j = 0; j < 8; j++)
            if (row + j / 4 * (tile_rows / 2) + j % 4 < end)
                bin_element(sr_float(values[j / 4].word[j % 4]), binning.launch.spec, missing,
                            [&](uint32_t word, int32_t value) { add(groups[j / 4].word[j % 4], word, value); });
    }
}

SR_INLINE void bin_in_shared(const sr_binning &binning, const float *x, Stretch rows, uint64_t *table) {
    static SR_SHARED uint32_t words[shared_words];
    auto groups = (uint32_t)binning.sort.count;
    uint32_t copies = 1U << (sr_bit_length(sr_min(SR_WARP, shared_words / halves / groups)) - 1);
    uint32_t *own = words + thread_number() % copies, upper = SR_BINNED_WORDS * groups * copies;
    for (uint32_t begin = rows.begin, end; begin < rows.end; begin = end) {
        end = (uint32_t)sr_min(rows.end, begin + (copies << 16));
        for (uint32_t i = thread_number(); i < 2 * upper; i += SR_BLOCK)
            words[i] = 0;
        sync_block();
        bin_rows(binning, x, begin, end, [&](uint32_t group, uint32_t word, int32_t value) {
            uint32_t *lower = own + (word * groups + group) * copies;
            fetch_add(lower, (uint32_t)value & 0xffff);
            if (word < bins)
                fetch_add(lower + upper, (uint32_t)(value >> 16));
        });
        sync_block();
        for (uint32_t i = thread_number(); i < SR_BINNED_WORDS * groups; i += SR_BLOCK) {
            int64_t total = 0;
            for (uint32_t at = i * copies; at < (i + 1) * copies; at++)
                total += words[at] + (int64_t)(int32_t)words[upper + at] * 65536;
            if (total)
                sr_team_add(table + i % groups * SR_BINNED_WORDS + i / groups, (uint64_t)total);
        }
        sync_block();
    }
}

} // namespace

// Each block is a run, with a stretch of the rows as they came.
SR_KERNEL(bin_groups, SR_BINNING_BLOCKS)(sr_binning binning) {
    uint64_t start = nanoseconds(), *table = static_cast<uint64_t *>(binning.sort.scratch);
    const auto *x = static_cast<const float *>(binning.launch.tasks->x);
    Stretch rows(binning.sort.rows, 4);
    if (binning.sort.count * halves <= shared_words)
        bin_in_shared(binning, x, rows, table);
    else
        bin_rows(binning, x, rows.begin, rows.end, [&](uint32_t group, uint32_t word, int32_t value) {
            sr_team_add(table + (uint64_t)group * SR_BINNED_WORDS + word, (uint64_t)(int64_t)value);
        });
    if (thread_number() == 0 && binning.launch.records)
        binning.launch.records[block_number()] = {start, nanoseconds(), rows.end - sr_min(rows.begin, rows.end), 0, 0,
                                                  0};
}

// A thread turns one group's words into a cell.
SR_KERNEL(carry_groups, 2)(sr_binning binning) {
    if (thread_number() == 0)
        run.launch = binning.launch;
    run.handle[thread_number()] = SR_NO_HANDLE;
    sync_block();
    uint64_t group = (uint64_t)block_number() * SR_BLOCK + thread_number();
    if (group >= binning.sort.count)
        return;
    uint64_t words[SR_BINNED_WORDS];
    SR_UNROLL
    for (uint32_t i = 0; i < SR_BINNED_WORDS; i++)
        words[i] = read_only(static_cast<const uint64_t *>(binning.sort.scratch) + group * SR_BINNED_WORDS + i);
    sr_cell cell;
    sr_cell_start(&cell, SR_TUNED_SUM);
    SR_ROLLED
    for (uint32_t bin = 0; bin < bins; bin++) {
        if (words[bin] == 0)
            continue;
        sr_number units = sr_load(SR_I64, words, bin);
        double unit = sr_double((uint64_t)(1023 - 150 + 8 * bin) << 52);
        sr_cell_add_term(&cell, SR_SUM, units.high * unit, spill_of(thread_number()));
        sr_cell_add_term(&cell, SR_SUM, units.low * unit, spill_of(thread_number()));
    }
    cell.count[SR_ELEMENTS] = words[elements_word];
    cell.count[SR_NANS] = words[nans_word];
    cell.flags |= (cell.count[SR_NANS] && !run.launch.spec.skip_nan ? SR_SAW_NAN : 0) |
                  (words[plus_word] ? SR_SAW_PLUS_INFINITY : 0) | (words[minus_word] ? SR_SAW_MINUS_INFINITY : 0);
    sr_deliver(&run.launch, run.launch.tasks, &cell, SR_TUNED_SUM, group, spill_of(thread_number()));
}
