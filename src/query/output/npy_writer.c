#include "query/output/npy_writer.h"

#include <inttypes.h>
#include <stdio.h>
#include <zlib.h>

#include "base/common.h"
#include "data/codec/codec.h"

enum { PREAMBLE = 10, ALIGNMENT = 64, LENGTH_DIGITS = 20, LATE_AXES = 2 };

typedef struct {
    size_t size;
    char text[256 + (LENGTH_DIGITS + 2) * SR_MOST_AXES];
} npy_header;

/* The padding leaves room for any lengths of the axes that may be known late, so the size does not depend on those. */
static npy_header spell_header(const sr_member *self) {
    npy_header header = {0, "\x93NUMPY\x01"};
    const sr_shape *shape = &self->shape;
    char *to = header.text + PREAMBLE;
    size_t spare = 0;
    to = stpcpy(stpcpy(stpcpy(to, "{'descr': '<"), self->code), "', 'fortran_order': False, 'shape': (");
    for (int axis = 0; axis < shape->rank; axis++) {
        int digits = snprintf(to, LENGTH_DIGITS + 1, "%" PRIu64, shape->length[axis]);
        spare += axis < LATE_AXES ? (size_t)(LENGTH_DIGITS - digits) : 0;
        to = stpcpy(to + digits, axis + 1 < shape->rank ? ", " : axis == 0 ? "," : "");
    }
    to = stpcpy(to, "), }");
    size_t used = (size_t)(to - header.text);
    header.size = sr_round_up(used + spare + 1, ALIGNMENT);
    memset(to, ' ', header.size - used);
    header.text[header.size - 1] = '\n';
    header.text[PREAMBLE - 2] = (char)((header.size - PREAMBLE) & 0xff);
    header.text[PREAMBLE - 1] = (char)((header.size - PREAMBLE) >> 8);
    return header;
}

static sr_zipped describe(const sr_member *self, const npy_header *header) {
    uLong crc = crc32_z(0, (const Bytef *)header->text, header->size);
    return (sr_zipped){self->name, self->offset, header->size + self->size,
                       (uint32_t)crc32_combine(crc, self->crc, (z_off_t)self->size)};
}

static bool write_headers(sr_member *self, bool again, sr_error *error) {
    npy_header header = spell_header(self);
    sr_bytes bytes = {0};
    self->offset = again ? self->offset : sr_file_size(self->file);
    sr_zipped zipped = describe(self, &header);
    bool written = (!self->zip || sr_zip_writer_header(&zipped, &bytes, error)) &&
                   sr_bytes_append(&bytes, header.text, header.size, error) &&
                   (again ? sr_file_patch(self->file, self->offset, bytes.data, bytes.size, error)
                          : sr_file_write(self->file, bytes.data, bytes.size, error));
    sr_bytes_free(&bytes);
    return written;
}

bool sr_member_start(sr_member *self, bool is_next, sr_error *error) {
    bool late = self->zip || (self->has_header && sr_shape_unknown_axis(&self->shape) >= 0);
    if (self->zip && !sr_zip_writer_claim(self->zip, self->name, error))
        return SR_FAIL_IN(error, "%s", sr_file_name(self->file));
    self->in_place = is_next && (!late || sr_file_can_patch(self->file));
    self->needs_patch = self->in_place && late;
    return !self->in_place || !self->has_header || write_headers(self, false, error);
}

bool sr_member_write(sr_member *self, const void *data, size_t size, sr_error *error) {
    self->size += size;
    if (self->zip && size)
        self->crc = sr_crc32(self->crc, data, size);
    return self->in_place ? sr_file_write(self->file, data, size, error)
                          : sr_spool_write(&self->spool, data, size, error);
}

static bool write_to_file(void *file, const void *data, size_t size, sr_error *error) {
    return sr_file_write(file, data, size, error);
}

static bool write_spooled(sr_member *self, sr_error *error) {
    return write_headers(self, false, error) && sr_spool_pour(&self->spool, write_to_file, self->file, error);
}

bool sr_member_end(sr_member *self, sr_error *error) {
    if (self->in_place ? self->needs_patch && !write_headers(self, true, error) : !write_spooled(self, error))
        return false;
    if (!self->zip)
        return true;
    npy_header header = spell_header(self);
    sr_zipped zipped = describe(self, &header);
    return sr_zip_writer_list(self->zip, &zipped, error);
}

void sr_member_free(sr_member *self) {
    free(self->name);
    sr_spool_free(&self->spool);
    *self = (sr_member){0};
}
