#include "data/formats/grid/hdf5_library.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "data/array/chunk_filters.h"
#include "data/formats/grid/hdf5_work.h"

typedef struct {
    hid_t error_class, major, minor;
    unsigned line;
    const char *function, *file, *description;
} H5E_error2_t;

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

typedef int H5T_conv_t(hid_t from, hid_t to, void *state, size_t count, size_t stride, size_t background_stride,
                       void *items, void *background, hid_t transfer);

#define OWN_FUNCTIONS(X)                                                                                               \
    X(int, H5Eset_auto2, (hid_t, int (*)(hid_t, void *), void *))                                                      \
    X(int, H5Ewalk2, (hid_t, int, int (*)(unsigned, const H5E_error2_t *, void *), void *))                            \
    X(hid_t, H5FDregister, (const void *))                                                                             \
    X(int, H5Fget_info2, (hid_t, H5F_info2_t *))                                                                       \
    X(hid_t, H5Fopen, (const char *, unsigned, hid_t))                                                                 \
    X(int, H5PLset_loading_state, (unsigned))                                                                          \
    X(hid_t, H5Pcreate, (hid_t))                                                                                       \
    X(int, H5Pset_driver, (hid_t, hid_t, const void *))                                                                \
    X(int, H5Tregister, (int, const char *, hid_t, hid_t, H5T_conv_t *))                                               \
    X(hid_t, H5Tvlen_create, (hid_t))                                                                                  \
    X(int, H5Zregister, (const H5Z_class2_t *))                                                                        \
    X(void *, H5allocate_memory, (size_t, unsigned))                                                                   \
    X(int, H5open, (void))

sr_hdf5_functions sr_h5;
static struct { OWN_FUNCTIONS(SR_HDF5_MEMBER) } own;

/* The lock guards all of these. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *library;
static unsigned version; /* 110 for 1.10 */
static char complaint[256];
static sr_error abandoned;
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
    return sr_hdf5_damaged(*complaint ? complaint : "it contradicts itself", error);
}

int sr_hdf5_abandon(const sr_error *error) {
    abandoned = *error;
    return -1;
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

/* 0 if `found` is NULL, or no libhdf5. Asking starts the library, which must not stop itself at exit. */
static unsigned version_of(void *found) {
    int (*get)(unsigned *major, unsigned *minor, unsigned *release);
    int (*dont_atexit)(void);
    unsigned major, minor, release;
    if (!found || !(*(void **)&get = dlsym(found, "H5get_libversion")) ||
        !(*(void **)&dont_atexit = dlsym(found, "H5dont_atexit")))
        return 0;
    dont_atexit();
    return get(&major, &minor, &release) >= 0 ? 100 * major + minor : 0;
}

/* The newest reads the most files. A name with no number may be of any version. */
static void *find_library(void) {
    static const char *const names[] = {"libhdf5.so.320",        "libhdf5_serial.so.320", "libhdf5.so.310",
                                        "libhdf5_serial.so.310", "libhdf5.so.200",        "libhdf5.so.103",
                                        "libhdf5_serial.so.103", "libhdf5_serial.so"};
    const char *chosen = secure_getenv("SPLITRED_LIBHDF5");
    if (chosen && *chosen)
        return dlopen(chosen, RTLD_LAZY | RTLD_LOCAL);
    void *found = NULL, *unnumbered = dlopen("libhdf5.so", RTLD_LAZY | RTLD_LOCAL);
    for (size_t i = 0; !found && i < sizeof names / sizeof *names; i++)
        found = dlopen(names[i], RTLD_LAZY | RTLD_LOCAL);
    return unnumbered && version_of(unnumbered) > version_of(found) ? unnumbered : found;
}

static int convert_nothing(hid_t from, hid_t to, void *state, size_t count, size_t stride, size_t background_stride,
                           void *items, void *background, hid_t transfer) {
    (void)from, (void)to, (void)state, (void)count, (void)stride, (void)background_stride;
    (void)items, (void)background, (void)transfer;
    return 0;
}

/* Items of variable length can then be read as opaque ones, which gives their pointers as the file has them. */
static bool allow_pointers(void) {
    enum { FOR_WHOLE_CLASSES = 1 };
    hid_t from = own.H5Tvlen_create(sr_hdf5_type("H5T_STD_U8LE_g")), to = sr_h5.H5Tcreate(H5T_OPAQUE, 1);
    bool allowed = own.H5Tregister(FOR_WHOLE_CLASSES, "pointers", from, to, convert_nothing) >= 0;
    sr_hdf5_close(from);
    sr_hdf5_close(to);
    return allowed;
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
    library = found;
    version = version_of(found);
    if (own.H5open() < 0 || own.H5PLset_loading_state(0) < 0 || !allow_pointers()) {
        library = NULL;
        return SR_FAIL(error, "libhdf5 cannot be started");
    }
    for (size_t i = 0; i < sizeof filters / sizeof *filters; i++)
        own.H5Zregister(&filters[i]);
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
    abandoned.status = SR_OK;
    done = done && work(context, error);
    if (abandoned.status) {
        *error = abandoned;
        done = false;
    }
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

static hid_t register_driver(const H5FD_class_t *driver) {
    enum { FIRST_WITH_VERSION = 113, NUMBER_FOR_PRIVATE_USE = 500 };
    const struct {
        unsigned version, number;
        H5FD_class_t rest;
    } newer = {1, NUMBER_FOR_PRIVATE_USE, *driver};
    return own.H5FDregister(version >= FIRST_WITH_VERSION ? (const void *)&newer : driver);
}

/* The library wants a name, and is given one that no file has. */
hid_t sr_hdf5_open(const H5FD_class_t *driver) {
    static hid_t registered;
    if (registered <= 0)
        registered = register_driver(driver);
    hid_t access = own.H5Pcreate(sr_hdf5_type("H5P_CLS_FILE_ACCESS_ID_g"));
    hid_t file = own.H5Pset_driver(access, registered, NULL) >= 0 ? own.H5Fopen("/dev/null/input", 0, access) : -1;
    sr_hdf5_close(access);
    return file;
}
