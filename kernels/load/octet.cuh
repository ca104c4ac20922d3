// Eight evenly spaced elements of a dtype that a float holds. The dtype is asked for once, and not for each element.
#ifndef SR_KERNELS_LOAD_OCTET_CUH
#define SR_KERNELS_LOAD_OCTET_CUH

#include <device.cuh>

#include "plan/choice.h"

constexpr int octet = 8;

SR_INLINE bool is_narrow_float(sr_dtype dtype) {
    return dtype == SR_F32 || dtype == SR_F16 || dtype == SR_BF16;
}

// The size of a dtype that an Octet takes, or 0.
SR_INLINE uint32_t octet_size(sr_dtype dtype) {
    return dtype == SR_F32 ? 4 : is_narrow_float(dtype) ? 2 : dtype == SR_U8 || dtype == SR_I8 || dtype == SR_BOOL;
}

// Loading is apart from decoding, so that the loads of two arrays can be in flight together.
struct Octet {
    uint32_t word[octet] = {};
    bool packed = false;

    template <class Stored>
    SR_MEMBER void load_as(const void *array, uint64_t at, uint64_t pitch) {
        const Stored *from = static_cast<const Stored *>(array) + at;
        packed = pitch == 1 && reinterpret_cast<uintptr_t>(from) % (sizeof(Stored) == 1 ? 4 : sizeof(Vector)) == 0;
        if (!packed) {
            SR_UNROLL
            for (int j = 0; j < octet; j++, from += pitch)
                word[j] = read_only(from);
        } else if constexpr (sizeof(Stored) == 1) {
            word[0] = read_only(reinterpret_cast<const uint32_t *>(from));
            word[1] = read_only(reinterpret_cast<const uint32_t *>(from) + 1);
        } else {
            SR_UNROLL
            for (size_t v = 0; v < sizeof(Stored) / 2; v++) {
                Vector vector = read_only(reinterpret_cast<const Vector *>(from) + v);
                SR_UNROLL
                for (size_t k = 0; k < 4; k++)
                    word[4 * v + k] = vector.word[k];
            }
        }
    }

    SR_MEMBER void load(sr_dtype dtype, const void *array, uint64_t at, uint64_t pitch) {
        if (dtype == SR_F32)
            load_as<uint32_t>(array, at, pitch);
        else if (is_narrow_float(dtype))
            load_as<uint16_t>(array, at, pitch);
        else
            load_as<uint8_t>(array, at, pitch);
    }

    // `value_of` is given each element in the low bits of a word.
    template <int PerWord, class Decode>
    SR_MEMBER void decode_as(float (&x)[octet], Decode value_of) const {
        if (PerWord > 1 && packed) {
            SR_UNROLL
            for (int j = 0; j < octet; j++)
                x[j] = value_of(word[j / PerWord] >> j % PerWord * 32 / PerWord);
        } else {
            SR_UNROLL
            for (int j = 0; j < octet; j++)
                x[j] = value_of(word[j]);
        }
    }

    SR_MEMBER void decode(sr_dtype dtype, float (&x)[octet]) const {
        if (dtype == SR_F32) {
            decode_as<1>(x, [](uint32_t bits) { return sr_float(bits); });
        } else if (dtype == SR_BF16) {
            decode_as<2>(x, [](uint32_t bits) { return sr_float(bits << 16); });
        } else if (dtype == SR_F16) {
            decode_as<2>(x, [](uint32_t bits) { return from_half(bits & 0xffff); });
        } else { // a byte becomes the fraction of 2^23
            const uint32_t sign = dtype == SR_I8 ? 0x80 : 0;
            const float bias = 0x1p23F + (float)sign, most = dtype == SR_BOOL ? 1 : 255;
            decode_as<4>(
                x, [=](uint32_t bits) { return fminf(sr_float((bits & 0xff) ^ (0x4b000000 | sign)) - bias, most); });
        }
    }

    // Loads what an operand has for those elements of x. False if they are not evenly spaced in it.
    SR_MEMBER bool load_fitted(const sr_fitted &operand, uint64_t at, uint64_t pitch) {
        const sr_dim *dim = operand.dims;
        uint64_t index = operand.first + at, offset = 0, own_pitch = 0;
        bool even = true;
        SR_ROLLED
        for (uint32_t d = 1; d < operand.rank; d++, dim++) {
            uint64_t above = sr_divide(index, dim->length), place = index - above * dim->length;
            uint64_t pitch_above = pitch < dim->length ? 0 : sr_divide(pitch, dim->length);
            pitch -= pitch_above * dim->length;
            even &= place + (octet - 1) * pitch < dim->length;
            offset += place * dim->stride;
            own_pitch += pitch * dim->stride;
            index = above;
            pitch = pitch_above;
        }
        if (even)
            load(operand.dtype, operand.data, offset + index * dim->stride, own_pitch + pitch * dim->stride);
        return even;
    }
};

#endif
