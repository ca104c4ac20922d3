#include "data/formats/grid/hdf5_file.h"

#include "data/formats/grid/hdf5_headers.h"
#include "data/io/source_use.h"

/* The library's H5FD_t, whose size depends on its version, starts a driver's own struct. */
typedef struct {
    uint64_t of_the_library[32];
    sr_hdf5_file *file;
    uint64_t end; /* as the file states it */
} driven;

/* The library's lock guards it. */
static sr_hdf5_file *opening;

static void *open_driven(const char *name, unsigned flags, hid_t access, uint64_t most) {
    (void)name, (void)flags, (void)access, (void)most;
    driven *self = opening ? calloc(1, sizeof *self) : NULL;
    if (self)
        self->file = opening;
    return self;
}

static int close_driven(void *self) {
    free(self);
    return 0;
}

static uint64_t stated_end(const void *self, int kind) {
    (void)kind;
    return ((const driven *)self)->end;
}

static int state_end(void *self, int kind, uint64_t end) {
    (void)kind;
    ((driven *)self)->end = end;
    return 0;
}

static uint64_t true_end(const void *self, int kind) {
    (void)kind;
    return ((const driven *)self)->file->bytes.source->size;
}

/* The root's address follows the superblock's settings and four addresses and a length, or from version 2 on three
 * addresses. */
static bool check_root(const sr_hdf5_bytes *file, int version, sr_error *error) {
    uint64_t size = (uint64_t)file->address_size,
             at = version < 2 ? 24 + 4 * (uint64_t)version + 4 * size + (uint64_t)file->length_size : 12 + 3 * size;
    uint8_t address[8];
    return sr_hdf5_read(file, (sr_file_stretch){file->base + at, size}, address, error) &&
           sr_hdf5_check_header(file, sr_little(address, file->address_size), error);
}

static bool read_superblock(sr_hdf5_bytes *file, uint64_t at, sr_error *error) {
    enum { VERSION_AT = 8, SIZES_AT = 9, FLAGS_AT = 11, OLD_SIZES_AT = 13, OPEN_FOR_WRITING = 5 };
    uint8_t head[16];
    if (!sr_hdf5_read(file, (sr_file_stretch){at, sizeof head}, head, error))
        return false;
    if (head[VERSION_AT] == 3 && head[FLAGS_AT] & OPEN_FOR_WRITING)
        return SR_FAIL(error,
                       "its writer has not closed it; wait for that, or if it is gone, run 'h5clear -s' on a copy");
    const uint8_t *sizes = head + (head[VERSION_AT] < 2 ? OLD_SIZES_AT : SIZES_AT);
    if (sizes[0] < 2 || sizes[0] > 8 || sizes[1] < 2 || sizes[1] > 8)
        return sr_hdf5_damaged("its addresses have an impossible size", error);
    *file = (sr_hdf5_bytes){file->source, at, sizes[0], sizes[1]};
    return check_root(file, head[VERSION_AT], error);
}

/* Some versions ask for a global heap as for raw data, so only its signature tells. */
static bool check(sr_hdf5_file *file, int kind, sr_file_stretch part, const uint8_t *bytes, sr_error *error) {
    if (part.size < sizeof SR_HDF5_SIGNATURE - 1)
        return true;
    if (!file->bytes.address_size)
        return memcmp(bytes, SR_HDF5_SIGNATURE, sizeof SR_HDF5_SIGNATURE - 1) != 0 ||
               read_superblock(&file->bytes, part.at, error);
    if (memcmp(bytes, "GCOL\1", 5) == 0)
        return sr_hdf5_load_heap(&file->bytes, part.at, &file->heap, error);
    if (kind == H5FD_MEM_LHEAP && memcmp(bytes, "HEAP\0\0\0", 8) == 0)
        return sr_hdf5_check_local_heap(&file->bytes, part.at, error);
    if (kind == H5FD_MEM_BTREE && file->grid && memcmp(bytes, "TREE\1", 5) == 0)
        return sr_hdf5_check_node(&file->bytes, file->grid, part, bytes, error);
    return true;
}

/* The library may ask for more than there is, before it knows a part's size. */
static int read_driven(void *self, int kind, hid_t transfer, uint64_t at, size_t size, void *to) {
    sr_hdf5_file *file = ((driven *)self)->file;
    sr_source *source = file->bytes.source;
    sr_file_stretch part = {at, size};
    (void)transfer;
    if (to == &file->located) {
        file->located = part;
        return 0;
    }
    sr_error error;
    size_t got = 0;
    if (at < source->size && !sr_source_read(source, at, to, size, &got, &error))
        return sr_hdf5_abandon(&error);
    memset((char *)to + got, 0, size - got);
    return check(file, kind, part, to, &error) ? 0 : sr_hdf5_abandon(&error);
}

static int write_nothing(void *self, int kind, hid_t transfer, uint64_t at, size_t size, const void *from) {
    (void)self, (void)kind, (void)transfer, (void)at, (void)size, (void)from;
    return -1;
}

static bool open_file(void *context, sr_error *error) {
    static const H5FD_class_t driver = {.name = "splitred",
                                        .most_address = INT64_MAX,
                                        .close_degree = H5F_CLOSE_WEAK,
                                        .open = open_driven,
                                        .close = close_driven,
                                        .get_eoa = stated_end,
                                        .set_eoa = state_end,
                                        .get_eof = true_end,
                                        .read = read_driven,
                                        .write = write_nothing};
    sr_hdf5_file *file = opening = context;
    file->id = sr_hdf5_open(&driver);
    opening = NULL;
    return file->id >= 0 || sr_hdf5_fail(error);
}

/* Opening a file for each of its arrays would take time in step with their number, each time. */
static sr_hdf5_file *idle_file;

sr_hdf5_file *sr_hdf5_file_new(sr_source *source, sr_error *error) {
    sr_hdf5_file *file = sr_new(1, sizeof *file, error);
    if (file)
        *file = (sr_hdf5_file){.bytes.source = source, .owners = 1};
    return file;
}

static bool close_object(void *id, sr_error *error) {
    (void)error;
    sr_hdf5_close(*(hid_t *)id);
    return true;
}

void sr_hdf5_close_outside(const sr_hdf5_file *file, hid_t *object) {
    sr_error unheeded;
    if (*object > 0)
        sr_hdf5_call(file->bytes.source->name, close_object, object, &unheeded);
    *object = 0;
}

static void close_file(sr_hdf5_file *file) {
    sr_hdf5_close_outside(file, &file->id);
    sr_hdf5_heap_free(&file->heap);
    sr_source_end_read(file->bytes.source, false);
}

static void close_idle_file(void) {
    if (idle_file)
        close_file(idle_file);
    idle_file = NULL;
}

bool sr_hdf5_file_use(sr_hdf5_file *file, sr_error *error) {
    if (file == idle_file)
        idle_file = NULL;
    if (file->id <= 0) {
        sr_source *source = file->bytes.source;
        close_idle_file();
        sr_source_begin_read(source, false, false);
        bool is_there =
            sr_source_is_random(source) ? sr_source_resume(source, error) : sr_source_map(source, error) != NULL;
        if (!is_there || !sr_hdf5_call(source->name, open_file, file, error)) {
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

/* The library has the driver read as many bytes as the index says, straight into the caller's buffer. The driver knows
 * this buffer, and only notes the request. */
bool sr_hdf5_locate(sr_hdf5_file *file, hid_t dataset, const uint64_t *start, sr_file_stretch *chunk,
                    uint32_t *skipped) {
    file->located = (sr_file_stretch){0};
    bool found = sr_h5.H5Dread_chunk(dataset, H5_DEFAULT, start, skipped, &file->located) >= 0;
    *chunk = file->located;
    return found;
}

const void *sr_hdf5_follow(sr_hdf5_file *file, const void *pointer, size_t size, size_t *count, sr_error *error) {
    const uint8_t *fields = pointer;
    const sr_hdf5_heap *heap = &file->heap;
    uint64_t address = sr_little(fields + 4, file->bytes.address_size),
             number = sr_little(fields + 4 + file->bytes.address_size, 4);
    *count = sr_little(fields, 4);
    if (!*count)
        return "";
    if (!sr_hdf5_load_heap(&file->bytes, file->bytes.base + address, &file->heap, error))
        return NULL;
    if (number < heap->objects.count && heap->objects.at[number].size == *count * size)
        return heap->bytes.data + heap->objects.at[number].at;
    sr_hdf5_damaged("a heap lacks what is said to be in it", error);
    return NULL;
}
