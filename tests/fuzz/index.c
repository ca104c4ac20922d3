/* The index of a sharded model, in a folder of its own that has one shard. */
#include <stdio.h>
#include <unistd.h>

#include "data/formats/model/sharded.h"
#include "data/io/stream_source.h"

static char folder[] = "/tmp/splitred-fuzz-XXXXXX", shard[sizeof folder + 8], index_name[sizeof folder + 8];

static void remove_folder(void) {
    unlink(shard);
    rmdir(folder);
}

static void make_folder(void) {
    static const char content[] = "\x34\0\0\0\0\0\0\0{\"w\":{\"dtype\":\"U8\",\"shape\":[],\"data_offsets\":[0,1]}}7";
    if (!mkdtemp(folder) || atexit(remove_folder) != 0)
        abort();
    snprintf(shard, sizeof shard, "%s/a", folder);
    snprintf(index_name, sizeof index_name, "%s/index", folder);
    FILE *file = fopen(shard, "wb");
    if (!file || fwrite(content, sizeof content - 1, 1, file) != 1 || fclose(file) != 0)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!*shard)
        make_folder();
    const sr_inputs inputs = {0};
    sr_store store = {0};
    sr_error error;
    sr_source *index = sr_store_keep(&store, sr_source_of_bytes(index_name, data, size, &error), &error);
    if (index)
        sr_sharded_list(&store, index, &(sr_list_request){.inputs = &inputs}, &error);
    sr_store_free(&store);
    return 0;
}
