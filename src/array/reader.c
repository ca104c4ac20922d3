#include "array/reader.h"

#include "catalog/read_plan.h"

enum { WINDOW_BYTES = 4 << 20 };

typedef enum {
    DENSE,    /* straight from the source */
    WINDOWED, /* gathered from one stretch of the source after another */
    SCATTERED /* gathered from a map of it all */
} manner;

struct sr_reader {
    sr_array *array;
    sr_reading reading;
    uint64_t next, end; /* elements, in the order of reading; `end` may be SR_UNKNOWN */
    manner manner;
    sr_strided view; /* with the axes in the order of reading */
    sr_bytes window;
    bool is_part;
    sr_reader *part;      /* of a joined array: the one being read */
    size_t parts_started; /* and how far they are */
    uint64_t rows_started;
};

static void choose_manner(sr_reader *reader) {
    const sr_array *array = reader->array;
    bool transposed = sr_array_is_transposed(array);
    reader->view = sr_array_view(array);
    if (transposed && reader->reading.as_stored)
        reader->view = sr_strided_reversed(&reader->view);
    if (array->strides)
        reader->manner = sr_strided_rises(&reader->view) ? WINDOWED : SCATTERED;
    else
        reader->manner = transposed && !reader->reading.as_stored ? SCATTERED : DENSE;
}

static bool start_source(sr_reader *reader, sr_error *error) {
    sr_array *array = reader->array;
    sr_read_plan_enter(array, !reader->reading.some_rows);
    choose_manner(reader);
    if (reader->manner != SCATTERED && !array->source->spools)
        return true;
    if (!sr_source_map(array->source, error) || !sr_array_fit(array, error))
        return false;
    choose_manner(reader);
    return true;
}

sr_reader *sr_reader_open(sr_array *array, sr_reading reading, sr_error *error) {
    sr_reader *reader = sr_new(1, sizeof *reader, error);
    if (!reader)
        return NULL;
    reader->array = array;
    reader->reading = reading;
    if (array->source && !start_source(reader, error)) {
        sr_reader_close(reader);
        return NULL;
    }
    reader->end = sr_shape_elements(&array->shape);
    if (reading.some_rows) {
        uint64_t row = sr_shape_product(&array->shape, ~1U);
        reader->next = reading.first_row * row;
        reader->end = reading.end_row * row;
    }
    return reader;
}

void sr_reader_close(sr_reader *reader) {
    if (!reader)
        return;
    sr_reader_close(reader->part);
    if (reader->array->source)
        sr_read_plan_leave(reader->array, !reader->is_part);
    sr_bytes_free(&reader->window);
    free(reader);
}

static void swap_bytes(void *elements, uint64_t count, uint32_t size) {
    for (uint64_t i = 0; size == 2 && i < count; i++)
        ((uint16_t *)elements)[i] = __builtin_bswap16(((uint16_t *)elements)[i]);
    for (uint64_t i = 0; size == 4 && i < count; i++)
        ((uint32_t *)elements)[i] = __builtin_bswap32(((uint32_t *)elements)[i]);
    for (uint64_t i = 0; size == 8 && i < count; i++)
        ((uint64_t *)elements)[i] = __builtin_bswap64(((uint64_t *)elements)[i]);
}

static bool read_scattered(sr_reader *reader, void *to, uint64_t *count, sr_error *error) {
    const uint8_t *map = sr_source_map(reader->array->source, error);
    if (!map)
        return false;
    map += reader->array->offset + sr_strided_place(&reader->view, reader->next);
    sr_strided_gather(&reader->view, map, reader->next, *count, to);
    reader->next += *count;
    return true;
}

/* The source has ended within the next `count` elements. That either tells the array's length, or is an error. */
static bool meet_end(sr_reader *reader, uint64_t *count, sr_error *error) {
    uint64_t size;
    sr_shape shape;
    if (!sr_source_measure(reader->array->source, SR_UNKNOWN, &size, error) ||
        !sr_array_fit_to(reader->array, size, &shape, error))
        return false;
    reader->end = sr_max(reader->next, sr_shape_elements(&shape));
    *count = sr_min(*count, reader->end - reader->next);
    return true;
}

static bool read_dense(sr_reader *reader, void *to, uint64_t *count, sr_error *error) {
    const sr_array *array = reader->array;
    uint64_t size = reader->view.element_size;
    size_t got;
    if (!sr_source_read(array->source, array->offset + reader->next * size, to, *count * size, &got, error) ||
        (got < *count * size && !meet_end(reader, count, error)))
        return false;
    reader->next += *count;
    return true;
}

/* Reads as many of `count` elements as lie within one window, or a fair part of that. */
static bool read_window(sr_reader *reader, void *to, uint64_t *count, sr_error *error) {
    const sr_strided *view = &reader->view;
    uint64_t first = sr_strided_place(view, reader->next), fitting = 1, span = view->element_size;
    while (fitting < *count) {
        uint64_t more = sr_min(2 * fitting, *count), reach = sr_strided_place(view, reader->next + more - 1) - first;
        if (reach > WINDOW_BYTES)
            break;
        fitting = more;
        span = reach + view->element_size;
    }
    *count = fitting;
    size_t got;
    if (!sr_bytes_reserve(&reader->window, span, error) ||
        !sr_source_read(reader->array->source, reader->array->offset + first, reader->window.data, span, &got, error) ||
        (got < span && !meet_end(reader, count, error)))
        return false;
    sr_strided_gather(view, reader->window.data, reader->next, *count, to);
    reader->next += *count;
    return true;
}

static bool read_windowed(sr_reader *reader, void *to, uint64_t *count, sr_error *error) {
    uint64_t done = 0;
    for (uint64_t more; done < *count && reader->next < reader->end; done += more) {
        more = *count - done;
        if (!read_window(reader, (char *)to + done * reader->view.element_size, &more, error))
            return false;
    }
    *count = done;
    return true;
}

/* Moves on to the next part that has any of the wanted rows. After the last, reader->part is NULL. */
static bool next_part(sr_reader *reader, sr_error *error) {
    if (reader->part && !sr_reader_finish(reader->part, error))
        return false;
    sr_reader_close(reader->part);
    reader->part = NULL;
    while (!reader->part && reader->parts_started < reader->array->part_count) {
        sr_array *part = reader->array->parts[reader->parts_started++];
        sr_reading reading = {.some_rows = reader->reading.some_rows};
        if (reading.some_rows) {
            uint64_t first = reader->rows_started, end = reader->rows_started += part->shape.length[0];
            reading.first_row = sr_max(first, reader->reading.first_row) - first;
            reading.end_row = sr_max(first, sr_min(end, reader->reading.end_row)) - first;
            if (reading.first_row >= reading.end_row)
                continue;
        }
        if (!(reader->part = sr_reader_open(part, reading, error)))
            return false;
        reader->part->is_part = true;
    }
    return true;
}

static bool read_parts(sr_reader *reader, char *to, uint64_t count, uint64_t *got, sr_error *error) {
    for (*got = 0; *got < count;) {
        uint64_t more = 0;
        if (reader->part &&
            !sr_reader_read(reader->part, to + *got * sr_dtype_size(reader->array->dtype), count - *got, &more, error))
            return false;
        *got += more;
        if (*got < count && !next_part(reader, error))
            return false;
        if (!reader->part)
            break;
    }
    return true;
}

bool sr_reader_read(sr_reader *reader, void *to, uint64_t count, uint64_t *got, sr_error *error) {
    if (reader->array->parts)
        return read_parts(reader, to, count, got, error);
    static bool (*const read[])(sr_reader *, void *, uint64_t *, sr_error *) = {
        [DENSE] = read_dense, [WINDOWED] = read_windowed, [SCATTERED] = read_scattered};
    *got = sr_min(count, reader->end - reader->next);
    if (*got && !read[reader->manner](reader, to, got, error))
        return false;
    if (reader->array->big_endian)
        swap_bytes(to, *got, sr_dtype_size(reader->array->dtype));
    for (uint64_t i = 0; reader->array->dtype == SR_BOOL && i < *got; i++)
        ((uint8_t *)to)[i] = ((uint8_t *)to)[i] != 0;
    return true;
}

bool sr_reader_can_map(const sr_reader *reader) {
    const sr_array *array = reader->array;
    return array->source && array->source->is_file && reader->manner == DENSE && !array->big_endian &&
           array->dtype != SR_BOOL && (array->source->start + array->offset) % sr_dtype_size(array->dtype) == 0;
}

const void *sr_reader_map(sr_reader *reader, uint64_t count) {
    sr_error unmappable;
    if (!sr_reader_can_map(reader) || count > reader->end - reader->next)
        return NULL;
    const uint8_t *map = sr_source_map(reader->array->source, &unmappable);
    if (!map)
        return NULL;
    reader->next += count;
    return map + reader->array->offset + (reader->next - count) * sr_dtype_size(reader->array->dtype);
}

bool sr_reader_finish(sr_reader *reader, sr_error *error) {
    const sr_array *array = reader->array;
    if (array->parts) {
        do
            if (!next_part(reader, error))
                return false;
        while (reader->part);
        return true;
    }
    if (sr_source_is_random(array->source) || array->source->reads_left)
        return true;
    uint64_t size, most = array->ends_source ? sr_array_end(array) : array->source->promised;
    sr_shape shape;
    return sr_source_measure(array->source, most, &size, error) && sr_array_fit_to(array, size, &shape, error);
}
