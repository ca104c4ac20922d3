/* The probes of formats that are refused by name, which must look at no byte past those that they are given. */
#include "data/formats/foreign.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const sr_source source = {.name = "input"};
    sr_error error;
    sr_refuse_foreign(&source, data, size, &error);
    sr_refuse_json(&source, data, size, size % 2, &error);
    return 0;
}
