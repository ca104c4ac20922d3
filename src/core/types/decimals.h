/* A decimal is an SR_I64 that counts units of its last place. */
#ifndef SR_CORE_TYPES_DECIMALS_H
#define SR_CORE_TYPES_DECIMALS_H

#include "core/types/dtype.h"

/* The most digits, and so the most places. */
enum { SR_DECIMAL_DIGITS = 18 };

/* No decimal has these bits, so they can mark a missing one. */
#define SR_NO_DECIMAL ((uint64_t)INT64_MIN)

static inline uint64_t sr_ten_to(int power) {
    static const uint64_t tens[SR_DECIMAL_DIGITS + 1] = {1,
                                                         10,
                                                         100,
                                                         1000,
                                                         10000,
                                                         100000,
                                                         1000000,
                                                         10000000,
                                                         100000000,
                                                         1000000000,
                                                         10000000000,
                                                         100000000000,
                                                         1000000000000,
                                                         10000000000000,
                                                         100000000000000,
                                                         1000000000000000,
                                                         10000000000000000,
                                                         100000000000000000,
                                                         1000000000000000000};
    return tens[power];
}

/* "decimal2". */
const char *sr_decimal_name(int places);
/* The places of such a name, or -1. */
int sr_decimal_named(const char *name);

/* The places that the text of a finite number shows: 2 for 0.10, 1e-2 and 1.250e1. Too many count as one too many. */
int sr_places_shown(const char *text, const char *end);
/* As sr_element_parse. False if it is no number, or a decimal of so many places cannot hold it. */
bool sr_decimal_parse(const char *text, const char *end, int places, uint64_t *element);

#endif
