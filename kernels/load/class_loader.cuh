// How the elements of a class of dtypes (dtype_class.h) become values in registers. The dtype is asked for once a
// batch.
#ifndef SR_KERNELS_LOAD_CLASS_LOADER_CUH
#define SR_KERNELS_LOAD_CLASS_LOADER_CUH

#include "block/run_state.cuh"

template <sr_dtype Class>
struct ClassLoader {
    static_assert(Class == SR_U8 || Class == SR_BF16 || Class == SR_F32 || Class == SR_I32 || Class == SR_F64,
                  "this dtype names no class");
    static constexpr bool narrow = Class != SR_F64 && Class != SR_I32;
    using Value = std::conditional_t<narrow, float, double>;
    using Stored = std::conditional_t<
        Class == SR_U8, uint8_t,
        std::conditional_t<Class == SR_BF16, uint16_t, std::conditional_t<Class == SR_F64, uint64_t, uint32_t>>>;
    using Bits = std::conditional_t<Class == SR_F64, uint64_t, uint32_t>;
    static constexpr int per_vector = sizeof(Vector) / sizeof(Stored);

    // The value of each byte, for the floats among them.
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
        if constexpr (Class == SR_F64)
            return (uint64_t)vector.word[byte / 4 + 1] << 32 | vector.word[byte / 4];
        else
            return (Stored)(vector.word[byte / 4] >> byte % 4 * 8);
    }

    // Calls use(x) with the values of bits(0) to bits(N - 1), or once with each of their halves.
    template <int N, class BitsAt, class Use>
    static SR_MEMBER void visit(BitsAt bits, Use use) {
        const int parts = Class == SR_F64 && run.halves_integers ? 2 : 1;
        SR_ROLLED
        for (int part = 0; part < parts; part++) {
            Value x[N];
            if (parts == 1)
                convert(x, bits);
            else
                halve(x, bits, part);
            use(x);
        }
    }

  private:
    // A half is written into the fraction of 2^52 or 2^84.
    template <int N, class BitsAt>
    static SR_MEMBER void halve(Value (&x)[N], BitsAt bits, bool upper) {
        const uint64_t offset = !upper                            ? sr_bits(0x1p52)
                                : run.launch.spec.dtype == SR_I64 ? sr_bits(0x1p84 + 0x1p63)
                                                                  : sr_bits(0x1p84);
        SR_UNROLL
        for (int i = 0; i < N; i++)
            x[i] = (Value)(sr_double(offset ^ (uint32_t)((uint64_t)bits(i) >> (upper ? 32 : 0))) - sr_double(offset));
    }

    // An integer that a double cannot hold becomes infinite, which leaves it to the exact path.
    template <int N, class BitsAt>
    static SR_MEMBER void convert(Value (&x)[N], BitsAt bits) {
        const sr_dtype dtype = run.launch.spec.dtype;
        auto each = [&](auto value_of) {
            SR_UNROLL
            for (int i = 0; i < N; i++)
                x[i] = value_of(bits(i));
        };
        // Set into the low bits of a power of two, an unsigned number needs no conversion, which is slow.
        const uint32_t bias = sr_is_unsigned(dtype) ? 0 : 1U << (8 * sizeof(Stored) - 1) % 32;
        if constexpr (Class == SR_F32) {
            each([](Bits b) { return sr_float(b); });
        } else if constexpr (Class == SR_I32) {
            each([&](Bits b) {
                return sr_double((uint64_t)0x43300000 << 32 | (b ^ bias)) -
                       sr_double((uint64_t)0x43300000 << 32 | bias);
            });
        } else if constexpr (Class == SR_F64) {
            const uint64_t below = dtype == SR_I64 ? ((uint64_t)1 << 53) - 1 : 0;
            if (dtype == SR_F64)
                each([](Bits b) { return sr_double(b); });
            else
                each(
                    [&](Bits b) { return b + below < ((uint64_t)1 << 53) + below ? (double)(int64_t)b : SR_INFINITY; });
        } else if (sr_is_integer(dtype)) {
            each([&](Bits b) { return sr_float(b ^ (0x4b000000 | bias)) - sr_float(0x4b000000 | bias); });
        } else if constexpr (Class == SR_U8) {
            each([](Bits b) { return byte_values()[b]; });
        } else if (dtype == SR_BF16) {
            each([](Bits b) { return sr_float(b << 16); });
        } else {
            each([](Bits b) { return from_half(b); });
        }
    }
};

#endif
