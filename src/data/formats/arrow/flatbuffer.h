/* FlatBuffers, in which Arrow's metadata is written. What lies outside the buffer sets `failed`, and reads as absent.
 */
#ifndef SR_DATA_FORMATS_ARROW_FLATBUFFER_H
#define SR_DATA_FORMATS_ARROW_FLATBUFFER_H

#include "base/common.h"

typedef struct {
    const uint8_t *bytes;
    uint64_t size;
    bool failed;
} sr_flatbuffer;

typedef struct {
    sr_flatbuffer *buffer;
    uint64_t at; /* 0 if it is absent, and then so are its fields */
} sr_flat_table;

typedef struct {
    const uint8_t *items;
    uint64_t count;
} sr_flat_vector;

sr_flat_table sr_flat_root(sr_flatbuffer *buffer);
/* A signed field of `size` bytes. Fields count from 0. */
int64_t sr_flat_integer(sr_flat_table table, int field, int size, int64_t if_absent);
sr_flat_table sr_flat_child(sr_flat_table table, int field);
/* A string is a vector of bytes. */
sr_flat_vector sr_flat_vector_of(sr_flat_table table, int field, uint64_t item_size);
/* From a vector of tables, whose items have 4 bytes. */
sr_flat_table sr_flat_table_at(sr_flatbuffer *buffer, sr_flat_vector tables, uint64_t index);

#endif
