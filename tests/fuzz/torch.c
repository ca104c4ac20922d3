/* The pickle of torch.save. It is put in a zip with no CRCs, beside a storage for its tensors to be views of. */
#include "input.h"

enum { STORAGE_BYTES = 1920, SIZES_AT = 18, LOCAL_BYTES = 30, ENTRY_BYTES = 46, END_BYTES = 22 };

static void append(sr_bytes *to, const void *data, size_t size) {
    sr_error error;
    if (!sr_bytes_append(to, data, size, &error))
        abort();
}

static void add_member(sr_bytes *zip, sr_bytes *directory, const char *name, const void *data, size_t size) {
    uint32_t sizes[] = {(uint32_t)size, (uint32_t)size, (uint32_t)strlen(name)}, start = (uint32_t)zip->size;
    uint8_t local[LOCAL_BYTES] = "PK\3\4", entry[ENTRY_BYTES] = "PK\1\2";
    memcpy(local + SIZES_AT, sizes, sizeof sizes);
    memcpy(entry + SIZES_AT + 2, sizes, sizeof sizes);
    memcpy(entry + ENTRY_BYTES - sizeof start, &start, sizeof start);
    append(zip, local, sizeof local);
    append(zip, name, strlen(name));
    append(zip, data, size);
    append(directory, entry, sizeof entry);
    append(directory, name, strlen(name));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const uint8_t storage[STORAGE_BYTES];
    sr_bytes zip = {0}, directory = {0};
    add_member(&zip, &directory, "x/data.pkl", data, size);
    add_member(&zip, &directory, "x/data/0", storage, sizeof storage);
    uint8_t end[END_BYTES] = "PK\5\6\0\0\0\0\2\0\2";
    uint32_t place[] = {(uint32_t)directory.size, (uint32_t)zip.size};
    memcpy(end + 12, place, sizeof place);
    append(&zip, directory.data, directory.size);
    append(&zip, end, sizeof end);
    read_as(zip.data, zip.size, sr_format_named("torch"));
    sr_bytes_free(&zip);
    sr_bytes_free(&directory);
    return 0;
}
