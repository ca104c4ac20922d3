#include "input/reader.h"

#include "layout/strided.h"

struct sr_reader {
    sr_array *array;
    sr_reading reading;
    uint64_t next, end; /* elements, in the order of reading; `end` may be SR_UNKNOWN */
    bool transposing;
    sr_reader *part;      /* of a joined array: the one being read */
    size_t parts_started; /* and how far they are */
    uint64_t rows_started;
};

sr_reader *sr_reader_open(sr_array *array, sr_reading reading, sr_error *error) {
    bool transposing = sr_array_is_transposed(array) && !reading.as_stored;
    if (transposing && (!sr_source_map(array->source, error) || !sr_array_fit(array, error)))
        return NULL;
    sr_reader *reader = sr_new(1, sizeof *reader, error);
    if (!reader)
        return NULL;
    *reader = (sr_reader){array, reading, .end = sr_shape_elements(&array->shape), .transposing = transposing};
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
    sr_source_rest(reader->array->source);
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

static bool read_transposed(sr_reader *reader, char *to, uint64_t count, sr_error *error) {
    const sr_array *array = reader->array;
    const uint8_t *from = sr_source_map(array->source, error);
    sr_strided view = sr_strided_dense(&array->shape, sr_dtype_size(array->dtype), true);
    if (from)
        sr_strided_gather(&view, from + array->offset, reader->next, count, to);
    return from != NULL;
}

static bool read_dense(sr_reader *reader, void *to, uint64_t *count, sr_error *error) {
    const sr_array *array = reader->array;
    uint64_t size = sr_dtype_size(array->dtype), before = reader->next * size;
    size_t got;
    if (!sr_source_read(array->source, array->offset + before, to, *count * size, &got, error))
        return false;
    if (got == *count * size)
        return true;
    int unknown = sr_shape_unknown_axis(&array->shape);
    if (unknown < 0 || (before + got) % (sr_shape_product(&array->shape, ~(1U << unknown)) * size) != 0)
        return sr_array_misfit(array, before + got, error);
    if (array->source->position < array->offset && !sr_source_is_random(array->source))
        return SR_FAIL(error, "%s: the input ends before its offset", array->title);
    *count = got / size;
    reader->end = reader->next + *count;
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
    *got = sr_min(count, reader->end - reader->next);
    if (*got && !(reader->transposing ? read_transposed(reader, to, *got, error) : read_dense(reader, to, got, error)))
        return false;
    reader->next += *got;
    if (reader->array->big_endian)
        swap_bytes(to, *got, sr_dtype_size(reader->array->dtype));
    for (uint64_t i = 0; reader->array->dtype == SR_BOOL && i < *got; i++)
        ((uint8_t *)to)[i] = ((uint8_t *)to)[i] != 0;
    return true;
}

bool sr_reader_can_lend(const sr_reader *reader) {
    const sr_array *array = reader->array;
    return array->source && array->source->is_file && !reader->transposing && !array->big_endian &&
           array->dtype != SR_BOOL && (array->source->start + array->offset) % sr_dtype_size(array->dtype) == 0;
}

const void *sr_reader_lend(sr_reader *reader, uint64_t count) {
    sr_error unmappable;
    if (!sr_reader_can_lend(reader) || count > reader->end - reader->next)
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
    if (!array->ends_source || sr_source_is_random(array->source))
        return true;
    uint64_t elements = reader->reading.some_rows ? sr_shape_elements(&array->shape) : reader->end;
    size_t got;
    char extra;
    if (!sr_source_read(array->source, array->offset + elements * sr_dtype_size(array->dtype), &extra, 1, &got, error))
        return false;
    return got == 0 || sr_array_misfit(array, SR_UNKNOWN, error);
}
