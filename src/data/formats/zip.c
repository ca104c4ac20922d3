/* The offsets of fields are those of PKWARE's APPNOTE, section 4.3. */
#include "data/formats/zip.h"

#include <ctype.h>

#include "base/common.h"
#include "data/codec/codec.h"
#include "data/formats/header_tokens.h"

enum {
    LOCAL_BYTES = 30,
    ENTRY_BYTES = 46,
    END_BYTES = 22,
    LOCATOR_BYTES = 20,
    END64_BYTES = 56,
    MOST_COMMENT = 0xffff
};
enum { ENCRYPTED = 1, SIZES_FOLLOW = 8, STORED = 0, DEFLATED = 8 };

typedef struct {
    sr_source *archive;
    sr_error *error;
    uint64_t count, start, next, end; /* of the directory */
    uint64_t first;                   /* the place of the first member so far */
    uint64_t claimed;                 /* by the members so far; if that is more than there is, some overlap */
    sr_bytes record, name;
} walker;

static bool damaged(const walker *self, const char *what) {
    return SR_FAIL(self->error, "%s: %s; the zip archive is cut short or damaged, so fetch or write it again",
                   self->archive->name, what);
}

/* Only the last has a directory at the end, so reading that would leave the others out. */
static bool several(const walker *self) {
    return SR_FAIL(
        self->error,
        "%s: these are several zips end to end, as in a .distcp file; of a distributed checkpoint, name the folder",
        self->archive->name);
}

/* The record is good until the next. It must lie before `limit`. */
static const uint8_t *fetch(walker *self, uint64_t offset, size_t size, uint64_t limit) {
    size_t got;
    if (offset > limit || size > limit - offset) {
        damaged(self, "a record lies out of bounds");
        return NULL;
    }
    bool read = sr_bytes_reserve(&self->record, size, self->error) &&
                sr_source_read(self->archive, offset, self->record.data, size, &got, self->error);
    return read ? (const uint8_t *)self->record.data : NULL;
}

/* A field of the old end record must agree with zip64's, unless it is all ones. */
static bool widen(uint64_t *narrow, uint64_t all_ones, uint64_t wide) {
    bool agrees = *narrow == all_ones || *narrow == wide;
    *narrow = wide;
    return agrees;
}

static bool read_zip64_end(walker *self, uint64_t *size) {
    if (self->end < LOCATOR_BYTES)
        return true;
    const uint8_t *record = fetch(self, self->end - LOCATOR_BYTES, LOCATOR_BYTES, self->end);
    if (!record || memcmp(record, "PK\6\7", 4) != 0)
        return record != NULL;
    uint64_t place = sr_little(record + 8, 8), locator = self->end - LOCATOR_BYTES;
    if (!(record = fetch(self, place, END64_BYTES, locator)))
        return false;
    self->end = place;
    return (memcmp(record, "PK\6\6", 4) == 0 && sr_little(record + 4, 8) == locator - place - 12 &&
            widen(&self->count, 0xffff, sr_little(record + 32, 8)) &&
            widen(size, 0xffffffff, sr_little(record + 40, 8)) &&
            widen(&self->start, 0xffffffff, sr_little(record + 48, 8))) ||
           damaged(self, "the zip64 end record is wrong");
}

/* The last end record before `limit`, which is good until the next fetch; or NULL. */
static bool find_end(walker *self, uint64_t limit, const uint8_t **record, uint64_t *place) {
    uint64_t tail_size = sr_min(limit, END_BYTES + MOST_COMMENT);
    const uint8_t *tail = fetch(self, limit - tail_size, tail_size, limit);
    for (uint64_t back = END_BYTES; tail && back <= tail_size; back++) {
        *record = tail + tail_size - back;
        *place = limit - back;
        if (memcmp(*record, "PK\5\6", 4) == 0 && sr_little(*record + 20, 2) <= back - END_BYTES)
            return true;
    }
    *record = NULL;
    return tail != NULL;
}

/* Fails if another zip ends just before the one that starts at `start`. */
static bool check_alone(walker *self, uint64_t start) {
    const uint8_t *record;
    uint64_t place;
    return !start || (find_end(self, start, &record, &place) && (!record || several(self)));
}

/* Where the last zip would start if its offsets counted from there, as they do when zips are joined; or 0. */
static uint64_t own_start(const uint8_t *record, uint64_t place) {
    uint64_t stated = sr_little(record + 16, 4) + sr_little(record + 12, 4);
    bool is_zip64 = place >= LOCATOR_BYTES + END64_BYTES && memcmp(record - LOCATOR_BYTES, "PK\6\7", 4) == 0;
    if (is_zip64)
        stated = sr_little(record - LOCATOR_BYTES + 8, 8) + END64_BYTES + LOCATOR_BYTES;
    return place > stated ? place - stated : 0;
}

/* Tapes and some servers pad a file. Anything else may be arrays that were appended. */
static bool check_padding(walker *self, const uint8_t *after, size_t size) {
    if (sr_is_zip(after, size))
        return several(self);
    for (size_t i = 0; i < size; i++)
        if (after[i] && !isspace(after[i]))
            return SR_FAIL(self->error, "%s: more data follows the end of the zip archive; write each to its own file",
                           self->archive->name);
    return true;
}

/* It is good until the next fetch. */
static const uint8_t *fetch_end(walker *self) {
    uint64_t total = self->archive->size;
    const uint8_t *record;
    if (!find_end(self, total, &record, &self->end) || (!record && !damaged(self, "there is no directory at the end")))
        return NULL;
    uint64_t size = END_BYTES + sr_little(record + 20, 2), before = sr_min(self->end, LOCATOR_BYTES);
    if (!check_padding(self, record + size, total - self->end - size) ||
        !(record = fetch(self, self->end - before, before + END_BYTES, total)) ||
        !check_alone(self, own_start(record + before, self->end)))
        return NULL;
    return fetch(self, self->end, END_BYTES, total);
}

static bool find_directory(walker *self) {
    if (!sr_source_is_random(self->archive) && !sr_source_map(self->archive, self->error))
        return false;
    self->archive->use.keeps_spool = true;
    const uint8_t *record = fetch_end(self);
    if (!record)
        return false;
    uint64_t size = sr_little(record + 12, 4);
    self->count = sr_little(record + 10, 2);
    self->start = sr_little(record + 16, 4);
    if (sr_little(record + 8, 2) != self->count)
        return damaged(self, "the counts of members differ");
    if (!read_zip64_end(self, &size))
        return false;
    self->next = self->first = self->start;
    return (size <= self->end && self->start == self->end - size) ||
           damaged(self, "the directory is not where it is said to be");
}

/* Those of `count` values that are all ones stand, in turn, in the zip64 extra field. */
static void read_extra(const uint8_t *extra, size_t size, uint64_t *const *values, int count) {
    for (size_t at = 0, end; at + 4 <= size; at = end) {
        end = sr_min(size, at + 4 + sr_little(extra + at + 2, 2));
        if (sr_little(extra + at, 2) != 1)
            continue;
        at += 4;
        for (int i = 0; i < count && at + 8 <= end; i++)
            if (*values[i] == 0xffffffff) {
                *values[i] = sr_little(extra + at, 8);
                at += 8;
            }
        return;
    }
}

/* Leaves the place of the member's own header in its `start`. */
static bool read_entry(walker *self, sr_zip_member *member) {
    const uint8_t *record = fetch(self, self->next, ENTRY_BYTES, self->end);
    if (!record || (memcmp(record, "PK\1\2", 4) != 0 && !damaged(self, "an entry of the directory is wrong")))
        return false;
    size_t name_size = sr_little(record + 28, 2), extra_size = sr_little(record + 30, 2);
    size_t size = ENTRY_BYTES + name_size + extra_size + sr_little(record + 32, 2);
    self->name.size = 0;
    if (!(record = fetch(self, self->next, size, self->end)) ||
        !sr_bytes_append(&self->name, record + ENTRY_BYTES, name_size, self->error) ||
        !sr_bytes_append(&self->name, "", 1, self->error))
        return false;
    self->next += size;
    uint64_t method = sr_little(record + 10, 2);
    *member = (sr_zip_member){self->name.data,           sr_little(record + 42, 4),           sr_little(record + 20, 4),
                              sr_little(record + 24, 4), (uint32_t)sr_little(record + 16, 4), method == DEFLATED};
    read_extra(record + ENTRY_BYTES + name_size, extra_size,
               (uint64_t *const[]){&member->size, &member->packed_size, &member->start}, 3);
    if (record[8] & ENCRYPTED || (method != STORED && method != DEFLATED))
        return SR_FAIL(self->error, "%s: the member '%s' is %s; unzip it first", self->archive->name, member->name,
                       record[8] & ENCRYPTED ? "encrypted" : "neither stored nor deflated");
    bool fits = member->is_deflated ? member->size / SR_DEFLATE_RATIO <= member->packed_size
                                    : member->size == member->packed_size;
    return fits || damaged(self, "the sizes of a member do not fit each other");
}

static bool header_agrees(const uint8_t *record, size_t name_size, size_t extra_size, const sr_zip_member *member) {
    uint64_t packed_size = sr_little(record + 18, 4), size = sr_little(record + 22, 4);
    read_extra(record + LOCAL_BYTES + name_size, extra_size, (uint64_t *const[]){&size, &packed_size}, 2);
    return memcmp(record, "PK\3\4", 4) == 0 && sr_little(record + 8, 2) == (member->is_deflated ? DEFLATED : STORED) &&
           name_size == strlen(member->name) && memcmp(record + LOCAL_BYTES, member->name, name_size) == 0 &&
           (record[6] & SIZES_FOLLOW ||
            (sr_little(record + 14, 4) == member->crc && size == member->size && packed_size == member->packed_size));
}

static bool find_data(walker *self, sr_zip_member *member) {
    const uint8_t *record = fetch(self, member->start, LOCAL_BYTES, self->start);
    if (!record)
        return false;
    size_t name_size = sr_little(record + 26, 2), extra_size = sr_little(record + 28, 2),
           size = LOCAL_BYTES + name_size + extra_size;
    if (!(record = fetch(self, member->start, size, self->start)))
        return false;
    if (!header_agrees(record, name_size, extra_size, member))
        return damaged(self, "the header of a member disagrees with the directory");
    self->first = sr_min(self->first, member->start);
    member->start += size;
    self->claimed += size + member->packed_size;
    return (member->packed_size <= self->start - member->start && self->claimed <= self->start) ||
           damaged(self, "members overlap");
}

bool sr_is_zip(const uint8_t *head, size_t size) {
    return size >= 4 && (memcmp(head, "PK\3\4", 4) == 0 || memcmp(head, "PK\5\6", 4) == 0);
}

bool sr_zip_names(sr_source *archive, bool (*see)(void *context, const char *name), void *context, sr_error *error) {
    walker self = {.archive = archive, .error = error};
    sr_zip_member member;
    bool walked = find_directory(&self);
    for (uint64_t i = 0; walked && i < self.count; i++)
        if ((walked = read_entry(&self, &member)) && !see(context, member.name))
            break;
    sr_bytes_free(&self.record);
    sr_bytes_free(&self.name);
    return walked;
}

bool sr_zip_walk(sr_source *archive, sr_zip_visitor *visit, void *context, sr_error *error) {
    walker self = {.archive = archive, .error = error};
    bool walked = find_directory(&self);
    for (uint64_t i = 0; walked && i < self.count; i++) {
        sr_zip_member member;
        walked = read_entry(&self, &member) && find_data(&self, &member) && visit(context, &member, error);
    }
    walked = walked && (self.next == self.end || damaged(&self, "the directory has more entries than it counts"));
    walked = walked && check_alone(&self, self.first);
    sr_bytes_free(&self.record);
    sr_bytes_free(&self.name);
    return walked;
}
