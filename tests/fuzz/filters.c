/* The filters of chunks that are decoded here. The first byte chooses one, and the second sizes its room. */
#include <stdlib.h>

#include "data/array/chunk_filters.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const uint32_t numbers[] = {1, 2, 3, 32000};
    if (size < 2)
        return 0;
    const sr_filter *filter = data[0] % 5 < 4 ? sr_filter_numbered(numbers[data[0] % 5]) : sr_filter_named("crc32c");
    size_t room = 1 + 8 * (size_t)data[1];
    sr_filter_job job = {data + 2, size - 2, malloc(room), room, data[0] / 5 % 10};
    if (!filter->undo(&job) && job.size > (filter->is_checksum ? size : room))
        abort();
    free(job.to);
    return 0;
}
