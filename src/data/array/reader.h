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
/* Whether a device can decode the elements. They can then be read into its memory. */
bool sr_reader_is_on_device(const sr_reader *reader);
bool sr_reader_read_on_device(sr_reader *reader, void *to, uint64_t count, uint64_t *got, sr_error *error);
/* After the last element: checks that nothing follows where nothing may, and any checksum. */
bool sr_reader_finish(sr_reader *reader, sr_error *error);

#endif
