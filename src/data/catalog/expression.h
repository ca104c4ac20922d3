/* The POSIX extended regular expressions that users write. */
#ifndef SR_DATA_CATALOG_EXPRESSION_H
#define SR_DATA_CATALOG_EXPRESSION_H

#include <regex.h>

#include "base/error.h"

/* The caller frees it with regfree. Messages lack the option's name. */
bool sr_compile_expression(regex_t *compiled, const char *pattern, sr_error *error);
/* Just past the bracket expression that starts at `at`, or the text's end. */
const char *sr_end_of_brackets(const char *at);

#endif
