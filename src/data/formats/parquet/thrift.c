#include "data/formats/parquet/thrift.h"

enum { IS_TRUE = 1, IS_FALSE, BYTE, I16, I32, I64, DOUBLE, BINARY, LIST, SET, MAP, STRUCT, UUID };
enum { LONG_LIST = 15, MOST_DEPTH = 32 };

static bool expect(sr_thrift *in, bool holds) {
    in->failed |= !holds;
    return !in->failed;
}

const uint8_t *sr_take_bytes(sr_thrift *in, uint64_t size) {
    return expect(in, size <= (size_t)(in->end - in->next)) ? (in->next += size) - size : NULL;
}

static int take_byte(sr_thrift *in) {
    return expect(in, in->next < in->end) ? *in->next++ : 0;
}

uint64_t sr_take_varint(sr_thrift *in) {
    uint64_t value = 0;
    for (int shift = 0, byte = 0x80; byte & 0x80 && expect(in, shift < 64); shift += 7)
        value |= (uint64_t)((byte = take_byte(in)) & 0x7f) << shift;
    return in->failed ? 0 : value;
}

int64_t sr_take_zigzag(sr_thrift *in) {
    uint64_t value = sr_take_varint(in);
    return (int64_t)(value >> 1 ^ -(value & 1));
}

bool sr_thrift_next(sr_thrift *in, sr_thrift_field *field) {
    int byte = take_byte(in);
    if (!byte)
        return false;
    field->type = byte & 15;
    field->id = (int16_t)(byte >> 4 ? field->id + (byte >> 4) : sr_take_zigzag(in));
    return !in->failed;
}

bool sr_thrift_bool(sr_thrift *in, const sr_thrift_field *field) {
    return expect(in, field->type == IS_TRUE || field->type == IS_FALSE) && field->type == IS_TRUE;
}

int64_t sr_thrift_integer(sr_thrift *in, const sr_thrift_field *field) {
    expect(in, field->type >= BYTE && field->type <= I64);
    return field->type == BYTE ? take_byte(in) : sr_take_zigzag(in);
}

uint64_t sr_thrift_count(sr_thrift *in, const sr_thrift_field *field) {
    int64_t value = sr_thrift_integer(in, field);
    return expect(in, value >= 0) ? (uint64_t)value : 0;
}

sr_thrift_bytes sr_thrift_binary(sr_thrift *in, const sr_thrift_field *field) {
    expect(in, field->type == BINARY);
    uint64_t size = sr_take_varint(in);
    const uint8_t *at = sr_take_bytes(in, size);
    return (sr_thrift_bytes){at, at ? size : 0};
}

sr_thrift_field sr_thrift_enter(sr_thrift *in, const sr_thrift_field *field) {
    expect(in, field->type == STRUCT);
    return (sr_thrift_field){0};
}

/* Each item takes a byte at least. */
static size_t take_list(sr_thrift *in, int *type) {
    int byte = take_byte(in);
    uint64_t count = byte >> 4 == LONG_LIST ? sr_take_varint(in) : (uint64_t)byte >> 4;
    *type = byte & 15;
    return expect(in, count <= (size_t)(in->end - in->next)) ? count : 0;
}

size_t sr_thrift_structs(sr_thrift *in, const sr_thrift_field *field) {
    int type;
    expect(in, field->type == LIST);
    size_t count = take_list(in, &type);
    return expect(in, !count || type == STRUCT) ? count : 0;
}

static void skip(sr_thrift *in, int type, int depth);

/* There a bool takes a byte. */
static void skip_item(sr_thrift *in, int type, int depth) {
    skip(in, type == IS_TRUE || type == IS_FALSE ? BYTE : type, depth);
}

static void skip_container(sr_thrift *in, int type, int depth) {
    int types = 0;
    uint64_t count = type == MAP ? sr_take_varint(in) : take_list(in, &types);
    types = type == MAP && count ? take_byte(in) : types;
    for (; count && !in->failed; count--) {
        if (type == MAP)
            skip_item(in, types >> 4, depth);
        skip_item(in, types & 15, depth);
    }
}

static void skip(sr_thrift *in, int type, int depth) {
    if (!expect(in, depth < MOST_DEPTH && type >= IS_TRUE && type <= UUID))
        return;
    if (type >= I16 && type <= I64)
        sr_take_varint(in);
    else if (type >= LIST && type <= MAP)
        skip_container(in, type, depth + 1);
    else if (type == STRUCT)
        for (sr_thrift_field field = {0}; sr_thrift_next(in, &field);)
            skip(in, field.type, depth + 1);
    else
        sr_take_bytes(in, type == BINARY ? sr_take_varint(in) : type == UUID ? 16 : type == DOUBLE ? 8 : type == BYTE);
}

void sr_thrift_skip(sr_thrift *in, const sr_thrift_field *field) {
    skip(in, field->type, 0);
}
