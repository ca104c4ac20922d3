// Sums of floats by group, with no sort. A value is whole numbers of its bins' units, and integer atomics commute. Each
// such number is under 2^31, so 64 bits hold those of a launch's 2^31 rows.
#define SR_BASIC_CELL

#include "base/tuning.h"
#include "block/scan.cuh"
#include "config.cuh"
#include "core/plan/ragged.h"

namespace {

// They follow a group's bins.
enum Count : uint32_t { elements_word, nans_word, plus_word, minus_word };

// split(x, add) calls add(bin, units) for a finite x. Bin b has the unit 2^(least_exponent + b * binades).
template <class Value>
struct Format;

template <>
struct Format<float> {
    static constexpr uint32_t bins = SR_F32_BINS;
    static constexpr int binades = 8, least_exponent = -150;

    static SR_MEMBER float element(const Vector *vectors, uint32_t j) { return sr_float(vectors->word[j]); }

    template <class Use>
    static SR_MEMBER void split(float x, Use add) {
        uint32_t bits = sr_float_bits(x), field = bits >> 23 & 0xff, exponent = field ? field : 1;
        auto units = (int32_t)(((bits & 0x7fffff) | (field ? 0x800000 : 0)) << exponent % binades);
        add(exponent / binades, bits >> 31 ? -units : units);
    }
};

template <>
struct Format<double> {
    static constexpr uint32_t bins = SR_F64_BINS;
    static constexpr int binades = 31, least_exponent = -1074;

    static SR_MEMBER double element(const Vector *vectors, uint32_t j) {
        const uint32_t *words = vectors[j / 2].word + j % 2 * 2;
        return sr_double((uint64_t)words[1] << 32 | words[0]);
    }

    template <class Use>
    static SR_MEMBER void split(double x, Use add) {
        uint64_t bits = sr_bits(x);
        uint32_t field = bits >> 52 & 0x7ff, lowest = field ? field - 1 : 0, shift = lowest % binades;
        uint64_t mantissa = (bits & ~0ULL >> 12) | (field ? 1ULL << 52 : 0), upper = mantissa >> (binades - shift);
        const uint64_t digits[] = {mantissa << shift, upper, upper >> binades};
        SR_UNROLL
        for (uint32_t k = 0; k < 3; k++)
            if (auto units = (int32_t)(digits[k] & INT32_MAX))
                add(lowest / binades + k, bits >> 63 ? -units : units);
    }
};
static_assert(2045 / Format<double>::binades + 2 < SR_F64_BINS, "the largest double has its three bins");

// Data of one scale uses few of a group's words. Where groups are many, the words of one number lie together, so that
// those in use fit the cache.
struct Table {
    uint64_t *words;
    uint32_t group_step, word_step;

    SR_MEMBER explicit Table(const sr_group_sort &sort)
        : words(static_cast<uint64_t *>(sort.scratch)),
          group_step(sort.count > SR_MANY_BINNED_GROUPS ? 1 : sort.binned_words),
          word_step(sort.count > SR_MANY_BINNED_GROUPS ? (uint32_t)sort.count : 1) {}

    SR_MEMBER uint64_t *at(uint32_t group, uint32_t word) const {
        return words + (uint64_t)group * group_step + (uint64_t)word * word_step;
    }
};

// Few groups would all meet at a few words. A block then adds 16-bit halves to 32-bit words in shared memory, in as
// many copies as fit. Each word is safe for 2^16 additions.
constexpr uint32_t shared_words = 10240, tile_rows = 8 * SR_BLOCK;

// Calls add(word, value) for what one element adds to its group's words.
template <class Value, class Use>
SR_INLINE void bin_element(Value x, const sr_spec &spec, Value missing, Use add) {
    constexpr uint32_t bins = Format<Value>::bins;
    if (SR_RARELY(x - x != 0 || x == missing))
        add(bins + (x != x || x == missing ? nans_word : x > 0 ? plus_word : minus_word), 1);
    else
        Format<Value>::split(x, add);
    if (spec.accumulators & SR_ACC_COUNT)
        add(bins + elements_word, 1);
}

template <class Value, class Use>
SR_INLINE void bin_rows(const sr_binning &binning, const Value *x, uint32_t begin, uint32_t end, Use add) {
    constexpr uint32_t vectors = sizeof(Value) / 4; // of four values
    auto missing = (Value)binning.launch.spec.missing.high;
    for (uint32_t row = begin + 4 * thread_number(); row < end; row += tile_rows) {
        Vector values[2][vectors] = {}, groups[2] = {};
        SR_UNROLL
        for (uint32_t k = 0, at = row; k < 2; k++, at += tile_rows / 2) {
            SR_UNROLL
            for (uint32_t v = 0; v < vectors; v++)
                if (at + 2 * v < end)
                    values[k][v] = read_once(reinterpret_cast<const Vector *>(x + at) + v);
            if (at < end)
                groups[k] = read_once(reinterpret_cast<const Vector *>(binning.sort.groups + at));
        }
        SR_UNROLL
        for (uint32_t j = 0; j < 8; j++)
            if (row + j / 4 * (tile_rows / 2) + j % 4 < end)
                bin_element(Format<Value>::element(values[j / 4], j % 4), binning.launch.spec, missing,
                            [&](uint32_t word, int32_t value) { add(groups[j / 4].word[j % 4], word, value); });
    }
}

template <class Value>
SR_INLINE void bin_in_shared(const sr_binning &binning, const Value *x, Stretch rows, Table table) {
    constexpr uint32_t bins = Format<Value>::bins, group_words = bins + SR_BINNED_COUNTS;
    static SR_SHARED uint32_t words[shared_words];
    auto groups = (uint32_t)binning.sort.count;
    uint32_t copies = 1U << (sr_bit_length(sr_min(SR_WARP, shared_words / (2 * group_words) / groups)) - 1);
    uint32_t *own = words + thread_number() % copies, upper = group_words * groups * copies;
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
        for (uint32_t i = thread_number(); i < group_words * groups; i += SR_BLOCK) {
            int64_t total = 0;
            for (uint32_t at = i * copies; at < (i + 1) * copies; at++)
                total += words[at] + (int64_t)(int32_t)words[upper + at] * 65536;
            if (total)
                sr_team_add(table.at(i % groups, i / groups), (uint64_t)total);
        }
        sync_block();
    }
}

// Each block is a run, with a stretch of the rows as they came.
template <class Value>
SR_INLINE void bin_run(const sr_binning &binning) {
    uint64_t start = nanoseconds();
    const Table table(binning.sort);
    const auto *x = static_cast<const Value *>(binning.launch.tasks->x);
    Stretch rows(binning.sort.rows, 4);
    if (2 * binning.sort.count * binning.sort.binned_words <= shared_words)
        bin_in_shared(binning, x, rows, table);
    else
        bin_rows(binning, x, rows.begin, rows.end, [&](uint32_t group, uint32_t word, int32_t value) {
            sr_team_add(table.at(group, word), (uint64_t)(int64_t)value);
        });
    if (thread_number() == 0 && binning.launch.records)
        binning.launch.records[block_number()] = {start, nanoseconds(), rows.end - sr_min(rows.begin, rows.end), 0, 0,
                                                  0};
}

// A bin's total may be past the largest double.
SR_INLINE void add_units(sr_cell &cell, double units, int exponent) {
    if (fabs(ldexp(units, exponent)) < SR_LARGEST_ADDEND) {
        sr_cell_add_term(&cell, SR_SUM, ldexp(units, exponent), spill_of(thread_number()));
        return;
    }
    sr_spill_add(spill_of(thread_number()), SR_SUM, units, exponent);
    cell.flags |= SR_SPILLED;
}

// A few bins are loaded at once, to pay one wait for memory.
template <class Value>
SR_INLINE void add_bins(sr_cell &cell, Table table, uint32_t group) {
    using Own = Format<Value>;
    constexpr uint32_t loads = 4;
    static_assert(Own::bins % loads == 0, "bins come in whole loads");
    SR_ROLLED
    for (uint32_t first = 0; first < Own::bins; first += loads) {
        uint64_t words[loads], any = 0;
        SR_UNROLL
        for (uint32_t k = 0; k < loads; k++)
            any |= words[k] = read_only(table.at(group, first + k));
        SR_ROLLED
        for (uint32_t k = 0; any && k < 2 * loads; k++) {
            sr_number units = sr_load(SR_I64, words, k / 2);
            if (double part = k % 2 ? units.low : units.high; part != 0)
                add_units(cell, part, Own::least_exponent + (int)(first + k / 2) * Own::binades);
        }
    }
}

} // namespace

SR_KERNEL(bin_floats, SR_BINNING_BLOCKS)(sr_binning binning) {
    bin_run<float>(binning);
}

SR_KERNEL(bin_doubles, SR_BINNING_BLOCKS)(sr_binning binning) {
    bin_run<double>(binning);
}

// A thread turns one group's words into a cell.
SR_KERNEL(carry_groups, 2)(sr_binning binning) {
    if (thread_number() == 0)
        run.launch = binning.launch;
    run.handle[thread_number()] = SR_NO_HANDLE;
    sync_block();
    uint32_t group = block_number() * SR_BLOCK + thread_number();
    if (group >= binning.sort.count)
        return;
    const Table table(binning.sort);
    uint64_t counts[SR_BINNED_COUNTS];
    SR_UNROLL
    for (uint32_t i = 0; i < SR_BINNED_COUNTS; i++)
        counts[i] = read_only(table.at(group, binning.sort.binned_words - SR_BINNED_COUNTS + i));
    sr_cell cell;
    sr_cell_start(&cell, SR_TUNED_SUM);
    if (run.launch.spec.dtype == SR_F64)
        add_bins<double>(cell, table, group);
    else
        add_bins<float>(cell, table, group);
    cell.count[SR_ELEMENTS] = counts[elements_word];
    cell.count[SR_NANS] = counts[nans_word];
    cell.flags |= (cell.count[SR_NANS] && !run.launch.spec.skip_nan ? SR_SAW_NAN : 0) |
                  (counts[plus_word] ? SR_SAW_PLUS_INFINITY : 0) | (counts[minus_word] ? SR_SAW_MINUS_INFINITY : 0);
    sr_deliver(&run.launch, run.launch.tasks, &cell, SR_TUNED_SUM, group, spill_of(thread_number()));
}
