/* Correctly rounded conversion between floats and decimal text, the same in every locale. */
#ifndef SR_BASE_DECIMAL_H
#define SR_BASE_DECIMAL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { SR_DOUBLE_TEXT = 32, SR_MOST_PLACES = 27 /* 5^27 is the last power of 5 below 2^64 */ };

/* Reads the longest number that starts [text, end), with an optional sign, or inf, infinity or nan in any case. Gives
 * where it stops, or `text` if there is none. Too large a value is infinite, and too small a one is zero. */
const char *sr_parse_double(const char *text, const char *end, double *value);
const char *sr_parse_float(const char *text, const char *end, float *value);

/* digits / 10^places, correctly rounded, for nonzero digits and at most SR_MOST_PLACES places. */
double sr_divide_by_tens(uint64_t digits, int places);

/* digits * 10^power, correctly rounded, if that is quick. Where both factors are exact doubles, one operation does it.
 */
static inline bool sr_scale_decimal(uint64_t digits, int64_t power, double *value) {
    static const double tens[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
                                  1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    if (digits >> 53 == 0 && power >= -22 && power <= 22)
        *value = power < 0 ? (double)(int64_t)digits / tens[-power] : (double)(int64_t)digits * tens[power];
    else if (digits && power <= 0 && power >= -SR_MOST_PLACES)
        *value = sr_divide_by_tens(digits, (int)-power);
    else
        return false;
    return true;
}

/* The shortest digits that read back as `value`, spelt as Python's repr without a final ".0". Gives the length; the
 * text, of under SR_DOUBLE_TEXT bytes, is not terminated. */
size_t sr_print_double(char *text, double value);

#ifdef __cplusplus
}
#endif

#endif
