/* A Zarr array. The input is its files with a NUL after each: zarr.json or .zarray, then .zattrs, then the first chunk.
 */
#include <fcntl.h>

#include "input.h"

static const char *const names[] = {"zarr.json", ".zarray", ".zattrs", "0.0", "c.0.0"};

static void put(int folder, const char *name, const uint8_t *data, size_t size) {
    int fd = size ? openat(folder, name, O_WRONLY | O_CREAT, 0600) : -1;
    if (size && (fd < 0 || !sr_write_all(fd, data, size) || close(fd) != 0))
        abort();
}

/* libblosc is not ours to fuzz. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const sr_layout none;
    char path[] = P_tmpdir "/splitred-fuzz.XXXXXX";
    if (memmem(data, size, "blosc", 5))
        return 0;
    int folder = mkdtemp(path) ? open(path, O_RDONLY | O_DIRECTORY) : -1;
    if (folder < 0)
        abort();
    for (int file = 0; file < 2 && size; file++) {
        size_t length = strnlen((const char *)data, size), taken = sr_min(size, length + 1);
        put(folder, file ? ".zattrs" : memmem(data, length, "node_type", 9) ? "zarr.json" : ".zarray", data, length);
        data += taken;
        size -= taken;
    }
    put(folder, "0.0", data, size);
    put(folder, "c.0.0", data, size);
    read_catalog(dup(folder), (sr_inputs){.layout = &none}, false);
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        unlinkat(folder, names[i], 0);
    close(folder);
    rmdir(path);
    return 0;
}
