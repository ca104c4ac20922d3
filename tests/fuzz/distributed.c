/* The .metadata of a distributed checkpoint, beside the files of the stored one. */
#include <fcntl.h>

#include "input.h"

static const char *const files[] = {"__0_0.distcp", "__1_0.distcp"};

static void link_stored(int folder, const char *name) {
    char path[SR_MOST_PATH_BYTES];
    snprintf(path, sizeof path, "testdata/checkpoints/distributed/%s", name);
    char *whole = realpath(path, NULL);
    if (!whole || symlinkat(whole, folder, name) != 0)
        abort();
    free(whole);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const sr_layout none;
    char path[] = P_tmpdir "/splitred-fuzz.XXXXXX";
    int folder = mkdtemp(path) ? open(path, O_RDONLY | O_DIRECTORY) : -1;
    int metadata = openat(folder, ".metadata", O_WRONLY | O_CREAT, 0600);
    if (metadata < 0 || !sr_write_all(metadata, data, size) || close(metadata) != 0)
        abort();
    for (size_t i = 0; i < sizeof files / sizeof *files; i++)
        link_stored(folder, files[i]);
    read_catalog(dup(folder), (sr_inputs){.layout = &none}, false);
    for (size_t i = 0; i < sizeof files / sizeof *files; i++)
        unlinkat(folder, files[i], 0);
    unlinkat(folder, ".metadata", 0);
    close(folder);
    rmdir(path);
    return 0;
}
