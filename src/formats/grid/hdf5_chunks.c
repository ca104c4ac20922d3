#include "formats/grid/hdf5_chunks.h"

#include <inttypes.h>

#include "io/file_source.h"
#include "io/source_use.h"

/* Opening a file for each of its arrays would take time in step with their number, each time. */
static sr_hdf5_file *idle_file;

sr_hdf5_file *sr_hdf5_file_new(sr_source *source, sr_error *error) {
    sr_hdf5_file *file = sr_new(1, sizeof *file, error);
    if (file)
        *file = (sr_hdf5_file){.source = source, .owners = 1};
    return file;
}

static bool close_object(void *id, sr_error *error) {
    (void)error;
    sr_hdf5_close(*(hid_t *)id);
    return true;
}

static void close_outside(const sr_hdf5_file *file, hid_t *id) {
    sr_error unheeded;
    if (*id > 0)
        sr_hdf5_call(file->source->name, close_object, id, &unheeded);
    *id = 0;
}

static void close_file(sr_hdf5_file *file) {
    close_outside(file, &file->id);
    sr_source_end_read(file->source, false);
}

static void close_idle_file(void) {
    if (idle_file)
        close_file(idle_file);
    idle_file = NULL;
}

typedef struct {
    sr_hdf5_file *file;
    const void *image;
} opening;

static bool open_file(void *context, sr_error *error) {
    const opening *job = context;
    const sr_source *source = job->file->source;
    return (job->file->id = sr_hdf5_open(source->name, job->image, source->size)) >= 0 || sr_hdf5_fail(error);
}

bool sr_hdf5_file_use(sr_hdf5_file *file, sr_error *error) {
    if (file == idle_file)
        idle_file = NULL;
    if (file->id <= 0) {
        opening job = {file, NULL};
        close_idle_file();
        sr_source_begin_read(file->source, false, false);
        bool is_there = sr_source_reopens(file->source) ? sr_source_wake(file->source, error)
                                                        : (job.image = sr_source_map(file->source, error)) != NULL;
        if (!is_there || !sr_hdf5_call(file->source->name, open_file, &job, error)) {
            close_file(file);
            return false;
        }
    }
    file->users++;
    return true;
}

void sr_hdf5_file_end_use(sr_hdf5_file *file) {
    if (--file->users)
        return;
    close_idle_file();
    idle_file = file;
}

void sr_hdf5_file_release(sr_hdf5_file *file) {
    if (!file || --file->owners)
        return;
    if (file == idle_file)
        close_idle_file();
    free(file);
}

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
    uint64_t begin;       /* if flat */
    uint64_t filter_room; /* if the library decodes it */
} stored_field;

typedef struct {
    const stored_field *stored;
    const char *title;
    hid_t dataset, type;
    uint64_t written, found; /* chunks; the first is counted only once one seems to be absent */
} reader;

typedef struct {
    reader *reader;
    uint64_t start[SR_MOST_AXES];
    sr_raw_chunk *raw;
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
    close_outside(self->stored->file, &self->type);
    close_outside(self->stored->file, &self->dataset);
    sr_hdf5_file_end_use(self->stored->file);
    free(self);
}

static void *open_reader(sr_array *array, sr_error *error) {
    const stored_field *stored = array->own;
    reader *self = sr_new(1, sizeof *self, error);
    if (!self || !sr_hdf5_file_use(stored->file, error)) {
        free(self);
        return NULL;
    }
    *self = (reader){.stored = stored, .title = array->title, .written = SR_UNKNOWN};
    if (stored->manner < RAW || sr_hdf5_call(self->title, open_dataset, self, error))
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
static bool fetch_raw(void *context, sr_error *error) {
    const request *job = context;
    reader *self = job->reader;
    uint64_t size = 0;
    uint32_t skipped;
    if (sr_h5.H5Dget_chunk_storage_size(self->dataset, job->start, &size) < 0 || size == 0)
        return self->written != SR_UNKNOWN || count_written(self, error);
    self->found++;
    if (!sr_raw_chunk_reserve(job->raw, size, error))
        return false;
    if (sr_h5.H5Dread_chunk(self->dataset, H5_DEFAULT, job->start, &skipped, job->raw->data) < 0)
        return sr_hdf5_fail(error);
    job->raw->skipped = skipped;
    return true;
}

static bool fetch_by_library(void *context, sr_error *error) {
    static const uint64_t origin[SR_MOST_AXES];
    const request *job = context;
    const stored_field *stored = job->reader->stored;
    const uint64_t *chunk = stored->chunks.chunk.shape.length;
    uint64_t count[SR_MOST_AXES];
    for (int axis = 0; axis < stored->rank; axis++)
        count[axis] = sr_min(chunk[axis], stored->chunks.extent[axis] - job->start[axis]);
    hid_t from = sr_h5.H5Dget_space(job->reader->dataset), to = sr_h5.H5Screate_simple(stored->rank, chunk, NULL);
    bool selected = stored->rank == 0 || (sr_h5.H5Sselect_hyperslab(from, 0, job->start, NULL, count, NULL) >= 0 &&
                                          sr_h5.H5Sselect_hyperslab(to, 0, origin, NULL, count, NULL) >= 0);
    sr_hdf5_set_filter_room(stored->filter_room);
    bool read = (selected &&
                 sr_h5.H5Dread(job->reader->dataset, job->reader->type, to, from, H5_DEFAULT, job->raw->data) >= 0) ||
                sr_hdf5_fail(error);
    sr_hdf5_close(to);
    sr_hdf5_close(from);
    return read;
}

static bool fetch(void *handle, const uint64_t *place, sr_raw_chunk *raw, sr_error *error) {
    request job = {handle, .raw = raw};
    const stored_field *stored = job.reader->stored;
    for (int axis = 0; axis < stored->rank; axis++)
        job.start[axis] = place[axis] * stored->chunks.chunk.shape.length[axis];
    switch (stored->manner) {
    case FLAT:
        return sr_fetch_flat(stored->file->source, stored->begin, place, raw, error);
    case RAW:
        return sr_hdf5_call(job.reader->title, fetch_raw, &job, error);
    case BY_LIBRARY:
        return sr_raw_chunk_reserve(raw, stored->chunks.bytes, error) &&
               sr_hdf5_call(job.reader->title, fetch_by_library, &job, error);
    default:
        return true;
    }
}

static bool check_all(void *handle, sr_error *error) {
    const reader *self = handle;
    return self->written == SR_UNKNOWN || self->written == self->found ||
           SR_FAIL(error,
                   "its index is damaged: it has %" PRIu64 " chunks, of which %" PRIu64
                   " are found; fetch or write the file again",
                   self->written, self->found);
}

static void free_field(sr_chunks *chunks) {
    stored_field *self = (stored_field *)chunks;
    sr_hdf5_file_release(self->file);
    free(self->path);
}

static const sr_chunks_kind kind = {open_reader, fetch, close_reader, check_all, free_field};

static bool read_filters(stored_field *self, hid_t creation, sr_error *error) {
    int count = sr_h5.H5Pget_nfilters(creation);
    unsigned spares_edges = 0;
    if (count < 0 || sr_h5.H5Pget_chunk_opts(creation, &spares_edges) < 0)
        return sr_hdf5_fail(error);
    if (spares_edges)
        self->manner = BY_LIBRARY;
    for (unsigned i = 0; i < (unsigned)count; i++) {
        char name[48] = "";
        unsigned flags, first_value = 0;
        int number = sr_h5.H5Pget_filter2(creation, i, &flags, &(size_t){1}, &first_value, sizeof name - 1, name, NULL);
        if (number < 0)
            return sr_hdf5_fail(error);
        const sr_filter *filter = sr_filter_numbered((uint32_t)number);
        bool noted = true;
        if (filter)
            noted = sr_chunks_add_filter(&self->chunks, filter, first_value, error);
        else if (number >= H5Z_FILTER_SZIP && number <= H5Z_FILTER_SCALEOFFSET && sr_h5.H5Zfilter_avail(number) > 0)
            self->manner = BY_LIBRARY;
        else
            noted =
                sr_chunks_refuse(&self->chunks, error, "HDF5 filter %d (%s) is not read; write it with deflate or zstd",
                                 number, *name ? name : "unnamed");
        if (!noted)
            return false;
    }
    return true;
}

/* The bytes of what a decoded chunk has for each index of the dataset. */
static uint64_t item_size(stored_field *self, const sr_hdf5_dataset *dataset) {
    if (self->manner == BY_LIBRARY)
        return sr_shape_elements(&self->field.shape) * sr_dtype_size(self->field.dtype);
    self->chunks.offset = self->field.offset;
    return sr_h5.H5Tget_size(dataset->type);
}

/* An item with pointers is up to twice as large in the file. */
static bool describe_chunked(stored_field *self, const sr_hdf5_dataset *dataset, sr_error *error) {
    sr_shape chunk = {.rank = self->rank};
    if (sr_h5.H5Pget_chunk(dataset->creation, SR_MOST_AXES, chunk.length) != self->rank || self->rank == 0)
        return sr_hdf5_fail(error);
    if (!read_filters(self, dataset->creation, error))
        return false;
    uint64_t bytes = sr_h5.H5Tget_size(dataset->type) * (dataset->lies_flat ? 1 : 2);
    for (int axis = 0; axis < chunk.rank; axis++)
        bytes = sr_times(bytes, chunk.length[axis]);
    if (bytes == 0)
        return sr_hdf5_fail(error);
    sr_chunks_set_dense(&self->chunks, &chunk, item_size(self, dataset));
    if (self->manner != BY_LIBRARY)
        return true;
    self->chunks.filter_count = 0;
    self->chunks.library_bytes = bytes;
    self->filter_room = sr_most_encoded(bytes);
    return true;
}

static bool describe_flat(stored_field *self, const sr_hdf5_dataset *dataset, int layout, sr_error *error) {
    uint64_t stored = sr_h5.H5Dget_storage_size(dataset->id), size = self->file->source->size;
    uint64_t needed = sr_times(sr_shape_elements(&dataset->extent), sr_h5.H5Tget_size(dataset->type));
    if (layout == H5D_COMPACT)
        self->manner = BY_LIBRARY;
    else if (self->manner == RAW)
        self->manner = stored ? FLAT : UNWRITTEN;
    if (self->manner == FLAT)
        self->begin = sr_h5.H5Dget_offset(dataset->id);
    sr_chunks_set_flat(&self->chunks, &dataset->extent, item_size(self, dataset), 0);
    bool is_short = (stored || layout == H5D_COMPACT) && dataset->lies_flat && stored < needed;
    if (is_short || (self->manner == FLAT && (self->begin > size || needed > size - self->begin)))
        return SR_FAIL(error, "its storage is smaller than its shape; fetch or write the file again");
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
    return self->manner == BY_LIBRARY ||
           (self->field.offset < item && sr_strided_span(&own) <= item - self->field.offset) || sr_hdf5_fail(error);
}

static bool read_fill(stored_field *self, const sr_hdf5_dataset *dataset, sr_error *error) {
    enum { SET_BY_THE_WRITER = 2 };
    int state;
    if (sr_h5.H5Pfill_value_defined(dataset->creation, &state) < 0)
        return sr_hdf5_fail(error);
    if (state != SET_BY_THE_WRITER)
        return true;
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
    self->manner = dataset->lies_flat && !self->field.is_converted ? RAW : BY_LIBRARY;
    bool described =
        layout == H5D_CHUNKED ? describe_chunked(self, dataset, error) : describe_flat(self, dataset, layout, error);
    return described && add_field_axes(self, dataset, error) && read_fill(self, dataset, error);
}

bool sr_hdf5_is_inside(hid_t creation) {
    int layout = sr_h5.H5Pget_layout(creation);
    return layout >= H5D_COMPACT && layout <= H5D_CHUNKED && sr_h5.H5Pget_external_count(creation) == 0;
}

sr_chunks *sr_hdf5_chunk(sr_variables *variables, sr_array *array, const sr_hdf5_dataset *dataset,
                         const sr_hdf5_field *field, sr_error *error) {
    stored_field *self = sr_variables_chunk(variables, array, &kind, sizeof *self,
                                            sr_decoding_of(field->dtype, field->big_endian), error);
    if (!self || !(self->path = sr_format(error, "%s", dataset->path)))
        return NULL;
    self->file = dataset->file;
    self->file->owners++;
    self->field = *field;
    self->rank = dataset->extent.rank;
    memcpy(self->chunks.extent, dataset->extent.length, (size_t)self->rank * sizeof *self->chunks.extent);
    return describe(self, dataset, error) ? &self->chunks : NULL;
}
