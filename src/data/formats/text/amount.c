#include "data/formats/text/amount.h"

#include <string.h>

/* The single bytes in these lists are Windows-1252, in which spreadsheets still save. A spelling that ends another
 * comes after it. */
static const char *const spaces[] = {" ", "\u00a0", "\u2009", "\u202f", "\xa0", NULL};
static const char *const apostrophes[] = {"'", "\u2019", "\x92", NULL};
static const char *const units[] = {"%",   "US$", "AU$", "CA$", "HK$", "MX$",  "NT$",  "NZ$",  "A$", "C$",
                                    "R$",  "S$",  "$",   "€",   "£",   "¥",    "￥",   "¢",    "₹",  "₩",
                                    "₽", "₺",   "₪",   "₫",   "₴",   "₦",    "₱",    "₡",    "₲",  "₵",
                                    "₸",   "₼", "₾", "₿", "฿",   "\x80", "\xa3", "\xa5", NULL};
_Static_assert(sizeof units / sizeof *units <= SR_MOST_UNITS, "a unit's number must fit a column's facts");

/* These two take one of the words off an end of the field, and give its number from 1; or 0. */
static unsigned take_first(sr_field *field, const char *const *words) {
    for (unsigned i = 0; field->text < field->end && words[i]; i++) {
        size_t size = *words[i] == *field->text ? strlen(words[i]) : 0;
        if (size && size <= sr_field_size(*field) && memcmp(field->text, words[i], size) == 0) {
            field->text += size;
            return i + 1;
        }
    }
    return 0;
}

static unsigned take_last(sr_field *field, const char *const *words) {
    for (unsigned i = 0; words[i]; i++) {
        size_t size = strlen(words[i]);
        if (size <= sr_field_size(*field) && memcmp(field->end - size, words[i], size) == 0) {
            field->end -= size;
            return i + 1;
        }
    }
    return 0;
}

/* The minus sign of print, U+2212, has three bytes. */
size_t sr_sign_size(sr_field field) {
    if (sr_field_size(field) > 3 && memcmp(field.text, "\u2212", 3) == 0)
        return 3;
    return *field.text == '-' || *field.text == '+';
}

size_t sr_spacer_size(sr_field field) {
    const char *start = field.text;
    return take_first(&field, spaces) || take_first(&field, apostrophes) ? (size_t)(field.text - start) : 0;
}

/* Ledgers put the minus last, as in 7.75-. Without a fraction that is more often an open range. */
static bool take_last_minus(sr_amount *amount) {
    sr_field *digits = &amount->digits;
    size_t size = sr_field_size(*digits);
    amount->negative = digits->end[-1] == '-' && (memchr(digits->text, '.', size) || memchr(digits->text, ',', size));
    digits->end -= amount->negative;
    return amount->negative;
}

static bool take_sign(sr_amount *amount) {
    sr_field *digits = &amount->digits;
    bool bracketed = *digits->text == '(' && digits->end[-1] == ')';
    size_t size = bracketed ? 1 : sr_sign_size(*digits);
    amount->negative = size && *digits->text != '+';
    digits->text += size;
    digits->end -= bracketed;
    return size > 0 || take_last_minus(amount);
}

static bool take_unit(sr_amount *amount) {
    sr_field *digits = &amount->digits;
    uint8_t first = (uint8_t)*digits->text, last = (uint8_t)digits->end[-1];
    if (first < 0x80 && last < 0x80 && last != '%' && !memchr(digits->text, '$', sr_field_size(*digits)))
        return false;
    bool leads = (amount->unit = take_first(digits, units)) != 0;
    amount->unit = leads ? amount->unit : take_last(digits, units);
    while (amount->unit && (leads ? take_first : take_last)(digits, spaces))
        continue;
    return amount->unit != 0;
}

/* The sign may stand outside the unit or inside it: -$5, $-5, ($5), $ (5). */
sr_amount sr_amount_of(sr_field field) {
    sr_amount amount = {.digits = field};
    bool has_sign = take_sign(&amount);
    if (sr_field_size(amount.digits) && take_unit(&amount) && !has_sign && sr_field_size(amount.digits))
        take_sign(&amount);
    return amount;
}
