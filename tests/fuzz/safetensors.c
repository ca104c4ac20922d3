/* safetensors headers. */
#include "input.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    read_as(data, size, SR_FROM_SAFETENSORS);
    return 0;
}
