#include "data/formats/grid/hdf5_headers.h"

#include "core/exact/number.h"
#include "data/formats/grid/hdf5_library.h"

/* Once it has run out, it gives zeros. */
typedef struct {
    const uint8_t *next;
    uint64_t left;
    bool ran_out;
} cursor;

/* Moves past the next bytes, and gives them. */
static cursor take(cursor *from, uint64_t size) {
    from->ran_out |= size > from->left;
    cursor part = {from->next, from->ran_out ? 0 : size, from->ran_out};
    from->next += part.left;
    from->left -= part.left;
    return part;
}

static uint64_t take_number(cursor *from, int size) {
    cursor part = take(from, (uint64_t)size);
    return sr_little(part.next, (int)part.left);
}

static void take_name(cursor *from, uint64_t multiple) {
    take(from, sr_round_up(strnlen((const char *)from->next, from->left) + 1, multiple));
}

/* A type that is not known here is the library's to judge. One that contradicts itself counts as having run out. */
typedef struct {
    cursor bytes;
    int depth;
    bool is_unknown;
} type_reader;

static uint64_t take_type(type_reader *self);

static bool goes_on(const type_reader *self) {
    return !self->bytes.ran_out && !self->is_unknown;
}

static void take_members(type_reader *self, uint64_t version, uint64_t count, uint64_t size) {
    enum { OLD_AXES_BYTES = 28 };
    for (; count && goes_on(self); count--) {
        take_name(&self->bytes, version < 3 ? 8 : 1);
        uint64_t offset = take_number(&self->bytes, version < 3 ? 4 : (sr_bit_length(size) + 7) / 8);
        take(&self->bytes, version == 1 ? OLD_AXES_BYTES : 0);
        self->bytes.ran_out |= offset + take_type(self) > size;
    }
}

static void take_labels(type_reader *self, uint64_t version, uint64_t count, uint64_t size) {
    self->bytes.ran_out |= take_type(self) != size;
    for (uint64_t i = 0; i < count && goes_on(self); i++)
        take_name(&self->bytes, version < 3 ? 8 : 1);
    take(&self->bytes, count * size);
}

static void take_axes(type_reader *self, uint64_t version, uint64_t size) {
    uint64_t rank = take_number(&self->bytes, 1), items = 1;
    take(&self->bytes, version < 3 ? 3 : 0);
    for (uint64_t axis = 0; axis < rank; axis++)
        items = sr_times(items, take_number(&self->bytes, 4));
    take(&self->bytes, version < 3 ? 4 * rank : 0);
    self->bytes.ran_out |= sr_times(items, take_type(self)) != size;
}

/* Gives the size of its items. */
static uint64_t take_type(type_reader *self) {
    enum { MOST_DEPTH = 64 };
    static const uint8_t settings[] = {
        [H5T_INTEGER] = 4, [H5T_FLOAT] = 12, [H5T_TIME] = 2, [H5T_BITFIELD] = 4, [H5T_ARRAY] = 0};
    uint64_t first = take_number(&self->bytes, 1), kind = first & 15, version = first >> 4;
    uint64_t count = take_number(&self->bytes, 3) & UINT16_MAX, size = take_number(&self->bytes, 4);
    self->is_unknown |= version > 3 || kind > H5T_ARRAY || self->depth == MOST_DEPTH;
    if (!goes_on(self))
        return size;
    self->depth++;
    if (kind == H5T_COMPOUND)
        take_members(self, version, count, size);
    else if (kind == H5T_ENUM)
        take_labels(self, version, count, size);
    else if (kind == H5T_ARRAY)
        take_axes(self, version, size);
    else if (kind == H5T_VLEN)
        take_type(self);
    else
        take(&self->bytes, kind == H5T_OPAQUE ? count & UINT8_MAX : settings[kind]);
    self->depth--;
    return size;
}

static bool type_fits(cursor bytes, uint64_t *size) {
    type_reader reader = {.bytes = bytes};
    *size = take_type(&reader);
    return reader.is_unknown || !reader.bytes.ran_out;
}

static bool space_fits(const sr_hdf5_bytes *file, cursor bytes, uint64_t *items) {
    enum { HAS_LIMITS = 1 };
    uint64_t version = take_number(&bytes, 1), rank = take_number(&bytes, 1), flags = take_number(&bytes, 1);
    *items = take_number(&bytes, version == 1 ? 5 : 1) == H5S_NULL && version > 1 ? 0 : 1;
    for (uint64_t axis = 0; axis < rank; axis++)
        *items = sr_times(*items, take_number(&bytes, file->length_size));
    take(&bytes, flags & HAS_LIMITS ? rank * (uint64_t)file->length_size : 0);
    return !bytes.ran_out;
}

/* The sizes of its name, type and space come first. The latter two may be shared, and then lie elsewhere. */
static bool attribute_fits(const sr_hdf5_bytes *file, cursor bytes) {
    enum { NAME, TYPE, SPACE, PARTS };
    uint64_t version = take_number(&bytes, 1), is_shared = take_number(&bytes, 1), sizes[PARTS], item, items;
    cursor parts[PARTS];
    for (int k = 0; k < PARTS; k++)
        sizes[k] = take_number(&bytes, 2);
    take(&bytes, version == 3);
    for (int k = 0; k < PARTS; k++)
        parts[k] = take(&bytes, sr_round_up(sizes[k], version == 1 ? 8 : 1));
    take_name(&parts[NAME], 1);
    if (bytes.ran_out || parts[NAME].ran_out)
        return false;
    return (is_shared && version > 1) || (type_fits(parts[TYPE], &item) && space_fits(file, parts[SPACE], &items) &&
                                          sr_times(item, items) <= bytes.left);
}

typedef SR_VECTOR(sr_file_stretch) stretches;

/* A message has its kind, its size and its flags in 8 bytes. One kind says where more of them are. */
static bool check_block(const sr_hdf5_bytes *file, cursor block, stretches *blocks, sr_error *error) {
    enum { SPACE = 1, TYPE = 3, ATTRIBUTE = 12, CONTINUATION = 16, IS_SHARED = 2 };
    while (block.left >= 8) {
        uint64_t kind = take_number(&block, 2), size = take_number(&block, 2), flags = take_number(&block, 4), unheeded;
        cursor message = take(&block, size);
        bool fits = !block.ran_out && (flags & IS_SHARED || (kind == SPACE       ? space_fits(file, message, &unheeded)
                                                             : kind == TYPE      ? type_fits(message, &unheeded)
                                                             : kind == ATTRIBUTE ? attribute_fits(file, message)
                                                                                 : true));
        if (!fits)
            return sr_hdf5_damaged("a part of its header is larger than its place", error);
        sr_file_stretch more = {.at = file->base + take_number(&message, file->address_size)};
        more.size = take_number(&message, file->length_size);
        if (kind == CONTINUATION && !SR_PUSH(blocks, more, error))
            return false;
    }
    return true;
}

/* The header states its count of messages, so more blocks than it could state are a loop. */
bool sr_hdf5_check_header(const sr_hdf5_bytes *file, uint64_t address, sr_error *error) {
    enum { SIZE_AT = 8 };
    uint8_t prefix[16];
    sr_file_stretch first = {file->base + address, sizeof prefix};
    if (!sr_hdf5_read(file, first, prefix, error))
        return false;
    if (*prefix != 1)
        return true;
    stretches blocks = {0};
    sr_bytes bytes = {0};
    first = (sr_file_stretch){first.at + sizeof prefix, sr_little(prefix + SIZE_AT, 4)};
    bool is_sound = SR_PUSH(&blocks, first, error);
    for (size_t i = 0; is_sound && i < blocks.count; i++)
        is_sound = (blocks.count <= UINT16_MAX || sr_hdf5_damaged("its header has no end", error)) &&
                   sr_hdf5_load(file, blocks.at[i], &bytes, error) &&
                   check_block(file, (cursor){(const uint8_t *)bytes.data, bytes.size, false}, &blocks, error);
    sr_bytes_free(&bytes);
    SR_FREE(&blocks);
    return is_sound;
}
