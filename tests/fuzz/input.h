/* For the targets of the input formats: takes bytes through the catalog and the readers, as a file and as a pipe. */
#ifndef TESTS_FUZZ_INPUT_H
#define TESTS_FUZZ_INPUT_H

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "data/array/reader.h"
#include "data/catalog/catalog.h"
#include "data/formats/formats.h"
#include "data/io/spool.h"

enum { MOST_ITEMS = 16, MOST_READS = 64, ELEMENTS_A_READ = 1021, PIPE_HOLDS = 4096 };

typedef struct {
    bool sound, whole; /* no error; and nothing left unread */
    uint64_t hash;
} verdict;

static bool read_array(sr_array *array, bool as_stored, verdict *result, sr_error *error) {
    uint64_t elements[ELEMENTS_A_READ], got = ELEMENTS_A_READ;
    sr_reader *reader = sr_reader_open(array, (sr_selection){.as_stored = as_stored}, error);
    bool sound = reader != NULL;
    for (int reads = 0; sound && got == ELEMENTS_A_READ && reads < MOST_READS; reads++) {
        sound = sr_reader_read(reader, elements, ELEMENTS_A_READ, &got, error);
        for (size_t i = 0; sound && i < got * sr_dtype_size(array->dtype); i += 7)
            result->hash = result->hash * 31 + ((uint8_t *)elements)[i];
    }
    result->whole &= !sound || got < ELEMENTS_A_READ;
    sound = sound && (got == ELEMENTS_A_READ || sr_reader_finish(reader, error));
    sr_reader_close(reader);
    return sound;
}

/* Closes `fd`. */
static verdict read_catalog(int fd, sr_inputs inputs, bool as_stored) {
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    const char *const paths[] = {path};
    inputs.paths = paths;
    inputs.path_count = 1;
    inputs.memory = 64 << 20;
    sr_catalog catalog = {0};
    sr_error error;
    verdict result = {.sound = sr_catalog_open(&catalog, &inputs, &error)};
    result.whole = catalog.count <= MOST_ITEMS;
    for (size_t i = 0; result.sound && i < catalog.count && i < MOST_ITEMS; i++)
        result.sound = read_array(catalog.items[i].array, as_stored, &result, &error);
    sr_catalog_free(&catalog);
    close(fd);
    return result;
}

static verdict read_from_file(const void *data, size_t size, sr_inputs inputs) {
    int file = memfd_create("input", 0);
    if (file < 0 || !sr_write_all(file, data, size))
        abort();
    return read_catalog(file, inputs, size % 2);
}

static verdict read_from_pipe(const void *data, size_t size, sr_inputs inputs) {
    int ends[2];
    if (size > PIPE_HOLDS)
        return (verdict){0};
    if (pipe(ends) != 0 || !sr_write_all(ends[1], data, size))
        abort();
    close(ends[1]);
    return read_catalog(ends[0], inputs, size % 2);
}

/* What a pipe accepts, a file must accept too, with the same elements. A file knows its size, so it accepts more. */
static inline void read_both_ways(const void *data, size_t size, sr_inputs inputs) {
    verdict from_file = read_from_file(data, size, inputs), from_pipe = read_from_pipe(data, size, inputs);
    if (from_pipe.sound && from_pipe.whole && (!from_file.sound || from_file.hash != from_pipe.hash))
        abort();
}

/* Every array of a format that describes itself, and the parts of complex ones. */
static inline sr_inputs inputs_of(const sr_file_format *format) {
    static const char *const all[] = {"*"};
    static const sr_layout none;
    const sr_compression *plain;
    sr_error error;
    sr_compression_named("none", &plain, &error);
    return (sr_inputs){.layout = &none, .patterns = all, .pattern_count = 1, .format = format, .compression = plain};
}

static inline void read_as(const void *data, size_t size, const sr_file_format *format) {
    read_both_ways(data, size, inputs_of(format));
}

/* With its text, and then only the nulls of that. A pipe may differ: it has no use for a footer, and widens dtypes. */
static inline void read_table(const void *data, size_t size, const sr_file_format *format) {
    sr_inputs inputs = inputs_of(format);
    read_from_pipe(data, size, inputs);
    inputs.text.keeps_text = true;
    read_from_file(data, size, inputs);
    inputs.describes = true;
    read_from_file(data, size, inputs);
}

#endif
