// Elements of any dtype on their way into 8 floats or 4 doubles. The dtype is asked for once, and not for each element.
#ifndef SR_KERNELS_LOAD_RAW_BATCH_CUH
#define SR_KERNELS_LOAD_RAW_BATCH_CUH

#include "load/class_loader.cuh"
#include "load/index_map.cuh"

template <class Value>
constexpr int batch_of = 2 * sizeof(Vector) / sizeof(Value);

SR_INLINE bool fits_float(sr_dtype dtype) {
    return dtype == SR_F32 || sr_dtype_size(dtype) <= 2;
}

// An array that is read in batches.
struct Source {
    const char *data;
    sr_dtype dtype;
    uint32_t size; // of an element
};

// Loading is apart from decoding, so that the loads of several arrays can be in flight together.
template <class Value>
struct RawBatch {
    static constexpr int N = batch_of<Value>;
    static constexpr bool wide = N == 4;
    uint32_t word[8] = {};
    bool packed = false; // as in memory; otherwise an element has a word or two to itself

    // Element j is loaded if bit j of `live` is set.
    SR_MEMBER void load(const Source &source, Indices<N> indices, uint32_t live) {
        const char *first = source.data + (uint64_t)indices.at[0] * source.size;
        const uint32_t bytes = N * source.size;
        packed = indices.dense && bytes >= 8 && reinterpret_cast<uintptr_t>(first) % (bytes == 8 ? 8 : 16) == 0;
        if (packed && bytes == 8) {
            put(0, read_only(reinterpret_cast<const uint64_t *>(first)));
        } else if (packed) {
            put(0, read_only(reinterpret_cast<const Vector *>(first)));
            if (bytes == 32)
                put(4, read_only(reinterpret_cast<const Vector *>(first) + 1));
        } else {
            indices.spread();
            if (source.size == 1)
                gather<uint8_t>(source, indices, live);
            else if (source.size == 2)
                gather<uint16_t>(source, indices, live);
            else if (!wide || source.size == 4)
                gather<uint32_t>(source, indices, live);
            else if constexpr (wide)
                gather<uint64_t>(source, indices, live);
        }
    }

    // Neighbours must be aligned.
    template <bool Neighbours, class Stored>
    SR_MEMBER void load_evenly(const Stored *first, [[maybe_unused]] uint32_t pitch) {
        packed = Neighbours;
        if constexpr (!Neighbours) {
            SR_UNROLL
            for (int j = 0; j < N; j++)
                put_element(j, read_only(first + (uint64_t)pitch * j));
        } else if constexpr (N * sizeof(Stored) < sizeof(Vector)) {
            put(0, read_only(reinterpret_cast<const std::conditional_t<wide, uint32_t, uint64_t> *>(first)));
        } else {
            SR_UNROLL
            for (size_t k = 0; k < N * sizeof(Stored) / sizeof(Vector); k++)
                put(4 * (int)k, read_only(reinterpret_cast<const Vector *>(first) + k));
        }
    }

    // Calls use(j, byte) for an array of bytes.
    template <class Use>
    SR_MEMBER void for_bytes(Use use) {
        pack<4>();
        SR_UNROLL
        for (int j = 0; j < N; j++)
            use(j, word[j / 4] >> j % 4 * 8 & 0xff);
    }

    // For wider elements. An integer that a double cannot hold becomes infinite.
    SR_MEMBER void decode(sr_dtype dtype, Value (&x)[N]) {
        auto each = [&](auto value_at) {
            SR_UNROLL
            for (int j = 0; j < N; j++)
                x[j] = (Value)value_at(j);
        };
        auto half = [&](int j) { return word[j / 2] >> j % 2 * 16 & 0xffff; };
        auto pair = [&](int j) { return (uint64_t)word[(2 * j + 1) % 8] << 32 | word[2 * j % 8]; };
        const uint64_t below = dtype == SR_I64 ? ((uint64_t)1 << 53) - 1 : 0;
        if (wide && dtype == SR_F64) {
            each([&](int j) { return sr_double(pair(j)); });
        } else if (dtype == SR_F32) {
            each([&](int j) { return sr_float(word[j]); });
        } else if (wide && (dtype == SR_I32 || dtype == SR_U32)) {
            each([&](int j) { return double_of_word(word[j], dtype == SR_I32 ? 1U << 31 : 0); });
        } else if (wide && (dtype == SR_I64 || dtype == SR_U64)) {
            each([&](int j) {
                return pair(j) + below < ((uint64_t)1 << 53) + below ? (double)(int64_t)pair(j) : SR_INFINITY;
            });
        } else {
            pack<2>();
            if (dtype == SR_BF16)
                each([&](int j) { return sr_float(j % 2 ? word[j / 2] & 0xffff0000 : word[j / 2] << 16); });
            else if (dtype == SR_F16)
                each([&](int j) { return from_half(half(j)); });
            else
                each([&](int j) { return float_of_short(half(j), dtype == SR_I16 ? 0x8000 : 0); });
        }
    }

  private:
    SR_MEMBER void put(int at, uint64_t bits) {
        word[at] = (uint32_t)bits;
        word[at + 1] = (uint32_t)(bits >> 32);
    }

    SR_MEMBER void put(int at, const Vector &vector) {
        SR_UNROLL
        for (int k = 0; k < 4; k++)
            word[at + k] = vector.word[k];
    }

    template <class Stored>
    SR_MEMBER void gather(const Source &source, const Indices<N> &indices, uint32_t live) {
        SR_UNROLL
        for (int j = 0; j < N; j++)
            if (live >> j & 1)
                put_element(j, read_only(reinterpret_cast<const Stored *>(source.data) + indices.at[j]));
    }

    template <class Stored>
    SR_MEMBER void put_element(int j, Stored bits) {
        if constexpr (sizeof(Stored) == 8)
            put(2 * j, bits);
        else
            word[j] = bits;
    }

    template <int PerWord>
    SR_MEMBER void pack() {
        if (packed)
            return;
        SR_UNROLL
        for (int j = 0; j < N; j++)
            word[j / PerWord] = word[j] * (1U << j % PerWord * 32 / PerWord) + (j % PerWord ? word[j / PerWord] : 0);
    }
};

#endif
