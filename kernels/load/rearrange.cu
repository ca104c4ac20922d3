// Copies an array into another order. Neighbouring threads write neighbouring units.
#include <device.cuh>

#include "core/plan/rearrangement.h"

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

// A thread has all of a tile's loads in flight before it stores the first.
template <class Unit>
SR_INLINE void copy_units(const sr_rearrangement &copy) {
    constexpr uint32_t loads = sizeof(Unit) < sizeof(Vector) ? 2 * SR_LOADS : SR_LOADS, tile = loads * SR_BLOCK;
    for (uint32_t first = block_number() * tile + thread_number(); first < copy.units; first += block_count() * tile) {
        Unit units[loads];
        SR_UNROLL
        for (uint32_t k = 0; k < loads; k++) {
            uint32_t unit = first + k * SR_BLOCK < copy.units ? first + k * SR_BLOCK : first;
            units[k] = read_only(static_cast<const Unit *>(copy.from) + source_of(copy, unit));
        }
        SR_UNROLL
        for (uint32_t k = 0; k < loads; k++)
            if (first + k * SR_BLOCK < copy.units)
                static_cast<Unit *>(copy.to)[first + k * SR_BLOCK] = units[k];
    }
}

} // namespace

SR_KERNEL(rearrange, SR_REARRANGE_BLOCKS)(sr_rearrangement copy) {
    if (copy.unit_size == sizeof(Vector))
        copy_units<Vector>(copy);
    else if (copy.unit_size == 8)
        copy_units<uint64_t>(copy);
    else if (copy.unit_size == 4)
        copy_units<uint32_t>(copy);
    else if (copy.unit_size == 2)
        copy_units<uint16_t>(copy);
    else
        copy_units<uint8_t>(copy);
}
