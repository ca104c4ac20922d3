#include "data/formats/grid/zarr_chunks.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/tuning.h"
#include "data/formats/grid/zarr_folder.h"

typedef struct {
    const sr_zarr_array *zarr;
    int folder;
    uint64_t *verified; /* at its remainder: the name of a shard whose index is sound */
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
    self->folder = sr_zarr_open_folder(zarr->store, zarr->path, error);
    if (self->folder >= 0 &&
        (!zarr->levels || (self->verified = sr_new(SR_VERIFIED_SHARDS, sizeof *self->verified, error))))
        return self;
    close_reader(self);
    return NULL;
}

/* Where a chunk is. */
typedef struct {
    char key[21 * SR_MOST_AXES + 2];
    uint64_t entries[SR_MOST_SHARD_LEVELS];
    int fd;
    uint64_t number, offset, size; /* of the file at first, and then of each entry that leads to the chunk */
} location;

static void locate(const sr_zarr_array *zarr, const uint64_t *place, char separator, location *found) {
    *found = (location){0};
    const sr_chunks *chunks = &zarr->chunks;
    char *end = stpcpy(found->key, zarr->has_prefix ? "c" : chunks->shape.rank ? "" : "0");
    for (int axis = 0; axis < chunks->shape.rank; axis++) {
        uint64_t index = place[axis],
                 count = sr_divide_up(chunks->shape.length[axis], chunks->chunk.shape.length[axis]);
        for (int level = zarr->levels - 1; level >= 0; level--) {
            const sr_zarr_sharding *sharding = &zarr->shardings[level];
            found->entries[level] += index % sharding->along[axis] * sharding->step[axis];
            index /= sharding->along[axis];
            count = sr_divide_up(count, sharding->along[axis]);
        }
        if (end > found->key)
            *end++ = separator;
        end += sprintf(end, "%" PRIu64, index);
        found->number = found->number * count + index;
    }
}

static bool fail_shard(const location *shard, const char *fault, sr_error *error) {
    return SR_FAIL(error, "shard %s is damaged (%s); fetch or write it again", shard->key, fault);
}

static bool verify_index(const reader *self, const location *shard, int level, uint64_t start, uint64_t size,
                         sr_bytes *buffer, sr_error *error) {
    uint64_t name = shard->number * SR_MOST_SHARD_LEVELS + (uint64_t)level + 1;
    uint64_t *mark = &self->verified[name % SR_VERIFIED_SHARDS];
    if (__atomic_load_n(mark, __ATOMIC_RELAXED) == name)
        return true;
    if (!sr_bytes_reserve(buffer, size, error) || !sr_zarr_read(shard->fd, start, buffer->data, size, error))
        return false;
    if (sr_filter_named("crc32c")->undo(&(sr_filter_job){.from = (uint8_t *)buffer->data, .size = size}))
        return fail_shard(shard, "the checksum of its index is wrong", error);
    __atomic_store_n(mark, name, __ATOMIC_RELAXED);
    return true;
}

/* Goes from a shard to its entry. One that was never written leaves the size SR_UNKNOWN. */
static bool enter_shard(const reader *self, location *shard, int level, sr_bytes *buffer, sr_error *error) {
    const sr_zarr_sharding *sharding = &self->zarr->shardings[level];
    uint64_t entry[2], index_size = sizeof entry * sharding->entries + (sharding->index_has_checksum ? 4 : 0);
    if (shard->size < index_size)
        return fail_shard(shard, "it is shorter than its index", error);
    uint64_t start = shard->offset + (sharding->index_is_first ? 0 : shard->size - index_size);
    if ((sharding->index_has_checksum && !verify_index(self, shard, level, start, index_size, buffer, error)) ||
        !sr_zarr_read(shard->fd, start + sizeof entry * shard->entries[level], entry, sizeof entry, error))
        return false;
    uint64_t offset = sr_as_stored(entry[0], 8, sharding->index_is_big_endian);
    uint64_t size = sr_as_stored(entry[1], 8, sharding->index_is_big_endian);
    bool is_written = offset != UINT64_MAX || size != UINT64_MAX;
    if (is_written && (offset > shard->size || size > shard->size - offset))
        return fail_shard(shard, "a chunk lies past its end", error);
    shard->number = shard->number * sharding->entries + shard->entries[level];
    shard->offset += offset;
    shard->size = is_written ? size : SR_UNKNOWN;
    return true;
}

static bool fetch_from_file(const reader *self, location *found, sr_raw_chunk *raw, sr_error *error) {
    for (int level = 0; level < self->zarr->levels; level++) {
        if (!enter_shard(self, found, level, raw->buffer, error))
            return false;
        if (found->size == SR_UNKNOWN)
            return true;
    }
    if (self->zarr->strings.kind)
        return sr_zarr_fetch_strings(&self->zarr->chunks, &self->zarr->strings, found->fd, found->offset, found->size,
                                     raw, error);
    return sr_raw_chunk_reserve(raw, found->size, error) &&
           sr_zarr_read(found->fd, found->offset, raw->data, found->size, error);
}

/* Writers have nested their chunks in folders without saying so, and the reverse. */
static bool open_chunk(const reader *self, const uint64_t *place, location *found, sr_error *error) {
    const sr_zarr_array *zarr = self->zarr;
    locate(zarr, place, zarr->separator, found);
    if (!sr_zarr_open_file(self->folder, found->key, &found->fd, &found->size, error))
        return false;
    if (found->fd >= 0 || !strchr(found->key, zarr->separator))
        return true;
    locate(zarr, place, zarr->separator == '.' ? '/' : '.', found);
    return sr_zarr_open_file(self->folder, found->key, &found->fd, &found->size, error);
}

static bool fetch(void *handle, const uint64_t *place, sr_raw_chunk *raw, sr_error *error) {
    const reader *self = handle;
    location found;
    if (!open_chunk(self, place, &found, error))
        return false;
    if (found.fd < 0)
        return true;
    bool fetched = fetch_from_file(self, &found, raw, error);
    close(found.fd);
    return fetched;
}

static void free_path(sr_chunks *chunks) {
    free(((sr_zarr_array *)chunks)->path);
}

const sr_chunks_kind sr_zarr_kind = {.open = open_reader, .fetch = fetch, .close = close_reader, .free = free_path};
