/* Parquet's footer, pages and encodings. */
#include "input.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    read_table(data, size, sr_format_named("parquet"));
    return 0;
}
