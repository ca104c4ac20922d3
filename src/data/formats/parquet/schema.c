#include "data/formats/parquet/schema.h"

#include "data/formats/table/paged_table.h"

enum { REQUIRED, OPTIONAL, REPEATED };

/* The fields of the union LogicalType. */
enum {
    NO_MEANING,
    STRING,
    MAP,
    LIST,
    ENUM,
    DECIMAL,
    DATE,
    TIME,
    TIMESTAMP,
    INTERVAL,
    INTEGER,
    ONLY_NULLS,
    JSON,
    BSON,
    UUID,
    FLOAT16
};

typedef struct {
    int kind;
    int64_t bits; /* of an integer */
    bool is_signed;
    sr_time_step step;
} meaning;

typedef struct {
    sr_thrift_bytes name;
    int64_t physical; /* negative for a group */
    uint64_t length, repetition, children;
    int64_t places, digits;
    meaning meaning;
} element;

/* Of the enum ConvertedType, which older files have instead. */
static meaning converted_meaning(uint64_t converted) {
    static const meaning meanings[] = {{.kind = STRING},
                                       {.kind = MAP},
                                       {.kind = MAP},
                                       {.kind = LIST},
                                       {.kind = ENUM},
                                       {.kind = DECIMAL},
                                       {.kind = DATE},
                                       {TIME, .step = SR_MILLISECONDS},
                                       {TIME, .step = SR_MICROSECONDS},
                                       {TIMESTAMP, .step = SR_MILLISECONDS},
                                       {TIMESTAMP, .step = SR_MICROSECONDS},
                                       {INTEGER, .bits = 8},
                                       {INTEGER, .bits = 16},
                                       {INTEGER, .bits = 32},
                                       {INTEGER, .bits = 64},
                                       {INTEGER, 8, .is_signed = true},
                                       {INTEGER, 16, .is_signed = true},
                                       {INTEGER, 32, .is_signed = true},
                                       {INTEGER, 64, .is_signed = true},
                                       {.kind = JSON},
                                       {.kind = BSON},
                                       {.kind = INTERVAL}};
    return converted < sizeof meanings / sizeof *meanings ? meanings[converted] : (meaning){0};
}

static sr_time_step take_time_step(sr_thrift *in, const sr_thrift_field *outer) {
    int unit = 0;
    for (sr_thrift_field field = sr_thrift_enter(in, outer); sr_thrift_next(in, &field); sr_thrift_skip(in, &field))
        unit = field.id;
    in->failed |= unit < SR_MILLISECONDS || unit > SR_NANOSECONDS;
    return in->failed ? SR_SECONDS : (sr_time_step)unit;
}

static void take_meaning(sr_thrift *in, const sr_thrift_field *choice, element *own) {
    const int kind = choice->id;
    own->meaning = (meaning){.kind = kind};
    for (sr_thrift_field field = sr_thrift_enter(in, choice); sr_thrift_next(in, &field);)
        if (kind == DECIMAL && (field.id == 1 || field.id == 2))
            *(field.id == 1 ? &own->places : &own->digits) = sr_thrift_integer(in, &field);
        else if ((kind == TIME || kind == TIMESTAMP) && field.id == 2)
            own->meaning.step = take_time_step(in, &field);
        else if (kind == INTEGER && field.id == 1)
            own->meaning.bits = sr_thrift_integer(in, &field);
        else if (kind == INTEGER && field.id == 2)
            own->meaning.is_signed = sr_thrift_bool(in, &field);
        else
            sr_thrift_skip(in, &field);
}

static element take_element(sr_thrift *in) {
    enum { TYPE = 1, TYPE_LENGTH, REPETITION, NAME, CHILDREN, CONVERTED, SCALE, PRECISION, LOGICAL = 10 };
    element own = {.physical = -1};
    for (sr_thrift_field field = {0}; sr_thrift_next(in, &field);)
        if (field.id == TYPE || field.id == SCALE || field.id == PRECISION)
            *(field.id == TYPE    ? &own.physical
              : field.id == SCALE ? &own.places
                                  : &own.digits) = sr_thrift_integer(in, &field);
        else if (field.id == TYPE_LENGTH)
            own.length = (uint32_t)sr_thrift_integer(in, &field);
        else if (field.id == REPETITION || field.id == CHILDREN)
            *(field.id == CHILDREN ? &own.children : &own.repetition) = sr_thrift_count(in, &field);
        else if (field.id == NAME)
            own.name = sr_thrift_binary(in, &field);
        else if (field.id == CONVERTED)
            own.meaning = converted_meaning(sr_thrift_count(in, &field));
        else if (field.id == LOGICAL)
            for (sr_thrift_field choice = sr_thrift_enter(in, &field); sr_thrift_next(in, &choice);)
                take_meaning(in, &choice, &own);
        else
            sr_thrift_skip(in, &field);
    in->failed |= !own.name.at || own.repetition > REPEATED || own.physical > SR_PARQUET_FIXED_BYTES;
    return own;
}

static sr_column_type unknown_type(void) {
    return sr_type_unreadable("unknown", "its logical type is unknown, or does not fit its physical one");
}

static sr_column_type type_of_integers(const element *own) {
    const int64_t bits = own->physical == SR_PARQUET_INT32 ? 32 : 64;
    switch (own->meaning.kind) {
    case NO_MEANING:
        return sr_type_of_integers(bits, true);
    case INTEGER:
        return (own->meaning.bits == 64) == (bits == 64)
                   ? sr_type_of_integers(own->meaning.bits, own->meaning.is_signed)
                   : unknown_type();
    case DECIMAL:
        return sr_type_of_decimals(own->digits, own->places);
    case DATE:
        return sr_type_of_times(SR_DAYS, false);
    case TIME:
    case TIMESTAMP:
        return sr_type_of_times(own->meaning.step, own->meaning.kind == TIME);
    default:
        return unknown_type();
    }
}

static sr_column_type type_of_bytes(const element *own, sr_stored_type *stored) {
    const int kind = own->meaning.kind;
    stored->form = kind == DECIMAL ? SR_STORED_BIG_INTEGER : kind == FLOAT16 ? SR_STORED_PLAIN : SR_STORED_TEXT;
    if (kind == UUID && stored->size == 16)
        stored->form = SR_STORED_UUID;
    if (kind == DECIMAL)
        return sr_type_of_decimals(own->digits, own->places);
    if (kind == FLOAT16)
        return stored->size == 2 ? sr_type_of_numbers(SR_F16) : unknown_type();
    return kind == INTERVAL ? sr_type_of_other("interval") : sr_type_of_text();
}

static sr_column_type type_of_leaf(const element *own, sr_stored_type *stored) {
    static const uint32_t sizes[SR_PARQUET_FIXED_BYTES] = {0, 4, 8, 12, 4, 8, 0};
    const sr_physical_type physical = (sr_physical_type)own->physical;
    *stored = (sr_stored_type){physical == SR_PARQUET_INT96 ? SR_STORED_INT96 : SR_STORED_PLAIN,
                               physical == SR_PARQUET_FIXED_BYTES ? (uint32_t)own->length : sizes[physical]};
    if (own->meaning.kind == ONLY_NULLS)
        return sr_type_of_other("null");
    if (physical == SR_PARQUET_INT32 || physical == SR_PARQUET_INT64)
        return type_of_integers(own);
    if (physical >= SR_PARQUET_BYTE_ARRAY)
        return type_of_bytes(own, stored);
    if (physical == SR_PARQUET_INT96)
        return sr_type_of_times(SR_NANOSECONDS, false);
    sr_dtype dtype = physical == SR_PARQUET_BOOLEAN ? SR_BOOL : physical == SR_PARQUET_FLOAT ? SR_F32 : SR_F64;
    return own->meaning.kind ? unknown_type() : sr_type_of_numbers(dtype);
}

typedef struct {
    sr_parquet_schema *schema;
    sr_thrift *in;
    size_t elements_left;
    uint64_t bytes_left;
    sr_bytes path;
    sr_error *error;
} walker;

/* What an element has from those around it. */
typedef struct {
    sr_leaf_layout levels;
    unsigned depth;
    bool in_map;
    int parent_kind;
    bool is_item; /* the one child of a list's repeated group */
} place;

static bool add_leaf(walker *self, const element *own, place at) {
    sr_parquet_leaf leaf = {.layout = at.levels};
    if ((self->in->failed |= own->physical == SR_PARQUET_FIXED_BYTES && (own->length == 0 || own->length > INT32_MAX)))
        return false;
    if (sizeof leaf + self->path.size > self->bytes_left)
        return SR_FAIL(self->error, "the names of its columns take more than --memory allows; raise it");
    self->bytes_left -= sizeof leaf + self->path.size;
    leaf.layout.physical = (sr_physical_type)own->physical;
    leaf.type = sr_type_in_lists(type_of_leaf(own, &leaf.layout.stored), at.levels.most_repetition, at.in_map);
    leaf.name = sr_format(self->error, "%.*s", (int)self->path.size, self->path.data);
    if (leaf.name && SR_PUSH(self->schema, leaf, self->error))
        return true;
    free(leaf.name);
    return false;
}

/* In older files a list's repeated group may be the item itself, which its name then shows. */
static bool wraps_item(const element *group) {
    const sr_thrift_bytes name = group->name;
    return group->children == 1 && !(name.size == 5 && memcmp(name.at, "array", 5) == 0) &&
           !(name.size >= 6 && memcmp(name.at + name.size - 6, "_tuple", 6) == 0);
}

static bool walk(walker *self, place at);

static bool walk_children(walker *self, uint64_t count, place at) {
    if (++at.depth > SR_MOST_NESTING)
        return SR_FAIL(self->error, "its schema is nested past the limit of %d levels", SR_MOST_NESTING);
    for (; count; count--)
        if (!walk(self, at))
            return false;
    return true;
}

/* The groups that only make a list or a map are no part of a column's name. */
static bool walk(walker *self, place at) {
    self->in->failed |= self->elements_left-- == 0;
    const element own = take_element(self->in);
    if (self->in->failed)
        return false;
    const size_t outer_size = self->path.size;
    const bool is_wrapper = own.repetition == REPEATED && (at.parent_kind == LIST || at.parent_kind == MAP);
    if (!is_wrapper && !at.is_item && !sr_extend_column_path(&self->path, own.name.at, own.name.size, self->error))
        return false;
    if (own.repetition != REQUIRED)
        at.levels.value_level++;
    if (own.repetition == REPEATED)
        at.levels.most_repetition++;
    at.levels.row_level = at.levels.most_repetition ? at.levels.row_level : at.levels.value_level;
    at.in_map |= own.meaning.kind == MAP;
    at.is_item = is_wrapper && at.parent_kind == LIST && wraps_item(&own);
    at.parent_kind = own.repetition == REPEATED && own.meaning.kind == MAP ? NO_MEANING : own.meaning.kind;
    bool walked = own.physical < 0 || own.children ? walk_children(self, own.children, at) : add_leaf(self, &own, at);
    self->path.size = outer_size;
    return walked;
}

bool sr_parquet_schema_read(sr_parquet_schema *schema, sr_thrift *in, size_t count, uint64_t most_bytes,
                            sr_error *error) {
    walker self = {schema, in, count - 1, most_bytes, .error = error};
    in->failed |= count == 0;
    bool walked = walk_children(&self, take_element(in).children, (place){.depth = 0});
    sr_bytes_free(&self.path);
    in->failed |= walked && self.elements_left;
    return walked && !in->failed;
}

void sr_parquet_schema_free(sr_parquet_schema *schema) {
    for (size_t i = 0; i < schema->count; i++)
        free(schema->at[i].name);
    SR_FREE(schema);
}
