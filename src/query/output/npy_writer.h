/* One array of a binary output: all of a raw or .npy file, or a member of an .npz file. Its headers come first but
 * depend on its data, so it is written in place if they are known or can be patched, and is spooled if not. The bytes
 * are the same either way. */
#ifndef SR_QUERY_OUTPUT_NPY_WRITER_H
#define SR_QUERY_OUTPUT_NPY_WRITER_H

#include "core/types/shape.h"
#include "data/io/spool.h"
#include "query/output/zip_writer.h"

/* Starts zeroed but for the first group of fields. */
typedef struct {
    sr_file *file;
    bool has_header;
    sr_zip_writer *zip; /* NULL unless it is in an .npz file */
    char *name;         /* in that file; owned */
    char code[24];      /* NumPy's for its type, such as "f8" */
    sr_shape shape;     /* the first two lengths may be SR_UNKNOWN until the end */

    bool in_place, needs_patch;
    uint64_t offset, size;
    uint32_t crc;
    sr_spool spool;
} sr_member;

/* `is_next` says that nothing else will be written to the file before this member ends. */
bool sr_member_start(sr_member *self, bool is_next, sr_error *error);
bool sr_member_write(sr_member *self, const void *data, size_t size, sr_error *error);
bool sr_member_end(sr_member *self, sr_error *error);
/* Leaves it zeroed. */
void sr_member_free(sr_member *self);

#endif
