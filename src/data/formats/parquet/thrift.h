/* Thrift's compact protocol, in which Parquet's metadata is written. A fault sets `failed`, after which every read
 * gives zero and every struct has ended. */
#ifndef SR_DATA_FORMATS_PARQUET_THRIFT_H
#define SR_DATA_FORMATS_PARQUET_THRIFT_H

#include "base/common.h"

typedef struct {
    const uint8_t *next, *end;
    bool failed;
} sr_thrift;

/* Starts zeroed for each struct. */
typedef struct {
    int id, type;
} sr_thrift_field;

typedef struct {
    const uint8_t *at;
    size_t size;
} sr_thrift_bytes;

/* These three also serve Parquet's encodings. */
uint64_t sr_take_varint(sr_thrift *in);
int64_t sr_take_zigzag(sr_thrift *in);
/* NULL if there are fewer. */
const uint8_t *sr_take_bytes(sr_thrift *in, uint64_t size);

/* Moves to a struct's next field. False at its end. The field must then be read by one of the functions below. */
bool sr_thrift_next(sr_thrift *in, sr_thrift_field *field);
bool sr_thrift_bool(sr_thrift *in, const sr_thrift_field *field);
int64_t sr_thrift_integer(sr_thrift *in, const sr_thrift_field *field);
/* An integer that may not be negative. */
uint64_t sr_thrift_count(sr_thrift *in, const sr_thrift_field *field);
sr_thrift_bytes sr_thrift_binary(sr_thrift *in, const sr_thrift_field *field);
/* For `for (sr_thrift_field inner = sr_thrift_enter(in, &field); sr_thrift_next(in, &inner);)`. */
sr_thrift_field sr_thrift_enter(sr_thrift *in, const sr_thrift_field *field);
/* The count of a list of structs, which follow. */
size_t sr_thrift_structs(sr_thrift *in, const sr_thrift_field *field);
void sr_thrift_skip(sr_thrift *in, const sr_thrift_field *field);

#endif
