/* The directory and members of .npz archives. */
#include "input.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    read_as(data, size, sr_format_named("npz"));
    return 0;
}
