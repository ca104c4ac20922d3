// How the elements of a dtype become values in registers. SR_NO_DTYPE is for kernels that read any dtype, exactly.
#ifndef SR_KERNELS_LOAD_LOADER_CUH
#define SR_KERNELS_LOAD_LOADER_CUH

#include <device.cuh>
#include <type_traits>

template <sr_dtype Dtype>
struct Loader {
    static_assert(Dtype == SR_NO_DTYPE || Dtype == SR_F64 || Dtype == SR_F32 || Dtype == SR_F16 || Dtype == SR_BF16,
                  "this dtype has no loader");
    static constexpr bool narrow = Dtype != SR_F64;
    using Value = std::conditional_t<narrow, float, double>;
    using Stored = std::conditional_t<Dtype == SR_F16 || Dtype == SR_BF16, uint16_t, Value>;
    static constexpr int per_vector = sizeof(Vector) / sizeof(Stored);

    static SR_MEMBER Value value_of(Stored stored) {
        if constexpr (Dtype == SR_F16)
            return from_half(stored);
        else if constexpr (Dtype == SR_BF16)
            return sr_float((uint32_t)stored << 16);
        else
            return stored;
    }

    static SR_MEMBER Value load(const void *array, uint64_t at) {
        return value_of(read_only(static_cast<const Stored *>(array) + at));
    }

    static SR_MEMBER Value element(const Vector &vector, int i) {
        if constexpr (Dtype == SR_F64)
            return sr_double((uint64_t)vector.word[2 * i + 1] << 32 | vector.word[2 * i]);
        else if constexpr (Dtype == SR_F32)
            return sr_float(vector.word[i]);
        else if constexpr (Dtype == SR_BF16)
            return sr_float(i % 2 ? vector.word[i / 2] & 0xffff0000 : vector.word[i / 2] << 16);
        else
            return from_half(vector.word[i / 2] >> i % 2 * 16);
    }
};

#endif
