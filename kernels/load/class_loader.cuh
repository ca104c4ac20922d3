// How the elements of a class of dtypes (dtype_class.h) become values in registers. The dtype is asked for once a
// batch.
#ifndef SR_KERNELS_LOAD_CLASS_LOADER_CUH
#define SR_KERNELS_LOAD_CLASS_LOADER_CUH

#include <type_traits>

#include "block/run_state.cuh"

// Set into the low bits of a power of two, an integer needs no conversion, which is slow. `sign` is its sign bit, or 0.
SR_INLINE float float_of_short(uint32_t bits, uint32_t sign) {
    return sr_float(bits ^ (0x4b000000 | sign)) - sr_float(0x4b000000 | sign);
}

SR_INLINE double double_of_word(uint32_t bits, uint32_t sign) {
    return sr_double((uint64_t)0x43300000 << 32 | (bits ^ sign)) - sr_double((uint64_t)0x43300000 << 32 | sign);
}

template <sr_dtype Class>
struct ClassLoader {
    static_assert(Class == SR_U8 || Class == SR_BF16 || Class == SR_F32 || Class == SR_I32 || Class == SR_F64 ||
                      Class == SR_I64,
                  "this dtype names no class");
    static constexpr bool wide = Class == SR_F64 || Class == SR_I64, narrow = !wide && Class != SR_I32;
    // No double holds every 64-bit integer, so those stay as their bits.
    using Value = std::conditional_t<narrow, float, std::conditional_t<Class == SR_I64, int64_t, double>>;
    using Bits = std::conditional_t<wide, uint64_t, uint32_t>;
    using Stored = std::conditional_t<Class == SR_U8, uint8_t, std::conditional_t<Class == SR_BF16, uint16_t, Bits>>;
    static constexpr int per_vector = sizeof(Vector) / sizeof(Stored);

    // The value of each byte, for floats and bool.
    static SR_MEMBER float *byte_values() {
        static SR_SHARED float values[256];
        return values;
    }

    // The whole block calls it, before a barrier.
    static SR_MEMBER void prepare(sr_dtype dtype) {
        if constexpr (Class == SR_U8) {
            const uint64_t byte = thread_number();
            byte_values()[byte] = (float)sr_load(dtype, &byte, 0).high;
        }
    }

    static SR_MEMBER Bits bits_of(const Vector *vectors, int i) {
        const Vector &vector = vectors[i / per_vector];
        int byte = i % per_vector * (int)sizeof(Stored);
        if constexpr (wide)
            return (uint64_t)vector.word[byte / 4 + 1] << 32 | vector.word[byte / 4];
        else
            return (Stored)(vector.word[byte / 4] >> byte % 4 * 8);
    }

    // Calls use(x) with the values of bits(0) to bits(N - 1).
    template <int N, class BitsAt, class Use>
    static SR_MEMBER void visit(BitsAt bits, Use use) {
        const sr_dtype dtype = run.launch.spec.dtype;
        const uint32_t sign = sr_is_unsigned(dtype) ? 0 : 1U << (8 * sizeof(Stored) - 1) % 32;
        Value x[N];
        auto each = [&](auto value_of) {
            SR_UNROLL
            for (int i = 0; i < N; i++)
                x[i] = value_of(bits(i));
        };
        if constexpr (Class == SR_F32)
            each([](Bits b) { return sr_float(b); });
        else if constexpr (Class == SR_F64)
            each([](Bits b) { return sr_double(b); });
        else if constexpr (Class == SR_I64)
            each([](Bits b) { return (int64_t)b; });
        else if constexpr (Class == SR_I32)
            each([&](Bits b) { return double_of_word(b, sign); });
        else if (sr_is_integer(dtype) && dtype != SR_BOOL)
            each([&](Bits b) { return float_of_short(b, sign); });
        else if constexpr (Class == SR_U8)
            each([](Bits b) { return byte_values()[b]; });
        else if (dtype == SR_BF16)
            each([](Bits b) { return sr_float(b << 16); });
        else
            each([](Bits b) { return from_half(b); });
        use(x);
    }
};

#endif
