#include "formats/grid/zarr_chunks.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/tuning.h"
#include "formats/grid/zarr_folder.h"

typedef struct {
    const sr_zarr_array *zarr;
    int folder;
    uint64_t *verified; /* at its remainder: one more than the number of a shard whose index is sound */
} reader;

static void close_reader(void *handle) {
    reader *self = handle;
    if (self->folder >= 0)
        close(self->folder);
    free(self->verified);
    free(self);
}

static void *open_reader(sr_array *array, sr_error *error) {
    const sr_zarr_array *zarr = array->own;
    reader *self = sr_new(1, sizeof *self, error);
    if (!self)
        return NULL;
    self->zarr = zarr;
    self->folder = sr_zarr_open_folder(zarr->store, array->name ? array->name : "", error);
    if (self->folder >= 0 &&
        (!zarr->index_has_checksum || (self->verified = sr_new(SR_VERIFIED_SHARDS, sizeof *self->verified, error))))
        return self;
    close_reader(self);
    return NULL;
}

/* Where a chunk is. */
typedef struct {
    char key[21 * SR_MOST_AXES + 2];
    uint64_t file, entry; /* numbers, in C order and in the index */
    int fd;
    uint64_t file_size;
} location;

static void locate(const sr_zarr_array *zarr, const uint64_t *place, location *found) {
    const sr_chunks *chunks = &zarr->chunks;
    char *end = stpcpy(found->key, zarr->has_prefix ? "c" : chunks->shape.rank ? "" : "0");
    found->file = found->entry = 0;
    for (int axis = 0; axis < chunks->shape.rank; axis++) {
        uint64_t each = zarr->index_entries ? zarr->chunks_a_shard[axis] : 1;
        if (end > found->key)
            *end++ = zarr->separator;
        end += sprintf(end, "%" PRIu64, place[axis] / each);
        found->file *= sr_divide_up(chunks->shape.length[axis], each * chunks->chunk.shape.length[axis]);
        found->file += place[axis] / each;
        found->entry += place[axis] % each * zarr->index_step[axis];
    }
}

static bool fail_shard(const location *shard, const char *fault, sr_error *error) {
    return SR_FAIL(error, "shard %s is damaged (%s); fetch or write it again", shard->key, fault);
}

static bool verify_index(const reader *self, const location *shard, uint64_t start, sr_bytes *buffer, sr_error *error) {
    uint64_t *mark = &self->verified[shard->file % SR_VERIFIED_SHARDS], size = sr_zarr_index_size(self->zarr);
    if (__atomic_load_n(mark, __ATOMIC_RELAXED) == shard->file + 1)
        return true;
    if (!sr_bytes_reserve(buffer, size, error) || !sr_zarr_read(shard->fd, start, buffer->data, size, error))
        return false;
    if (sr_filter_named("crc32c")->undo(&(sr_filter_job){.from = (uint8_t *)buffer->data, .size = size}))
        return fail_shard(shard, "the checksum of its index is wrong", error);
    __atomic_store_n(mark, shard->file + 1, __ATOMIC_RELAXED);
    return true;
}

static bool fetch_from_shard(const reader *self, const location *shard, sr_raw_chunk *raw, sr_error *error) {
    const sr_zarr_array *zarr = self->zarr;
    uint64_t index_size = sr_zarr_index_size(zarr), entry[2];
    if (shard->file_size < index_size)
        return fail_shard(shard, "it is shorter than its index", error);
    uint64_t start = zarr->index_is_first ? 0 : shard->file_size - index_size;
    if ((zarr->index_has_checksum && !verify_index(self, shard, start, raw->buffer, error)) ||
        !sr_zarr_read(shard->fd, start + sizeof entry * shard->entry, entry, sizeof entry, error))
        return false;
    uint64_t offset = sr_as_stored(entry[0], 8, zarr->index_is_big_endian);
    uint64_t size = sr_as_stored(entry[1], 8, zarr->index_is_big_endian);
    if (offset == UINT64_MAX && size == UINT64_MAX)
        return true;
    if (offset > shard->file_size || size > shard->file_size - offset)
        return fail_shard(shard, "a chunk lies past its end", error);
    return sr_raw_chunk_reserve(raw, size, error) && sr_zarr_read(shard->fd, offset, raw->data, size, error);
}

static bool fetch(void *handle, const uint64_t *place, sr_raw_chunk *raw, sr_error *error) {
    const reader *self = handle;
    location found;
    locate(self->zarr, place, &found);
    if (!sr_zarr_open_file(self->folder, found.key, &found.fd, &found.file_size, error))
        return false;
    if (found.fd < 0)
        return true;
    bool fetched = self->zarr->index_entries ? fetch_from_shard(self, &found, raw, error)
                                             : sr_raw_chunk_reserve(raw, found.file_size, error) &&
                                                   sr_zarr_read(found.fd, 0, raw->data, found.file_size, error);
    close(found.fd);
    return fetched;
}

const sr_chunks_kind sr_zarr_kind = {.open = open_reader, .fetch = fetch, .close = close_reader};
