/* The directory and members of .npz archives. */
#include "input.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    read_as(data, size, SR_FROM_NPZ);
    return 0;
}
