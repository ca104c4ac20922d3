#include "base/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { LEAST_HUGE = 4 << 20 };

void sr_out_of_memory(sr_error *error, size_t bytes) {
    sr_error_set(error, SR_BAD_INPUT, "out of memory, asking for %zu bytes; try a smaller --chunk or --memory", bytes);
    error->lacks_memory = true;
}

bool sr_is_out_of_memory(const sr_error *error) {
    return error->lacks_memory && error->status != SR_BAD_DEVICE;
}

void *sr_new(size_t count, size_t size, sr_error *error) {
    void *memory = calloc(count ? count : 1, size ? size : 1);
    if (!memory)
        sr_out_of_memory(error, sr_times(count, size));
    return memory;
}

void sr_evict_pages(const void *mapped, size_t size) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE), skew = (uintptr_t)mapped % page;
    madvise((char *)mapped - skew, (size + skew) / page * page, MADV_DONTNEED);
}

/* All of its pages are named, since realloc cannot move a mapping that has been split. */
void sr_use_huge_pages(void *memory, size_t size) {
    if (size < LEAST_HUGE)
        return;
    size_t skew = (uintptr_t)memory % (size_t)sysconf(_SC_PAGESIZE);
    madvise((char *)memory - skew, size + skew, MADV_HUGEPAGE);
}

char *sr_format(sr_error *error, const char *format, ...) {
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length >= 0)
        return text;
    sr_out_of_memory(error, strlen(format));
    return NULL;
}

bool sr_bytes_reserve(sr_bytes *bytes, size_t capacity, sr_error *error) {
    if (capacity <= bytes->capacity && bytes->data)
        return true;
    size_t grown = bytes->capacity + bytes->capacity / 2 + 64;
    capacity = capacity > grown ? capacity : grown;
    void *data = realloc(bytes->data, capacity);
    if (!data) {
        sr_out_of_memory(error, capacity);
        return false;
    }
    sr_use_huge_pages(data, capacity);
    bytes->data = data;
    bytes->capacity = capacity;
    return true;
}

void *sr_bytes_extend(sr_bytes *bytes, size_t more, sr_error *error) {
    if (!sr_bytes_reserve(bytes, more > SIZE_MAX - bytes->size ? SIZE_MAX : bytes->size + more, error))
        return NULL;
    bytes->size += more;
    return bytes->data + bytes->size - more;
}

bool sr_bytes_append(sr_bytes *bytes, const void *data, size_t size, sr_error *error) {
    void *room = sr_bytes_extend(bytes, size, error);
    if (room && size)
        memcpy(room, data, size);
    return room != NULL;
}

void sr_bytes_free(sr_bytes *bytes) {
    free(bytes->data);
    *bytes = (sr_bytes){0};
}
