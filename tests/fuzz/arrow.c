/* Arrow's messages, buffers and dictionaries. */
#include "input.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    read_table(data, size, sr_format_named("arrow"));
    return 0;
}
