/* An array's elements, one after another: dense, aligned, in the host's byte order, and 0 or 1 if bool. */
#ifndef SR_DATA_ARRAY_READER_H
#define SR_DATA_ARRAY_READER_H

#include "data/array/reader_kind.h"

/* It may settle the array's shape. */
sr_reader *sr_reader_open(sr_array *array, sr_selection selection, sr_error *error);
void sr_reader_close(sr_reader *reader);

/* Gives fewer than `count` elements only at the array's end, and then a whole number of slices of its slowest axis
 * have been read. Input that ends sooner is an error. */
bool sr_reader_read(sr_reader *reader, void *to, uint64_t count, uint64_t *got, sr_error *error);
/* Whether the elements lie in a file just as they are wanted. */
bool sr_reader_can_map(const sr_reader *reader);
/* Instead of reading the next `count` elements, gives their place in a mapped file, or NULL if it cannot. They stay
 * there until the reader is closed. */
const void *sr_reader_map(sr_reader *reader, uint64_t count);
/* Whether it can start on a read before it is asked, so that several readers work at once. */
bool sr_reader_can_expect(const sr_reader *reader);
/* If it can, says what the next read will be. The memory must stay until that has been made, or the reader is closed.
 */
bool sr_reader_expect(sr_reader *reader, void *to, uint64_t count, sr_error *error);
/* Whether a device can decode the elements. They can then be read into its memory. */
bool sr_reader_is_on_device(const sr_reader *reader);
bool sr_reader_read_on_device(sr_reader *reader, void *to, uint64_t count, uint64_t *got, sr_error *error);
/* Says that those reads will come, so that it may start on them. */
bool sr_reader_start_on_device(sr_reader *reader, sr_error *error);
/* After the last element: checks that nothing follows where nothing may, and any checksum. */
bool sr_reader_finish(sr_reader *reader, sr_error *error);

/* Hands over all of an array's elements in C order, some at a time. */
typedef bool sr_element_taker(void *context, const void *elements, uint64_t count, sr_error *error);
bool sr_array_pour(sr_array *array, sr_element_taker *take, void *context, sr_error *error);
/* All of them in a new block of memory, which the caller frees. Its lengths must be known. */
void *sr_array_load(sr_array *array, sr_error *error);

/* Element `at` of some that were read from the array, or NaN if that is missing. */
static inline sr_number sr_number_at(const sr_array *array, const void *elements, uint64_t at) {
    bool is_missing =
        array->has_missing && sr_bits_at(elements, sr_dtype_size(array->dtype), at) == array->missing_bits;
    return is_missing ? sr_number_of(SR_NAN) : sr_load(array->dtype, elements, at);
}

#endif
