/* Merges the states in the input, each given a right checksum so that its contents are reached. What merge accepts
 * must also survive being written as a state. */
#include <zlib.h>

#include "io/stream_source.h"
#include "state/merge.h"

enum { CHECKSUM_BYTES = 4, MEMORY = 16 << 20 };

static void repair_checksums(uint8_t *state, size_t size) {
    for (uint8_t *end = state + size, *next; end - state > CHECKSUM_BYTES; state = next) {
        next = memmem(state + CHECKSUM_BYTES, (size_t)(end - state) - CHECKSUM_BYTES, SR_STATE_MAGIC,
                      SR_STATE_MAGIC_BYTES);
        next = next ? next : end;
        uLong crc = crc32_z(0, state, (size_t)(next - state) - CHECKSUM_BYTES);
        for (int i = 0; i < CHECKSUM_BYTES; i++)
            next[i - CHECKSUM_BYTES] = (uint8_t)(crc >> 8 * i);
    }
}

static bool merge(const uint8_t *states, size_t size, sr_request wishes) {
    sr_error error;
    sr_state_set set = {.memory = MEMORY, .error = &error};
    sr_output output = {.path = "/dev/null", .format = SR_TO_TEXT, .index = true};
    sr_source *source = sr_source_of_bytes("fuzz", states, size, &error);
    bool non_finite;
    bool merged = source && sr_state_set_add(&set, source) && sr_merge(&set, &wishes, &output, &non_finite);
    sr_source_free(source);
    sr_state_set_free(&set);
    return merged;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    uint8_t *states = malloc(size + 1);
    if (!states)
        return 0;
    memcpy(states, data, size);
    repair_checksums(states, size);
    bool partial = merge(states, size, (sr_request){.partial = true});
    bool rounded = merge(states, size, (sr_request){.ddof = size % 2, .out_dtype = size % 3 ? SR_NO_DTYPE : SR_F16});
    if (rounded && !partial)
        abort();
    free(states);
    return 0;
}
