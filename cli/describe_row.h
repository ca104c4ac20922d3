/* What `describe` has found in one array, and its fields as text. */
#ifndef CLI_DESCRIBE_ROW_H
#define CLI_DESCRIBE_ROW_H

#include "data/catalog/item.h"
#include "query/output/digits.h"
#include "query/output/sink.h"

typedef enum { NAME, DTYPE, SHAPE, COUNT, NANS, MIN, MAX, MEAN, STD, FIELDS } field;

enum { RESULTS = FIELDS - COUNT, SKETCH_BINS = 48 };

extern const char *const field_names[FIELDS];

typedef struct {
    const sr_item *item;
    sr_shape shape;
    field end; /* of the fields that it has */
    sr_column column[RESULTS];
    union {
        uint64_t count;
        sr_i192 wide;
        double real;
    } value[RESULTS]; /* each starts with a value of its column's type */
    bool has_bins;
    uint64_t bins[SKETCH_BINS];
} described;

typedef struct {
    char text[SR_NUMBER_TEXT];
} result_text;

/* Of COUNT or a later field. It is empty if the row lacks that. */
result_text spell_result(const described *row, field which, sr_notation notation);

#endif
