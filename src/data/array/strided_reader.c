/* Reads an array whose elements lie at strides in one source. */
#include "base/tuning.h"
#include "data/array/frame_tiles.h"
#include "data/array/reader_kind.h"
#include "data/io/file_source.h"
#include "data/io/source_use.h"
#include "data/io/stream_source.h"

typedef enum {
    DENSE,     /* straight from the source */
    WINDOWED,  /* gathered from one stretch of the source after another */
    SCATTERED, /* gathered from a map of it all */
    TILED      /* dense, but a run of each frame in turn */
} manner;

typedef struct {
    sr_reader reader;
    uint64_t next, end; /* elements, in the order of reading; `end` may be SR_UNKNOWN */
    manner manner;
    sr_strided view; /* with the axes in the order of reading */
    sr_bytes window;
    sr_frame_tiles tiled;
} strided_reader;

/* The byte of a regular file at which the source lies as it is, or SR_UNKNOWN. */
static uint64_t place_in_file(const sr_source *source) {
    if (!source->kind->start)
        return sr_file_source_start(source);
    uint64_t parent = place_in_file(source->parent);
    return parent == SR_UNKNOWN ? parent : parent + source->kind->start(source);
}

static uint64_t widest_gap(const sr_strided *view) {
    uint64_t span = view->element_size, widest = 0;
    for (int axis = view->shape.rank - 1; axis >= 0; axis--)
        if (view->shape.length[axis] > 1) {
            widest = sr_max(widest, view->stride[axis] - sr_min(view->stride[axis], span));
            span += (view->shape.length[axis] - 1) * view->stride[axis];
        }
    return widest;
}

/* Windows copy all that lies between the elements: a slice would cost as much as the whole, and so would each of a
 * record's many fields. */
static bool is_sparse(const sr_strided *view, sr_source *source) {
    sr_error unmappable;
    uint64_t elements = sr_shape_elements(&view->shape);
    if (elements == 0 || !sr_source_is_random(source))
        return false;
    return (sr_strided_span(view) / elements > SR_SPARSE_STRIDE || widest_gap(view) > SR_SPARSE_GAP) &&
           sr_source_map(source, &unmappable);
}

static void choose_manner(strided_reader *self) {
    const sr_array *array = self->reader.array;
    bool transposed = sr_array_is_transposed(array);
    self->view = sr_array_view(array);
    if (transposed && self->reader.selection.as_stored)
        self->view = sr_strided_reversed(&self->view);
    if (array->strides)
        self->manner = sr_strided_rises(&self->view) && !is_sparse(&self->view, array->source) ? WINDOWED : SCATTERED;
    else
        self->manner = transposed && !self->reader.selection.as_stored ? SCATTERED : DENSE;
}

static bool start_source(strided_reader *self, sr_error *error) {
    sr_array *array = self->reader.array;
    sr_source_begin_read(array->source, array->is_planned, !self->reader.selection.some_rows);
    array->is_planned = false;
    choose_manner(self);
    if (self->manner != SCATTERED && !array->source->use.spools)
        return true;
    if (!sr_source_map(array->source, error) || !sr_array_fit(array, error))
        return false;
    choose_manner(self);
    return true;
}

static void swap_bytes(void *elements, uint64_t count, uint32_t size) {
    for (uint64_t i = 0; size == 2 && i < count; i++)
        ((uint16_t *)elements)[i] = __builtin_bswap16(((uint16_t *)elements)[i]);
    for (uint64_t i = 0; size == 4 && i < count; i++)
        ((uint32_t *)elements)[i] = __builtin_bswap32(((uint32_t *)elements)[i]);
    for (uint64_t i = 0; size == 8 && i < count; i++)
        ((uint64_t *)elements)[i] = __builtin_bswap64(((uint64_t *)elements)[i]);
}

static void normalize_bools(uint8_t *bytes, uint64_t count) {
    typedef uint8_t block __attribute__((vector_size(16), aligned(1)));
    uint64_t i = 0;
    for (; i + sizeof(block) <= count; i += sizeof(block))
        *(block *)(bytes + i) = (block)(*(block *)(bytes + i) != 0) & 1;
    for (; i < count; i++)
        bytes[i] = bytes[i] != 0;
}

static bool read_scattered(strided_reader *self, void *to, uint64_t *count, sr_error *error) {
    const uint8_t *map = sr_source_map(self->reader.array->source, error);
    if (!map)
        return false;
    map += self->reader.array->offset + sr_strided_place(&self->view, self->next);
    sr_strided_gather(&self->view, map, self->next, *count, to);
    self->next += *count;
    return true;
}

/* The source has ended within the next `count` elements. That either tells the array's length, or is an error. */
static bool meet_end(strided_reader *self, uint64_t *count, sr_error *error) {
    uint64_t size;
    sr_shape shape;
    if (!sr_source_measure(self->reader.array->source, SR_UNKNOWN, &size, error) ||
        !sr_array_fit_to(self->reader.array, size, &shape, error))
        return false;
    self->end = sr_max(self->next, sr_shape_elements(&shape));
    *count = sr_min(*count, self->end - self->next);
    return true;
}

static bool read_dense_by(__typeof__(sr_source_read) *read, strided_reader *self, void *to, uint64_t *count,
                          sr_error *error) {
    const sr_array *array = self->reader.array;
    uint64_t size = self->view.element_size;
    size_t got;
    if (!read(array->source, array->offset + self->next * size, to, *count * size, &got, error) ||
        (got < *count * size && !meet_end(self, count, error)))
        return false;
    self->next += *count;
    return true;
}

static bool read_dense(strided_reader *self, void *to, uint64_t *count, sr_error *error) {
    return read_dense_by(sr_source_read, self, to, count, error);
}

/* Reads as many of `count` elements as lie within one window, or a fair part of that. */
static bool read_window(strided_reader *self, void *to, uint64_t *count, sr_error *error) {
    const sr_strided *view = &self->view;
    uint64_t first = sr_strided_place(view, self->next), fitting = 1, span = view->element_size;
    while (fitting < *count) {
        uint64_t more = sr_min(2 * fitting, *count), reach = sr_strided_place(view, self->next + more - 1) - first;
        if (reach > SR_GATHER_WINDOW)
            break;
        fitting = more;
        span = reach + view->element_size;
    }
    *count = fitting;
    size_t got;
    if (!sr_bytes_reserve(&self->window, span, error) ||
        !sr_source_read(self->reader.array->source, self->reader.array->offset + first, self->window.data, span, &got,
                        error) ||
        (got < span && !meet_end(self, count, error)))
        return false;
    sr_strided_gather(view, self->window.data, self->next, *count, to);
    self->next += *count;
    return true;
}

static bool read_windowed(strided_reader *self, void *to, uint64_t *count, sr_error *error) {
    uint64_t done = 0;
    for (uint64_t more; done < *count && self->next < self->end; done += more) {
        more = *count - done;
        if (!read_window(self, (char *)to + done * self->view.element_size, &more, error))
            return false;
    }
    *count = done;
    return true;
}

static bool read_tiled(strided_reader *self, void *to, uint64_t *count, sr_error *error) {
    self->next += *count;
    return sr_frame_tiles_read(&self->tiled, self->reader.array, to, *count, error);
}

static bool read_strided(sr_reader *reader, void *to, uint64_t count, uint64_t *got, sr_error *error) {
    static bool (*const read[])(strided_reader *, void *, uint64_t *, sr_error *) = {
        [DENSE] = read_dense, [WINDOWED] = read_windowed, [SCATTERED] = read_scattered, [TILED] = read_tiled};
    strided_reader *self = (strided_reader *)reader;
    *got = sr_min(count, self->end - self->next);
    if (*got && !read[self->manner](self, to, got, error))
        return false;
    if (reader->array->big_endian)
        swap_bytes(to, *got, sr_dtype_size(reader->array->dtype));
    if (reader->array->dtype == SR_BOOL)
        normalize_bools(to, *got);
    return true;
}

static bool is_stored_as_wanted(const sr_reader *reader) {
    return ((const strided_reader *)reader)->manner == DENSE && !reader->array->big_endian;
}

static bool is_on_device(const sr_reader *reader) {
    const sr_array *array = reader->array;
    return is_stored_as_wanted(reader) && array->dtype != SR_BOOL && sr_source_is_on_device(array->source);
}

static bool read_on_device(sr_reader *reader, void *to, uint64_t count, uint64_t *got, sr_error *error) {
    strided_reader *self = (strided_reader *)reader;
    *got = sr_min(count, self->end - self->next);
    return *got == 0 || read_dense_by(sr_source_read_on_device, self, to, got, error);
}

static bool can_map(const sr_reader *reader) {
    const sr_array *array = reader->array;
    uint64_t place = place_in_file(array->source);
    return place != SR_UNKNOWN && is_stored_as_wanted(reader) &&
           (array->dtype != SR_BOOL || reader->selection.any_true) &&
           (place + array->offset) % sr_dtype_size(array->dtype) == 0;
}

static const void *map_elements(sr_reader *reader, uint64_t count) {
    strided_reader *self = (strided_reader *)reader;
    sr_error unmappable;
    const uint8_t *map = count <= self->end - self->next ? sr_source_map(reader->array->source, &unmappable) : NULL;
    if (!map)
        return NULL;
    self->next += count;
    return map + reader->array->offset + (self->next - count) * sr_dtype_size(reader->array->dtype);
}

static const sr_tiles *use_tiles(sr_reader *reader, uint32_t reduced, bool positions_matter) {
    strided_reader *self = (strided_reader *)reader;
    (void)positions_matter;
    if (self->manner != DENSE || reader->selection.some_rows || reader->selection.as_stored ||
        !sr_frame_tiles_start(&self->tiled, reader->array, reduced))
        return NULL;
    self->manner = TILED;
    return &self->tiled.tiles;
}

static bool finish_strided(sr_reader *reader, sr_error *error) {
    const sr_array *array = reader->array;
    if (sr_source_is_random(array->source) || array->source->use.reads_left)
        return true;
    uint64_t size, most = array->ends_source ? sr_array_end(array) : array->source->promised;
    sr_shape shape;
    return sr_source_measure(array->source, most, &size, error) && sr_array_fit_to(array, size, &shape, error);
}

static void close_strided(sr_reader *reader) {
    sr_source_end_read(reader->array->source, !reader->is_part);
    sr_bytes_free(&((strided_reader *)reader)->window);
}

sr_reader *sr_open_strided(sr_array *array, sr_selection selection, sr_error *error) {
    static const sr_reader_kind kind = {read_strided,
                                        finish_strided,
                                        close_strided,
                                        .can_map = can_map,
                                        .map = map_elements,
                                        .is_on_device = is_on_device,
                                        .read_on_device = read_on_device,
                                        .use_tiles = use_tiles};
    strided_reader *self = sr_new(1, sizeof *self, error);
    if (!self)
        return NULL;
    self->reader = (sr_reader){&kind, array, .selection = selection};
    if (!start_source(self, error)) {
        close_strided(&self->reader);
        free(self);
        return NULL;
    }
    self->end = sr_shape_elements(&array->shape);
    if (selection.some_rows) {
        uint64_t row = sr_shape_product(&array->shape, ~1U);
        self->next = selection.first_row * row;
        self->end = selection.end_row * row;
    }
    return &self->reader;
}
