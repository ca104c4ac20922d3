// Gathers units of 1 to 16 bytes. Neighbouring threads write neighbouring units.
#ifndef SR_KERNELS_LOAD_COPY_UNITS_CUH
#define SR_KERNELS_LOAD_COPY_UNITS_CUH

#include <device.cuh>

// A thread has all of a tile's loads in flight before it stores the first.
template <class Unit, class Count, class AddressOf>
SR_INLINE void copy_units_of(Unit *to, Count count, AddressOf address_of) {
    constexpr Count loads = sizeof(Unit) < sizeof(Vector) ? 2 * SR_LOADS : SR_LOADS, tile = loads * SR_BLOCK;
    for (Count first = block_number() * tile + thread_number(); first < count; first += block_count() * tile) {
        Unit units[loads];
        SR_UNROLL
        for (Count k = 0; k < loads; k++) {
            const Count unit = first + k * SR_BLOCK < count ? first + k * SR_BLOCK : first;
            units[k] = read_only(reinterpret_cast<const Unit *>(address_of(unit, sizeof(Unit))));
        }
        SR_UNROLL
        for (Count k = 0; k < loads; k++)
            if (first + k * SR_BLOCK < count)
                to[first + k * SR_BLOCK] = units[k];
    }
}

// Unit i comes from address_of(i, unit_size).
template <class Count, class AddressOf>
SR_INLINE void copy_units(void *to, Count count, uint32_t unit_size, AddressOf address_of) {
    if (unit_size == sizeof(Vector))
        copy_units_of(static_cast<Vector *>(to), count, address_of);
    else if (unit_size == 8)
        copy_units_of(static_cast<uint64_t *>(to), count, address_of);
    else if (unit_size == 4)
        copy_units_of(static_cast<uint32_t *>(to), count, address_of);
    else if (unit_size == 2)
        copy_units_of(static_cast<uint16_t *>(to), count, address_of);
    else
        copy_units_of(static_cast<uint8_t *>(to), count, address_of);
}

#endif
