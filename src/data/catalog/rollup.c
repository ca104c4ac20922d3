#include "data/catalog/rollup.h"

#include "data/catalog/expression.h"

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

/* A step or a latitude is no part of the numbers whose distance diff gives. */
static bool stands_alone(const roller *self, const sr_array *array) {
    return self->catalog->choices.diff && (array->is_plain_number || array->is_coordinate);
}

/* The name of the total that an item shares with others, which is not terminated; or NULL. */
static const char *total_of(const roller *self, const sr_item *item, int *length) {
    static const char all[] = "total";
    const char *name = item->array->name ? item->array->name : item->name;
    regmatch_t match;
    *length = sizeof all - 1;
    if (stands_alone(self, item->array))
        return NULL;
    if (!self->catalog->choices.rollup)
        return all;
    if (regexec(&self->pattern, name, 1, &match, 0) != 0 || match.rm_so == match.rm_eo)
        return NULL;
    *length = match.rm_eo - match.rm_so;
    return name + match.rm_so;
}

static bool add_member(roller *self, size_t index, sr_error *error) {
    member *own = &self->members[index];
    *own = (member){index, index, self->catalog->items[index]};
    int length;
    const char *total = total_of(self, &own->item, &length);
    if (!total) {
        own->item.total = own->item.name;
        return true;
    }
    uint32_t number;
    if (!sr_string_table_intern(&self->matches, total, (size_t)length, &number, error))
        return false;
    if (number < self->leaders.count) {
        own->leader = self->leaders.at[number];
        own->item.total = self->members[own->leader].item.total;
        return true;
    }
    own->item.total = sr_catalog_text(self->catalog, sr_format(error, "%.*s", length, total), error);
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
    if (!self->leaders.count && catalog->count && catalog->choices.rollup)
        sr_say(SR_NOTICE, "no name matches --rollup '%s', so each array stands alone", catalog->choices.rollup);
    qsort(self->members, catalog->count, sizeof *self->members, compare_members);
    for (size_t i = 0; i < catalog->count; i++) {
        catalog->items[i] = self->members[i].item;
        catalog->totals += self->members[i].leader == self->members[i].index;
    }
    return true;
}

bool sr_roll_up(sr_catalog *catalog, sr_error *error) {
    const char *pattern = catalog->choices.rollup;
    roller self = {.catalog = catalog};
    if (pattern && !sr_compile_expression(&self.pattern, pattern, error))
        return SR_FAIL_IN(error, "--rollup");
    bool gathered = gather(&self, error);
    if (pattern)
        regfree(&self.pattern);
    sr_string_table_free(&self.matches);
    SR_FREE(&self.leaders);
    free(self.members);
    return gathered;
}
