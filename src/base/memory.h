/* Allocation that reports its failure, and a growing array of bytes. */
#ifndef SR_BASE_MEMORY_H
#define SR_BASE_MEMORY_H

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include "base/error.h"

/* Zeroed. */
void *sr_new(size_t count, size_t size, sr_error *error);
/* A new string, as printf would make it. */
char *sr_format(sr_error *error, const char *format, ...) SR_PRINTF(2, 3);
/* Asks for huge pages if the memory is large. Faults are then few, and look-ups all over it rarely miss the TLB. */
void sr_use_huge_pages(void *memory, size_t size);
/* Of a mapped file. They stay in the page cache, but no longer count as this process's memory. */
void sr_evict_pages(const void *mapped, size_t size);
/* Sets the error for a failed allocation. */
void sr_out_of_memory(sr_error *error, size_t bytes);
bool sr_is_out_of_memory(const sr_error *error);

/* Text or raw bytes; for items of a type, see vector.h. It starts zeroed, and its data moves as it grows. */
typedef struct {
    char *data;
    size_t size, capacity;
} sr_bytes;

bool sr_bytes_reserve(sr_bytes *bytes, size_t capacity, sr_error *error);
/* Makes it `more` bytes longer and gives their place, or NULL. They are not zeroed. */
void *sr_bytes_extend(sr_bytes *bytes, size_t more, sr_error *error);
bool sr_bytes_append(sr_bytes *bytes, const void *data, size_t size, sr_error *error);
void sr_bytes_free(sr_bytes *bytes);

/* The bits of one of an aligned array's elements of 1, 2, 4 or 8 bytes. */
static inline uint64_t sr_bits_at(const void *elements, uint32_t size, uint64_t i) {
    return size == 8   ? ((const uint64_t *)elements)[i]
           : size == 4 ? ((const uint32_t *)elements)[i]
           : size == 2 ? ((const uint16_t *)elements)[i]
                       : ((const uint8_t *)elements)[i];
}

/* A little-endian field of up to 8 bytes. */
static inline uint64_t sr_little(const uint8_t *bytes, int size) {
    uint64_t value = 0;
    while (size-- > 0)
        value = value << 8 | bytes[size];
    return value;
}

/* a * b, or UINT64_MAX if that is larger. */
static inline uint64_t sr_times(uint64_t a, uint64_t b) {
    uint64_t product;
    return __builtin_mul_overflow(a, b, &product) ? UINT64_MAX : product;
}

#endif
