// Where a batch of elements lies in an array that is broadcast, or whose reduced axes are not neighbours.
#ifndef SR_KERNELS_LOAD_INDEX_MAP_CUH
#define SR_KERNELS_LOAD_INDEX_MAP_CUH

#include "core/plan/line.h"
#include "load/divider.cuh"

// All are under 2^31.
template <int N>
struct Indices {
    uint32_t at[N];
    bool dense; // they follow each other, all of them exist, and only the first is set

    SR_MEMBER void set(uint32_t first, uint32_t step) {
        SR_UNROLL
        for (int j = 0; j < N; j++)
            at[j] = first + j * step;
        dense = false;
    }

    SR_MEMBER void spread() {
        if (dense)
            set(at[0], 1);
    }
};

// As sr_dims_offset of `first` + index, in 32 bits and with no division.
struct IndexMap {
    static constexpr uint32_t most_axes = 5, largest_index = INT32_MAX / 2;
    struct Axis {
        uint32_t first, length, stride;
        Divider by_length;
    };
    uint32_t inner_axes, outer_stride;
    Axis axes[most_axes - 1];

    // Gives false if it cannot map indices below `count`. Its offsets are to be added to *start.
    SR_MEMBER bool set(sr_dim inner, const sr_dim *others, uint32_t rank, uint64_t first, uint64_t count,
                       uint64_t *start) {
        uint64_t reach = 0;
        sr_dim dim = inner;
        if (rank > most_axes)
            return false;
        SR_ROLLED
        for (inner_axes = 0; inner_axes + 1 < rank; dim = others[inner_axes++]) {
            if (dim.length - 1 >= largest_index || dim.stride > largest_index)
                return false;
            axes[inner_axes] = {(uint32_t)(first % dim.length), (uint32_t)dim.length, (uint32_t)dim.stride,
                                Divider::by(dim.length)};
            reach += dim.length * dim.stride;
            first /= dim.length;
            count = count / dim.length + 2;
        }
        outer_stride = (uint32_t)dim.stride;
        *start = first * dim.stride;
        return dim.stride <= largest_index && reach + count * dim.stride <= UINT32_MAX;
    }

    SR_MEMBER bool is_identity() const { return inner_axes == 0 && outer_stride == 1; }

    template <int N>
    SR_MEMBER void apply(Indices<N> &indices) const {
        if (indices.dense && (inner_axes == 0 || place_in(axes[0], indices.at[0]) + N <= axes[0].length)) {
            uint32_t first[1] = {indices.at[0]}, stride = inner_axes ? axes[0].stride : outer_stride;
            apply(first);
            indices.at[0] = first[0];
            if (stride != 1)
                indices.set(first[0], stride);
            return;
        }
        indices.spread();
        apply(indices.at);
    }

  private:
    static SR_MEMBER uint32_t above(const Axis &axis, uint32_t index) {
        return axis.by_length.quotient(index + axis.first);
    }

    static SR_MEMBER uint32_t place_in(const Axis &axis, uint32_t index) {
        return index + axis.first - above(axis, index) * axis.length;
    }

    template <int N>
    SR_MEMBER void apply(uint32_t (&index)[N]) const {
        uint32_t offset[N] = {};
        SR_ROLLED
        for (uint32_t d = 0; d < inner_axes; d++) {
            const Axis axis = axes[d];
            SR_UNROLL
            for (int j = 0; j < N; j++) {
                offset[j] += place_in(axis, index[j]) * axis.stride;
                index[j] = above(axis, index[j]);
            }
        }
        SR_UNROLL
        for (int j = 0; j < N; j++)
            index[j] = offset[j] + index[j] * outer_stride;
    }
};

#endif
