/* The directory of a zip archive, checked against the headers of its members. */
#ifndef SR_DATA_FORMATS_ZIP_H
#define SR_DATA_FORMATS_ZIP_H

#include "data/io/source.h"

typedef struct {
    const char *name;
    uint64_t start, packed_size, size; /* `start` is that of its data */
    uint32_t crc;
    bool is_deflated;
} sr_zip_member;

typedef bool sr_zip_visitor(void *context, const sr_zip_member *member, sr_error *error);

bool sr_is_zip(const uint8_t *head, size_t size);
/* Shows the members' names to `see` until it gives false. Both spool an archive that is not random. */
bool sr_zip_names(sr_source *archive, bool (*see)(void *context, const char *name), void *context, sr_error *error);
/* Visits the members, in the order of the directory. */
bool sr_zip_walk(sr_source *archive, sr_zip_visitor *visit, void *context, sr_error *error);

#endif
