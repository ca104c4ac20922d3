/* Passes on the CPU. Each share of the elements has counters of its own. */
#include "base/memory.h"
#include "base/thread_pool.h"
#include "base/tuning.h"
#include "core/select/host_steps.h"
#include "core/select/steps.h"

enum { FILTER_BITS = 16, BLOCK = 64, SAMPLE = 256, UNGUIDED = UINT16_MAX };

/* The pass as one share sees it: a copy, which stores to the counters cannot alias. */
static sr_pass share_of(const sr_pass *whole, uint64_t share) {
    sr_pass pass = *whole;
    uint64_t first = whole->count * share / whole->shares;
    pass.x = (const char *)whole->x + first * whole->radix.size;
    pass.count = whole->count * (share + 1) / whole->shares - first;
    pass.counts += share * (whole->slots + 1);
    return pass;
}

SR_INLINE uint64_t key_at(const sr_pass *pass, uint32_t size, uint64_t i) {
    return sr_radix_key(&pass->radix, sr_bits_at(pass->x, size, i));
}

/* Gives `loop` its size as a constant. */
SR_INLINE void with_size(void (*loop)(sr_pass, uint32_t), sr_pass pass) {
    if (pass.radix.size == 8)
        loop(pass, 8);
    else if (pass.radix.size == 4)
        loop(pass, 4);
    else if (pass.radix.size == 2)
        loop(pass, 2);
    else
        loop(pass, 1);
}

/* For elements of up to 4 bytes, in a form that compilers turn into vector key. */
SR_INLINE bool block_lies_within(const sr_pass *pass, uint32_t size, uint64_t first, uint32_t least, uint32_t most) {
    const uint32_t flip = (uint32_t)pass->radix.flip, carry = (uint32_t)pass->radix.carry;
    const uint32_t bias = (uint32_t)pass->radix.bias;
    const void *x = (const char *)pass->x + first * size;
    uint32_t strays = 0;
    for (uint32_t i = 0; i < BLOCK; i++) {
        uint32_t bits = (uint32_t)sr_bits_at(x, size, i), negative = 0 - (bits >> (8 * size - 1));
        strays |= (((bits ^ (negative & flip)) + (negative & carry)) ^ bias) - least > most - least;
    }
    return !strays;
}

static inline void extremes_loop(sr_pass pass, uint32_t size) {
    uint64_t least = ~pass.counts[0], most = pass.counts[1];
    for (uint64_t first = 0; first < pass.count; first += BLOCK) {
        if (size <= 4 && least <= most && first + BLOCK <= pass.count &&
            block_lies_within(&pass, size, first, (uint32_t)least, (uint32_t)most))
            continue;
        for (uint64_t i = first; i < sr_min(first + BLOCK, pass.count); i++) {
            uint64_t key = key_at(&pass, size, i);
            if (SR_RARELY(key < least || key > most) && sr_is_number(&pass.radix, key)) {
                least = sr_min(least, key);
                most = sr_max(most, key);
            }
        }
    }
    pass.counts[0] = ~least;
    pass.counts[1] = most;
}

__attribute__((flatten)) static void extremes_share(void *context, uint64_t share) {
    with_size(extremes_loop, share_of(context, share));
}

void sr_find_extremes(const void *pass, sr_thread_pool *threads) {
    sr_run_loop(threads, ((const sr_pass *)pass)->shares, extremes_share, (void *)pass);
}

static inline void one_window_loop(sr_pass pass, uint32_t size) {
    const uint64_t low = pass.lows[0];
    for (uint64_t i = 0; i < pass.count; i++) {
        uint64_t key = key_at(&pass, size, i), digit = (key - low) >> pass.shift;
        if (SR_RARELY(!sr_is_number(&pass.radix, key)))
            pass.counts[pass.slots]++;
        else if (digit < pass.digits)
            pass.counts[digit]++;
    }
}

/* The top bits of most keys show that they are in no window. Such a pass is never the first, so it needs no NaNs. */
static inline void windows_loop(sr_pass pass, uint32_t size) {
    uint8_t filter[1 << FILTER_BITS] = {0};
    const uint32_t shift = size > 2 ? 8 * size - FILTER_BITS : 0;
    for (uint32_t window = 0; window < pass.windows; window++) {
        uint64_t low = pass.lows[window], last = low + ((uint64_t)pass.digits << pass.shift) - 1;
        memset(filter + (low >> shift), 1, (last >> shift) - (low >> shift) + 1);
    }
    for (uint64_t i = 0; i < pass.count; i++) {
        uint64_t key = key_at(&pass, size, i);
        if (SR_RARELY(filter[key >> shift]) && sr_is_number(&pass.radix, key)) {
            uint32_t slot = sr_digit_slot(&pass, pass.lows, key);
            if (slot != SR_NO_SLOT)
                pass.counts[slot]++;
        }
    }
}

/* Bytes are counted as they are, in several tables, so that equal neighbours do not wait for each other. A block of
 * only 0 and 1, as bools are, is just added up. */
static void tally_bytes(const uint8_t *x, uint64_t count, uint32_t tables[8][UINT8_MAX + 1]) {
    const uint64_t ones = 0x0101010101010101U;
    for (; count >= BLOCK; count -= BLOCK, x += BLOCK) {
        uint64_t any = 0, sums = 0, word;
        SR_UNROLL
        for (int i = 0; i < BLOCK; i += 8) {
            memcpy(&word, x + i, sizeof word);
            any |= word;
            sums += word;
        }
        if (!(any & ~ones)) {
            tables[0][1] += (uint32_t)(sums * ones >> 56);
            tables[0][0] += BLOCK - (uint32_t)(sums * ones >> 56);
            continue;
        }
        SR_UNROLL
        for (int i = 0; i < BLOCK; i++)
            tables[i % 8][x[i]]++;
    }
    for (uint64_t i = 0; i < count; i++)
        tables[0][x[i]]++;
}

/* They are integers, so none is NaN. */
static void count_bytes(sr_pass pass) {
    uint32_t tables[8][UINT8_MAX + 1] = {0};
    tally_bytes(pass.x, pass.count, tables);
    for (uint32_t byte = 0; byte <= UINT8_MAX; byte++) {
        const uint32_t slot = sr_digit_slot(&pass, pass.lows, sr_radix_key(&pass.radix, byte));
        for (int table = 0; slot != SR_NO_SLOT && table < 8; table++)
            pass.counts[slot] += tables[table][byte];
    }
}

__attribute__((flatten)) static void digits_share(void *context, uint64_t share) {
    sr_pass pass = share_of(context, share);
    if (pass.radix.size == 1)
        count_bytes(pass);
    else if (pass.windows == 1)
        with_size(one_window_loop, pass);
    else
        with_size(windows_loop, pass);
}

void sr_count_digits(const void *pass, sr_thread_pool *threads) {
    sr_run_loop(threads, ((const sr_pass *)pass)->shares, digits_share, (void *)pass);
}

SR_INLINE void bins_loop(sr_pass pass, sr_dtype dtype) {
    const double first = pass.edges[0];
    const uint64_t kept_bits = pass.radix.absolute ? INT64_MAX : UINT64_MAX;
    for (uint64_t i = 0; i < pass.count; i++) {
        sr_number x = sr_load(dtype, pass.x, i);
        x.low = pass.radix.absolute && x.low != 0 && x.high < 0 ? -x.low : x.low;
        x.high = sr_double(sr_bits(x.high) & kept_bits);
        double guess = (x.high - first) * pass.scale;
        uint32_t slot = guess >= 0 && guess < pass.slots ? (uint32_t)guess : 0;
        if (SR_RARELY(!sr_is_in_bin(pass.edges, slot, x)) &&
            (slot = sr_search_bin(pass.edges, pass.slots, x)) == SR_NO_SLOT)
            continue;
        pass.counts[slot]++;
    }
}

/* For each value of a float's top 16 bits: the lower bin, if such floats lie in at most two, and short of the end. */
static void make_guide(const sr_pass *pass, uint16_t *guide) {
    const uint32_t shift = 8 * pass->radix.size - FILTER_BITS;
    for (uint32_t top = 0; top < 1 << FILTER_BITS; top++) {
        uint64_t one = sr_radix_key(&pass->radix, top << shift),
                 other = sr_radix_key(&pass->radix, ((top + 1) << shift) - 1);
        sr_number least = sr_value_of(&pass->radix, sr_min(one, other)),
                  most = sr_value_of(&pass->radix, sr_max(one, other));
        uint32_t bin = sr_search_bin(pass->edges, pass->slots, least);
        bool is_clear = bin < sr_min(pass->slots, UNGUIDED) && most.high < pass->edges[sr_min(bin + 2, pass->slots)];
        guide[top] = is_clear ? (uint16_t)bin : UNGUIDED;
    }
}

SR_INLINE void guided_loop(sr_pass pass, sr_dtype dtype, const uint16_t *guide) {
    const uint32_t size = dtype == SR_F32 ? 4 : 2;
    for (uint64_t i = 0; i < pass.count; i++) {
        double x = sr_load(dtype, pass.x, i).high;
        x = pass.radix.absolute ? fabs(x) : x;
        uint32_t slot = guide[sr_bits_at(pass.x, size, i) >> (8 * size - FILTER_BITS)];
        if (!SR_RARELY(slot == UNGUIDED))
            pass.counts[slot + (x >= pass.edges[slot + 1])]++;
        else if ((slot = sr_search_bin(pass.edges, pass.slots, sr_number_of(x))) != SR_NO_SLOT)
            pass.counts[slot]++;
    }
}

/* False, and nothing is counted, unless the guide knows nearly all of a sample. */
static bool count_guided(sr_pass pass) {
    uint16_t guide[1 << FILTER_BITS];
    const uint32_t size = pass.radix.size;
    uint32_t unguided = 0;
    make_guide(&pass, guide);
    for (uint64_t i = 0; i < SAMPLE; i++)
        unguided += guide[sr_bits_at(pass.x, size, pass.count * i / SAMPLE) >> (8 * size - FILTER_BITS)] == UNGUIDED;
    if (unguided > SAMPLE / 16)
        return false;
    if (pass.radix.dtype == SR_F32)
        guided_loop(pass, SR_F32, guide);
    else if (pass.radix.dtype == SR_BF16)
        guided_loop(pass, SR_BF16, guide);
    else
        guided_loop(pass, SR_F16, guide);
    return true;
}

static void bins_share(void *context, uint64_t share) {
    sr_pass pass = share_of(context, share);
    if (sr_is_float(pass.radix.dtype) && pass.radix.size <= 4 && pass.count >= SR_LEAST_GUIDED && count_guided(pass))
        return;
    if (pass.radix.dtype == SR_F64)
        bins_loop(pass, SR_F64);
    else if (pass.radix.dtype == SR_F32)
        bins_loop(pass, SR_F32);
    else
        bins_loop(pass, pass.radix.dtype);
}

void sr_count_bins(const void *pass, sr_thread_pool *threads) {
    sr_run_loop(threads, ((const sr_pass *)pass)->shares, bins_share, (void *)pass);
}
