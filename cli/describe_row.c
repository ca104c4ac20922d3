#include "describe_row.h"

const char *const field_names[FIELDS] = {"name", "dtype", "shape", "count", "nans", "min", "max", "mean", "std"};

result_text spell_result(const described *row, field which, sr_notation notation) {
    result_text spelt = {""};
    if (which < row->end)
        *sr_put_result(spelt.text, &row->column[which - COUNT], &row->value[which - COUNT], 0, notation) = '\0';
    return spelt;
}
