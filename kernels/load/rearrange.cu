// Copies an array into another order.
#include "core/plan/rearrangement.h"
#include "load/copy_units.cuh"

namespace {

SR_INLINE uint32_t source_of(const sr_rearrangement &copy, uint32_t unit) {
    uint32_t source = 0;
    SR_UNROLL
    for (uint32_t k = 0; k < SR_REARRANGED_AXES; k++) {
        const sr_copied_axis axis = copy.axes[k];
        if (k + 1 == copy.rank)
            return source + (copy.order ? read_only(copy.order + unit) : unit) * axis.stride;
        auto above = (uint32_t)((uint64_t)unit * axis.factor >> axis.shift);
        source += (unit - above * axis.length) * axis.stride;
        unit = above;
    }
    return source;
}

} // namespace

SR_KERNEL(rearrange, SR_REARRANGE_BLOCKS)(sr_rearrangement copy) {
    copy_units(copy.to, copy.units, copy.unit_size, [&](uint32_t unit, size_t size) {
        return static_cast<const char *>(copy.from) + source_of(copy, unit) * size;
    });
}
