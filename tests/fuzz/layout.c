/* A layout's JSON, and the raw arrays that it describes. */
#include "input.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    uint8_t raw[240];
    for (size_t i = 0; i < sizeof raw; i++)
        raw[i] = (uint8_t)(i * 37);
    sr_layout layout = {0};
    sr_error error;
    if (sr_layout_parse(&layout, (const char *)data, size, "layout", 0, &error)) {
        /* Without its operands, which would name files. */
        sr_layout arrays = {.storage = layout.storage, .arrays = layout.arrays};
        read_both_ways(raw, sizeof raw, (sr_inputs){.layout = &arrays, .format = sr_format_named("raw")});
    }
    sr_layout_free(&layout);
    return 0;
}
