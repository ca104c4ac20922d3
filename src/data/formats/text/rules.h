/* What is done about text that could be misread. The rest of this folder only notices such things; the table in
 * rules.c decides, and splitred-text(7) tells users the same. */
#ifndef SR_DATA_FORMATS_TEXT_RULES_H
#define SR_DATA_FORMATS_TEXT_RULES_H

#include "data/formats/text/fields.h"

typedef enum {
    /* The top of a text. */
    SR_TEXT_TITLE,
    SR_TEXT_PADDED_TITLE,
    SR_TEXT_TITLE_OR_DATA,
    SR_TEXT_TITLE_OVER_DATA,
    SR_TEXT_PREAMBLE,
    SR_TEXT_DOUBTFUL_HEADER,
    SR_TEXT_HEADER_OR_DATA,
    SR_TEXT_SPLIT_HEADER,
    SR_TEXT_COMMA_IN_HEADER,
    SR_TEXT_NAMES_OR_DATA,
    SR_TEXT_NUMBERS_AS_NAMES,
    SR_TEXT_ROW_NAMES,
    SR_TEXT_SHORT_HEADER,
    SR_TEXT_COMMENT_OVER_HEADER,
    SR_TEXT_NO_HEADER_COMMENT,
    SR_TEXT_BRACKETS,
    /* Rows. */
    SR_TEXT_COMMENTED_ROW,
    SR_TEXT_COMMENT_OR_ROW,
    SR_TEXT_EMPTY_ROW,
    SR_TEXT_TOTALS,
    SR_TEXT_SUMMARY,
    SR_TEXT_RAGGED_TABLE,
    SR_TEXT_RAGGED_MATRIX,
    SR_TEXT_STRAY_IN_TABLE,
    SR_TEXT_STRAY_IN_MATRIX,
    SR_TEXT_LONG_LINE,
    /* Quotes. */
    SR_TEXT_SWALLOWED_ROWS,
    SR_TEXT_STRAY_QUOTE,
    SR_TEXT_OPEN_QUOTE,
    SR_TEXT_LONG_QUOTE,
    /* Decimal marks. */
    SR_TEXT_THOUSANDS_OR_COLUMNS,
    SR_TEXT_FRACTION_OR_COLUMNS,
    SR_TEXT_SPACED_OR_COLUMNS,
    SR_TEXT_CUT_AMOUNT,
    SR_TEXT_POINT_BESIDE_COMMAS,
    SR_TEXT_COMMA_BESIDE_POINTS,
    SR_TEXT_MARK_NOT_SHOWN,
    SR_TEXT_LIST_BESIDE_COMMAS,
    /* Numbers that would lose their meaning. */
    SR_TEXT_SEVERAL_CURRENCIES,
    SR_TEXT_ROUNDED,
    SR_TEXT_CODES_AS_NUMBERS,
    SR_TEXT_LATE_CODE,
    /* Fields that have no value. */
    SR_TEXT_OTHER_MARK,
    SR_TEXT_UNKNOWN_MARKS,
    SR_TEXT_QUOTED_COMMAS,
    SR_TEXT_MISPLACED_MARKS,
    SR_TEXT_NO_NAN,
    SR_TEXT_NOT_WHOLE,
    SR_TEXT_NO_DECIMAL_NAN,
    SR_TEXT_LONG_DECIMAL,
    SR_TEXT_WORD_NEAR_TOP,
    SR_TEXT_WORD_AMONG_NUMBERS,
    SR_TEXT_RULES
} sr_text_rule;

/* What a rule's message quotes. Only `line` is needed by all. */
typedef struct {
    uint64_t line;
    sr_excerpt text;
    uint64_t fields, wanted; /* that a row has, and should have */
    uint64_t skip;           /* a number of lines */
    const char *name;        /* of a dtype or a mark, or what an option was given */
    const char *column;      /* or NULL */
} sr_evidence;

/* Notices would only clutter an error, so they wait here. Starts zeroed but for `file`. */
typedef struct {
    const char *file;
    uint64_t noticed; /* a bit for each rule: none is said twice */
    sr_bytes notices; /* terminated strings */
} sr_text_findings;

/* Refuses the text, or adds a notice. */
bool sr_apply_rule(sr_text_findings *findings, sr_text_rule rule, sr_evidence evidence, sr_error *error);
/* Takes a new string, or NULL after a failure. */
bool sr_add_notice(sr_text_findings *findings, char *notice, sr_error *error);
/* Says the notices that wait, and forgets them. */
void sr_say_notices(sr_text_findings *findings);

#endif
