#include "query/state/match.h"

#include <inttypes.h>

#include "query/state/joined_grid.h"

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

static bool have_same_names(const sr_array *a, const sr_array *b) {
    for (int axis = 0; a && b && a->shape.rank == b->shape.rank && axis < a->shape.rank; axis++) {
        const char *name = sr_array_axis_name(a, axis), *other = sr_array_axis_name(b, axis);
        if (name && other && strcmp(name, other) != 0)
            return false;
    }
    return true;
}

/* A column of bools is read as bytes if it has a null. */
static bool is_bool_or_byte(sr_dtype dtype) {
    return dtype == SR_BOOL || dtype == SR_U8;
}

static bool are_alike(sr_dtype a, sr_dtype b, bool widens) {
    return a == b || (is_bool_or_byte(a) && is_bool_or_byte(b)) || (widens && sr_is_float(a) && sr_is_float(b));
}

/* Integer keys become text if one is null, alone or as a part of a tuple. */
static bool have_alike_keys(const sr_array_header *a, const sr_array_header *b) {
    const char *own = sr_key_parts(a), *other = sr_key_parts(b);
    if (!a->key_dtype || !b->key_dtype || strlen(own) != strlen(other))
        return !a->key_dtype && !b->key_dtype;
    for (; *own; own++, other++)
        if (*own != *other && !(*own == 't' && a->empty_is_null) && !(*other == 't' && b->empty_is_null))
            return false;
    if (!*a->text_keys != !*b->text_keys)
        return a->empty_is_null || b->empty_is_null;
    return a->key_dtype == b->key_dtype;
}

static void widen_keys(sr_array_header *whole, const sr_array_header *part) {
    whole->empty_is_null |= part->empty_is_null;
    whole->key_dtype = *part->text_keys ? part->key_dtype : whole->key_dtype;
    for (size_t i = 0; part->text_keys[i]; i++)
        if (!whole->text_keys[i] || part->text_keys[i] == 't')
            whole->text_keys[i] = part->text_keys[i];
}

static bool have_same_missing(const sr_array_header *a, const sr_array_header *b) {
    sr_number x = a->missing, y = b->missing;
    if (isnan(x.high) || isnan(y.high))
        return isnan(x.high) && isnan(y.high);
    return a->dtype == b->dtype ? x.high == y.high && x.low == y.low : (float)x.high == (float)y.high;
}

/* What keeps an array from being joined to a whole, or NULL. With `widens`, any float goes with any other. */
static const char *difference(const sr_array_header *a, const sr_array_header *whole, bool widens) {
    uint32_t others = whole->join_axis == SR_TAKEN_ONCE ? UINT32_MAX : ~(1U << whole->join_axis);
    sr_shape own = sr_shape_pick(&a->shape, others), wanted = sr_shape_pick(&whole->shape, others);
    bool fits = a->shape.rank == whole->shape.rank && sr_shapes_match(&own, &wanted);
    if (!are_alike(a->dtype, whole->dtype, widens))
        return "the dtype";
    if (!sr_same_scales(a->scales, whole->scales))
        return "its decimal places, which --dtype decimalN sets,";
    if ((!fits || a->reduced != whole->reduced) && !have_same_names(a->grid, whole->grid))
        return "the names or the order of the axes";
    if (!fits)
        return whole->join_axis == 0 ? "the axes after the first" : "the axes that are not joined";
    if (!have_alike_keys(a, whole) || !sr_have_same_parts(a->grid, whole->grid))
        return "--group or the type of its keys";
    if (a->cut_axis != whole->cut_axis)
        return "the place of the axis that --group cuts";
    if (a->reduced != whole->reduced)
        return "--axis";
    if (!are_alike(a->y_dtype, whole->y_dtype, widens))
        return "the dtype of --with";
    if (!are_alike(a->weight_dtype, whole->weight_dtype, widens))
        return "the dtype of --weights";
    return have_same_missing(a, whole) ? NULL : "--missing";
}

/* Grids of several float dtypes are joined as the widest. Steps and bits mean something in one dtype only. */
static bool can_widen(const matcher *self, const sr_state_part *part, const sr_joined *whole) {
    const sr_request *request = &self->set->job.request;
    return part->grid && part->grid->axes && whole->header.grid && whole->header.grid->axes && !request->bitwise &&
           !sr_request_has(request, SR_OF_EXTREME, SR_MAX_STEPS);
}

static sr_dtype wider(sr_dtype a, sr_dtype b) {
    return a == b ? a : is_bool_or_byte(a) ? SR_U8 : a == SR_F64 || b == SR_F64 ? SR_F64 : SR_F32;
}

static const char *state_name(const matcher *self, const sr_state_part *part) {
    return sr_state_set_state(self->set, part->state)->name;
}

static bool require_same_job(const matcher *self, const sr_state_part *part, const sr_array_header *header,
                             const sr_joined *whole) {
    const sr_state_part *first = sr_state_set_part(self->set, whole->first_part);
    const char *what = difference(header, &whole->header, can_widen(self, part, whole));
    if (!what && self->set->job.kind != SR_STATE_OF_OPS && strcmp(header->text_keys, whole->header.text_keys) != 0)
        what = "the dtype";
    sr_shape shape = whole->header.shape;
    shape.length[sr_lengthened_axis(&whole->header)] = first->length;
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
    if (self->set->job.no_align)
        header->join_axis = sr_first_input_axis(header->cut_axis);
    const sr_joined whole = {.header = *header, .first_part = number, .last_part = number};
    if (!SR_PUSH(self->joined, whole, self->error))
        return false;
    header->names = (sr_state_names){0};
    sr_state_set_part(self->set, number)->length = header->shape.length[sr_lengthened_axis(header)];
    attach(self, number, joined_count(self) - 1);
    return sr_state_set_fits(self->set, SR_BYTES_OF(self->joined));
}

/* The part of an array that is taken once is checked, and then belongs to no whole. */
static bool leave_out(matcher *self, sr_state_part *part, size_t array) {
    sr_joined *whole = joined_at(self, array);
    whole->claimed_by = part->state;
    part->array = array;
    part->is_left_out = true;
    return sr_require_same_grid(self->set, sr_state_set_part(self->set, whole->first_part), part);
}

static bool append_input(matcher *self, size_t number, const sr_array_header *header, size_t array) {
    sr_joined *whole = joined_at(self, array);
    sr_array_header *all = &whole->header;
    sr_state_part *part = sr_state_set_part(self->set, number);
    if (!require_same_job(self, part, header, whole))
        return false;
    whole->is_concatenated = true;
    if (all->join_axis == SR_TAKEN_ONCE)
        return leave_out(self, part, array);
    if (header->shape.rank == 0)
        return SR_FAIL(self->error, "%s: %s is a single value, with no axis to be joined along; use --total",
                       state_name(self, part), header->names.label);
    part->start = all->shape.length[all->join_axis];
    part->length = header->shape.length[all->join_axis];
    all->shape.length[all->join_axis] += part->length;
    all->missing = header->dtype == wider(all->dtype, header->dtype) ? header->missing : all->missing;
    all->dtype = wider(all->dtype, header->dtype);
    widen_keys(all, header);
    all->y_dtype = wider(all->y_dtype, header->y_dtype);
    all->weight_dtype = wider(all->weight_dtype, header->weight_dtype);
    attach(self, number, array);
    return sr_array_header_fits(all) ||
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
    uint64_t length = header->shape.length[sr_lengthened_axis(&whole->header)];
    if (part->rows != twin->rows)
        return SR_FAIL(self->error, "%s: a shard of a different input: %s has %" PRIu64 " rows, but %" PRIu64 " in %s",
                       state_name(self, part), header->names.label, part->rows, twin->rows, self->lead->name);
    if (twin->is_left_out)
        return leave_out(self, part, twin->array);
    if (length != twin->length || part->dtype != twin->dtype || part->integer_keys != twin->integer_keys)
        return SR_FAIL(self->error, "%s: a shard of a different input: %s (%s, shape %s) is not as in %s",
                       state_name(self, part), header->names.label, sr_dtype_name(header->dtype),
                       sr_shape_spell(&header->shape).text, self->lead->name);
    part->start = twin->start;
    part->length = length;
    attach(self, number, twin->array);
    return sr_require_same_grid(self->set, twin, part);
}

/* A total takes any arrays. One joins its namesake, or a file the file before it, where --concat would join them. */
static bool match_in_total(matcher *self, size_t number, sr_array_header *header) {
    size_t count = joined_count(self), state = sr_state_set_part(self->set, number)->state;
    if (header->shape.rank == 0 && (header->join_axis != SR_TAKEN_ONCE || self->set->job.no_align))
        return start_array(self, number, header);
    if (!header->names.name) {
        const sr_joined *last = count ? joined_at(self, count - 1) : NULL;
        bool joins =
            last && last->claimed_by != state && !last->header.names.name && !difference(header, &last->header, false);
        return joins ? append_input(self, number, header, count - 1) : start_array(self, number, header);
    }
    size_t *entry = next_entry(&self->by_name, header->names.name, state, self->error);
    if (!entry || *entry != NONE)
        return entry && append_input(self, number, header, *entry);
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
    return append_input(self, number, header, array);
}

/* The total of counts or hist is one tally. */
static bool is_total_of_arrays(const sr_state_job *job) {
    return job->request.total && job->kind == SR_STATE_OF_OPS;
}

static bool match_part(matcher *self, const sr_state *state, size_t number) {
    sr_state_part *part = sr_state_set_part(self->set, number);
    sr_array_header header;
    bool matched = sr_state_set_header(self->set, part, &header);
    header.grid = part->grid;
    part->dtype = header.dtype;
    part->rows = header.shape.length[0];
    part->keys = header.keys;
    part->integer_keys = *header.text_keys ? SR_NO_DTYPE : header.key_dtype;
    part->starts_input = !state->job.request.shards || state == self->lead;
    matched = matched && (!part->starts_input               ? match_shard(self, number, &header)
                          : is_total_of_arrays(&state->job) ? match_in_total(self, number, &header)
                                                            : match_in_batch(self, number, &header));
    sr_state_names_free(&header.names);
    return matched;
}

static bool match_state(matcher *self, const sr_state *state) {
    bool is_shard = state->job.request.shards > 0;
    self->first = self->first ? self->first : state;
    self->lead = self->lead || !is_shard ? self->lead : state;
    const sr_state *model = !is_total_of_arrays(&state->job) ? self->first : is_shard ? self->lead : state;
    if (state->parts != model->parts)
        return SR_FAIL(self->error, "%s: a state of a different job: the number of its arrays is %zu, but %zu in %s",
                       state->name, state->parts, model->parts, model->name);
    for (size_t i = 0; i < state->parts; i++)
        if (!match_part(self, state, state->first_part + i))
            return false;
    return true;
}

static bool join_grids(const matcher *self) {
    sr_joiner joiner = {&self->set->grids.store, "merge", .keeps_order = true};
    bool done = true;
    for (sr_joined *whole = self->joined->at; done && whole < self->joined->at + joined_count(self); whole++)
        if (whole->is_concatenated && whole->header.join_axis != SR_TAKEN_ONCE)
            done = sr_join_grids(self->set, &joiner, whole->first_part, &whole->header);
    sr_joiner_free(&joiner);
    return done;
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
    done = done && join_grids(&self) && shorten_labels(&self);
    free_directory(&self.by_label);
    free_directory(&self.by_name);
    return done;
}

void sr_joined_free(sr_joined_list *joined) {
    for (size_t i = 0; i < joined->count; i++)
        sr_state_names_free(&joined->at[i].header.names);
    SR_FREE(joined);
}
