/* One result as text. Each function gives the end of what it wrote, which is not terminated. */
#ifndef SR_QUERY_OUTPUT_DIGITS_H
#define SR_QUERY_OUTPUT_DIGITS_H

#include "query/output/sink.h"

/* The room that any number needs: 2^191 has 58 digits. */
enum { SR_NUMBER_TEXT = 64 };

typedef enum { SR_DECIMAL, SR_HEXADECIMAL, SR_JSON_NUMBER } sr_notation;

char *sr_put_count(char *to, uint64_t count);
/* Element `at` of a column of any real dtype or SR_I192. */
char *sr_put_number(char *to, sr_dtype type, const void *column, uint64_t at, sr_notation notation);
/* The same for a column of results, which may be decimals. */
char *sr_put_result(char *to, const sr_column *column, const void *values, uint64_t at, sr_notation notation);

#endif
