/* Merges the states in the input, of any version and kind, each given a right checksum so that its contents are
 * reached. What merge accepts must also survive being written as a state. */
#include <zlib.h>

#include "data/io/stream_source.h"
#include "query/order/summary_state.h"
#include "query/state/merge.h"
#include "query/state/merge_cells.h"

enum { CHECKSUM_BYTES = 4, MEMORY = 16 << 20 };

/* Both magic numbers start so. */
static const char magic[] = "\x89SR";

static void repair_checksums(uint8_t *state, size_t size) {
    for (uint8_t *end = state + size, *next; end - state > CHECKSUM_BYTES; state = next) {
        next = memmem(state + CHECKSUM_BYTES, (size_t)(end - state) - CHECKSUM_BYTES, magic, strlen(magic));
        next = next ? next : end;
        uLong crc = crc32_z(0, state, (size_t)(next - state) - CHECKSUM_BYTES);
        for (int i = 0; i < CHECKSUM_BYTES; i++)
            next[i - CHECKSUM_BYTES] = (uint8_t)(crc >> 8 * i);
    }
}

static bool merge(const uint8_t *states, size_t size, sr_request given, sr_output_format format, sr_error *error) {
    sr_state_set set = {.memory = MEMORY, .no_align = size % 5 == 0, .error = error};
    sr_output output = {.path = "/dev/null", .format = format, .index = format == SR_TO_TEXT};
    sr_source *source = sr_source_of_bytes("fuzz", states, size, error);
    sr_joined_list joined = {0};
    bool non_finite;
    bool merged = source && sr_state_set_add(&set, source) && sr_merge_prepare(&set, &given, true, &joined) &&
                  (set.job.kind == SR_STATE_OF_OPS ? sr_merge_cells(&set, &joined, &output, &non_finite)
                                                   : sr_merge_summaries(&set, &joined, output, sr_output_open));
    sr_source_free(source);
    sr_joined_free(&joined);
    sr_state_set_free(&set);
    return merged;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    uint8_t *states = malloc(size + 1);
    if (!states)
        return 0;
    memcpy(states, data, size);
    repair_checksums(states, size);
    sr_error error;
    sr_request given = {.ddof = size % 7 == 0, .out_dtype = size % 3 ? SR_NO_DTYPE : SR_F16};
    bool rounded = merge(states, size, given, SR_TO_TEXT, &error);
    if (rounded)
        merge(states, size, given, size % 2 ? SR_TO_NETCDF : SR_TO_NPZ, &error);
    given.partial = true;
    if (!merge(states, size, given, SR_TO_AUTO, &error) && rounded && !strstr(error.message, "without --partial"))
        abort();
    free(states);
    return 0;
}
