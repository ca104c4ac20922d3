/* Merges a state of counts or hist, given a right checksum, with itself, and writes the results and their state. */
#include <zlib.h>

#include "io/stream_source.h"
#include "order/summary_state.h"
#include "output/output.h"

enum { CHECKSUM_BYTES = 4, MEMORY = 16 << 20 };

static void write_results(sr_summary_merger *merger, sr_output_format format) {
    const sr_order_request order = {.kind = merger->job.is_hist ? SR_ORDER_HIST : SR_ORDER_COUNTS};
    const sr_output output = {"/dev/null", format, .tables = merger->tables.count,
                              .columns = sr_order_columns(&order, &(sr_request){0})};
    sr_sink *sink = sr_output_open(&output, merger->error);
    bool done = sink != NULL;
    for (size_t i = 0; done && i < merger->tables.count; i++)
        done = sr_summary_write(&merger->tables.at[i].summary, sink, merger->error);
    if (done)
        sink->finish(sink, merger->error);
    if (sink)
        sink->close(sink);
}

static void merge(const uint8_t *state, size_t size, int copies) {
    sr_error error;
    sr_summary_merger merger = {.memory = MEMORY, .error = &error};
    sr_source *source = sr_source_of_bytes("fuzz", state, size, &error);
    bool added = source != NULL;
    for (int i = 0; added && i < copies; i++)
        added = sr_summary_merger_add(&merger, source);
    if (added && !sr_summary_merger_keep(&merger, "/dev/null"))
        abort();
    if (added)
        write_results(&merger, copies == 1 ? SR_TO_JSON : SR_TO_NPZ);
    sr_summary_merger_free(&merger);
    sr_source_free(source);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    uint8_t *state = malloc(size + CHECKSUM_BYTES);
    if (!state)
        return 0;
    memcpy(state, data, size);
    uLong crc = crc32_z(0, data, size);
    for (size_t i = 0; i < CHECKSUM_BYTES; i++)
        state[size + i] = (uint8_t)(crc >> 8 * i);
    for (int copies = 1; copies <= 2; copies++)
        merge(state, size + CHECKSUM_BYTES, copies);
    free(state);
    return 0;
}
