/* Chunks are decoded into a ring of windows, ahead of the reading, in the order that chunk_plan.h chooses.
 * For a device they are only staged ahead, and it decodes a window when that is first read. */
#include "data/array/chunk_reader.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <unistd.h>

#include "base/tuning.h"
#include "data/array/chunk_part.h"
#include "data/array/chunk_plan.h"
#include "data/array/reader_kind.h"
#include "data/io/spool.h"

enum { LEAST_MEMORY = 16 << 20 };

typedef struct chunk_reader chunk_reader;

typedef struct workspace {
    sr_part_room room;
    sr_bytes part;
    struct workspace *next;
} workspace;

typedef struct window window;
typedef bool part_task(window *window, uint64_t number, workspace *space, sr_error *error);

struct window {
    chunk_reader *reader;
    sr_block_of_slice block;
    uint64_t elements, parts, parts_taken;
    sr_bytes data;
    sr_staged_chunks staged; /* instead, with the task stage_for_device */
    part_task *task;
    sr_loop loop;
    uint64_t failed_part; /* the first, or SR_UNKNOWN; the lock guards it and the error */
    sr_error error;
};

struct chunk_reader {
    sr_reader reader;
    sr_open_chunks open;
    uint64_t elements, started, given; /* all; those in windows so far; those read */

    sr_chunk_plan plan;
    window *windows; /* a ring, made by the first read */
    size_t oldest, busy;
    uint64_t windows_started;
    uint64_t left; /* unread elements of the oldest, once it is full */
    bool stops;

    pthread_mutex_t lock;
    workspace *idle;

    sr_device_chunks device; /* its own `device` may be NULL */
    bool reads_to_device;    /* the present read does, and so later ones are expected to */

    int fd;
    window band; /* its data has a byte for each part, which says whether it is in the file */
    uint64_t band_end;
};

static bool decode_into_window(window *own, uint64_t number, workspace *space, sr_error *error) {
    const sr_tiling *tiling = &own->reader->open.tiling;
    sr_block_of_slice part = sr_tiling_part(tiling, &own->block, number);
    uint64_t strides[SR_MOST_AXES];
    sr_tiling_strides(tiling, &own->block, strides);
    char *to = own->data.data + sr_tiling_offset(tiling, &own->block, &part);
    return sr_decode_part(&own->reader->open, part, to, strides, &space->room, NULL, error);
}

static bool stage_for_device(window *own, uint64_t number, workspace *space, sr_error *error) {
    chunk_reader *self = own->reader;
    return sr_stage_part(&self->open, &own->block, number, &self->device, &own->staged, &space->room, error);
}

static bool transfer(int fd, bool writes, char *data, uint64_t size, uint64_t offset, sr_error *error) {
    for (uint64_t done = 0; done < size;) {
        ssize_t count = writes ? pwrite(fd, data + done, size - done, (off_t)(offset + done))
                               : pread(fd, data + done, size - done, (off_t)(offset + done));
        if (count == 0 || (count < 0 && errno != EINTR))
            return sr_fail_temporary(error);
        done += count > 0 ? (uint64_t)count : 0;
    }
    return true;
}

static bool decode_into_file(window *band, uint64_t number, workspace *space, sr_error *error) {
    const chunk_reader *self = band->reader;
    sr_block_of_slice part = sr_tiling_part(&self->open.tiling, &band->block, number);
    uint64_t strides[SR_MOST_AXES],
        bytes = sr_tiling_elements(&self->open.tiling, &part) * self->open.tiling.element_size;
    sr_tiling_strides(&self->open.tiling, &part, strides);
    bool is_written = true;
    if (!sr_bytes_reserve(&space->part, bytes, error) ||
        !sr_decode_part(&self->open, part, space->part.data, strides, &space->room, &is_written, error))
        return false;
    band->data.data[number] = (char)is_written;
    return !is_written || transfer(self->fd, true, space->part.data, bytes, number * self->plan.part_bytes, error);
}

/* A window's part is one stretch of the band's part, since both take all that the chunk has of the later axes. */
static bool gather_from_file(window *own, uint64_t number, workspace *space, sr_error *error) {
    const chunk_reader *self = own->reader;
    const sr_tiling *tiling = &self->open.tiling;
    sr_block_of_slice part = sr_tiling_part(tiling, &own->block, number);
    uint64_t to_strides[SR_MOST_AXES], from_strides[SR_MOST_AXES];
    sr_tiling_strides(tiling, &own->block, to_strides);
    sr_tiling_strides(tiling, &part, from_strides);
    char *to = own->data.data + sr_tiling_offset(tiling, &own->block, &part);
    uint64_t kept_number = sr_tiling_part_number(tiling, &self->band.block, &part);
    if (!self->band.data.data[kept_number]) {
        sr_fill_part(&self->open, &part, to, to_strides);
        return true;
    }
    sr_block_of_slice kept = sr_tiling_part(tiling, &self->band.block, kept_number);
    uint64_t bytes = sr_tiling_elements(tiling, &part) * tiling->element_size;
    uint64_t offset = kept_number * self->plan.part_bytes + sr_tiling_offset(tiling, &kept, &part);
    if (!sr_bytes_reserve(&space->part, bytes, error) ||
        !transfer(self->fd, false, space->part.data, bytes, offset, error))
        return false;
    sr_tiling_copy(tiling, &part, to, to_strides, space->part.data, from_strides);
    return true;
}

static workspace *take_workspace(chunk_reader *self, sr_error *error) {
    pthread_mutex_lock(&self->lock);
    workspace *space = self->idle;
    if (space)
        self->idle = space->next;
    pthread_mutex_unlock(&self->lock);
    return space ? space : sr_new(1, sizeof *space, error);
}

/* Parts are taken in order, and each that was taken is done, so the error that is kept does not depend on timing. */
static void fill_window(void *context, uint64_t worker) {
    window *own = context;
    chunk_reader *self = own->reader;
    sr_error error;
    workspace *space = take_workspace(self, &error);
    bool sound = space != NULL;
    uint64_t number = 0;
    (void)worker;
    while (sound && !__atomic_load_n(&self->stops, __ATOMIC_RELAXED) &&
           (number = __atomic_fetch_add(&own->parts_taken, 1, __ATOMIC_RELAXED)) < own->parts)
        sound = own->task(own, number, space, &error);
    pthread_mutex_lock(&self->lock);
    if (!sound && number < own->failed_part) {
        __atomic_store_n(&own->parts_taken, own->parts, __ATOMIC_RELAXED);
        own->failed_part = number;
        own->error = error;
    }
    if (space) {
        space->next = self->idle;
        self->idle = space;
    }
    pthread_mutex_unlock(&self->lock);
}

/* A small array is not worth waking a thread for. */
static void start_window(chunk_reader *self, window *own, part_task *task) {
    own->reader = self;
    own->task = task;
    own->parts = sr_tiling_parts(&self->open.tiling, &own->block);
    own->parts_taken = 0;
    own->failed_part = SR_UNKNOWN;
    if (own->elements == self->elements && sr_times(own->parts, self->open.chunks->bytes) <= SR_FLAT_CHUNK)
        fill_window(own, 0);
    else
        sr_loop_start(&own->loop, sr_min(own->parts, self->plan.workers), fill_window, own);
}

static bool await_window(window *own, sr_error *error) {
    sr_loop_wait_helping(&own->loop);
    if (own->failed_part != SR_UNKNOWN)
        *error = own->error;
    return own->failed_part == SR_UNKNOWN;
}

static bool spill_band(chunk_reader *self, sr_error *error) {
    window *band = &self->band;
    band->block = sr_tiling_block(&self->open.tiling, self->started, self->plan.band_axis, 1, true);
    band->elements = sr_tiling_elements(&self->open.tiling, &band->block);
    self->band_end = self->started + band->elements;
    uint64_t parts = sr_tiling_parts(&self->open.tiling, &band->block);
    if (parts > sr_max(self->open.chunks->memory, LEAST_MEMORY) / 4 || sr_times(parts, self->plan.part_bytes) >> 63)
        return SR_FAIL(error, "%" PRIu64 " chunks lie side by side, which is more than --memory allows; use --slice",
                       parts);
    if (!sr_bytes_reserve(&band->data, parts, error) || (self->fd < 0 && (self->fd = sr_temporary_file(error)) < 0))
        return false;
    start_window(self, band, decode_into_file);
    return await_window(band, error);
}

static sr_block_of_slice next_block(const chunk_reader *self) {
    const sr_chunk_plan *plan = &self->plan;
    if (plan->order == SR_IN_TILES)
        return sr_tile_at(&plan->tiles, self->windows_started).block;
    if (plan->order == SR_IN_BANDS)
        return sr_tiling_block(&self->open.tiling, self->started, plan->axis, plan->length, true);
    uint64_t in_band = (self->band_end - self->started) * self->open.tiling.element_size;
    uint64_t length = sr_min(plan->length, in_band / sr_tiling_bytes_below(&self->open.tiling, plan->axis));
    return sr_tiling_block(&self->open.tiling, self->started, plan->axis, length, false);
}

static bool reserve_data(const chunk_reader *self, window *own, sr_error *error) {
    return sr_bytes_reserve(&own->data, own->elements * self->open.tiling.element_size, error);
}

/* The file holds one band, so the next must wait until no window is gathered from it. */
static bool start_windows(chunk_reader *self, sr_error *error) {
    bool spills = self->plan.order == SR_SPILLED;
    while (self->busy < self->plan.window_count && self->started < self->elements) {
        if (spills && self->started == self->band_end && self->busy)
            return true;
        if (spills && self->started == self->band_end && !spill_band(self, error))
            return false;
        window *own = &self->windows[(self->oldest + self->busy) % self->plan.window_count];
        own->block = next_block(self);
        own->elements = sr_tiling_elements(&self->open.tiling, &own->block);
        uint64_t parts = sr_tiling_parts(&self->open.tiling, &own->block);
        bool stages = self->reads_to_device && !spills &&
                      sr_times(parts, self->open.chunks->bytes) <= sr_most_staged(&self->device);
        if (stages ? !sr_start_staging(&self->device, &own->staged, parts, error) : !reserve_data(self, own, error))
            return false;
        start_window(self, own, spills ? gather_from_file : stages ? stage_for_device : decode_into_window);
        self->started += own->elements;
        self->windows_started++;
        self->busy++;
    }
    return true;
}

static bool make_windows(chunk_reader *self, sr_error *error) {
    if (self->plan.order != SR_IN_BANDS)
        sr_say(SR_DETAIL, "%s: chunks of shape %s are %s", self->reader.array->title,
               sr_shape_spell(&self->open.chunks->chunk.shape).text,
               self->plan.order == SR_SPILLED ? "put in order through a temporary file" : "reduced tile by tile");
    self->windows = sr_new(self->plan.window_count, sizeof *self->windows, error);
    return self->windows != NULL;
}

static bool fetch_stored(chunk_reader *self, window *own, uint64_t offset, uint64_t size, sr_error *error) {
    sr_input_queue *device = self->device.device;
    return reserve_data(self, own, error) &&
           device->copy(device, own->data.data + offset, (char *)self->device.window.at + offset, size, SR_TO_HOST,
                        error);
}

static bool convert(chunk_reader *self, window *own, void *to, uint64_t count, sr_error *error) {
    uint64_t size = self->open.tiling.element_size, offset = (own->elements - self->left) * size;
    bool is_staged = own->task == stage_for_device, clashed = false;
    if (is_staged && !self->reads_to_device && !fetch_stored(self, own, offset, count * size, error))
        return false;
    const char *from = (is_staged && self->reads_to_device ? (char *)self->device.window.at : own->data.data) + offset;
    if (!self->reads_to_device)
        clashed = !sr_convert(&self->open.chunks->decoding, from, to, count);
    else if (!sr_convert_on_device(&self->device, from, !is_staged, to, count, &clashed, error))
        return false;
    return !clashed || SR_FAIL(error, "a value unpacks to the number that stands for missing ones; use --no-decode");
}

static bool read_some(chunk_reader *self, void *to, uint64_t *count, sr_error *error) {
    if (!self->windows && !make_windows(self, error))
        return false;
    window *own = &self->windows[self->oldest];
    if (!self->left) {
        if (!start_windows(self, error) || !await_window(own, error) ||
            (own->task == stage_for_device &&
             !sr_place_parts(&self->open, &own->block, &self->device, &own->staged, error)))
            return false;
        self->left = own->elements;
    }
    *count = sr_min(*count, self->left);
    if (!convert(self, own, to, *count, error))
        return false;
    self->given += *count;
    self->left -= *count;
    if (self->left)
        return true;
    self->oldest = (self->oldest + 1) % self->plan.window_count;
    self->busy--;
    return start_windows(self, error);
}

static bool read_chunks(sr_reader *reader, void *to, uint64_t count, uint64_t *got, sr_error *error) {
    chunk_reader *self = (chunk_reader *)reader;
    uint64_t size = sr_dtype_size(sr_decoded_dtype(&self->open.chunks->decoding));
    *got = sr_min(count, self->elements - self->given);
    for (uint64_t done = 0, more; done < *got; done += more) {
        more = *got - done;
        if (!read_some(self, (char *)to + done * size, &more, error))
            return SR_FAIL_IN(error, "%s", reader->array->title);
    }
    return true;
}

static bool read_on_host(sr_reader *reader, void *to, uint64_t count, uint64_t *got, sr_error *error) {
    ((chunk_reader *)reader)->reads_to_device = false;
    return read_chunks(reader, to, count, got, error);
}

static bool is_on_device(const sr_reader *reader) {
    return ((const chunk_reader *)reader)->device.device != NULL;
}

static bool read_on_device(sr_reader *reader, void *to, uint64_t count, uint64_t *got, sr_error *error) {
    ((chunk_reader *)reader)->reads_to_device = true;
    return read_chunks(reader, to, count, got, error);
}

static bool start_on_device(sr_reader *reader, sr_error *error) {
    chunk_reader *self = (chunk_reader *)reader;
    self->reads_to_device = true;
    return self->windows || (make_windows(self, error) && start_windows(self, error)) ||
           SR_FAIL_IN(error, "%s", reader->array->title);
}

static const sr_tiles *use_tiles(sr_reader *reader, uint32_t reduced, bool positions_matter) {
    chunk_reader *self = (chunk_reader *)reader;
    bool may = self->elements && sr_shapes_match(&reader->array->shape, &self->open.chunks->shape);
    return may && sr_plan_tiles(&self->plan, self->open.chunks, &self->open.tiling, reduced, positions_matter)
               ? &self->plan.tiles
               : NULL;
}

static bool finish_chunks(sr_reader *reader, sr_error *error) {
    const chunk_reader *self = (chunk_reader *)reader;
    const sr_chunks *chunks = self->open.chunks;
    if (!chunks->kind->check_all || !self->given || self->given != sr_shape_elements(&chunks->shape))
        return true;
    return chunks->kind->check_all(self->open.handle, error) || SR_FAIL_IN(error, "%s", reader->array->title);
}

static void close_chunks(sr_reader *reader) {
    chunk_reader *self = (chunk_reader *)reader;
    __atomic_store_n(&self->stops, true, __ATOMIC_RELAXED);
    for (size_t i = 0; self->windows && i < self->plan.window_count; i++) {
        sr_loop_wait(&self->windows[i].loop);
        sr_bytes_free(&self->windows[i].data);
        sr_staged_chunks_free(&self->device, &self->windows[i].staged);
    }
    sr_device_chunks_free(&self->device);
    for (workspace *space; (space = self->idle); free(space)) {
        self->idle = space->next;
        sr_bytes_free(&space->room.raw);
        sr_bytes_free(&space->room.spare);
        sr_bytes_free(&space->part);
    }
    if (self->open.handle)
        self->open.chunks->kind->close(self->open.handle);
    if (self->fd >= 0)
        close(self->fd);
    free(self->windows);
    sr_bytes_free(&self->band.data);
}

static bool check_readable(sr_chunks *chunks, const char *title, sr_error *error) {
    if (chunks->refusal)
        return SR_FAIL(error, "%s", chunks->refusal);
    if (sr_max(chunks->bytes, chunks->library_bytes) > sr_max(chunks->memory, LEAST_MEMORY) / SR_COPIES_OF_A_CHUNK)
        return SR_FAIL(error, "a chunk of shape %s needs more than --memory allows, which must be %d times its size",
                       sr_shape_spell(&chunks->chunk.shape).text, SR_COPIES_OF_A_CHUNK);
    const sr_chunks *written = chunks->as_written ? chunks->as_written : chunks;
    for (int k = 0; k < written->filter_count; k++)
        if (written->filters[k].filter->prepare && !written->filters[k].filter->prepare(error))
            return false;
    if (chunks->remark)
        sr_say(SR_NOTICE, "%s: %s", title, chunks->remark);
    free(chunks->remark);
    chunks->remark = NULL;
    return true;
}

static bool start_reader(chunk_reader *self, sr_error *error) {
    sr_array *array = self->reader.array;
    self->elements = sr_tiling_bytes_below(&self->open.tiling, -1) / self->open.tiling.element_size;
    if (!check_readable(array->own, array->title, error) ||
        !(self->open.handle = self->open.chunks->kind->open(array, error)))
        return false;
    if (self->elements * self->open.tiling.element_size >= SR_LEAST_UNPACKED && !self->open.chunks->as_written)
        self->device.device = array->device;
    if (self->elements)
        self->plan = sr_plan_c_order(self->open.chunks, &self->open.tiling, sr_most_staged(&self->device));
    return true;
}

static sr_reader *open_stored(sr_array *array, const sr_slice *slice, sr_error *error) {
    static const sr_reader_kind kind = {.read = read_on_host,
                                        .finish = finish_chunks,
                                        .close = close_chunks,
                                        .is_on_device = is_on_device,
                                        .read_on_device = read_on_device,
                                        .start_on_device = start_on_device,
                                        .use_tiles = use_tiles};
    const sr_chunks *chunks = array->own;
    chunk_reader *self = sr_new(1, sizeof *self, error);
    if (!self)
        return NULL;
    *self = (chunk_reader){.reader = {.kind = &kind, .array = array},
                           .open = {chunks, .tiling = {*slice, chunks->chunk.shape.length, chunks->chunk.element_size}},
                           .device = {.chunks = chunks, .lock = PTHREAD_MUTEX_INITIALIZER},
                           .lock = PTHREAD_MUTEX_INITIALIZER,
                           .fd = -1};
    if (start_reader(self, error))
        return &self->reader;
    sr_error_prefix(error, "%s", array->title);
    close_chunks(&self->reader);
    free(self);
    return NULL;
}

static sr_reader *open_slice(sr_array *array, const sr_slice *slice, sr_error *error) {
    if (sr_shapes_match(&array->shape, &sr_chunks_of(array)->shape))
        return open_stored(array, slice, error);
    sr_error_set(error, SR_BAD_INPUT, "%s: with another --shape it can be read only whole; leave out --shape",
                 array->title);
    return NULL;
}

static sr_reader *open_rows(sr_array *array, sr_selection selection, sr_error *error) {
    const sr_shape *shape = selection.some_rows ? &array->shape : &sr_chunks_of(array)->shape;
    sr_slice slice = {.rank = shape->rank};
    for (int axis = 0; axis < slice.rank; axis++)
        slice.range[axis] = (sr_range){0, shape->length[axis], 1};
    if (!selection.some_rows)
        return open_stored(array, &slice, error);
    slice.range[0] = (sr_range){selection.first_row, selection.end_row - selection.first_row, 1};
    return open_slice(array, &slice, error);
}

void sr_chunks_attach(sr_array *array) {
    sr_chunks *chunks = array->own;
    sr_decoding_settle(&chunks->decoding);
    array->dtype = sr_decoded_dtype(&chunks->decoding);
    array->has_missing = chunks->decoding.has_missing;
    array->missing_bits = chunks->decoding.missing_bits;
    array->is_encoded = (chunks->as_written ? chunks->as_written : chunks)->filter_count > 0;
    array->heavy_work = sr_device_decodes(chunks);
    array->open_reader = open_rows;
    array->open_slice = open_slice;
}
