#include "data/io/slice_source.h"

typedef struct {
    sr_stream_source checker;
    uint64_t start;
    bool is_checked;
} slice_source;

static bool is_checked(const sr_source *source) {
    return ((const slice_source *)source)->is_checked;
}

static bool read_slice(sr_source *source, uint64_t offset, void *to, size_t size, size_t *got, sr_error *error) {
    const slice_source *self = (slice_source *)source;
    if (!self->is_checked)
        return sr_stream_kind.read(source, offset, to, size, got, error);
    size = offset < source->size ? sr_min(size, source->size - offset) : 0;
    return sr_source_read(source->parent, self->start + offset, to, size, got, error);
}

static const uint8_t *map_slice(sr_source *source, sr_error *error) {
    slice_source *self = (slice_source *)source;
    uint64_t size;
    if (!sr_source_measure(source, SR_UNKNOWN, &size, error))
        return NULL;
    self->is_checked = true;
    const uint8_t *whole = sr_source_map(source->parent, error);
    return whole ? whole + self->start : NULL;
}

static void rewind_slice(sr_source *source) {
    sr_stream_kind.rewind(source);
}

static void free_slice(sr_source *source) {
    sr_stream_kind.free(source);
}

static bool measure_slice(sr_source *source, uint64_t most, uint64_t *size, sr_error *error) {
    return sr_stream_kind.measure(source, most, size, error);
}

sr_source *sr_source_of_slice(sr_source *parent, uint64_t start, uint64_t size, sr_stream_opener *check, void *context,
                              sr_error *error) {
    static const sr_source_kind kind = {
        is_checked, read_slice, map_slice, rewind_slice, free_slice, .measure = measure_slice, .rewind = rewind_slice};
    slice_source *self = sr_stream_source_new(&kind, sizeof *self, parent, check, context, error);
    if (!self)
        return NULL;
    self->start = start;
    self->checker.source.size = size;
    return &self->checker.source;
}
