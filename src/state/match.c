#include "state/match.h"

#include <inttypes.h>

#include "base/string_table.h"

#define NONE SIZE_MAX

/* The arrays that go by one name form a chain, and a state's n-th array of that name belongs to the n-th of them. */
typedef struct {
    size_t first, last; /* links of the chain; `last` is the one that `state` took last */
    size_t state;
} chain;

typedef struct {
    size_t array, next;
} link;

typedef struct {
    sr_string_table names;
    SR_VECTOR(chain) chains;
    SR_VECTOR(link) links;
} directory;

typedef struct {
    sr_state_set *set;
    sr_error *error;
    sr_joined_list *joined;
    directory by_label, by_name;
    const sr_state *first, *lead; /* in the order of the rows: the first state, and the first shard */
} matcher;

static sr_joined *joined_at(const matcher *self, size_t number) {
    return self->joined->at + number;
}

static size_t joined_count(const matcher *self) {
    return self->joined->count;
}

/* The entry for the next array that a state has of this name: an array's number, or NONE until the caller sets it. A
 * NULL name is filed as a zero byte, which no name holds. */
static size_t *next_entry(directory *book, const char *name, size_t state, sr_error *error) {
    uint32_t number;
    const chain empty = {NONE, NONE, state};
    if (!sr_string_table_intern(&book->names, name ? name : "", name ? strlen(name) : 1, &number, error) ||
        (number == book->chains.count && !SR_PUSH(&book->chains, empty, error)) ||
        !SR_RESERVE(&book->links, book->links.count + 1, error))
        return NULL;
    chain *found = book->chains.at + number;
    link *links = book->links.at;
    size_t *next = found->state != state || found->last == NONE ? &found->first : &links[found->last].next;
    if (*next == NONE) {
        *next = book->links.count;
        links[*next] = (link){NONE, NONE};
        book->links.count++;
    }
    found->state = state;
    found->last = *next;
    return &links[*next].array;
}

static void free_directory(directory *book) {
    sr_string_table_free(&book->names);
    SR_FREE(&book->chains);
    SR_FREE(&book->links);
}

/* What keeps two arrays from being joined along axis 0, or NULL. */
static const char *difference(const sr_array_header *a, const sr_array_header *b) {
    sr_shape a_row = sr_shape_pick(&a->shape, ~1U), b_row = sr_shape_pick(&b->shape, ~1U);
    if (a->dtype != b->dtype)
        return "the dtype";
    if (a->shape.rank != b->shape.rank || !sr_shapes_match(&a_row, &b_row))
        return "the axes after the first";
    if (a->key_dtype != b->key_dtype || strcmp(a->text_keys, b->text_keys) != 0)
        return "--group or the type of its keys";
    if (a->reduced != b->reduced)
        return "--axis";
    if (a->y_dtype != b->y_dtype)
        return "the dtype of --with";
    if (a->weight_dtype != b->weight_dtype)
        return "the dtype of --weights";
    bool same_missing = isnan(a->missing.high) ? isnan(b->missing.high)
                                               : a->missing.high == b->missing.high && a->missing.low == b->missing.low;
    return same_missing ? NULL : "--missing";
}

static const char *state_name(const matcher *self, const sr_state_part *part) {
    return sr_state_set_state(self->set, part->state)->name;
}

static bool require_same_job(const matcher *self, const sr_state_part *part, const sr_array_header *header,
                             const sr_joined *whole) {
    const sr_state_part *first = sr_state_set_part(self->set, whole->first_part);
    const char *what = difference(header, &whole->header);
    sr_shape shape = whole->header.shape;
    shape.length[0] = first->rows;
    return !what ||
           SR_FAIL(self->error,
                   "%s: a state of a different job: %s (%s, shape %s) differs in %s from %s (%s, shape %s) of %s",
                   state_name(self, part), header->names.label, sr_dtype_name(header->dtype),
                   sr_shape_spell(&header->shape).text, what, whole->header.names.label,
                   sr_dtype_name(whole->header.dtype), sr_shape_spell(&shape).text, state_name(self, first));
}

static void attach(matcher *self, size_t number, size_t array) {
    sr_joined *whole = joined_at(self, array);
    sr_state_part *part = sr_state_set_part(self->set, number);
    sr_state_set_part(self->set, whole->last_part)->following = number;
    whole->last_part = number;
    whole->claimed_by = part->state;
    part->array = array;
    part->following = NONE;
}

static bool start_array(matcher *self, size_t number, sr_array_header *header) {
    const sr_joined whole = {.header = *header, .first_part = number, .last_part = number};
    if (!SR_PUSH(self->joined, whole, self->error))
        return false;
    header->names = (sr_state_names){0};
    attach(self, number, joined_count(self) - 1);
    return sr_state_set_fits(self->set, SR_BYTES_OF(self->joined));
}

static bool append_rows(matcher *self, size_t number, const sr_array_header *header, size_t array) {
    sr_joined *whole = joined_at(self, array);
    sr_state_part *part = sr_state_set_part(self->set, number);
    if (!require_same_job(self, part, header, whole))
        return false;
    if (header->shape.rank == 0)
        return SR_FAIL(self->error, "%s: %s is a single value, with no axis to be joined along; use --total",
                       state_name(self, part), header->names.label);
    part->first_row = whole->header.shape.length[0];
    whole->header.shape.length[0] += part->rows;
    whole->is_concatenated = true;
    attach(self, number, array);
    return sr_array_header_fits(&whole->header) ||
           SR_FAIL(self->error, "%s: joined, the array passes the limit of 2^63 bytes", state_name(self, part));
}

static bool lacks_array(const matcher *self, const sr_state_part *part, const sr_array_header *header,
                        const sr_state *other) {
    return SR_FAIL(self->error, "%s: a state of a different job: its array %s matches none of %s",
                   state_name(self, part), header->names.label, other->name);
}

/* Shards were cut from the same arrays, so they list them in the same order. */
static bool match_shard(matcher *self, size_t number, const sr_array_header *header) {
    sr_state_part *part = sr_state_set_part(self->set, number);
    size_t position = number - sr_state_set_state(self->set, part->state)->first_part;
    const sr_state_part *twin = sr_state_set_part(self->set, self->lead->first_part + position);
    const sr_joined *whole = joined_at(self, twin->array);
    const char *name = header->names.name, *other = whole->header.names.name;
    if (name && other && strcmp(name, other) != 0)
        return lacks_array(self, part, header, self->lead);
    if (!require_same_job(self, part, header, whole))
        return false;
    if (part->rows != twin->rows)
        return SR_FAIL(self->error, "%s: a shard of a different input: %s has %" PRIu64 " rows, but %" PRIu64 " in %s",
                       state_name(self, part), header->names.label, part->rows, twin->rows, self->lead->name);
    part->first_row = twin->first_row;
    attach(self, number, twin->array);
    return true;
}

/* A total takes any arrays. One joins its namesake, or a file the file before it, where --concat would join them. */
static bool match_in_total(matcher *self, size_t number, sr_array_header *header) {
    size_t count = joined_count(self), state = sr_state_set_part(self->set, number)->state;
    if (header->shape.rank == 0)
        return start_array(self, number, header);
    if (!header->names.name) {
        const sr_joined *last = count ? joined_at(self, count - 1) : NULL;
        bool joins =
            last && last->claimed_by != state && !last->header.names.name && !difference(header, &last->header);
        return joins ? append_rows(self, number, header, count - 1) : start_array(self, number, header);
    }
    size_t *entry = next_entry(&self->by_name, header->names.name, state, self->error);
    if (!entry || *entry != NONE)
        return entry && append_rows(self, number, header, *entry);
    *entry = count;
    return start_array(self, number, header);
}

/* File names are no part of a job, but where they are the same they tell which arrays belong together. */
static bool match_in_batch(matcher *self, size_t number, sr_array_header *header) {
    const sr_state_part *part = sr_state_set_part(self->set, number);
    size_t *by_label = next_entry(&self->by_label, header->names.label, part->state, self->error);
    size_t *by_name = by_label ? next_entry(&self->by_name, header->names.name, part->state, self->error) : NULL;
    if (!by_name)
        return false;
    if (sr_state_set_state(self->set, part->state) == self->first) {
        *by_label = *by_name = joined_count(self);
        return start_array(self, number, header);
    }
    size_t array = self->first->parts == 1 ? 0 : *by_label != NONE ? *by_label : *by_name;
    if (array == NONE || joined_at(self, array)->claimed_by == part->state)
        return lacks_array(self, part, header, self->first);
    return append_rows(self, number, header, array);
}

static bool match_part(matcher *self, const sr_state *state, size_t number) {
    sr_state_part *part = sr_state_set_part(self->set, number);
    sr_scanner *in = sr_state_set_scan(self->set, part);
    sr_array_header header;
    if (!sr_scan_array_header(in, &state->job, &header))
        return sr_scan_require(in, false, "it changed while it was read");
    part->next = sr_scan_mark(in);
    part->rows = header.shape.length[0];
    part->keys = header.keys;
    bool matched = state->job.request.shards && state != self->lead ? match_shard(self, number, &header)
                   : state->job.request.total                       ? match_in_total(self, number, &header)
                                                                    : match_in_batch(self, number, &header);
    sr_state_names_free(&header.names);
    return matched;
}

static bool match_state(matcher *self, const sr_state *state) {
    bool is_shard = state->job.request.shards > 0;
    self->first = self->first ? self->first : state;
    self->lead = self->lead || !is_shard ? self->lead : state;
    const sr_state *model = !state->job.request.total ? self->first : is_shard ? self->lead : state;
    if (state->parts != model->parts)
        return SR_FAIL(self->error, "%s: a state of a different job: the number of its arrays is %zu, but %zu in %s",
                       state->name, state->parts, model->parts, model->name);
    for (size_t i = 0; i < state->parts; i++)
        if (!match_part(self, state, state->first_part + i))
            return false;
    return true;
}

/* --concat leaves the file out of an array's label. It stays where it tells namesakes apart. */
static bool shorten_labels(matcher *self) {
    const directory *book = &self->by_name;
    const chain *chains = book->chains.at;
    for (size_t i = 0; i < book->chains.count; i++) {
        const link *only = book->links.at + chains[i].first;
        if (only->array == NONE || only->next != NONE)
            continue;
        sr_joined *whole = joined_at(self, only->array);
        sr_state_names *names = &whole->header.names;
        if (names->name && whole->is_concatenated) {
            free(names->label);
            if (!(names->label = sr_format(self->error, "%s", names->name)))
                return false;
        }
    }
    return true;
}

bool sr_match_arrays(sr_state_set *set, sr_joined_list *joined) {
    matcher self = {.set = set, .error = set->error, .joined = joined};
    const sr_stretch *stretches = set->stretches.at;
    bool done = true;
    for (size_t i = 0; done && i < set->stretches.count; i++) {
        const sr_state *state = sr_state_set_state(set, stretches[i].state);
        const sr_shard_range *ranges = state->job.ranges.at;
        if (!ranges || ranges[0].first == stretches[i].range.first)
            done = match_state(&self, state);
    }
    done = done && shorten_labels(&self);
    free_directory(&self.by_label);
    free_directory(&self.by_name);
    return done;
}

void sr_joined_free(sr_joined_list *joined) {
    for (size_t i = 0; i < joined->count; i++)
        sr_state_names_free(&joined->at[i].header.names);
    SR_FREE(joined);
}
