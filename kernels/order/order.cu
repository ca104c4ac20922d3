// The steps of core/select/steps.h. Any number of blocks works for each.
#include "order/select.cuh"

namespace {

enum { SHARED_EDGES = 1024 };

static_assert(SR_CELLS_A_TILE == SR_BLOCK / SR_WARP);

// Floats that are no wider than f32 are compared as f32: x reaches an edge just if it reaches that edge rounded up.
SR_INLINE float round_up(double edge) {
    float near = (float)edge;
    uint32_t bits = sr_float_bits(near);
    return near >= edge ? near : sr_float(bits >> 31 ? bits - 1 : bits + 1);
}

SR_COLD uint32_t search_bin(const double *edges, uint32_t bins, sr_number x) {
    return sr_search_bin(edges, bins, x);
}

SR_INLINE uint32_t guess_bin(const double *edges, uint32_t bins, double scale, sr_number x) {
    auto bin = uint32_t(fmin(fmax((x.high - read_only(edges)) * scale, 0.0), double(bins - 1)));
    return sr_is_in_bin(edges, bin, x) ? bin : search_bin(edges, bins, x);
}

// It takes what it needs of the radix one by one, so that all of that stays in registers.
SR_COLD uint32_t bin_of_code(const double *edges, uint32_t bins, double scale, sr_dtype dtype, uint64_t sign,
                             uint64_t bias, uint64_t key) {
    sr_radix radix = {};
    radix.dtype = dtype;
    radix.sign = sign;
    radix.bias = bias;
    return guess_bin(edges, bins, scale, sr_value_of(&radix, key));
}

SR_INLINE void count_narrow_bins(const sr_pass &pass, uint32_t *own) {
    static SR_SHARED float edges[SHARED_EDGES + 1];
    for (uint32_t i = thread_number(); i <= pass.slots; i += SR_BLOCK)
        edges[i] = round_up(pass.edges[i]);
    sync_block();
    const float first = edges[0], scale = (float)pass.scale, last = float(pass.slots - 1);
    const uint32_t kept = pass.radix.absolute ? INT32_MAX : UINT32_MAX;
    auto bin_of = [&](float x) {
        auto bin = uint32_t(fminf(fmaxf((x - first) * scale, 0), last));
        return x >= edges[bin] && x < edges[bin + 1] ? bin : search_bin(pass.edges, pass.slots, sr_number_of(x));
    };
    if (pass.radix.dtype == SR_F32)
        count_slots<uint32_t>(pass, own, [&](uint32_t bits) { return bin_of(sr_float(bits & kept)); });
    else
        count_slots<uint16_t>(pass, own, [&](uint32_t bits) {
            return bin_of(pass.radix.dtype == SR_F16 ? from_half(bits & kept >> 16) : sr_float(bits << 16 & kept));
        });
}

} // namespace

SR_KERNEL(find_extremes, SR_ORDER_BLOCKS)(sr_pass pass) {
    with_word(pass.radix.size, [&](auto word) {
        using Code = CodeOf<decltype(word)>;
        Code least = ~Code(0), most = 0;
        each_element<decltype(word)>(pass.x, (uint32_t)pass.count, [&](auto bits) {
            Code key = code_of(pass.radix, bits);
            least = is_number(pass.radix, key) && key < least ? key : least;
            most = is_number(pass.radix, key) && key > most ? key : most;
        });
        least = join_warp(least, [](Code a, Code b) { return a < b ? a : b; });
        most = join_warp(most, [](Code a, Code b) { return a > b ? a : b; });
        if (thread_number() % SR_WARP == 0 && least <= most) {
            sr_launch_raise(pass.counts, ~uint64_t(least));
            sr_launch_raise(pass.counts + 1, most);
        }
    });
}

SR_KERNEL(count_digits, SR_ORDER_BLOCKS)(sr_pass pass) {
    static SR_SHARED uint32_t counters[SR_SHARED_SLOTS + 1];
    uint32_t *own = counters;
    static SR_SHARED uint64_t lows[SR_MOST_WINDOWS];
    if (thread_number() < pass.windows)
        lows[thread_number()] = pass.lows[thread_number()];
    sync_block();
    with_word(pass.radix.size, [&](auto word) {
        using Word = decltype(word);
        using Code = CodeOf<Word>;
        const auto first = Code(lows[0]);
        const auto reach = Code(lows[pass.windows - 1] + (uint64_t(pass.digits) << pass.shift) - 1 - first);
        count_slots<Word>(pass, own, [&](Word bits) {
            Code key = code_of(pass.radix, bits), above = key - first;
            if (!is_number(pass.radix, key))
                return pass.slots;
            if (above > reach)
                return SR_NO_SLOT;
            return pass.windows == 1 ? uint32_t(above >> pass.shift) : sr_digit_slot(&pass, lows, key);
        });
    });
}

SR_KERNEL(count_bins, SR_ORDER_BLOCKS)(sr_pass pass) {
    static SR_SHARED uint32_t own[SR_SHARED_SLOTS + 1];
    if (sr_is_float(pass.radix.dtype) && pass.radix.size <= 4 && pass.slots <= SHARED_EDGES) {
        count_narrow_bins(pass, own);
        return;
    }
    if (pass.radix.dtype == SR_F64) {
        const uint64_t kept = pass.radix.absolute ? INT64_MAX : UINT64_MAX;
        count_slots<uint64_t>(pass, own, [&](uint64_t bits) {
            return guess_bin(pass.edges, pass.slots, pass.scale, sr_number_of(sr_double(bits & kept)));
        });
        return;
    }
    with_word(pass.radix.size, [&](auto word) {
        count_slots<decltype(word)>(pass, own, [&](auto bits) {
            const sr_radix &radix = pass.radix;
            return bin_of_code(pass.edges, pass.slots, pass.scale, radix.dtype, radix.sign, radix.bias,
                               code_of(radix, bits));
        });
    });
}

SR_KERNEL(select_cells, SR_ORDER_BLOCKS)(sr_selecting job) {
    static SR_SHARED uint32_t counts[SR_CELLS_A_TILE][CELL_DIGITS];
    const uint32_t warp = thread_number() / SR_WARP;
    uint32_t *own = counts[warp];
    with_word(job.radix.size, [&](auto word) {
        for (uint32_t cell = block_number() * SR_CELLS_A_TILE + warp; cell < job.cells;
             cell += block_count() * SR_CELLS_A_TILE)
            select_cell<decltype(word)>(job, cell, own);
    });
}

// The lanes of a warp take neighbouring places, and one of them makes room for all.
SR_COLD void gather_box(const sr_gathering &job, const sr_portion &portion, sr_box box, sr_span *span) {
    const sr_task &task = portion.task;
    const uint32_t lane = thread_number() % SR_WARP;
    const bool converts = job.form.dtype != portion.dtype || job.form.refines;
    with_word(sr_dtype_size(job.form.dtype), [&](auto word) {
        using Word = decltype(word);
        for (uint64_t place = box.begin + lane; place - lane < box.end; place += SR_WARP) {
            uint64_t at = place < box.end ? box.base + sr_position_offset(&task, sr_position_at(&task, place)) : 0,
                     bits = 0;
            bool takes_part = place < box.end && (!portion.mask || portion.mask[at]);
            if (takes_part && converts)
                takes_part = sr_convert(&job.form, sr_load(portion.dtype, task.x, at), &bits);
            else if (takes_part)
                bits = read_only(static_cast<const Word *>(task.x) + at);
            uint32_t takers = warp_ballot(takes_part);
            uint32_t first = shuffle(lane == 0 && takers ? fetch_add(&span->length, count_bits(takers)) : 0, 0);
            if (takes_part)
                static_cast<Word *>(job.to)[span->start + first + count_bits(takers & ((1U << lane) - 1))] = Word(bits);
        }
    });
}

SR_KERNEL(gather, SR_ORDER_BLOCKS)(sr_gathering job) {
    const uint64_t across = job.pieces ? job.pieces : job.cells;
    for (uint64_t item = block_number() * SR_CELLS_A_TILE + thread_number() / SR_WARP;
         item < across * job.portion_count; item += block_count() * SR_CELLS_A_TILE) {
        const sr_portion &portion = job.portions[item / across];
        const auto piece = uint32_t(job.pieces ? item % across : 0), cell = uint32_t(job.pieces ? 0 : item % across);
        if (job.first_cell + cell < sr_task_cells(&portion.task))
            gather_box(job, portion, sr_gathered_box(&job, &portion.task, job.first_cell + cell, piece),
                       job.spans + cell);
    }
}

// The table has two slots for each element, and then a counter for each slot. The lanes of a warp that have one value
// count together.
SR_KERNEL(hash_values, SR_ORDER_BLOCKS)(sr_hashing job) {
    const uint32_t lane = thread_number() % SR_WARP, size = 2 * job.count;
    with_word(job.radix.size, [&](auto word) {
        const auto *x = static_cast<const decltype(word) *>(job.x);
        for (uint32_t i = block_number() * SR_BLOCK + thread_number(); i - lane < job.count;
             i += block_count() * SR_BLOCK) {
            bool is_first;
            uint32_t slot = SR_NO_SLOT;
            if (i < job.count)
                slot = is_number(job.radix, code_of(job.radix, read_only(x + i)))
                           ? claim_slot(job.radix, x, i, job.table, size, &is_first)
                           : size;
            uint32_t same = match_any(slot);
            if (slot != SR_NO_SLOT && lane == lowest_bit(same))
                fetch_add(job.table + size + slot, count_bits(same));
        }
    });
}

SR_KERNEL(list_values, SR_ORDER_BLOCKS)(sr_hashing job) {
    const uint32_t size = 2 * job.count;
    with_word(job.radix.size, [&](auto word) {
        const auto *x = static_cast<const decltype(word) *>(job.x);
        for (uint32_t slot = block_number() * SR_BLOCK + thread_number(); slot < size;
             slot += block_count() * SR_BLOCK) {
            if (!job.table[slot])
                continue;
            uint64_t *pair = job.list + 2 * uint64_t(fetch_add(job.table + 2 * size + 1, 1));
            pair[0] = code_of(job.radix, x[job.table[slot] - 1]);
            pair[1] = job.table[size + slot];
        }
    });
}
