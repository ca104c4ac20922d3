#include "data/catalog/renames.h"

#include <ctype.h>

#include "data/catalog/expression.h"

enum { MOST_GROUPS = 10, MOST_NAME = 1 << 16 };

typedef struct sr_rename_rule {
    regex_t *pattern;
    const char *text, *end; /* of the replacement, with its escapes */
} rule;

/* The next delimiter that is neither escaped nor, in a pattern, between brackets; or the text's end. */
static const char *end_of_part(const char *at, char delimiter, bool is_pattern) {
    while (*at && *at != delimiter)
        at = *at == '[' && is_pattern ? sr_end_of_brackets(at) : at + 1 + (*at == '\\' && at[1]);
    return at;
}

/* An escaped delimiter stands for itself, so it keeps its backslash only if it would be an operator without. */
static bool compile(regex_t *compiled, const char *start, const char *end, sr_error *error) {
    char *pattern = sr_new((size_t)(end - start) + 1, 1, error), *to = pattern;
    if (!pattern)
        return false;
    for (const char *at = start; at < end; *to++ = *at++)
        if (*at == '\\' && (*++at != *end || strchr(".[]()*+?{}|^$", *at)))
            *to++ = '\\';
    bool done = sr_compile_expression(compiled, pattern, error);
    free(pattern);
    return done;
}

static bool check_replacement(const rule *own, sr_error *error) {
    for (const char *at = own->text; at < own->end; at++) {
        if (*at != '\\' || *++at == *own->end)
            continue;
        if (isalpha((unsigned char)*at))
            return SR_FAIL(error, "\\%c means nothing in the new text; a group is \\1 to \\9", *at);
        if (isdigit((unsigned char)*at) && (size_t)(*at - '0') > own->pattern->re_nsub)
            return SR_FAIL(error, "the pattern has no group %c; a group is written in plain parentheses", *at);
    }
    return true;
}

static bool add_rule(sr_renames *self, const char *text, sr_error *error) {
    char delimiter = *(text + (*text == 's'));
    const char *middle = *text == 's' && delimiter && delimiter != '\\' ? end_of_part(text + 2, delimiter, true) : "";
    const char *end = *middle ? end_of_part(middle + 1, delimiter, false) : "";
    if (!*end || middle == text + 2)
        return SR_FAIL(error, "it is not of the form s/REGEX/TEXT/");
    if (end[1])
        return SR_FAIL(error, "'%s' follows its end; a rule replaces the first match, so repeat --rename for more",
                       end + 1);
    rule own = {SR_RESERVE(&self->rules, self->rules.count + 1, error) ? sr_new(1, sizeof(regex_t), error) : NULL,
                middle + 1, end};
    if (!own.pattern || !compile(own.pattern, text + 2, middle, error)) {
        free(own.pattern);
        return false;
    }
    self->rules.at[self->rules.count++] = own;
    return check_replacement(&own, error);
}

bool sr_renames_add(sr_renames *self, const char *text, sr_error *error) {
    return add_rule(self, text, error) || SR_FAIL_IN(error, "--rename '%s'", text);
}

/* As in sed, & is the whole match. */
static bool replace(const rule *own, const char *name, const regmatch_t *groups, sr_bytes *to, sr_error *error) {
    to->size = 0;
    bool done = sr_bytes_append(to, name, (size_t)groups->rm_so, error);
    for (const char *at = own->text; done && at < own->end; at++) {
        bool is_escaped = *at == '\\';
        at += is_escaped;
        bool is_group = is_escaped ? isdigit((unsigned char)*at) && *at != *own->end : *at == '&';
        const regmatch_t *group = &groups[is_escaped && is_group ? *at - '0' : 0];
        if (!is_group)
            done = sr_bytes_append(to, at, 1, error);
        else if (group->rm_so >= 0)
            done = sr_bytes_append(to, name + group->rm_so, (size_t)(group->rm_eo - group->rm_so), error);
    }
    return done && sr_bytes_append(to, name + groups->rm_eo, strlen(name + groups->rm_eo) + 1, error) &&
           (to->size <= MOST_NAME ||
            SR_FAIL(error, "--rename makes a name of more than %d bytes, which is the limit", MOST_NAME));
}

const char *sr_renamed(sr_renames *self, const char *name, sr_error *error) {
    for (size_t i = 0; i < self->rules.count; i++) {
        const rule *own = &self->rules.at[i];
        regmatch_t groups[MOST_GROUPS];
        sr_bytes *to = &self->names[name == self->names[0].data];
        if (regexec(own->pattern, name, MOST_GROUPS, groups, 0) != 0)
            continue;
        if (!replace(own, name, groups, to, error))
            return NULL;
        name = to->data;
    }
    return name;
}

void sr_renames_free(sr_renames *self) {
    for (size_t i = 0; i < self->rules.count; i++) {
        regfree(self->rules.at[i].pattern);
        free(self->rules.at[i].pattern);
    }
    SR_FREE(&self->rules);
    sr_bytes_free(&self->names[0]);
    sr_bytes_free(&self->names[1]);
}
