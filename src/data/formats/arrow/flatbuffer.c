#include "data/formats/arrow/flatbuffer.h"

#include "base/memory.h"

static bool holds(sr_flatbuffer *buffer, uint64_t at, uint64_t size) {
    buffer->failed |= at > buffer->size || size > buffer->size - at;
    return !buffer->failed;
}

static uint64_t unsigned_at(sr_flatbuffer *buffer, uint64_t at, int size) {
    return holds(buffer, at, (uint64_t)size) ? sr_little(buffer->bytes + at, size) : 0;
}

static int64_t signed_at(sr_flatbuffer *buffer, uint64_t at, int size) {
    uint64_t sign = (uint64_t)1 << (8 * size - 1);
    return (int64_t)((unsigned_at(buffer, at, size) ^ sign) - sign);
}

static uint64_t follow(sr_flatbuffer *buffer, uint64_t at) {
    return at + unsigned_at(buffer, at, 4);
}

/* A table starts with the distance back to its list of fields: that list's size, its own, and each field's place. */
static uint64_t place_of(sr_flat_table table, int field) {
    if (!table.at)
        return 0;
    uint64_t fields = table.at - (uint64_t)signed_at(table.buffer, table.at, 4), entry = 4 + 2 * (uint64_t)field;
    uint64_t offset =
        entry + 2 <= unsigned_at(table.buffer, fields, 2) ? unsigned_at(table.buffer, fields + entry, 2) : 0;
    return offset ? table.at + offset : 0;
}

sr_flat_table sr_flat_root(sr_flatbuffer *buffer) {
    return (sr_flat_table){buffer, follow(buffer, 0)};
}

int64_t sr_flat_integer(sr_flat_table table, int field, int size, int64_t if_absent) {
    uint64_t at = place_of(table, field);
    return at ? signed_at(table.buffer, at, size) : if_absent;
}

sr_flat_table sr_flat_child(sr_flat_table table, int field) {
    uint64_t at = place_of(table, field);
    return (sr_flat_table){table.buffer, at ? follow(table.buffer, at) : 0};
}

sr_flat_vector sr_flat_vector_of(sr_flat_table table, int field, uint64_t item_size) {
    uint64_t at = sr_flat_child(table, field).at, count = at ? unsigned_at(table.buffer, at, 4) : 0;
    if (!at || !holds(table.buffer, at + 4, count * item_size))
        return (sr_flat_vector){0};
    return (sr_flat_vector){table.buffer->bytes + at + 4, count};
}

sr_flat_table sr_flat_table_at(sr_flatbuffer *buffer, sr_flat_vector tables, uint64_t index) {
    return (sr_flat_table){buffer, follow(buffer, (uint64_t)(tables.items - buffer->bytes) + 4 * index)};
}
