#include "base/vector.h"

bool sr_reserve_items(void *at, size_t *capacity, size_t count, size_t item_size, sr_error *error) {
    sr_bytes bytes = {.capacity = *capacity * item_size};
    memcpy(&bytes.data, at, sizeof bytes.data);
    if (count <= *capacity && bytes.data)
        return true;
    if (!sr_bytes_reserve(&bytes, sr_times(count, item_size), error))
        return false;
    memcpy(at, &bytes.data, sizeof bytes.data);
    *capacity = bytes.capacity / item_size;
    return true;
}
