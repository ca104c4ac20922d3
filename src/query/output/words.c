#include "query/output/words.h"

#include <inttypes.h>

#include "base/decimal.h"
#include "core/exact/round.h"
#include "core/types/dtype.h"
#include "query/output/digits.h"

static bool fits(sr_i192 x, sr_dtype stored) {
    uint64_t extension = stored == SR_I64 && x.word[0] >> 63 ? UINT64_MAX : 0;
    return x.word[1] == extension && x.word[2] == extension;
}

/* The f64 nearest to x / 10^places. */
static uint64_t round_decimal(sr_i192 x, int places) {
    if (x.word[2] == SR_I192_NAN)
        return sr_nan_bits(SR_F64);
    double quick;
    bool negative = x.word[2] >> 63;
    if (fits(x, SR_I64) && sr_scale_decimal(negative ? -x.word[0] : x.word[0], -places, &quick))
        return sr_bits(negative ? -quick : quick);
    char text[SR_NUMBER_TEXT];
    sr_column column = {.type = SR_I192, .places = (uint8_t)places};
    sr_parse_double(text, sr_put_result(text, &column, &x, 0, SR_DECIMAL), &quick);
    return sr_bits(quick);
}

static sr_i192 integer_at(sr_dtype type, const void *values, uint64_t at) {
    return type == SR_I192 ? ((const sr_i192 *)values)[at]
                           : sr_i192_of(sr_number_to_integer(sr_load(type, values, at)));
}

uint64_t sr_to_words(uint64_t *to, sr_column column, const void *values, uint64_t first, uint64_t count) {
    for (uint64_t i = 0; i < count; i++) {
        if (column.stored == SR_F64 && !sr_is_float(column.type)) {
            to[i] = round_decimal(integer_at(column.type, values, first + i), column.places);
        } else if (column.type == SR_I192) {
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
