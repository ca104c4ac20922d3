#include "data/formats/grid/hdf5_checks.h"

#include "data/formats/grid/hdf5_library.h"

static bool is_inside(const sr_hdf5_bytes *file, sr_file_stretch stretch) {
    return stretch.at <= file->source->size && stretch.size <= file->source->size - stretch.at;
}

bool sr_hdf5_read(const sr_hdf5_bytes *file, sr_file_stretch stretch, void *to, sr_error *error) {
    size_t got = 0;
    if (is_inside(file, stretch) && !sr_source_read(file->source, stretch.at, to, stretch.size, &got, error))
        return false;
    return got == stretch.size || sr_hdf5_damaged("a part lies past its end", error);
}

bool sr_hdf5_load(const sr_hdf5_bytes *file, sr_file_stretch stretch, sr_bytes *bytes, sr_error *error) {
    bytes->size = is_inside(file, stretch) ? stretch.size : 0;
    return sr_bytes_reserve(bytes, bytes->size, error) && sr_hdf5_read(file, stretch, bytes->data, error);
}

/* A global heap, and each object in it, has a header with its size in the second half. */
enum { HEADER_BYTES = 16, SIZE_AT = 8 };

static bool fail_heap(sr_error *error) {
    return sr_hdf5_damaged("a heap is out of order", error);
}

/* Objects are padded to 8 bytes. Number 0 is free space, whose size includes its header. */
static bool find_objects(const sr_hdf5_bytes *file, sr_hdf5_heap *heap, sr_error *error) {
    heap->objects.count = 0;
    for (uint64_t at = HEADER_BYTES; at + HEADER_BYTES <= heap->bytes.size;) {
        const uint8_t *header = (const uint8_t *)heap->bytes.data + at;
        uint64_t number = sr_little(header, 2), size = sr_little(header + SIZE_AT, file->length_size),
                 left = heap->bytes.size - at;
        if (number == 0 && (size < HEADER_BYTES || size > left))
            return fail_heap(error);
        if (number == 0) {
            at += size;
            continue;
        }
        while (heap->objects.count <= number)
            if (!SR_PUSH(&heap->objects, (sr_file_stretch){0}, error))
                return false;
        if (size > left - HEADER_BYTES || heap->objects.at[number].at)
            return fail_heap(error);
        heap->objects.at[number] = (sr_file_stretch){at + HEADER_BYTES, size};
        at += HEADER_BYTES + sr_round_up(size, 8);
    }
    return true;
}

bool sr_hdf5_load_heap(const sr_hdf5_bytes *file, uint64_t at, sr_hdf5_heap *heap, sr_error *error) {
    uint8_t header[HEADER_BYTES];
    if (at && heap->at == at)
        return true;
    heap->at = 0;
    if (!sr_hdf5_read(file, (sr_file_stretch){at, sizeof header}, header, error))
        return false;
    sr_file_stretch whole = {at, sr_little(header + SIZE_AT, file->length_size)};
    if (memcmp(header, "GCOL\1", 5) != 0 || whole.size < HEADER_BYTES)
        return fail_heap(error);
    if (!sr_hdf5_load(file, whole, &heap->bytes, error) || !find_objects(file, heap, error))
        return false;
    heap->at = at;
    return true;
}

void sr_hdf5_heap_free(sr_hdf5_heap *heap) {
    heap->at = 0;
    sr_bytes_free(&heap->bytes);
    SR_FREE(&heap->objects);
}

/* A free block has the place of the next one and its own size, so a longer list than there is room for is a loop. */
static bool free_list_ends(const sr_bytes *names, uint64_t next, int length_size) {
    enum { END = 1 };
    uint64_t least = 2 * (uint64_t)length_size;
    for (uint64_t room = names->size / least; next != END; room--) {
        if (!room || next > names->size - least)
            return false;
        next = sr_little((const uint8_t *)names->data + next, length_size);
    }
    return true;
}

/* The header ends with the size of the names, the place of their first free block, and their address. */
bool sr_hdf5_check_local_heap(const sr_hdf5_bytes *file, uint64_t at, sr_error *error) {
    uint8_t fields[24];
    size_t length = (size_t)file->length_size;
    if (!sr_hdf5_read(file, (sr_file_stretch){at + SIZE_AT, 2 * length + (size_t)file->address_size}, fields, error))
        return false;
    sr_file_stretch place = {file->base + sr_little(fields + 2 * length, file->address_size),
                             sr_little(fields, file->length_size)};
    sr_bytes names = {0};
    bool is_sound =
        sr_hdf5_load(file, place, &names, error) &&
        (free_list_ends(&names, sr_little(fields + length, file->length_size), file->length_size) || fail_heap(error));
    sr_bytes_free(&names);
    return is_sound;
}

/* A key has a chunk's size, the filters that it skipped, and where it starts on each axis and within an item. */
enum { START_AT = 8 };

static uint64_t start_of(const uint8_t *key, int axis) {
    return sr_little(key + START_AT + 8 * (size_t)axis, 8);
}

static bool starts_a_chunk(const sr_hdf5_grid *grid, const uint8_t *key) {
    for (int axis = 0; axis < grid->rank; axis++)
        if (start_of(key, axis) >= grid->extent[axis] || start_of(key, axis) % grid->chunk[axis])
            return false;
    return start_of(key, grid->rank) == 0;
}

static bool comes_before(const sr_hdf5_grid *grid, const uint8_t *key, const uint8_t *next) {
    int axis = 0;
    while (axis < grid->rank && start_of(key, axis) == start_of(next, axis))
        axis++;
    return start_of(key, axis) < start_of(next, axis);
}

static int compare_places(const void *a, const void *b) {
    uint64_t x = ((const sr_file_stretch *)a)->at, y = ((const sr_file_stretch *)b)->at;
    return (x > y) - (x < y);
}

bool sr_hdf5_lie_apart(const sr_hdf5_bytes *file, sr_file_stretch *parts, size_t count) {
    qsort(parts, count, sizeof *parts, compare_places);
    for (size_t i = 0; i < count; i++)
        if (!is_inside(file, parts[i]) || (i && parts[i - 1].at + parts[i - 1].size > parts[i].at))
            return false;
    return true;
}

bool sr_hdf5_fail_index(sr_error *error) {
    return sr_hdf5_damaged("the index of its chunks is out of order", error);
}

enum { LEVEL_AT = 5, COUNT_AT = 6, SIBLINGS_AT = 8 };

/* The level of the node at `at`, or -1 if it is none. */
static bool read_level(const sr_hdf5_bytes *file, uint64_t at, int *level, sr_error *error) {
    uint8_t head[LEVEL_AT + 1] = {0};
    size_t got;
    bool read = sr_source_read(file->source, at, head, sizeof head, &got, error);
    *level = memcmp(head, "TREE\1", LEVEL_AT) == 0 ? head[LEVEL_AT] : -1;
    return read;
}

/* Each child's address follows its key, and one more key ends the node. The children of a leaf are chunks. */
bool sr_hdf5_check_node(const sr_hdf5_bytes *file, const sr_hdf5_grid *grid, sr_file_stretch node, const uint8_t *bytes,
                        sr_error *error) {
    size_t key_size = START_AT + 8 * ((size_t)grid->rank + 1), step = key_size + (size_t)file->address_size;
    size_t count = sr_little(bytes + COUNT_AT, 2), first = SIBLINGS_AT + 2 * (size_t)file->address_size;
    bool is_leaf = bytes[LEVEL_AT] == 0, is_sound = first + count * step + key_size <= node.size;
    sr_file_stretch *parts = sr_new(count + 1, sizeof *parts, error);
    if (!parts)
        return false;
    for (size_t i = 0; is_sound && i < count; i++) {
        const uint8_t *key = bytes + first + i * step;
        parts[i].at = file->base + sr_little(key + key_size, file->address_size);
        parts[i].size = is_leaf ? sr_little(key, 4) : node.size;
        is_sound = comes_before(grid, key, key + step) && (!is_leaf || starts_a_chunk(grid, key));
    }
    uint64_t child = parts[0].at;
    int below = -1;
    parts[count] = node;
    is_sound = is_sound && sr_hdf5_lie_apart(file, parts, count + 1);
    free(parts);
    if (is_sound && count && !read_level(file, child, &below, error))
        return false;
    return (is_sound && below == bytes[LEVEL_AT] - 1) || sr_hdf5_fail_index(error);
}
