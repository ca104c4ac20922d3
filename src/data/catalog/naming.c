#include "data/catalog/naming.h"

#include "data/array/rename.h"

typedef struct {
    sr_listing *listing;
    const sr_list_request *request;
    sr_renames *renames; /* these two may be NULL */
    const char *pick;
    sr_error *error;
} namer;

static sr_array *array_at(const namer *self, size_t index) {
    return sr_store_array(self->listing->store, index);
}

/* What follows the group and its separator in the name, or NULL. The group may be written with that separator. */
static const char *name_in_group(const char *name, const char *group) {
    size_t length = strlen(group);
    if (!name || !length || strncmp(name, group, length) != 0)
        return NULL;
    const char *separator = name + length - (strchr("./", group[length - 1]) != NULL);
    return (*separator == '.' || *separator == '/') && separator[1] ? separator + 1 : NULL;
}

/* A column of text is never in a group, since its table is parsed for just the columns that are wanted. */
static bool may_pick_group(const namer *self) {
    return self->pick && self->listing->contents.format->has_header;
}

/* A name that cannot be made is reported when its array is renamed. */
static const char *new_name(const namer *self, const char *name) {
    sr_error later;
    const char *renamed = name && self->renames ? sr_renamed(self->renames, name, &later) : NULL;
    return renamed ? renamed : name;
}

/* Any column of a group is wanted, and may be an operand under its name in there. */
static sr_column_use use_renamed(void *context, const char *name) {
    const namer *self = context;
    const sr_list_request *request = self->request;
    sr_column_use use = request->use(request->context, new_name(self, name));
    if (use || !may_pick_group(self))
        return use;
    const char *inner = name_in_group(name, self->pick);
    inner = inner ? new_name(self, inner) : name_in_group(new_name(self, name), self->pick);
    use = inner ? request->use(request->context, inner) : SR_COLUMN_UNUSED;
    return use || !inner ? use : request->whole;
}

static bool is_tested_renamed(void *context, const char *name, bool by_year) {
    const namer *self = context;
    return self->request->is_tested(self->request->context, new_name(self, name), by_year);
}

static sr_time_grain grain_renamed(void *context, const char *name) {
    const namer *self = context;
    return self->request->grain(self->request->context, new_name(self, name));
}

static bool see_renamed(void *context, const char *const *names, size_t count, sr_error *error) {
    const namer *self = context;
    if (!self->renames)
        return self->request->see_header(self->request->context, names, count, error);
    char **renamed = sr_new(count, sizeof *renamed, error);
    bool seen = renamed != NULL;
    for (size_t i = 0; seen && i < count; i++) {
        const char *name = sr_renamed(self->renames, names[i], error);
        seen = name && (renamed[i] = sr_format(error, "%s", name));
    }
    seen = seen && self->request->see_header(self->request->context, (const char *const *)renamed, count, error);
    for (size_t i = 0; renamed && i < count; i++)
        free(renamed[i]);
    free(renamed);
    return seen;
}

static bool rename_array(const namer *self, sr_array *array, sr_string_table *taken) {
    const char *name = sr_renamed(self->renames, array->name, self->error);
    uint32_t earlier = taken->count, number;
    if (!name || !sr_string_table_intern(taken, name, strlen(name), &number, self->error))
        return false;
    if (!*name && *array->name)
        return SR_FAIL(self->error, "%s: --rename leaves nothing of its name", array->title);
    if (number != earlier)
        return SR_FAIL(self->error, "%s: after --rename, it and another array are both called '%s'", array->title,
                       name);
    return name == array->name || sr_array_rename(array, NULL, name, self->error);
}

static bool rename_all(const namer *self) {
    const sr_contents *contents = &self->listing->contents;
    sr_string_table taken = {0};
    bool done = true;
    for (size_t i = contents->first; done && self->renames && i < contents->end; i++)
        done = !array_at(self, i)->name || rename_array(self, array_at(self, i), &taken);
    sr_string_table_free(&taken);
    return done;
}

static bool has_group(const namer *self, const char *group) {
    for (size_t i = self->listing->contents.first; i < self->listing->contents.end; i++)
        if (name_in_group(array_at(self, i)->name, group))
            return true;
    return false;
}

/* Whether an array will have that name. */
static bool has_array(const namer *self, const char *wanted) {
    for (size_t i = self->listing->contents.first; i < self->listing->contents.end; i++) {
        const char *name = new_name(self, array_at(self, i)->name);
        if (name && strcmp(name, wanted) == 0)
            return true;
    }
    return false;
}

/* The others move past the listing's end, and go by their titles, so that none passes for an array of the group. */
static bool keep_group(const namer *self, const char *group) {
    sr_contents *contents = &self->listing->contents;
    sr_array **arrays = self->listing->store->arrays.at;
    size_t kept = contents->first;
    for (size_t i = contents->first; i < contents->end; i++) {
        sr_array *array = arrays[i];
        const char *inner = name_in_group(array->name, group);
        if (!sr_array_set_name(array, inner ? inner : array->title, self->error))
            return false;
        if (inner) {
            arrays[i] = arrays[kept];
            arrays[kept++] = array;
        }
    }
    contents->end = kept;
    self->listing->is_group = true;
    return true;
}

/* The group may be spelt as it is stored, or as the rules leave it. */
static bool name_arrays(const namer *self) {
    const char *pick = self->pick;
    const char *target = may_pick_group(self) ? sr_listing_name_for(self->listing, pick) : NULL;
    if (!target || has_array(self, pick) || has_array(self, target))
        return rename_all(self);
    if (has_group(self, target))
        return keep_group(self, target) && rename_all(self);
    return rename_all(self) && (!has_group(self, pick) || keep_group(self, pick));
}

bool sr_list_named(sr_listing *listing, sr_source *file, const sr_list_request *request, sr_renames *renames,
                   const char *pick, sr_error *error) {
    namer self = {listing, request, renames && renames->rules.count ? renames : NULL, pick, error};
    sr_list_request own = *request;
    if (self.renames || pick) {
        own.use = use_renamed;
        own.see_header = request->see_header ? see_renamed : NULL;
        own.is_tested = request->is_tested ? is_tested_renamed : NULL;
        own.grain = request->grain ? grain_renamed : NULL;
        own.context = &self;
    }
    return sr_contents_list(&listing->contents, listing->store, file, &own, error) && name_arrays(&self);
}
