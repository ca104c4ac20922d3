/* libhdf5, loaded when a file needs it. Only what has kept its form from 1.10 to 2.0 is declared, so that one binary
 * works with whichever is installed. */
#ifndef SR_DATA_FORMATS_GRID_HDF5_LIBRARY_H
#define SR_DATA_FORMATS_GRID_HDF5_LIBRARY_H

#include "base/common.h"
#include "base/error.h"

typedef int64_t hid_t; /* negative after a failure */

enum { H5_DEFAULT = 0, H5I_GROUP = 2, H5I_DATASET = 5, H5S_NULL = 2 };
enum { H5L_TYPE_HARD, H5L_TYPE_SOFT };
enum { H5D_COMPACT, H5D_CONTIGUOUS, H5D_CHUNKED };
enum { H5T_ORDER_LE, H5T_ORDER_BE };
enum { H5T_STR_SPACEPAD = 2, H5F_CLOSE_WEAK = 1, H5FD_MEM_BTREE = 2, H5FD_MEM_LHEAP = 5 };
enum {
    H5T_INTEGER,
    H5T_FLOAT,
    H5T_TIME,
    H5T_STRING,
    H5T_BITFIELD,
    H5T_OPAQUE,
    H5T_COMPOUND,
    H5T_REFERENCE,
    H5T_ENUM,
    H5T_VLEN,
    H5T_ARRAY
};
enum { H5Z_FILTER_SHUFFLE = 2, H5Z_FILTER_SZIP = 4, H5Z_FILTER_NBIT, H5Z_FILTER_SCALEOFFSET };

/* From 1.12 on, a token that starts with the address stands in its place. */
typedef struct {
    int type, order_is_valid;
    int64_t order;
    int character_set;
    uint64_t address;
} H5L_info_t;
typedef int H5L_iterate_t(hid_t group, const char *name, const H5L_info_t *link, void *context);

/* A driver, less the version that comes first from 1.14 on. Members that stay zero have no names here. */
typedef struct {
    const char *name;
    uint64_t most_address;
    int close_degree;
    void *settings[11];
    void *(*open)(const char *name, unsigned flags, hid_t access, uint64_t most_address);
    int (*close)(void *file);
    void *queries[5];
    uint64_t (*get_eoa)(const void *file, int kind);
    int (*set_eoa)(void *file, int kind, uint64_t end);
    uint64_t (*get_eof)(const void *file, int kind);
    void *get_handle;
    int (*read)(void *file, int kind, hid_t transfer, uint64_t at, size_t size, void *to);
    int (*write)(void *file, int kind, hid_t transfer, uint64_t at, size_t size, const void *from);
    void *rest[32];
} H5FD_class_t;

/* Each is X(result, name, parameters). */
#define SR_HDF5_FUNCTIONS(X)                                                                                           \
    X(int, H5Aexists, (hid_t, const char *))                                                                           \
    X(hid_t, H5Aget_space, (hid_t))                                                                                    \
    X(hid_t, H5Aget_type, (hid_t))                                                                                     \
    X(hid_t, H5Aopen, (hid_t, const char *, hid_t))                                                                    \
    X(int, H5Aread, (hid_t, hid_t, void *))                                                                            \
    X(hid_t, H5Dget_create_plist, (hid_t))                                                                             \
    X(int, H5Dget_num_chunks, (hid_t, hid_t, uint64_t *))                                                              \
    X(uint64_t, H5Dget_offset, (hid_t))                                                                                \
    X(hid_t, H5Dget_space, (hid_t))                                                                                    \
    X(uint64_t, H5Dget_storage_size, (hid_t))                                                                          \
    X(hid_t, H5Dget_type, (hid_t))                                                                                     \
    X(int, H5Dread, (hid_t, hid_t, hid_t, hid_t, hid_t, void *))                                                       \
    X(int, H5Dread_chunk, (hid_t, hid_t, const uint64_t *, uint32_t *, void *))                                        \
    X(int, H5Idec_ref, (hid_t))                                                                                        \
    X(int, H5Iget_type, (hid_t))                                                                                       \
    X(int, H5Lget_val, (hid_t, const char *, void *, size_t, hid_t))                                                   \
    X(int, H5Literate, (hid_t, int, int, uint64_t *, H5L_iterate_t *, void *))                                         \
    X(hid_t, H5Oopen, (hid_t, const char *, hid_t))                                                                    \
    X(int, H5Pfill_value_defined, (hid_t, int *))                                                                      \
    X(int, H5Pget_chunk, (hid_t, int, uint64_t *))                                                                     \
    X(int, H5Pget_chunk_opts, (hid_t, unsigned *))                                                                     \
    X(int, H5Pget_external_count, (hid_t))                                                                             \
    X(int, H5Pget_fill_value, (hid_t, hid_t, void *))                                                                  \
    X(int, H5Pget_filter2, (hid_t, unsigned, unsigned *, size_t *, unsigned *, size_t, char *, unsigned *))            \
    X(int, H5Pget_layout, (hid_t))                                                                                     \
    X(int, H5Pget_nfilters, (hid_t))                                                                                   \
    X(hid_t, H5Screate_simple, (int, const uint64_t *, const uint64_t *))                                              \
    X(int, H5Sget_simple_extent_dims, (hid_t, uint64_t *, uint64_t *))                                                 \
    X(int, H5Sget_simple_extent_ndims, (hid_t))                                                                        \
    X(int64_t, H5Sget_simple_extent_npoints, (hid_t))                                                                  \
    X(int, H5Sget_simple_extent_type, (hid_t))                                                                         \
    X(int, H5Sselect_hyperslab, (hid_t, int, const uint64_t *, const uint64_t *, const uint64_t *, const uint64_t *))  \
    X(hid_t, H5Tcopy, (hid_t))                                                                                         \
    X(hid_t, H5Tcreate, (int, size_t))                                                                                 \
    X(int, H5Tget_array_dims2, (hid_t, uint64_t *))                                                                    \
    X(int, H5Tget_array_ndims, (hid_t))                                                                                \
    X(int, H5Tget_class, (hid_t))                                                                                      \
    X(size_t, H5Tget_ebias, (hid_t))                                                                                   \
    X(int, H5Tget_fields, (hid_t, size_t *, size_t *, size_t *, size_t *, size_t *))                                   \
    X(char *, H5Tget_member_name, (hid_t, unsigned))                                                                   \
    X(size_t, H5Tget_member_offset, (hid_t, unsigned))                                                                 \
    X(hid_t, H5Tget_member_type, (hid_t, unsigned))                                                                    \
    X(int, H5Tget_member_value, (hid_t, unsigned, void *))                                                             \
    X(int, H5Tget_nmembers, (hid_t))                                                                                   \
    X(int, H5Tget_offset, (hid_t))                                                                                     \
    X(int, H5Tget_order, (hid_t))                                                                                      \
    X(size_t, H5Tget_precision, (hid_t))                                                                               \
    X(int, H5Tget_sign, (hid_t))                                                                                       \
    X(size_t, H5Tget_size, (hid_t))                                                                                    \
    X(int, H5Tget_strpad, (hid_t))                                                                                     \
    X(hid_t, H5Tget_super, (hid_t))                                                                                    \
    X(int, H5Tinsert, (hid_t, const char *, size_t, hid_t))                                                            \
    X(int, H5Tis_variable_str, (hid_t))                                                                                \
    X(int, H5Zfilter_avail, (int))                                                                                     \
    X(int, H5free_memory, (void *))

/* NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a member */
#define SR_HDF5_MEMBER(result, name, parameters) result(*name) parameters;
typedef struct {
    SR_HDF5_FUNCTIONS(SR_HDF5_MEMBER)
} sr_hdf5_functions;

/* It is always false. */
static inline bool sr_hdf5_damaged(const char *how, sr_error *error) {
    return SR_FAIL(error, "the HDF5 data is damaged or cut short (%s); fetch or write the file again", how);
}

/* All that follows sr_hdf5_call is for use inside it. */
extern sr_hdf5_functions sr_h5;

/* Loads the library if need be, and does `work` under the one lock, for the file or array called `title`. */
bool sr_hdf5_call(const char *title, bool (*work)(void *context, sr_error *error), void *context, sr_error *error);
/* Sets the error from what the library last complained of. It is always false. */
bool sr_hdf5_fail(sr_error *error);
/* For a driver: the call fails with this error, whatever the library makes of the -1 that this gives. */
int sr_hdf5_abandon(const sr_error *error);
/* Whether that was a sound object of `file`, in a form that came after this library. */
bool sr_hdf5_was_too_new(hid_t file);
#define SR_HDF5_TOO_NEW "it needs a newer libhdf5; set SPLITRED_LIBHDF5 to the path of one"

/* Opens the file that the driver gives. There is only one driver. */
hid_t sr_hdf5_open(const H5FD_class_t *driver);
/* Of any kind of object; a failed one is passed over. */
void sr_hdf5_close(hid_t object);
/* A predefined type, such as "H5T_IEEE_F32LE_g". */
hid_t sr_hdf5_type(const char *symbol);
/* The room for a chunk that the library hands to one of the filters in data/array/chunk_filters.h. */
void sr_hdf5_set_filter_room(size_t room);

#endif
