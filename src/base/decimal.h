/* Correctly rounded conversion between floats and decimal text, the same in every locale. */
#ifndef SR_BASE_DECIMAL_H
#define SR_BASE_DECIMAL_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { SR_DOUBLE_TEXT = 32 };

/* Reads the longest number that starts [text, end), with an optional sign, or inf, infinity or nan in any case. Gives
 * where it stops, or `text` if there is none. Too large a value is infinite, and too small a one is zero. */
const char *sr_parse_double(const char *text, const char *end, double *value);
const char *sr_parse_float(const char *text, const char *end, float *value);

/* The shortest digits that read back as `value`, spelt as Python's repr without a final ".0". Gives the length; the
 * text, of under SR_DOUBLE_TEXT bytes, is not terminated. */
size_t sr_print_double(char *text, double value);

#ifdef __cplusplus
}
#endif

#endif
