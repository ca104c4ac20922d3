/* The records of a zip file whose members are stored. Every member has the earliest date that the format can say. */
#ifndef SR_QUERY_OUTPUT_ZIP_WRITER_H
#define SR_QUERY_OUTPUT_ZIP_WRITER_H

#include "base/string_table.h"
#include "query/output/file.h"

typedef struct {
    const char *name;
    uint64_t offset, size; /* of its local header; of its data */
    uint32_t crc;
} sr_zipped;

/* Starts zeroed. */
typedef struct {
    sr_string_table names;
    sr_bytes directory;
} sr_zip_writer;

/* Appends the local header to `to`. Its length depends on the name alone. */
bool sr_zip_writer_header(const sr_zipped *member, sr_bytes *to, sr_error *error);
/* Refuses a name that is too long or was taken, and else takes it. */
bool sr_zip_writer_claim(sr_zip_writer *self, const char *name, sr_error *error);
/* Lists a member that has been written. */
bool sr_zip_writer_list(sr_zip_writer *self, const sr_zipped *member, sr_error *error);
/* Writes the directory. */
bool sr_zip_writer_finish(sr_zip_writer *self, sr_file *file, sr_error *error);
void sr_zip_writer_free(sr_zip_writer *self);
/* A new string: NAME/HEADING.npy. The last `inner` bytes of the name came from inside an input, so a .. among them is
 * written %2E%2E, and cannot lead out of the folder that the archive is unpacked in. */
char *sr_zip_member_name(const char *name, size_t inner, const char *heading, sr_error *error);

#endif
