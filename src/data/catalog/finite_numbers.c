#include "data/catalog/finite_numbers.h"

#include <math.h>

bool sr_check_plain_number(sr_catalog *catalog, const sr_array *array, sr_error *error) {
    double value = 0;
    for (uint64_t at = array->offset; array->dtype == SR_F64 && isfinite(value) && at < sr_array_end(array);) {
        size_t got;
        if (!sr_source_read(array->source, at, &value, sizeof value, &got, error))
            return false;
        at += sizeof value;
    }
    if (!isfinite(value)) {
        catalog->non_finite = true;
        sr_say(SR_NOTICE, "%s: --check-finite found a NaN or an infinity", array->title);
    }
    return true;
}
