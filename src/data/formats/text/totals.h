/* Rows of totals: which rows call themselves so. */
#ifndef SR_DATA_FORMATS_TEXT_TOTALS_H
#define SR_DATA_FORMATS_TEXT_TOTALS_H

#include "data/formats/text/value.h"

/* From the weakest sign to the strongest. The first two, as "Average" and "Total sales", are often data. Such rows
 * count among the others, and are never dropped. */
typedef enum { SR_NO_LABEL, SR_MAYBE_MEAN, SR_MAYBE_SUM, SR_MAYBE_TOTAL, SR_TOTAL, SR_SUBTOTAL } sr_label;

static inline bool sr_names_total(sr_label label) {
    return label >= SR_MAYBE_TOTAL;
}

/* A place of its own among sixteen for the first three letters of each label in totals.c. */
#define SR_START_SLOT(start) ((uint32_t)(start)*0x9755d4c1U >> 28)
#define SR_START(a, b, c) [SR_START_SLOT((a) | (b) << 8 | (c) << 16)] = ((a) | (b) << 8 | (c) << 16)

/* It is quick enough for every field. */
static inline bool sr_starts_like_label(const char *text) {
    static const uint32_t starts[16] = {SR_START('t', 'o', 't'), SR_START('s', 'u', 'b'), SR_START('s', 'u', 'm'),
                                        SR_START('a', 'l', 'l'), SR_START('g', 'r', 'a'), SR_START('g', 'e', 's'),
                                        SR_START('m', 'e', 'a'), SR_START('a', 'v', 'e'), SR_START('a', 'v', 'g'),
                                        SR_START('m', 'i', 't'), SR_START('d', 'u', 'r')};
    uint32_t start;
    memcpy(&start, text, sizeof start);
    start = (start | 0x202020) & 0xffffff;
    return starts[SR_START_SLOT(start)] == start;
}

sr_label sr_label_of(sr_field field);
/* That of the first text field of a row that the cursor has just started. */
sr_label sr_row_label(sr_cursor row);
/* Passes the row that the cursor has just started, if --totals drop leaves it out. */
bool sr_drop_total(sr_cursor *cursor);

#endif
