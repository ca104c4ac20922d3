/* Text that is one array, parsed as it is read. */
#ifndef SR_DATA_FORMATS_TEXT_MATRIX_H
#define SR_DATA_FORMATS_TEXT_MATRIX_H

#include "data/formats/text/dialect.h"

/* The elements of an array with this dtype and shape. With `watch`, whole numbers too large for f64 give a warning.
 * If places are to be found and a decimal has more, reading fails, and the array's are raised. */
sr_source *sr_text_matrix(sr_source *text, const sr_dialect *dialect, sr_array *array, bool watch, sr_error *error);

/* Whether `count` numbers fill the array's shape. */
bool sr_text_fills(const char *title, const sr_shape *shape, uint64_t count, sr_error *error);

#endif
