// What the kernels of a pass share: each element once, and counters that a block keeps to itself if it can.
#ifndef SR_KERNELS_ORDER_PASSES_CUH
#define SR_KERNELS_ORDER_PASSES_CUH

#include <device.cuh>
#include <type_traits>

#include "core/select/steps.h"

// Codes of small elements are worked with in one register.
template <class Word>
using CodeOf = std::conditional_t<sizeof(Word) == 8, uint64_t, uint32_t>;

template <class Word>
SR_INLINE CodeOf<Word> code_of(const sr_radix &radix, Word bits) {
    using Code = CodeOf<Word>;
    Code negative = Code(0) - (Code(bits) >> (8 * sizeof(Word) - 1));
    return ((bits ^ (negative & Code(radix.flip))) + (negative & Code(radix.carry))) ^ Code(radix.bias);
}

template <class Code>
SR_INLINE bool is_number(const sr_radix &radix, Code key) {
    return Code(key - Code(radix.least)) <= Code(radix.span);
}

// Calls use(Word()) with the unsigned type of that size.
template <class Use>
SR_INLINE void with_word(uint32_t size, Use use) {
    if (size == 8)
        use(uint64_t{0});
    else if (size == 4)
        use(uint32_t{0});
    else if (size == 2)
        use(uint16_t{0});
    else
        use(uint8_t{0});
}

template <class Word>
SR_INLINE Word word_of(const Vector &vector, uint32_t i) {
    if constexpr (sizeof(Word) == 8)
        return uint64_t(vector.word[2 * i + 1]) << 32 | vector.word[2 * i];
    else
        return Word(vector.word[i * sizeof(Word) / 4] >> (i * sizeof(Word) % 4 * 8));
}

// Calls use(bits) for this thread's share of the elements, which start at a multiple of 16 bytes.
template <class Word, class Use>
SR_INLINE void each_element(const void *x, uint32_t count, Use use) {
    constexpr uint32_t WORDS = sizeof(Vector) / sizeof(Word), LOADS = sizeof(Word) < 4 ? 2 : SR_LOADS;
    constexpr uint32_t TILE = SR_BLOCK * LOADS * WORDS;
    const uint32_t tiles = count / TILE;
    for (uint32_t tile = block_number(); tile < tiles; tile += block_count()) {
        const Vector *first = static_cast<const Vector *>(x) + tile * SR_BLOCK * LOADS + thread_number();
        Vector vectors[LOADS];
        SR_UNROLL
        for (uint32_t load = 0; load < LOADS; load++)
            vectors[load] = read_once(first + load * SR_BLOCK);
        SR_UNROLL
        for (uint32_t load = 0; load < LOADS; load++) {
            SR_UNROLL
            for (uint32_t i = 0; i < WORDS; i++)
                use(word_of<Word>(vectors[load], i));
        }
    }
    SR_ROLLED
    for (uint32_t i = tiles * TILE + block_number() * SR_BLOCK + thread_number(); i < count;
         i += block_count() * SR_BLOCK)
        use(read_only(static_cast<const Word *>(x) + i));
}

// Counts slot_of(bits) for each element. `own` has SR_SHARED_SLOTS + 1 words of shared memory. Where those are too few,
// a thread adds a streak of one slot at once, so that ties do not queue at a counter.
template <class Word, class SlotOf>
SR_INLINE void count_slots(const sr_pass &pass, uint32_t *own, SlotOf slot_of) {
    if (pass.slots > SR_SHARED_SLOTS) {
        uint32_t last = SR_NO_SLOT, streak = 0;
        each_element<Word>(pass.x, (uint32_t)pass.count, [&](Word bits) {
            uint32_t slot = slot_of(bits);
            if (slot != last && last != SR_NO_SLOT)
                atomic_add(pass.counts + last, streak);
            streak = slot == last ? streak + 1 : 1;
            last = slot;
        });
        if (last != SR_NO_SLOT)
            atomic_add(pass.counts + last, streak);
        return;
    }
    for (uint32_t slot = thread_number(); slot <= pass.slots; slot += SR_BLOCK)
        own[slot] = 0;
    sync_block();
    each_element<Word>(pass.x, (uint32_t)pass.count, [&](Word bits) {
        uint32_t slot = slot_of(bits);
        if (slot != SR_NO_SLOT)
            fetch_add(own + slot, 1);
    });
    sync_block();
    for (uint32_t slot = thread_number(); slot <= pass.slots; slot += SR_BLOCK)
        if (own[slot])
            atomic_add(pass.counts + slot, own[slot]);
}

template <class T, class Join>
SR_INLINE T join_warp(T value, Join join) {
    SR_UNROLL
    for (uint32_t distance = SR_WARP / 2; distance; distance /= 2)
        value = join(value, shuffle(value, (thread_number() % SR_WARP) ^ distance));
    return value;
}

#endif
