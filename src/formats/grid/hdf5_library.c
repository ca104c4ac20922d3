#include "formats/grid/hdf5_library.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "array/chunk_filters.h"
#include "formats/grid/hdf5_work.h"

typedef struct {
    hid_t error_class, major, minor;
    unsigned line;
    const char *function, *file, *description;
} H5E_error2_t;

typedef struct {
    void *(*allocate)(size_t size, int operation, void *context);
    void *(*copy)(void *to, const void *from, size_t size, int operation, void *context);
    void *(*resize)(void *image, size_t size, int operation, void *context);
    int (*release)(void *image, int operation, void *context);
    void *(*copy_context)(void *context);
    int (*free_context)(void *context);
    void *context;
} H5FD_file_image_callbacks_t;

typedef struct {
    int version, number;
    unsigned encodes, decodes;
    const char *name;
    void *can_apply, *set_local;
    size_t (*run)(unsigned flags, size_t count, const unsigned *values, size_t size, size_t *room, void **buffer);
} H5Z_class2_t;

typedef struct {
    unsigned superblock_version;
    uint64_t rest[9];
} H5F_info2_t;

#define OWN_FUNCTIONS(X)                                                                                               \
    X(int, H5Eset_auto2, (hid_t, int (*)(hid_t, void *), void *))                                                      \
    X(int, H5Ewalk2, (hid_t, int, int (*)(unsigned, const H5E_error2_t *, void *), void *))                            \
    X(int, H5Fget_info2, (hid_t, H5F_info2_t *))                                                                       \
    X(hid_t, H5Fopen, (const char *, unsigned, hid_t))                                                                 \
    X(int, H5PLset_loading_state, (unsigned))                                                                          \
    X(hid_t, H5Pcreate, (hid_t))                                                                                       \
    X(int, H5Pset_fapl_core, (hid_t, size_t, unsigned))                                                                \
    X(int, H5Pset_fapl_sec2, (hid_t))                                                                                  \
    X(int, H5Pset_file_image, (hid_t, const void *, size_t))                                                           \
    X(int, H5Pset_file_image_callbacks, (hid_t, H5FD_file_image_callbacks_t *))                                        \
    X(int, H5Zregister, (const H5Z_class2_t *))                                                                        \
    X(void *, H5allocate_memory, (size_t, unsigned))                                                                   \
    X(int, H5dont_atexit, (void))                                                                                      \
    X(int, H5open, (void))

sr_hdf5_functions sr_h5;
static struct {
    OWN_FUNCTIONS(SR_HDF5_MEMBER)
    int (*H5Pset_file_locking)(hid_t, unsigned, unsigned); /* from 1.10.7 on */
} own;

/* The lock guards all of these. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *library;
static char complaint[256];
static size_t filter_room;

static _Thread_local const char *at_work;

const char *sr_hdf5_at_work(void) {
    return at_work;
}

static int keep_innermost(unsigned depth, const H5E_error2_t *entry, void *context) {
    (void)context;
    if (depth == 0)
        snprintf(complaint, sizeof complaint, "%s", entry->description ? entry->description : "");
    return 0;
}

static int note_complaint(hid_t stack, void *context) {
    return own.H5Ewalk2(stack, 0, keep_innermost, context);
}

static bool complains_of_version(void) {
    return strstr(complaint, "bad version number for datatype") || strstr(complaint, "bad version number for layout");
}

/* From superblock 3 on, metadata has checksums, so a version that the library does not know is no damage. */
bool sr_hdf5_was_too_new(hid_t file) {
    H5F_info2_t info;
    bool was = complains_of_version() && own.H5Fget_info2(file, &info) >= 0 && info.superblock_version >= 3;
    *complaint = '\0';
    return was;
}

bool sr_hdf5_fail(sr_error *error) {
    if (complains_of_version())
        return SR_FAIL(error, "the HDF5 data is damaged, or " SR_HDF5_TOO_NEW);
    if (strstr(complaint, "already open for write"))
        return SR_FAIL(error,
                       "its writer has not closed it; wait for that, or if it is gone, run 'h5clear -s' on a copy");
    return SR_FAIL(error, "the HDF5 data is damaged or cut short (%s); fetch or write the file again",
                   *complaint ? complaint : "it contradicts itself");
}

static size_t run_filter(uint32_t number, size_t size, size_t *room, void **buffer) {
    const sr_filter *filter = sr_filter_numbered(number);
    sr_error error;
    sr_filter_job job = {*buffer, size, own.H5allocate_memory(filter_room, true), filter_room, 0};
    bool undone = job.to && (!filter->prepare || filter->prepare(&error)) && !filter->undo(&job);
    sr_h5.H5free_memory(undone ? *buffer : job.to);
    if (!undone)
        return 0;
    *buffer = job.to;
    *room = job.room;
    return job.size;
}

enum { LZF = 32000, BLOSC = 32001, ZSTD = 32015 };

static size_t run_lzf(unsigned flags, size_t count, const unsigned *values, size_t size, size_t *room, void **buffer) {
    (void)flags, (void)count, (void)values;
    return run_filter(LZF, size, room, buffer);
}

static size_t run_blosc(unsigned flags, size_t count, const unsigned *values, size_t size, size_t *room,
                        void **buffer) {
    (void)flags, (void)count, (void)values;
    return run_filter(BLOSC, size, room, buffer);
}

static size_t run_zstd(unsigned flags, size_t count, const unsigned *values, size_t size, size_t *room, void **buffer) {
    (void)flags, (void)count, (void)values;
    return run_filter(ZSTD, size, room, buffer);
}

void sr_hdf5_set_filter_room(size_t room) {
    filter_room = room;
}

/* A function that has had several forms has a number after its name. Either form of H5Literate will do. */
static bool find_function(void *found, const char *name, void *function, sr_error *error) {
    void *address = dlsym(found, name);
    char numbered[64];
    for (int form = 1; !address && form <= (strcmp(name, "H5Literate") == 0 ? 2 : 1); form++) {
        snprintf(numbered, sizeof numbered, "%s%d", name, form);
        address = dlsym(found, numbered);
    }
    memcpy(function, &address, sizeof address);
    return address || SR_FAIL(error, "this libhdf5 has no %s; install the package libhdf5-dev, 1.10.5 or later", name);
}

static void *find_library(void) {
    static const char *const names[] = {"libhdf5_serial.so.103", "libhdf5_serial.so.310", "libhdf5_serial.so.320",
                                        "libhdf5.so.310",        "libhdf5.so.320",        "libhdf5.so.200",
                                        "libhdf5.so.103",        "libhdf5_serial.so",     "libhdf5.so"};
    const char *chosen = secure_getenv("SPLITRED_LIBHDF5");
    if (chosen && *chosen)
        return dlopen(chosen, RTLD_LAZY | RTLD_LOCAL);
    void *found = NULL;
    for (size_t i = 0; !found && i < sizeof names / sizeof *names; i++)
        found = dlopen(names[i], RTLD_LAZY | RTLD_LOCAL);
    return found;
}

#define SHARED_ENTRY(result, name, parameters) {#name, &sr_h5.name},
#define OWN_ENTRY(result, name, parameters) {#name, &own.name},

static bool load(sr_error *error) {
    static const struct {
        const char *name;
        void *function;
    } entries[] = {SR_HDF5_FUNCTIONS(SHARED_ENTRY) OWN_FUNCTIONS(OWN_ENTRY)};
    static const H5Z_class2_t filters[] = {{1, LZF, 0, 1, "LZF", .run = run_lzf},
                                           {1, BLOSC, 0, 1, "blosc", .run = run_blosc},
                                           {1, ZSTD, 0, 1, "zstd", .run = run_zstd}};
    void *found = find_library();
    if (!found)
        return SR_FAIL(error, "HDF5 and NetCDF-4 need libhdf5; install the package libhdf5-dev, or set "
                              "SPLITRED_LIBHDF5 to the library's path");
    for (size_t i = 0; i < sizeof entries / sizeof *entries; i++)
        if (!find_function(found, entries[i].name, entries[i].function, error))
            return false;
    *(void **)&own.H5Pset_file_locking = dlsym(found, "H5Pset_file_locking");
    own.H5dont_atexit();
    if (own.H5open() < 0 || own.H5PLset_loading_state(0) < 0)
        return SR_FAIL(error, "libhdf5 cannot be started");
    for (size_t i = 0; i < sizeof filters / sizeof *filters; i++)
        own.H5Zregister(&filters[i]);
    library = found;
    return true;
}

/* A thread-safe build of the library has an error stack for each thread. */
bool sr_hdf5_call(const char *title, bool (*work)(void *context, sr_error *error), void *context, sr_error *error) {
    static _Thread_local bool listens;
    pthread_mutex_lock(&lock);
    bool done = library || load(error);
    if (done && !listens)
        listens = own.H5Eset_auto2(H5_DEFAULT, note_complaint, NULL) >= 0;
    *complaint = '\0';
    at_work = title;
    done = done && work(context, error);
    at_work = NULL;
    pthread_mutex_unlock(&lock);
    return done;
}

hid_t sr_hdf5_type(const char *symbol) {
    const hid_t *identifier = dlsym(library, symbol);
    return identifier ? *identifier : -1;
}

void sr_hdf5_close(hid_t object) {
    if (object > 0)
        sr_h5.H5Idec_ref(object);
}

/* These lend the library an image in place of the copies that it would make. */
static void *lend(size_t size, int operation, void *image) {
    (void)size, (void)operation;
    return image;
}

static void *copy_nothing(void *to, const void *from, size_t size, int operation, void *image) {
    (void)from, (void)size, (void)operation, (void)image;
    return to;
}

static int release_nothing(void *memory, int operation, void *image) {
    (void)memory, (void)operation, (void)image;
    return 0;
}

static void *share_context(void *image) {
    return image;
}

static int free_nothing(void *image) {
    (void)image;
    return 0;
}

static bool use_image(hid_t access, const void *image, size_t size) {
    H5FD_file_image_callbacks_t callbacks = {lend,          copy_nothing, NULL,         release_nothing,
                                             share_context, free_nothing, (void *)image};
    return own.H5Pset_fapl_core(access, 4096, false) >= 0 && own.H5Pset_file_image_callbacks(access, &callbacks) >= 0 &&
           own.H5Pset_file_image(access, image, size) >= 0;
}

/* An image needs a name of its own that no file has. Locks fail on some file systems, and reading needs none. */
hid_t sr_hdf5_open(const char *path, const void *image, size_t size) {
    char name[64];
    snprintf(name, sizeof name, "/dev/null/%p", image);
    hid_t access = own.H5Pcreate(sr_hdf5_type("H5P_CLS_FILE_ACCESS_ID_g"));
    if (own.H5Pset_file_locking)
        own.H5Pset_file_locking(access, false, true);
    bool is_ready = image ? use_image(access, image, size) : own.H5Pset_fapl_sec2(access) >= 0;
    hid_t file = is_ready ? own.H5Fopen(image ? name : path, 0, access) : -1;
    sr_hdf5_close(access);
    return file;
}
