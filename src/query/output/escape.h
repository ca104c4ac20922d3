/* Names and keys are any bytes. This spells them so that each stays one field of text. */
#ifndef SR_QUERY_OUTPUT_ESCAPE_H
#define SR_QUERY_OUTPUT_ESCAPE_H

#include <stddef.h>
#include <stdint.h>

typedef enum {
    SR_AS_TEXT,    /* with \\ \t \n \r, and \xHH for other control characters and for what is not UTF-8 */
    SR_AS_MESSAGE, /* the same, but a backslash stays single */
    SR_AS_CSV,     /* in quotes, and never a spreadsheet's formula */
    SR_AS_JSON,    /* in quotes */
} sr_spelling;

/* The room that any spelling of `length` bytes needs. */
#define SR_ESCAPED_BYTES(length) (6 * (length) + 3)

/* Gives the end of what it wrote, which is not terminated. */
char *sr_escape(char *to, const char *text, size_t length, sr_spelling spelling);

/* Reads the character at *text, which is before `end`, and moves past it. A byte that is not part of valid UTF-8 is
 * read as Latin-1. */
uint32_t sr_next_character(const char **text, const char *end);

#endif
