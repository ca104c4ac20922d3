#include "data/formats/zip_window.h"

#include "base/tuning.h"
#include "data/codec/codec.h"
#include "data/io/file_source.h"

enum { MOST_RESIDENT_CHUNKS = 4 };

typedef struct {
    sr_source source;
    uint64_t start;
    uint32_t crc;
    bool is_checked;
} window;

static bool crc_by_reading(const window *self, uint32_t *crc, sr_error *error) {
    uint64_t size = self->source.size, step = sr_min(size, SR_COPIED_CHUNK);
    sr_bytes piece = {0};
    bool read = sr_bytes_reserve(&piece, step, error);
    for (uint64_t at = 0; read && at < size; at += step) {
        size_t got;
        read = sr_source_read(self->source.parent, self->start + at, piece.data, sr_min(step, size - at), &got, error);
        *crc = read ? sr_crc32(*crc, piece.data, got) : 0;
    }
    sr_bytes_free(&piece);
    return read;
}

/* The member will be reduced from the same map, so its pages stay there, unless they are too many. What is larger than
 * a step is a map of a file, never the heap. */
static uint32_t crc_in_map(const uint8_t *member, uint64_t size) {
    uint64_t step = (uint64_t)MOST_RESIDENT_CHUNKS * SR_MAPPED_CHUNK_A_THREAD * sr_threads();
    uint32_t crc = 0;
    for (; size > step; member += step, size -= step) {
        crc = sr_crc32(crc, member, step);
        sr_evict_pages(member, step);
    }
    return sr_crc32(crc, member, size);
}

static bool check(sr_source *source, sr_error *error) {
    window *self = (window *)source;
    if (self->is_checked)
        return true;
    sr_error unmappable;
    bool is_worth_mapping = source->size >= SR_LEAST_MAPPED && sr_source_is_file(source->parent);
    const uint8_t *map = is_worth_mapping ? sr_source_map(source->parent, &unmappable) : NULL;
    uint32_t crc = map ? crc_in_map(map + self->start, source->size) : 0;
    if (!map && !crc_by_reading(self, &crc, error))
        return false;
    self->is_checked = crc == self->crc;
    return self->is_checked ||
           SR_FAIL(error, "%s: the member is damaged: its CRC checksum is wrong; fetch or write the file again",
                   source->name);
}

static uint64_t start_of(const sr_source *source) {
    return ((const window *)source)->start;
}

static bool read_window(sr_source *source, uint64_t offset, void *to, size_t size, size_t *got, sr_error *error) {
    size = offset < source->size ? sr_min(size, source->size - offset) : 0;
    return check(source, error) && sr_source_read(source->parent, start_of(source) + offset, to, size, got, error);
}

static const uint8_t *map_window(sr_source *source, sr_error *error) {
    const uint8_t *whole = check(source, error) ? sr_source_map(source->parent, error) : NULL;
    return whole ? whole + start_of(source) : NULL;
}

static bool resume_window(sr_source *source, sr_error *error) {
    return sr_source_resume(source->parent, error) && check(source, error);
}

static bool is_random(const sr_source *source) {
    (void)source;
    return true;
}

static void leave_as_is(sr_source *source) {
    (void)source;
}

sr_source *sr_zip_window(sr_source *archive, const sr_zip_member *member, const char *name, bool has_crc,
                         sr_error *error) {
    static const sr_source_kind kind = {.is_random = is_random,
                                        .read = read_window,
                                        .map = map_window,
                                        .suspend = leave_as_is,
                                        .free = leave_as_is,
                                        .resume = resume_window,
                                        .start = start_of};
    char *title = sr_format(error, "%s:%s", archive->name, name);
    window *self = title ? sr_source_new(&kind, sizeof *self, title, error) : NULL;
    free(title);
    if (!self)
        return NULL;
    self->source.parent = archive;
    self->source.size = member->size;
    self->source.allowance = archive->allowance;
    self->start = member->start;
    self->crc = member->crc;
    self->is_checked = !has_crc;
    return &self->source;
}
