#include "query/output/words.h"

#include <inttypes.h>

#include "core/types/dtype.h"
#include "query/output/digits.h"

static bool fits(sr_i192 x, sr_dtype stored) {
    uint64_t extension = stored == SR_I64 && x.word[0] >> 63 ? UINT64_MAX : 0;
    return x.word[1] == extension && x.word[2] == extension;
}

uint64_t sr_to_words(uint64_t *to, sr_column column, const void *values, uint64_t first, uint64_t count) {
    for (uint64_t i = 0; i < count; i++) {
        if (column.type == SR_I192) {
            sr_i192 wide = ((const sr_i192 *)values)[first + i];
            if (!fits(wide, column.stored))
                return i;
            to[i] = wide.word[0];
        } else {
            sr_number value = sr_load(column.type, values, first + i);
            to[i] = column.stored == SR_F64 ? sr_bits(value.high) : (uint64_t)sr_number_to_integer(value);
        }
    }
    return count;
}

bool sr_refuse_word(const sr_file *file, const sr_table *table, sr_column column, const void *values, uint64_t at,
                    uint64_t before, sr_error *error) {
    char text[SR_NUMBER_TEXT];
    *sr_put_number(text, column.type, values, at, SR_DECIMAL) = '\0';
    return SR_FAIL(error,
                   "%s: cell %" PRIu64 " of %s: the %s is %s, which %s cannot hold; use --out-dtype f64, or write text",
                   sr_file_name(file), before + at, table->name, column.heading, text, sr_dtype_name(column.stored));
}
