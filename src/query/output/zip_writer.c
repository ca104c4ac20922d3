#include "query/output/zip_writer.h"

#include "base/common.h"
#include "query/output/escape.h"

enum { ZIP64_VERSION = 45, ON_UNIX = 3 << 8, UTF8_NAME = 1 << 11, JANUARY_1_1980 = 1 << 5 | 1, ZIP64_FIELD = 1 };

/* No record is longer, apart from a name. */
enum { RECORD_BYTES = 128 };

static uint8_t *put(uint8_t *to, uint64_t value, int bytes) {
    for (int i = 0; i < bytes; i++)
        *to++ = (uint8_t)(value >> 8 * i);
    return to;
}

static uint8_t *put_signature(uint8_t *to, int first, int second) {
    return put(to, (uint64_t)('P' | 'K' << 8 | first << 16 | second << 24), 4);
}

static bool is_utf8(const char *text) {
    for (const char *end = text + strlen(text); text < end;) {
        const char *start = text;
        if (sr_next_character(&text, end) >= 0x80 && text == start + 1)
            return false;
    }
    return true;
}

/* The fields that a local header and the directory share. With an `extra` field, the sizes are in that. */
static uint8_t *put_description(uint8_t *to, const sr_zipped *member, uint64_t extra) {
    to = put(to, ZIP64_VERSION, 2);
    to = put(to, is_utf8(member->name) ? UTF8_NAME : 0, 2);
    to = put(to, 0, 4); /* stored, at midnight */
    to = put(to, JANUARY_1_1980, 2);
    to = put(to, member->crc, 4);
    to = put(to, extra ? UINT32_MAX : member->size, 4);
    to = put(to, extra ? UINT32_MAX : member->size, 4);
    to = put(to, strlen(member->name), 2);
    return put(to, extra, 2);
}

static uint8_t *put_name_and_extra(uint8_t *to, const sr_zipped *member, uint64_t extra) {
    const uint64_t values[] = {member->size, member->size, member->offset};
    to = mempcpy(to, member->name, strlen(member->name));
    if (!extra)
        return to;
    to = put(put(to, ZIP64_FIELD, 2), extra - 4, 2);
    for (uint64_t i = 0; i < sr_min(3, extra / 8); i++)
        to = put(to, values[i], 8);
    return to;
}

static uint8_t *room_for(sr_bytes *bytes, const sr_zipped *member, sr_error *error) {
    return sr_bytes_reserve(bytes, bytes->size + RECORD_BYTES + strlen(member->name), error)
               ? (uint8_t *)bytes->data + bytes->size
               : NULL;
}

/* It is written before the size is known, so it always has the 64-bit sizes, as NumPy's has. */
bool sr_zip_writer_header(const sr_zipped *member, sr_bytes *to, sr_error *error) {
    enum { EXTRA = 4 + 2 * 8 };
    uint8_t *next = room_for(to, member, error);
    if (!next)
        return false;
    next = put_description(put_signature(next, 3, 4), member, EXTRA);
    to->size = (size_t)(put_name_and_extra(next, member, EXTRA) - (uint8_t *)to->data);
    return true;
}

bool sr_zip_writer_claim(sr_zip_writer *self, const char *name, sr_error *error) {
    uint32_t taken = self->names.count, number;
    if (strlen(name) > UINT16_MAX)
        return SR_FAIL(error, "the name %.40s... is past the 65535 bytes that a member may have; use --no-name", name);
    return sr_string_table_intern(&self->names, name, strlen(name), &number, error) &&
           (number == taken ||
            SR_FAIL(error, "two results would be the member %s; name each array once, or use --no-name", name));
}

bool sr_zip_writer_list(sr_zip_writer *self, const sr_zipped *member, sr_error *error) {
    uint64_t extra = sr_max(member->size, member->offset) >= UINT32_MAX ? 4 + 3 * 8 : 0;
    uint8_t *next = room_for(&self->directory, member, error);
    if (!next)
        return false;
    next = put(put_signature(next, 1, 2), ON_UNIX | ZIP64_VERSION, 2);
    next = put_description(next, member, extra);
    next = put(next, 0, 6); /* no comment, disk 0, binary */
    next = put(next, (uint64_t)0100644 << 16, 4);
    next = put(next, extra ? UINT32_MAX : member->offset, 4);
    self->directory.size = (size_t)(put_name_and_extra(next, member, extra) - (uint8_t *)self->directory.data);
    return true;
}

static uint8_t *put_zip64_end(uint8_t *to, uint64_t count, uint64_t size, uint64_t offset) {
    to = put(put_signature(to, 6, 6), 44, 8); /* the bytes that follow in this record */
    to = put(put(to, ON_UNIX | ZIP64_VERSION, 2), ZIP64_VERSION, 2);
    to = put(to, 0, 8); /* disk 0, twice */
    to = put(put(to, count, 8), count, 8);
    to = put(put(to, size, 8), offset, 8);
    to = put(put_signature(to, 6, 7), 0, 4);
    return put(put(to, offset + size, 8), 1, 4);
}

bool sr_zip_writer_finish(sr_zip_writer *self, sr_file *file, sr_error *error) {
    uint64_t count = self->names.count, size = self->directory.size, offset = sr_file_size(file);
    uint8_t end[RECORD_BYTES], *next = end;
    if (count >= UINT16_MAX || sr_max(size, offset) >= UINT32_MAX)
        next = put_zip64_end(next, count, size, offset);
    next = put(put_signature(next, 5, 6), 0, 4);
    next = put(put(next, sr_min(count, UINT16_MAX), 2), sr_min(count, UINT16_MAX), 2);
    next = put(put(next, sr_min(size, UINT32_MAX), 4), sr_min(offset, UINT32_MAX), 4);
    next = put(next, 0, 2); /* no comment */
    return sr_file_write(file, self->directory.data, size, error) &&
           sr_file_write(file, end, (size_t)(next - end), error);
}

void sr_zip_writer_free(sr_zip_writer *self) {
    sr_string_table_free(&self->names);
    sr_bytes_free(&self->directory);
}

char *sr_zip_member_name(const char *name, size_t inner, const char *heading, sr_error *error) {
    size_t length = strlen(name);
    const char *first = name + length - sr_min(inner, length);
    char *member = sr_new(3 * length + strlen(heading) + sizeof "/.npy", 1, error), *to = member;
    if (!member)
        return NULL;
    for (const char *at = name; *at;)
        if ((at == first || (at > first && at[-1] == '/')) && strncmp(at, "..", 2) == 0 && (!at[2] || at[2] == '/')) {
            to = stpcpy(to, "%2E%2E");
            at += 2;
        } else {
            *to++ = *at++;
        }
    stpcpy(stpcpy(stpcpy(to, "/"), heading), ".npy");
    return member;
}
