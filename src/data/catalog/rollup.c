#include "data/catalog/rollup.h"

#include <ctype.h>
#include <regex.h>

typedef struct {
    size_t leader; /* the first item of its total */
    size_t index;
    sr_item item;
} member;

typedef struct {
    sr_catalog *catalog;
    regex_t pattern;
    sr_string_table matches;
    SR_VECTOR(size_t) leaders; /* of each match */
    member *members;
} roller;

static bool add_member(roller *self, size_t index, sr_error *error) {
    member *own = &self->members[index];
    *own = (member){index, index, self->catalog->items[index]};
    const char *name = own->item.array->name ? own->item.array->name : own->item.name;
    regmatch_t match;
    if (regexec(&self->pattern, name, 1, &match, 0) != 0 || match.rm_so == match.rm_eo) {
        own->item.total = own->item.name;
        return true;
    }
    int length = match.rm_eo - match.rm_so;
    uint32_t number;
    if (!sr_string_table_intern(&self->matches, name + match.rm_so, (size_t)length, &number, error))
        return false;
    if (number < self->leaders.count) {
        own->leader = self->leaders.at[number];
        own->item.total = self->members[own->leader].item.total;
        return true;
    }
    own->item.total = sr_catalog_text(self->catalog, sr_format(error, "%.*s", length, name + match.rm_so), error);
    return own->item.total && SR_PUSH(&self->leaders, index, error);
}

static int compare_members(const void *left, const void *right) {
    const member *a = left, *b = right;
    if (a->leader != b->leader)
        return a->leader < b->leader ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

static bool gather(roller *self, sr_error *error) {
    sr_catalog *catalog = self->catalog;
    if (!(self->members = sr_new(catalog->count, sizeof *self->members, error)))
        return false;
    for (size_t i = 0; i < catalog->count; i++)
        if (!add_member(self, i, error))
            return false;
    if (!self->leaders.count)
        sr_say(SR_NOTICE, "no name matches --rollup '%s', so each array stands alone", catalog->choices.rollup);
    qsort(self->members, catalog->count, sizeof *self->members, compare_members);
    for (size_t i = 0; i < catalog->count; i++) {
        catalog->items[i] = self->members[i].item;
        catalog->totals += self->members[i].leader == self->members[i].index;
    }
    return true;
}

/* Just past the bracket expression that starts at `at`, or the text's end. */
static const char *end_of_brackets(const char *at) {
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
            brackets_end = end_of_brackets(at);
        if (*at != '\\' || !at[1])
            continue;
        at++;
        if (isalpha((unsigned char)*at) && (at < brackets_end || !strchr("wWsSbB", *at)))
            return SR_FAIL(error,
                           "--rollup: in a POSIX expression, this \\%c is just the letter %c; write a class in "
                           "brackets, such as [0-9] for a digit",
                           *at, *at);
    }
    return true;
}

bool sr_roll_up(sr_catalog *catalog, sr_error *error) {
    if (!check_escapes(catalog->choices.rollup, error))
        return false;
    roller self = {.catalog = catalog};
    int failure = regcomp(&self.pattern, catalog->choices.rollup, REG_EXTENDED);
    if (failure) {
        char cause[128];
        regerror(failure, &self.pattern, cause, sizeof cause);
        return SR_FAIL(error, "--rollup: '%s' is no POSIX extended regular expression: %s", catalog->choices.rollup,
                       cause);
    }
    bool gathered = gather(&self, error);
    regfree(&self.pattern);
    sr_string_table_free(&self.matches);
    SR_FREE(&self.leaders);
    free(self.members);
    return gathered;
}
