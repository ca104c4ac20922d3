// Where the elements of short cells lie. The host sees to it that all are within 2^31 of the first.
#ifndef SR_KERNELS_LOAD_SHORT_PLACES_CUH
#define SR_KERNELS_LOAD_SHORT_PLACES_CUH

#include "block/run_state.cuh"

struct ShortPlaces {
    uint32_t length = (uint32_t)run.task.length;
    uint32_t lead = (uint32_t)run.task.lead, position_stride = (uint32_t)sr_position_stride(&run.task);
    uint32_t column_stride = (uint32_t)sr_column_offset(&run.task, 1);
    uint32_t outer_step = (uint32_t)(run.outer_stride - sr_column_offset(&run.task, run.task.columns));
    Divider by_columns = Divider::by(run.task.columns);

    SR_MEMBER int32_t element(uint32_t cell, uint32_t position) const {
        return (int32_t)(lead + cell * column_stride + by_columns.quotient(cell) * outer_step +
                         position * position_stride);
    }

    // A cell's first N elements, with 0 past its end. It has one at least.
    template <int N, class Stored, class Bits>
    SR_MEMBER void load(Bits *bits, const void *array, uint32_t cell) const {
        const Stored *first = static_cast<const Stored *>(array) + element(cell, 0);
        SR_UNROLL
        for (uint32_t j = 0; j < N; j++)
            bits[j] = j == 0 || j < length ? read_only(first + (int64_t)(int32_t)position_stride * (int32_t)j) : 0;
    }
};

#endif
