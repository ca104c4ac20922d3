#include "data/formats/grid/hdf5_chunks.h"

#include <inttypes.h>
#include <pthread.h>

#include "data/formats/grid/hdf5_filters.h"
#include "data/formats/grid/strings.h"

typedef enum {
    UNWRITTEN,
    FLAT,      /* in one piece of the file */
    RAW,       /* chunks, as they lie */
    BY_LIBRARY /* blocks of one field, decoded */
} manner;

typedef struct {
    sr_chunks chunks;
    sr_hdf5_file *file;
    char *path;
    sr_hdf5_field field;
    int rank; /* without the field's own axes */
    manner manner;
    uint64_t begin;  /* if flat */
    bool is_chunked; /* in the file */
    sr_hdf5_filters filters;
    bool has_known_size; /* of a chunk, once decoded */
    sr_records *records; /* if it is flat or raw, and is taken from records that other fields share */
} stored_field;

typedef struct {
    const stored_field *stored;
    const char *title;
    hid_t dataset, type;
    bool has_records;
    uint64_t written;     /* chunks; they are counted only once one seems to be absent */
    pthread_mutex_t lock; /* of the next two */
    uint64_t found;
    SR_VECTOR(sr_file_stretch) places; /* of those found, as far as --memory allows */
} reader;

typedef struct {
    reader *reader;
    const uint64_t *numbers; /* of the chunk, along each axis */
    uint64_t start[SR_MOST_AXES];
    sr_raw_chunk *raw;
    bool is_written;
    sr_file_stretch place;
    uint32_t skipped;
} request;

static bool open_dataset(void *context, sr_error *error) {
    reader *self = context;
    const stored_field *stored = self->stored;
    if ((self->dataset = sr_h5.H5Oopen(stored->file->id, stored->path, H5_DEFAULT)) < 0)
        return sr_hdf5_fail(error);
    if (stored->manner != BY_LIBRARY)
        return true;
    hid_t type = sr_h5.H5Dget_type(self->dataset);
    self->type = sr_hdf5_type_of_field(type, &stored->field);
    sr_hdf5_close(type);
    return self->type >= 0 || sr_hdf5_fail(error);
}

static void close_reader(void *handle) {
    reader *self = handle;
    if (self->has_records)
        sr_records_close(self->stored->records);
    sr_hdf5_close_outside(self->stored->file, &self->type);
    sr_hdf5_close_outside(self->stored->file, &self->dataset);
    sr_hdf5_file_end_use(self->stored->file);
    SR_FREE(&self->places);
    free(self);
}

static void *open_reader(sr_array *array, sr_error *error) {
    const stored_field *stored = array->own;
    reader *self = sr_new(1, sizeof *self, error);
    if (!self || !sr_hdf5_file_use(stored->file, error)) {
        free(self);
        return NULL;
    }
    *self = (reader){.stored = stored, .title = array->title, .written = SR_UNKNOWN, .lock = PTHREAD_MUTEX_INITIALIZER};
    if ((!stored->records || (self->has_records = sr_records_open(stored->records, &stored->chunks, error))) &&
        (stored->manner < RAW || sr_hdf5_call(self->title, open_dataset, self, error)))
        return self;
    close_reader(self);
    return NULL;
}

static bool count_written(reader *self, sr_error *error) {
    hid_t space = sr_h5.H5Dget_space(self->dataset);
    uint64_t count;
    bool counted = sr_h5.H5Dget_num_chunks(self->dataset, space, &count) >= 0 || sr_hdf5_fail(error);
    sr_hdf5_close(space);
    self->written = counted ? count : SR_UNKNOWN;
    return counted;
}

/* Looking up a chunk that was never written fails just as damage does. Counting them all tells the two apart. */
static bool locate(void *context, sr_error *error) {
    request *job = context;
    reader *self = job->reader;
    const stored_field *stored = self->stored;
    sr_hdf5_grid grid = {stored->rank, stored->chunks.extent, stored->chunks.chunk.shape.length};
    stored->file->grid = &grid;
    job->is_written = sr_hdf5_locate(stored->file, self->dataset, job->start, &job->place, &job->skipped);
    bool is_known = job->is_written || self->written != SR_UNKNOWN || count_written(self, error);
    stored->file->grid = NULL;
    return is_known;
}

static bool note_found(reader *self, sr_file_stretch place, sr_error *error) {
    pthread_mutex_lock(&self->lock);
    self->found++;
    bool is_noted = self->places.count >= self->stored->chunks.memory / 1024 || SR_PUSH(&self->places, place, error);
    pthread_mutex_unlock(&self->lock);
    return is_noted;
}

static bool read_raw(const request *job, sr_raw_chunk *raw, sr_error *error) {
    raw->skipped = job->skipped;
    return sr_raw_chunk_reserve(raw, job->place.size, error) &&
           sr_hdf5_read(&job->reader->stored->file->bytes, job->place, raw->data, error);
}

static bool fetch_as_stored(void *context, sr_raw_chunk *raw, sr_error *error) {
    request *job = context;
    const stored_field *stored = job->reader->stored;
    if (stored->manner == FLAT)
        return sr_fetch_flat(stored->file->bytes.source, stored->begin, job->numbers, raw, error);
    return sr_hdf5_call(job->reader->title, locate, job, error) && (!job->is_written || read_raw(job, raw, error));
}

static bool check_size(const request *job, sr_error *error) {
    const stored_field *stored = job->reader->stored;
    sr_raw_chunk raw = {.chunks = stored->chunks.as_written, .buffer = job->raw->buffer};
    return !stored->has_known_size ||
           (read_raw(job, &raw, error) && sr_hdf5_check_chunk(&stored->filters, &raw, error));
}

static bool read_block(const request *job, void *items, sr_error *error) {
    static const uint64_t origin[SR_MOST_AXES];
    const stored_field *stored = job->reader->stored;
    const uint64_t *chunk = stored->chunks.chunk.shape.length;
    uint64_t count[SR_MOST_AXES];
    for (int axis = 0; axis < stored->rank; axis++)
        count[axis] = sr_min(chunk[axis], stored->chunks.extent[axis] - job->start[axis]);
    hid_t from = sr_h5.H5Dget_space(job->reader->dataset), to = sr_h5.H5Screate_simple(stored->rank, chunk, NULL);
    bool selected = stored->rank == 0 || (sr_h5.H5Sselect_hyperslab(from, 0, job->start, NULL, count, NULL) >= 0 &&
                                          sr_h5.H5Sselect_hyperslab(to, 0, origin, NULL, count, NULL) >= 0);
    sr_hdf5_set_filter_room(sr_most_encoded(stored->chunks.library_bytes));
    bool read =
        (selected && sr_h5.H5Dread(job->reader->dataset, job->reader->type, to, from, H5_DEFAULT, items) >= 0) ||
        sr_hdf5_fail(error);
    sr_hdf5_close(to);
    sr_hdf5_close(from);
    return read;
}

static bool read_strings(const request *job, sr_error *error) {
    const stored_field *stored = job->reader->stored;
    size_t count = sr_shape_elements(&stored->chunks.chunk.shape), size = stored->field.string_size;
    char *items = sr_new(count, size, error);
    bool read = items && read_block(job, items, error);
    for (size_t i = 0, length; read && i < count; i++) {
        const char *text = sr_hdf5_string(stored->file, &stored->field, items + i * size, &length, error);
        read = text && sr_number_string(&stored->chunks, text, length, (uint32_t *)job->raw->data + i, error);
    }
    free(items);
    return read;
}

static bool read_by_library(void *context, sr_error *error) {
    const request *job = context;
    return job->reader->stored->field.string_size ? read_strings(job, error) : read_block(job, job->raw->data, error);
}

static bool fetch_by_library(request *job, sr_error *error) {
    const stored_field *stored = job->reader->stored;
    if (stored->is_chunked && !sr_hdf5_call(job->reader->title, locate, job, error))
        return false;
    return (stored->is_chunked && !job->is_written) ||
           (check_size(job, error) && sr_raw_chunk_reserve(job->raw, stored->chunks.bytes, error) &&
            sr_hdf5_call(job->reader->title, read_by_library, job, error));
}

static bool fetch(void *handle, const uint64_t *place, sr_raw_chunk *raw, sr_error *error) {
    request job = {handle, place, .raw = raw};
    const stored_field *stored = job.reader->stored;
    const sr_field_request field = {stored->field.offset, fetch_as_stored, &job, &job.place};
    for (int axis = 0; axis < stored->rank; axis++)
        job.start[axis] = place[axis] * stored->chunks.chunk.shape.length[axis];
    if (stored->manner == UNWRITTEN)
        return true;
    bool is_fetched = stored->manner == BY_LIBRARY ? fetch_by_library(&job, error)
                      : stored->records            ? sr_records_take(stored->records, place, &field, raw, error)
                                                   : fetch_as_stored(&job, raw, error);
    return is_fetched && (!stored->is_chunked || !raw->data || note_found(job.reader, job.place, error));
}

static bool check_all(void *handle, sr_error *error) {
    const reader *self = handle;
    if (self->places.count && !sr_hdf5_lie_apart(&self->stored->file->bytes, self->places.at, self->places.count))
        return sr_hdf5_fail_index(error);
    return self->written == SR_UNKNOWN || self->written == self->found ||
           SR_FAIL(error,
                   "its index is damaged: it has %" PRIu64 " chunks, of which %" PRIu64
                   " are found; fetch or write the file again",
                   self->written, self->found);
}

static void free_field(sr_chunks *chunks) {
    stored_field *self = (stored_field *)chunks;
    sr_hdf5_file_release(self->file);
    sr_records_release(self->records);
    free(self->path);
}

static const sr_chunks_kind kind = {open_reader, fetch, close_reader, check_all, free_field};

static uint64_t field_size(const stored_field *self) {
    return sr_times(sr_shape_elements(&self->field.shape), sr_dtype_size(self->field.dtype));
}

/* The bytes of what a decoded chunk has for each index of the dataset. */
static uint64_t item_size(stored_field *self, const sr_hdf5_dataset *dataset) {
    if (self->manner == BY_LIBRARY || self->manner == UNWRITTEN)
        return field_size(self);
    self->chunks.offset = self->field.offset;
    return sr_h5.H5Tget_size(dataset->type);
}

/* An item with references is at most twice as large in the file. */
static bool describe_chunked(stored_field *self, const sr_hdf5_dataset *dataset, sr_error *error) {
    sr_shape chunk = {.rank = self->rank};
    if (sr_h5.H5Pget_chunk(dataset->creation, SR_MOST_AXES, chunk.length) != self->rank || self->rank == 0)
        return sr_hdf5_fail(error);
    uint64_t items = 1;
    for (int axis = 0; axis < chunk.rank; axis++)
        items = sr_times(items, chunk.length[axis]);
    uint64_t bytes = sr_times(items, dataset->item_size ? dataset->item_size : 2 * sr_h5.H5Tget_size(dataset->type));
    if (bytes == 0)
        return sr_hdf5_fail(error);
    self->filters.items = items;
    if (!sr_hdf5_read_filters(dataset, &self->chunks, &self->filters, error))
        return false;
    self->is_chunked = true;
    self->manner = self->filters.packers || self->filters.spares_edges ? BY_LIBRARY : self->manner;
    sr_chunks_set_dense(&self->chunks, &chunk, item_size(self, dataset));
    self->has_known_size = !self->filters.spares_edges && dataset->item_size;
    return self->manner != BY_LIBRARY || sr_chunks_set_filters_aside(&self->chunks, bytes, error);
}

/* A block of strings is as large as suits their own bytes, and not their numbers. */
static bool describe_flat(stored_field *self, const sr_hdf5_dataset *dataset, int layout, sr_error *error) {
    uint64_t stored = sr_h5.H5Dget_storage_size(dataset->id), size = self->file->bytes.source->size;
    uint64_t needed = sr_times(sr_shape_elements(&dataset->extent), dataset->item_size);
    if (layout == H5D_COMPACT)
        self->manner = BY_LIBRARY;
    else if (!stored)
        self->manner = UNWRITTEN;
    else if (self->manner == RAW)
        self->manner = FLAT;
    if (self->manner == FLAT)
        self->begin = sr_h5.H5Dget_offset(dataset->id);
    uint64_t item = item_size(self, dataset);
    sr_chunks_set_flat(&self->chunks, &dataset->extent, sr_max(item, self->field.string_size), 0);
    if (self->field.string_size) {
        sr_shape block = self->chunks.chunk.shape;
        sr_chunks_set_dense(&self->chunks, &block, item);
    }
    bool differs = self->manner != UNWRITTEN && dataset->item_size && stored != needed;
    if (differs || (self->manner == FLAT && (self->begin > size || needed > size - self->begin)))
        return sr_hdf5_damaged("its storage does not fit its shape and type", error);
    return true;
}

/* From chunks of whole records to those of the field alone. */
static bool share_records(stored_field *self, const sr_hdf5_dataset *dataset, sr_error *error) {
    const sr_shape shape = self->chunks.chunk.shape;
    if (!dataset->records || (self->manner != FLAT && self->manner != RAW) || !field_size(self))
        return true;
    if (!sr_chunks_set_filters_aside(&self->chunks, self->chunks.bytes, error))
        return false;
    sr_chunks_set_dense(&self->chunks, &shape, field_size(self));
    self->chunks.offset = 0;
    self->records = sr_records_share(dataset->records);
    return true;
}

/* An array type's own axes come last, and each chunk has all of them. */
static bool add_field_axes(stored_field *self, const sr_hdf5_dataset *dataset, sr_error *error) {
    sr_strided *chunk = &self->chunks.chunk, own = sr_strided_dense(&self->field.shape, chunk->element_size, false);
    for (int axis = 0; axis < own.shape.rank; axis++, chunk->shape.rank++) {
        chunk->shape.length[chunk->shape.rank] = own.shape.length[axis];
        chunk->stride[chunk->shape.rank] = own.stride[axis];
    }
    uint64_t item = sr_h5.H5Tget_size(dataset->type);
    return self->manner == BY_LIBRARY || self->manner == UNWRITTEN ||
           (self->field.offset < item && sr_strided_span(&own) <= item - self->field.offset) || sr_hdf5_fail(error);
}

/* The library has followed the pointer of a fill value already. */
static bool read_fill_text(stored_field *self, const sr_hdf5_dataset *dataset, sr_error *error) {
    char **item = sr_new(1, sr_h5.H5Tget_size(dataset->type) + sizeof *item, error);
    bool read = item && (sr_h5.H5Pget_fill_value(dataset->creation, dataset->type, item) >= 0 || sr_hdf5_fail(error));
    const char *text = !read ? NULL : self->field.is_pointer ? *item : (const char *)item;
    read = read && (!text || (self->chunks.fill_text = sr_format(error, "%s", text)));
    if (item && self->field.is_pointer)
        sr_h5.H5free_memory(*item);
    free(item);
    return read;
}

static bool read_fill(stored_field *self, const sr_hdf5_dataset *dataset, sr_error *error) {
    enum { SET_BY_THE_WRITER = 2 };
    int state;
    if (sr_h5.H5Pfill_value_defined(dataset->creation, &state) < 0)
        return sr_hdf5_fail(error);
    if (state != SET_BY_THE_WRITER)
        return true;
    if (self->field.string_size)
        return self->field.depth || read_fill_text(self, dataset, error);
    hid_t type = sr_hdf5_type_of_field(dataset->type, &self->field);
    void *item = sr_new(1, sr_h5.H5Tget_size(type) + sizeof self->chunks.fill, error);
    bool read = item && (sr_h5.H5Pget_fill_value(dataset->creation, type, item) >= 0 || sr_hdf5_fail(error));
    if (read)
        memcpy(&self->chunks.fill, item, sr_dtype_size(self->field.dtype));
    free(item);
    sr_hdf5_close(type);
    return read;
}

static bool describe(stored_field *self, const sr_hdf5_dataset *dataset, sr_error *error) {
    int layout = sr_h5.H5Pget_layout(dataset->creation);
    if (!sr_hdf5_is_inside(dataset->creation)) {
        sr_chunks_set_flat(&self->chunks, &self->chunks.shape, sr_dtype_size(self->field.dtype), 0);
        return sr_chunks_refuse(&self->chunks, error,
                                "its storage is %s, and other files are never opened; give those files themselves",
                                layout > H5D_CHUNKED ? "virtual" : "external");
    }
    self->manner = dataset->lies_flat && !self->field.is_converted && !self->field.string_size ? RAW : BY_LIBRARY;
    bool described =
        layout == H5D_CHUNKED ? describe_chunked(self, dataset, error) : describe_flat(self, dataset, layout, error);
    return described && share_records(self, dataset, error) && add_field_axes(self, dataset, error) &&
           read_fill(self, dataset, error);
}

bool sr_hdf5_is_inside(hid_t creation) {
    int layout = sr_h5.H5Pget_layout(creation);
    return layout >= H5D_COMPACT && layout <= H5D_CHUNKED && sr_h5.H5Pget_external_count(creation) == 0;
}

sr_chunks *sr_hdf5_chunk(sr_variables *variables, sr_array *array, const sr_hdf5_dataset *dataset,
                         const sr_hdf5_field *field, sr_error *error) {
    sr_dtype dtype = field->string_size ? SR_U32 : field->dtype;
    stored_field *self =
        sr_variables_chunk(variables, array, &kind, sizeof *self, sr_decoding_of(dtype, field->big_endian), error);
    if (!self || !(self->path = sr_format(error, "%s", dataset->path)))
        return NULL;
    self->file = dataset->file;
    self->file->owners++;
    self->field = *field;
    self->field.dtype = dtype;
    self->rank = dataset->extent.rank;
    memcpy(self->chunks.extent, dataset->extent.length, (size_t)self->rank * sizeof *self->chunks.extent);
    if (!describe(self, dataset, error))
        return NULL;
    array->table = self->records;
    return &self->chunks;
}
