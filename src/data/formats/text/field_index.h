/* Finds the fields of many plain rows at once, 64 bytes at a time, so that they can be read a column at a time.
 * A plain row is one line with the table's count of fields. Its quotes enclose whole fields, and hold no escapes. */
#ifndef SR_DATA_FORMATS_TEXT_FIELD_INDEX_H
#define SR_DATA_FORMATS_TEXT_FIELD_INDEX_H

#include "base/common.h"
#include "data/formats/text/fields.h"

/* The loops over fields are compiled a second time, for the instructions of most processors. */
#if SR_HAVE_AVX
#define SR_WITH_AVX2 __attribute__((target("avx2,bmi,bmi2,lzcnt,popcnt")))
#define SR_FASTEST(function)                                                                                           \
    (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") ? function##_with_avx2 : (function))
#else
#define SR_FASTEST(function) (function)
#endif

/* The index and its text stay in a core's first cache, and a column's whole numbers of up to 2^53 add up in 64 bits. */
enum { SR_INDEXED_FIELDS = 2000, SR_INDEX_WORD = 64 };

typedef struct {
    const char *text;
    size_t columns;
    bool quotes;
    /* Where each field starts, row after row, and then where the next row does. A word's fields may run over. */
    uint32_t starts[SR_INDEXED_FIELDS + 2 * SR_INDEX_WORD];
} sr_field_index;

/* Indexes up to `rows` plain rows from the cursor's line on, which end before `limit`. Gives their count. They must not
 * have more than SR_INDEXED_FIELDS fields, nor be split by blanks. */
size_t sr_index_fields(sr_field_index *index, const sr_cursor *cursor, const char *limit, size_t columns, size_t rows);

/* Of a field with any quotes, and blanks around it. */
static inline const char *sr_raw_end(const char *text, const uint32_t *start) {
    const char *end = text + start[1] - 1;
    return end - (end[-1] == '\r');
}

static inline sr_field sr_indexed_field(const sr_field_index *index, const uint32_t *start) {
    const char *text = index->text + *start, *end = sr_raw_end(index->text, start);
    return *text == '"' && index->quotes ? (sr_field){text + 1, end - 1, .quoted = true}
                                         : sr_trimmed((sr_field){.text = text, .end = end});
}

#endif
