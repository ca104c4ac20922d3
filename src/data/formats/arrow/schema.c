#include "data/formats/arrow/schema.h"

#include "data/formats/table/paged_table.h"

/* The members of the union Type. */
enum {
    NULLS = 1,
    INTEGER,
    FLOAT,
    BINARY,
    UTF8,
    BOOL,
    DECIMAL,
    DATE,
    TIME,
    TIMESTAMP,
    INTERVAL,
    LIST,
    STRUCT,
    UNION,
    FIXED_BINARY,
    FIXED_LIST,
    MAP,
    DURATION,
    LARGE_BINARY,
    LARGE_UTF8,
    LARGE_LIST,
    RUN_ENDS,
    BINARY_VIEW,
    UTF8_VIEW,
    LIST_VIEW,
    LARGE_LIST_VIEW,
    TYPES
};

enum { FIELD_NAME, FIELD_NULLABLE, FIELD_TAG, FIELD_TYPE, FIELD_DICTIONARY, FIELD_CHILDREN };
enum { VERSION_5 = 4 };

static const struct {
    sr_arrow_layout layout;
    uint8_t buffers, width;
    const char *unread; /* the name of a kind that is passed over, with all inside it */
} layouts[TYPES] = {
    [NULLS] = {.layout = SR_ARROW_NULLS},
    [INTEGER] = {SR_ARROW_FIXED, .buffers = 2},
    [FLOAT] = {SR_ARROW_FIXED, .buffers = 2},
    [BINARY] = {SR_ARROW_BYTES, 3, .width = 4},
    [UTF8] = {SR_ARROW_BYTES, 3, .width = 4},
    [BOOL] = {SR_ARROW_FIXED, .buffers = 2},
    [DECIMAL] = {SR_ARROW_FIXED, .buffers = 2},
    [DATE] = {SR_ARROW_FIXED, .buffers = 2},
    [TIME] = {SR_ARROW_FIXED, .buffers = 2},
    [TIMESTAMP] = {SR_ARROW_FIXED, .buffers = 2},
    [INTERVAL] = {SR_ARROW_FIXED, .buffers = 2},
    [LIST] = {SR_ARROW_LIST, 2, .width = 4},
    [STRUCT] = {SR_ARROW_STRUCT, .buffers = 1},
    [UNION] = {SR_ARROW_OPAQUE, 1, .unread = "union"},
    [FIXED_BINARY] = {SR_ARROW_FIXED, .buffers = 2},
    [FIXED_LIST] = {SR_ARROW_FIXED_LIST, .buffers = 1},
    [MAP] = {SR_ARROW_LIST, 2, .width = 4},
    [DURATION] = {SR_ARROW_FIXED, .buffers = 2},
    [LARGE_BINARY] = {SR_ARROW_BYTES, 3, .width = 8},
    [LARGE_UTF8] = {SR_ARROW_BYTES, 3, .width = 8},
    [LARGE_LIST] = {SR_ARROW_LIST, 2, .width = 8},
    [RUN_ENDS] = {SR_ARROW_OPAQUE, 0, .unread = "runs"},
    [BINARY_VIEW] = {SR_ARROW_VIEWS, .buffers = 2},
    [UTF8_VIEW] = {SR_ARROW_VIEWS, .buffers = 2},
    [LIST_VIEW] = {SR_ARROW_FIXED, 3, .unread = "list"},
    [LARGE_LIST_VIEW] = {SR_ARROW_FIXED, 3, .unread = "list"},
};

static int64_t checked(sr_flat_table type, int field, int size, int64_t if_absent, int64_t most) {
    int64_t value = sr_flat_integer(type, field, size, if_absent);
    type.buffer->failed |= value < 0 || value > most;
    return type.buffer->failed ? 0 : value;
}

static sr_column_type type_of_times(int tag, sr_flat_table type, sr_stored_type *stored) {
    sr_time_step step = (sr_time_step)checked(type, 0, 2, tag != TIMESTAMP, tag == DATE ? 1 : SR_NANOSECONDS);
    stored->size = tag == DATE ? (step ? 8 : 4) : tag == TIME && step <= SR_MILLISECONDS ? 4 : 8;
    stored->form = tag == DATE && step ? SR_STORED_MILLISECONDS : SR_STORED_PLAIN;
    return sr_type_of_times(tag == DATE ? SR_DAYS : step, tag == TIME || tag == DURATION);
}

static sr_column_type type_of_numbers(int tag, sr_flat_table type, sr_stored_type *stored) {
    static const sr_dtype floats[] = {SR_F16, SR_F32, SR_F64};
    if (tag == DECIMAL) {
        int64_t bits = checked(type, 2, 4, 128, 256);
        type.buffer->failed |= bits < 32 || bits & (bits - 1);
        stored->size = (uint32_t)bits / 8;
        return sr_type_of_decimals(sr_flat_integer(type, 0, 4, 0), sr_flat_integer(type, 1, 4, 0));
    }
    sr_column_type own = tag == INTEGER
                             ? sr_type_of_integers(sr_flat_integer(type, 0, 4, 0), sr_flat_integer(type, 1, 1, 0))
                             : sr_type_of_numbers(tag == BOOL ? SR_BOOL : floats[checked(type, 0, 2, 0, 2)]);
    stored->size = tag == BOOL ? 0 : sr_dtype_size(own.dtype);
    return own;
}

/* Completes the field, which has its layout. */
static sr_column_type type_of(int tag, sr_flat_table type, sr_arrow_field *field) {
    if (layouts[tag].unread)
        return sr_type_unreadable(layouts[tag].unread,
                                  "unions, run-end encoding and views of lists are not read; cast it to a plain type");
    if (tag == INTEGER || tag == FLOAT || tag == BOOL || tag == DECIMAL)
        return type_of_numbers(tag, type, &field->stored);
    if (tag == DATE || tag == TIME || tag == TIMESTAMP || tag == DURATION)
        return type_of_times(tag, type, &field->stored);
    if (tag == FIXED_LIST)
        field->width = (uint32_t)checked(type, 0, 4, 0, INT32_MAX);
    field->stored =
        (sr_stored_type){SR_STORED_TEXT, tag == FIXED_BINARY ? (uint32_t)checked(type, 0, 4, 0, INT32_MAX) : 0};
    if (tag == FIXED_BINARY || field->layout == SR_ARROW_BYTES || field->layout == SR_ARROW_VIEWS)
        return sr_type_of_text();
    return tag == NULLS || tag == INTERVAL
               ? sr_type_of_other(tag == NULLS ? "null" : "interval")
               : sr_type_unreadable("dictionary", "dictionaries of structs or lists are not read; decode it first");
}

typedef struct {
    sr_paged_table *table;
    const sr_paged_kind *kind;
    sr_flatbuffer *buffer;
    int version;
    sr_arrow_counts *counts;
    sr_arrow_field path[SR_MOST_NESTING];
    sr_bytes name;
    sr_error *error;
} walker;

/* What a field has from those around it. */
typedef struct {
    size_t depth;
    unsigned lists;
    bool in_map, is_item, is_unread;
} place;

static bool add_column(walker *self, sr_column_type type, place at, sr_flat_table dictionary, sr_arrow_field entries) {
    const size_t depth = at.depth + 1, path_bytes = depth * sizeof *self->path;
    sr_arrow_column *own = sr_paged_add_column(self->table, self->kind, sizeof *own + path_bytes, self->name.data,
                                               sr_type_in_lists(type, at.lists, at.in_map), self->error);
    if (!own)
        return false;
    own->path = memcpy(own + 1, self->path, path_bytes);
    own->depth = depth;
    own->column.claims.are_binding = true;
    while (own->list < depth && (own->path[own->list].layout < SR_ARROW_LIST || own->list + 1 == depth))
        own->list++;
    own->dictionary_id = sr_flat_integer(dictionary, 0, 8, 0);
    own->entries = entries;
    return true;
}

static void give_indices(sr_arrow_field *field, sr_flat_table dictionary) {
    const sr_flat_table type = sr_flat_child(dictionary, 1);
    const int64_t bits = type.at ? checked(type, 0, 4, 0, 64) : 32;
    dictionary.buffer->failed |= bits < 8 || bits & (bits - 1);
    field->layout = SR_ARROW_INDICES;
    field->width = (uint32_t)bits / 8;
    field->is_signed = !type.at || sr_flat_integer(type, 1, 1, 0);
}

static void count_field(walker *self, sr_arrow_field *field, int tag, sr_flat_table type) {
    sr_arrow_counts *counts = self->counts;
    field->node = counts->nodes++;
    field->buffer = counts->buffers;
    field->views_before = counts->views;
    counts->views += field->layout == SR_ARROW_VIEWS;
    counts->buffers += field->layout == SR_ARROW_INDICES ? 2 : layouts[tag].buffers;
    if (tag == UNION && field->layout != SR_ARROW_INDICES)
        counts->buffers += (size_t)checked(type, 0, 2, 0, 1) + (self->version < VERSION_5);
    /* Fields that are each other's children could otherwise make a tree of any size. */
    self->buffer->failed |= counts->nodes > self->buffer->size / 8;
}

static bool walk(walker *self, sr_flat_table field, place at);

static bool walk_children(walker *self, sr_flat_vector fields, place at) {
    if (fields.count && at.depth == SR_MOST_NESTING)
        return SR_FAIL(self->error, "%s: its schema is nested past the limit of %d levels", self->table->owner.name,
                       SR_MOST_NESTING);
    for (uint64_t i = 0; i < fields.count; i++)
        if (!walk(self, sr_flat_table_at(self->buffer, fields, i), at))
            return false;
    return true;
}

static bool walk_named(walker *self, sr_flat_table field, place at) {
    const int tag = (int)checked(field, FIELD_TAG, 1, 0, INT8_MAX);
    if (!self->buffer->failed && (tag < NULLS || tag >= TYPES))
        return SR_FAIL(self->error, "%s: its field '%s' has a type that is not known here, number %d",
                       self->table->owner.name, self->name.data, tag);
    const sr_flat_table type = sr_flat_child(field, FIELD_TYPE), dictionary = sr_flat_child(field, FIELD_DICTIONARY);
    const sr_flat_vector children = sr_flat_vector_of(field, FIELD_CHILDREN, 4);
    if (self->buffer->failed)
        return false;
    sr_arrow_field entries = {layouts[tag].layout, .width = layouts[tag].width,
                              .is_nullable = sr_flat_integer(field, FIELD_NULLABLE, 1, 0)};
    const sr_column_type own_type = type_of(tag, type, &entries);
    sr_arrow_field *own = memcpy(&self->path[at.depth], &entries, sizeof entries);
    if (dictionary.at)
        give_indices(own, dictionary);
    count_field(self, own, tag, type);
    const bool is_leaf = own->layout < SR_ARROW_STRUCT, is_list = own->layout >= SR_ARROW_LIST;
    if ((self->buffer->failed |= is_list && children.count != 1) ||
        (is_leaf && !at.is_unread && !add_column(self, own_type, at, dictionary, entries)))
        return false;
    return dictionary.at || walk_children(self, children,
                                          (place){at.depth + 1, at.lists + is_list, at.in_map || tag == MAP, is_list,
                                                  at.is_unread || is_leaf});
}

/* The item of a list is no part of a column's name. */
static bool walk(walker *self, sr_flat_table field, place at) {
    const sr_flat_vector name = sr_flat_vector_of(field, FIELD_NAME, 1);
    const size_t outer_size = self->name.size;
    self->buffer->failed |= outer_size + name.count > self->buffer->size;
    bool walked = !self->buffer->failed &&
                  (at.is_item || sr_extend_column_path(&self->name, name.items, name.count, self->error)) &&
                  walk_named(self, field, at);
    self->name.size = outer_size;
    return walked;
}

bool sr_arrow_schema_read(sr_paged_table *table, const sr_paged_kind *kind, sr_flat_table schema, int version,
                          sr_arrow_counts *counts, sr_error *error) {
    enum { ENDIANNESS, FIELDS };
    if (sr_flat_integer(schema, ENDIANNESS, 2, 0))
        return SR_FAIL(error,
                       "%s: it is big-endian Arrow, which is not read; write it again on a little-endian machine",
                       table->owner.name);
    walker self = {table, kind, schema.buffer, version, counts, .error = error};
    schema.buffer->failed |= !schema.at;
    bool walked = walk_children(&self, sr_flat_vector_of(schema, FIELDS, 4), (place){0});
    sr_bytes_free(&self.name);
    return walked && !schema.buffer->failed;
}
