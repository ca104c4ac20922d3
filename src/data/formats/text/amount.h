/* What stands around the digits of a number: its sign or brackets, and a currency or percent sign. */
#ifndef SR_DATA_FORMATS_TEXT_AMOUNT_H
#define SR_DATA_FORMATS_TEXT_AMOUNT_H

#include "data/formats/text/fields.h"

enum { SR_NO_UNIT, SR_PERCENT_SIGN, SR_MOST_UNITS = 64 };

typedef struct {
    sr_field digits; /* what is left, which need not be a number */
    bool negative;
    unsigned unit; /* any but the two above is a currency */
} sr_amount;

/* Of a field that is not empty. */
sr_amount sr_amount_of(sr_field field);
/* The bytes of the sign that the field starts with, or 0. */
size_t sr_sign_size(sr_field field);
/* The bytes of the space of any width, or the apostrophe, that the field starts with, or 0. */
size_t sr_spacer_size(sr_field field);

#endif
