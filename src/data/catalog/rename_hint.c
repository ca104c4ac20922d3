/* Each name with no pair votes for the prefix without which it would have one. The winner's rule is then tried out,
 * since it renames the arrays of both inputs. */
#include "data/catalog/rename_hint.h"

#include "data/catalog/diff_pair.h"
#include "data/catalog/names.h"
#include "data/catalog/renames.h"

enum { MOST_PREFIX_PARTS = 16, NO_ITEM = -1 };

typedef struct {
    const char *text;
    size_t length; /* with its separator */
} prefix;

typedef struct {
    size_t item[2];
} namesakes;

typedef struct {
    sr_catalog *catalog;
    const sr_input_items *inputs;
    bool *is_settled;
    sr_error *error;
    sr_names unpaired[2];
    sr_string_table prefixes;
    SR_VECTOR(size_t) votes;
    prefix best;
    size_t best_votes;
    sr_bytes rule;
    sr_renames renames;
    sr_string_table new_names;
    SR_VECTOR(namesakes) holders; /* of each new name */
} hinter;

static const char *name_of(const hinter *self, size_t item) {
    const char *name = self->catalog->items[item].array->name;
    return name ? name : "";
}

/* The next longer prefix of the name, or one of length 0. */
static prefix extend(prefix own) {
    size_t end = own.length + strcspn(own.text + own.length, "./");
    return (prefix){own.text, own.text[end] && own.text[end + 1] ? end + 1 : 0};
}

static bool vote(hinter *self, const char *name, const sr_names *others) {
    prefix own = extend((prefix){name, 0});
    for (int parts = 1; own.length && !sr_names_find(others, name + own.length); parts++)
        own = parts < MOST_PREFIX_PARTS ? extend(own) : (prefix){name, 0};
    uint32_t number;
    if (!own.length)
        return true;
    if (!sr_string_table_intern(&self->prefixes, name, own.length, &number, self->error) ||
        (number == self->votes.count && !SR_PUSH(&self->votes, 0, self->error)))
        return false;
    if (++self->votes.at[number] > self->best_votes) {
        self->best_votes = self->votes.at[number];
        self->best = own;
    }
    return true;
}

static bool hold_vote(hinter *self) {
    for (int side = 0; side < 2; side++) {
        for (size_t i = self->inputs[side].first; i < self->inputs[side].end; i++)
            if (!self->is_settled[i] && !sr_names_add(&self->unpaired[side], name_of(self, i), i, self->error))
                return false;
        sr_names_sort(&self->unpaired[side]);
    }
    for (int side = 0; side < 2; side++)
        for (size_t i = 0; i < self->unpaired[side].count; i++)
            if (!vote(self, self->unpaired[side].at[i].text, &self->unpaired[!side]))
                return false;
    return true;
}

static bool starts_any_name(const hinter *self, prefix own, int side) {
    for (size_t i = self->inputs[side].first; i < self->inputs[side].end; i++)
        if (strncmp(name_of(self, i), own.text, own.length) == 0)
            return true;
    return false;
}

/* The first part of the names of an input, if no array has a pair and all start alike. */
static prefix shared_start(const hinter *self, int side) {
    const sr_names *names = &self->unpaired[side];
    if (names->count < 2 || names->count != self->inputs[side].end - self->inputs[side].first)
        return (prefix){0};
    prefix own = extend((prefix){names->at->text, 0});
    return strncmp(own.text, names->at[names->count - 1].text, own.length) == 0 ? own : (prefix){0};
}

static bool put(hinter *self, const char *text) {
    return sr_bytes_append(&self->rule, text, strlen(text), self->error);
}

/* A quote would end the shell's word, so it is matched as any character. */
static bool put_prefix(hinter *self, prefix own) {
    bool done = true;
    for (const char *at = own.text; done && at < own.text + own.length; at++)
        done = (!strchr(".[()*+?{|^$\\/", *at) || put(self, "\\")) &&
               sr_bytes_append(&self->rule, *at == '\'' ? "." : at, 1, self->error);
    return done;
}

/* Leaves it empty if there is none to try. A prefix that both inputs have is dropped as often as it stands. */
static bool spell_rule(hinter *self) {
    prefix ours = shared_start(self, 0), theirs = shared_start(self, 1);
    bool spelt;
    if (self->best_votes && starts_any_name(self, self->best, 0) && starts_any_name(self, self->best, 1))
        spelt = put(self, "s/^(") && put_prefix(self, self->best) && put(self, ")+//");
    else if (self->best_votes)
        spelt = put(self, "s/^") && put_prefix(self, self->best) && put(self, "//");
    else if (ours.length && theirs.length)
        spelt = put(self, "s/^(") && put_prefix(self, ours) && put(self, "|") && put_prefix(self, theirs) &&
                put(self, ")//");
    else
        return true;
    return spelt && sr_bytes_append(&self->rule, "", 1, self->error);
}

/* Clears *works if the rule gives two arrays of an input one name. */
static bool rename_side(hinter *self, int side, bool *works) {
    for (size_t i = self->inputs[side].first; *works && i < self->inputs[side].end; i++) {
        const char *name = sr_renamed(&self->renames, name_of(self, i), self->error);
        const namesakes none = {{(size_t)NO_ITEM, (size_t)NO_ITEM}};
        uint32_t number;
        if (!name || !sr_string_table_intern(&self->new_names, name, strlen(name), &number, self->error) ||
            (number == self->holders.count && !SR_PUSH(&self->holders, none, self->error)))
            return false;
        *works = self->holders.at[number].item[side] == (size_t)NO_ITEM;
        self->holders.at[number].item[side] = i;
    }
    return true;
}

static bool settle_new_pairs(hinter *self) {
    const size_t *example = NULL;
    size_t pairs = 0;
    for (size_t i = 0; i < self->holders.count; i++) {
        const size_t *item = self->holders.at[i].item;
        if (item[0] == (size_t)NO_ITEM || item[1] == (size_t)NO_ITEM || self->is_settled[item[0]])
            continue;
        self->is_settled[item[0]] = self->is_settled[item[1]] = true;
        example = pairs++ ? example : item;
    }
    if (!example)
        return true;
    const sr_item *items = self->catalog->items;
    char *line = sr_format(
        self->error, "%s and %s differ in name by a prefix; to compare %zu such pair%s, add --rename '%s'",
        items[example[0]].array->title, items[example[1]].array->title, pairs, pairs > 1 ? "s" : "", self->rule.data);
    return sr_note_unlike(self->catalog, line, self->error);
}

static bool try_rule(hinter *self) {
    bool works = true;
    return sr_renames_add(&self->renames, self->rule.data, self->error) && rename_side(self, 0, &works) &&
           rename_side(self, 1, &works) && (!works || settle_new_pairs(self));
}

bool sr_hint_at_rename(sr_catalog *catalog, const sr_input_items inputs[2], bool *is_settled, sr_error *error) {
    hinter self = {catalog, inputs, .error = error};
    self.is_settled = is_settled;
    bool done = hold_vote(&self) && spell_rule(&self) && (!self.rule.size || try_rule(&self));
    SR_FREE(&self.unpaired[0]);
    SR_FREE(&self.unpaired[1]);
    sr_string_table_free(&self.prefixes);
    SR_FREE(&self.votes);
    sr_bytes_free(&self.rule);
    sr_renames_free(&self.renames);
    sr_string_table_free(&self.new_names);
    SR_FREE(&self.holders);
    return done;
}
