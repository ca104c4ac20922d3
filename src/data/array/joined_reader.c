/* Reads arrays that are joined along axis 0, one part after another. */
#include "base/tuning.h"
#include "core/device/input_queue.h"
#include "data/array/chunks.h"
#include "data/array/stack_tiles.h"

typedef struct {
    sr_reader reader;
    sr_reader *part;  /* the one being read */
    sr_reader *ahead; /* the next, if it has been started already */
    size_t parts_started;
    uint64_t rows_started;
    sr_bytes relayed;      /* on their way from the host to a device */
    sr_stack_tiles *tiled; /* if set, the parts take turns, and it owns their readers */
} joined_reader;

/* Moves on to the next part that has any of the wanted rows. After the last, self->part is NULL. */
static bool next_part(joined_reader *self, sr_error *error) {
    if (self->part && !sr_reader_finish(self->part, error))
        return false;
    sr_reader_close(self->part);
    self->part = NULL;
    while (!self->part && self->parts_started < self->reader.array->part_count) {
        sr_array *part = self->reader.array->parts[self->parts_started++];
        sr_selection selection = {.some_rows = self->reader.selection.some_rows};
        if (selection.some_rows) {
            uint64_t first = self->rows_started, end = self->rows_started += part->shape.length[0];
            selection.first_row = sr_max(first, self->reader.selection.first_row) - first;
            selection.end_row = sr_max(first, sr_min(end, self->reader.selection.end_row)) - first;
            if (selection.first_row >= selection.end_row)
                continue;
        }
        if (!(self->part = self->ahead ? self->ahead : sr_reader_open(part, selection, error)))
            return false;
        self->ahead = NULL;
        self->part->is_part = true;
    }
    return true;
}

static bool has_marks_of(const sr_array *whole, const sr_array *part) {
    return !whole->has_missing || (part->has_missing && part->missing_bits == whole->missing_bits);
}

bool sr_mark_missing(const sr_array *whole, const sr_array *part, void *elements, uint64_t count, sr_error *error) {
    uint32_t size = sr_dtype_size(whole->dtype);
    if (has_marks_of(whole, part))
        return true;
    for (uint64_t i = 0; i < count; i++) {
        uint64_t bits = sr_bits_at(elements, size, i);
        if (bits == whole->missing_bits)
            return SR_FAIL(error,
                           "%s: it holds a value that marks missing ones in another input, so they cannot be joined; "
                           "reduce them apart, or give --no-decode",
                           part->title);
        if (part->has_missing && bits == part->missing_bits)
            memcpy((char *)elements + i * size, &whole->missing_bits, size);
    }
    return true;
}

static bool read_part(joined_reader *self, void *to, uint64_t count, uint64_t *got, sr_error *error) {
    const sr_array *whole = self->reader.array;
    return sr_reader_read(self->part, to, count, got, error) &&
           sr_mark_missing(whole, whole->parts[self->parts_started - 1], to, *got, error);
}

/* Chunks that make just one window would leave the device idle while they are fetched, so those of the next part are
 * fetched while this one's are decoded. */
static bool start_next_part(joined_reader *self, sr_error *error) {
    const sr_array *whole = self->reader.array;
    if (self->ahead || self->tiled || self->reader.selection.some_rows || self->parts_started == whole->part_count)
        return true;
    sr_array *next = whole->parts[self->parts_started];
    if (!sr_chunks_of(next->base ? next->base : next) || sr_array_bytes(next) > SR_MOST_STAGED ||
        !has_marks_of(whole, next))
        return true;
    return sr_reader_start_on_device(self->part, error) &&
           (self->ahead = sr_reader_open(next, (sr_selection){0}, error)) &&
           sr_reader_start_on_device(self->ahead, error);
}

static bool read_part_on_device(joined_reader *self, void *to, uint64_t count, uint64_t *got, sr_error *error) {
    const sr_array *whole = self->reader.array;
    if (has_marks_of(whole, whole->parts[self->parts_started - 1]) && sr_reader_is_on_device(self->part))
        return start_next_part(self, error) && sr_reader_read_on_device(self->part, to, count, got, error);
    uint64_t size = sr_dtype_size(whole->dtype), most = SR_RELAYED_BYTES / size, more = most;
    for (*got = 0; more == most && *got < count; *got += more)
        if (!sr_bytes_reserve(&self->relayed, SR_RELAYED_BYTES, error) ||
            !read_part(self, self->relayed.data, sr_min(most, count - *got), &more, error) ||
            !whole->device->copy(whole->device, (char *)to + *got * size, self->relayed.data, more * size, SR_TO_DEVICE,
                                 error))
            return false;
    return true;
}

static bool read_tiles(__typeof__(read_part) *read, joined_reader *self, char *to, uint64_t count, uint64_t *got,
                       sr_error *error) {
    sr_stack_tiles *tiled = self->tiled;
    uint64_t size = sr_dtype_size(self->reader.array->dtype), more = 1;
    for (*got = 0; *got < count && more; *got += more, tiled->left -= more) {
        if (!tiled->left && !sr_stack_tiles_next(tiled, self->reader.array, error))
            return false;
        self->part = tiled->readers[tiled->part];
        self->parts_started = tiled->part + 1;
        if (!read(self, to + *got * size, sr_min(count - *got, tiled->left), &more, error))
            return false;
    }
    return true;
}

static bool read_with(__typeof__(read_part) *read, joined_reader *self, char *to, uint64_t count, uint64_t *got,
                      sr_error *error) {
    if (self->tiled)
        return read_tiles(read, self, to, count, got, error);
    for (*got = 0; *got < count;) {
        uint64_t more = 0;
        if (self->part && !read(self, to + *got * sr_dtype_size(self->reader.array->dtype), count - *got, &more, error))
            return false;
        *got += more;
        if (*got < count && !next_part(self, error))
            return false;
        if (!self->part)
            break;
    }
    return true;
}

static bool read_parts(sr_reader *reader, void *to, uint64_t count, uint64_t *got, sr_error *error) {
    return read_with(read_part, (joined_reader *)reader, to, count, got, error);
}

static bool is_on_device(const sr_reader *reader) {
    return reader->array->device != NULL;
}

static bool read_on_device(sr_reader *reader, void *to, uint64_t count, uint64_t *got, sr_error *error) {
    return read_with(read_part_on_device, (joined_reader *)reader, to, count, got, error);
}

static bool finish_parts(sr_reader *reader, sr_error *error) {
    joined_reader *self = (joined_reader *)reader;
    if (self->tiled)
        return sr_stack_tiles_finish(self->tiled, error);
    do
        if (!next_part(self, error))
            return false;
    while (self->part);
    return true;
}

static void close_parts(sr_reader *reader) {
    joined_reader *self = (joined_reader *)reader;
    if (self->tiled)
        sr_stack_tiles_free(self->tiled);
    else
        sr_reader_close(self->part);
    sr_reader_close(self->ahead);
    sr_bytes_free(&self->relayed);
}

static const sr_tiles *use_tiles(sr_reader *reader, uint32_t reduced, bool positions_matter) {
    joined_reader *self = (joined_reader *)reader;
    (void)positions_matter;
    self->tiled = reader->selection.some_rows ? NULL : sr_stack_tiles_new(reader->array, reduced);
    return self->tiled ? &self->tiled->tiles : NULL;
}

sr_reader *sr_open_joined(sr_array *array, sr_selection selection, sr_error *error) {
    static const sr_reader_kind kind = {.read = read_parts,
                                        .finish = finish_parts,
                                        .close = close_parts,
                                        .is_on_device = is_on_device,
                                        .read_on_device = read_on_device,
                                        .use_tiles = use_tiles};
    joined_reader *self = sr_new(1, sizeof *self, error);
    if (!self)
        return NULL;
    self->reader = (sr_reader){&kind, array, .selection = selection};
    return &self->reader;
}
