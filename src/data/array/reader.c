#include "data/array/reader.h"

sr_reader *sr_reader_open(sr_array *array, sr_selection selection, sr_error *error) {
    if (array->open_reader)
        return array->open_reader(array, selection, error);
    return (array->parts ? sr_open_joined : sr_open_strided)(array, selection, error);
}

void sr_reader_close(sr_reader *reader) {
    if (reader)
        reader->kind->close(reader);
    free(reader);
}

bool sr_reader_read(sr_reader *reader, void *to, uint64_t count, uint64_t *got, sr_error *error) {
    return reader->kind->read(reader, to, count, got, error);
}

bool sr_reader_can_map(const sr_reader *reader) {
    return reader->kind->can_map && reader->kind->can_map(reader);
}

const void *sr_reader_map(sr_reader *reader, uint64_t count) {
    return sr_reader_can_map(reader) ? reader->kind->map(reader, count) : NULL;
}

bool sr_reader_can_expect(const sr_reader *reader) {
    return reader && reader->kind->expect;
}

bool sr_reader_expect(sr_reader *reader, void *to, uint64_t count, sr_error *error) {
    return !sr_reader_can_expect(reader) || reader->kind->expect(reader, to, count, error);
}

bool sr_reader_is_on_device(const sr_reader *reader) {
    return reader->kind->is_on_device && reader->kind->is_on_device(reader);
}

bool sr_reader_start_on_device(sr_reader *reader, sr_error *error) {
    return !reader->kind->start_on_device || !sr_reader_is_on_device(reader) ||
           reader->kind->start_on_device(reader, error);
}

bool sr_reader_read_on_device(sr_reader *reader, void *to, uint64_t count, uint64_t *got, sr_error *error) {
    return reader->kind->read_on_device(reader, to, count, got, error);
}

bool sr_reader_finish(sr_reader *reader, sr_error *error) {
    return reader->kind->finish(reader, error);
}

bool sr_array_pour(sr_array *array, sr_element_taker *take, void *context, sr_error *error) {
    enum { PIECE = 2048 };
    uint64_t piece[PIECE];
    sr_reader *reader = sr_reader_open(array, (sr_selection){0}, error);
    bool read = reader != NULL;
    for (uint64_t got = PIECE; read && got == PIECE;)
        read = sr_reader_read(reader, piece, PIECE, &got, error) && take(context, piece, got, error);
    read = read && sr_reader_finish(reader, error);
    sr_reader_close(reader);
    return read;
}

void *sr_array_load(sr_array *array, sr_error *error) {
    uint64_t count = sr_shape_elements(&array->shape), got;
    void *elements = sr_new(count, sr_dtype_size(array->dtype), error);
    sr_reader *reader = elements ? sr_reader_open(array, (sr_selection){0}, error) : NULL;
    bool read = reader && sr_reader_read(reader, elements, count, &got, error) && sr_reader_finish(reader, error);
    sr_reader_close(reader);
    if (!read)
        free(elements);
    return read ? elements : NULL;
}
