/* GGUF headers, and the expansion of blocks. */
#include "input.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    read_as(data, size, sr_format_named("gguf"));
    return 0;
}
