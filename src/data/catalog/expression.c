#include "data/catalog/expression.h"

#include <ctype.h>
#include <string.h>

const char *sr_end_of_brackets(const char *at) {
    at += at[1] == '^' ? 2 : 1;
    for (at += *at == ']'; *at && *at != ']'; at++) {
        const char *class_end = *at == '[' && at[1] == ':' ? strstr(at, ":]") : NULL;
        at = class_end ? class_end + 1 : at;
    }
    return at + (*at != '\0');
}

/* Perl's escapes would match their bare letters. glibc knows a few of them, but not between brackets. */
static bool check_escapes(const char *pattern, sr_error *error) {
    const char *brackets_end = pattern;
    for (const char *at = pattern; *at; at++) {
        if (*at == '[' && at >= brackets_end)
            brackets_end = sr_end_of_brackets(at);
        if (*at != '\\' || !at[1])
            continue;
        at++;
        if (isalpha((unsigned char)*at) && (at < brackets_end || !strchr("wWsSbB", *at)))
            return SR_FAIL(error,
                           "in a POSIX expression, this \\%c is just the letter %c; write a class in "
                           "brackets, such as [0-9] for a digit",
                           *at, *at);
    }
    return true;
}

bool sr_compile_expression(regex_t *compiled, const char *pattern, sr_error *error) {
    if (!check_escapes(pattern, error))
        return false;
    int failure = regcomp(compiled, pattern, REG_EXTENDED);
    if (!failure)
        return true;
    char cause[128];
    regerror(failure, compiled, cause, sizeof cause);
    return SR_FAIL(error, "'%s' is no POSIX extended regular expression: %s", pattern, cause);
}
