/* The framing of gzip members, BGZF blocks and zstd frames. */
#include "input.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const sr_layout bytes = {.storage = {.dtype = SR_U8}};
    read_both_ways(data, size, (sr_inputs){.layout = &bytes, .format = sr_format_named("raw")});
    return 0;
}
