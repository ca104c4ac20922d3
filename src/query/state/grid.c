#include "query/state/grid.h"

#include "core/state/dtypes.h"
#include "data/array/companions.h"
#include "data/array/reader.h"
#include "data/array/stretches.h"
#include "data/catalog/string_keys.h"
#include "data/io/stream_source.h"

/* A grid and a coordinate have their attributes under the same tags. */
enum { UNITS = 1, CALENDAR = 3, NOTES = 4 };
enum { GRID_AXES = 5, GRID_COMPANIONS = 6, GRID_KEY_NAMES = 8, GRID_KEY_PARTS = 9, GRID_COVERED = 10 };
enum { AXIS_NAME = 1, AXIS_COORDINATE = 3, AXIS_UNLIMITED = 5 };
enum { COORDINATE_DTYPE = 5, COORDINATE_LENGTH = 7, COORDINATE_FILL = 9, COORDINATE_VALUES = 11 };

enum { PIECE = 1024 };

static void emit_attributes(sr_emitter *out, const sr_array *array) {
    sr_emit_string_field(out, UNITS, array->units);
    sr_emit_string_field(out, CALENDAR, array->calendar);
    sr_emit_notes(out, array, NOTES);
}

/* Elements whose bits rise by one step. An evenly spaced axis needs one run, or one for each power of two if it is of
 * floats. */
typedef struct {
    uint64_t last, step, count;
} run;

static void end_run(sr_emitter *out, run *open) {
    if (open->count == 0)
        return;
    sr_emit_signed(out, (int64_t)open->step);
    sr_emit_count(out, open->count);
    open->count = 0;
}

static void emit_value(sr_emitter *out, const sr_array *coordinate, run *open, uint64_t bits) {
    if (coordinate->labels) {
        size_t length;
        const char *text = sr_string_at(coordinate->labels, bits, &length);
        sr_emit_text(out, text, length);
        return;
    }
    if (bits - open->last != open->step)
        end_run(out, open);
    *open = (run){bits, bits - open->last, open->count + 1};
}

static void emit_values(sr_emitter *out, sr_array *coordinate) {
    sr_reader *reader = out->failed ? NULL : sr_reader_open(coordinate, (sr_selection){0}, out->error);
    uint64_t piece[PIECE];
    uint32_t size = sr_dtype_size(coordinate->dtype);
    run open = {0};
    out->failed = !reader;
    for (uint64_t got = PIECE; !out->failed && got == PIECE;) {
        out->failed = !sr_reader_read(reader, piece, PIECE, &got, out->error);
        for (uint64_t i = 0; !out->failed && i < got; i++)
            emit_value(out, coordinate, &open, sr_bits_at(piece, size, i));
    }
    end_run(out, &open);
    out->failed = out->failed || !sr_reader_finish(reader, out->error);
    sr_reader_close(reader);
}

static void emit_coordinate(sr_emitter *out, sr_array *coordinate) {
    emit_attributes(out, coordinate);
    sr_emit_dtype_field(out, COORDINATE_DTYPE, coordinate->labels ? SR_NO_DTYPE : coordinate->dtype);
    sr_emit_count_field(out, COORDINATE_LENGTH, sr_shape_elements(&coordinate->shape));
    if (coordinate->has_missing && !coordinate->labels) {
        size_t start = sr_open_field(out, COORDINATE_FILL);
        sr_emit_count(out, coordinate->missing_bits);
        sr_close_field(out, start);
    }
    size_t start = sr_open_field(out, COORDINATE_VALUES);
    if (sr_array_has_input(coordinate))
        emit_values(out, coordinate);
    sr_close_field(out, start);
}

/* Strings, such as the names of stations, are first numbered. */
static void emit_marks(sr_emitter *out, sr_array *marks) {
    sr_store store = {0};
    sr_string_table labels = {0};
    sr_array *coordinate = marks->dtype ? marks : sr_string_keys(&store, marks, &labels, out->error);
    out->failed |= !coordinate;
    if (coordinate)
        emit_coordinate(out, coordinate);
    sr_store_free(&store);
    sr_string_table_free(&labels);
}

static void add_coordinate(sr_emitter *out, sr_grid_writer *writer, sr_array *marks, uint64_t tag) {
    sr_emitter own = {.error = out->error};
    uint32_t known = writer->encoded.count, number = 0;
    emit_marks(&own, marks);
    out->failed = own.failed ||
                  !sr_string_table_intern(&writer->encoded, own.bytes.data, own.bytes.size, &number, out->error) ||
                  !SR_PUSH(&writer->numbers, number, out->error);
    if (number == known) {
        sr_emit_count(out, tag);
        sr_emit_text(out, own.bytes.data, own.bytes.size);
    }
    sr_bytes_free(&own.bytes);
}

/* An axis's numbers or strings, which are both coordinates to a state; or NULL. */
static sr_array *marks_of(const sr_array *array, int axis) {
    const sr_axis *own = sr_array_axis_name(array, axis) ? &array->axes[axis] : NULL;
    sr_array *marks = !own ? NULL : own->coordinate ? own->coordinate : own->names;
    return marks && marks->shape.rank == 1 && marks->shape.length[0] == array->shape.length[axis] ? marks : NULL;
}

/* Their place among the writer's addresses. False for NULL, or on failure. */
static bool find_address(sr_emitter *out, sr_grid_writer *writer, const sr_array *marks, uint32_t *place) {
    uintptr_t address = (uintptr_t)marks;
    if (out->failed || !marks)
        return false;
    out->failed = !sr_string_table_intern(&writer->addresses, (char *)&address, sizeof address, place, out->error);
    return !out->failed;
}

/* Periods that are cut from an axis of time take their bounds from its steps'. */
static bool is_needed(const sr_array *array, const sr_companion *companion, uint32_t reduced) {
    return sr_companion_is_kept(array, companion,
                                ~reduced | (companion->role == SR_CELL_BOUNDS && sr_cuts_periods(array->cut)));
}

/* A companion's elements are held flat, as a coordinate's are. A mapping has none. */
static void add_companion(sr_emitter *out, sr_grid_writer *writer, const sr_companion *companion, uint64_t tag) {
    const sr_array *own = companion->array;
    sr_array bare = {.dtype = SR_I32,
                     .shape = {1, {0}},
                     .units = own->units,
                     .calendar = own->calendar,
                     .notes = own->notes,
                     .note_count = own->note_count};
    add_coordinate(out, writer, companion->role == SR_MAPPING ? &bare : companion->array, tag);
}

void sr_emit_coordinates(sr_emitter *out, sr_grid_writer *writer, const sr_array *array, uint32_t reduced,
                         uint64_t tag) {
    uint32_t place;
    if (sr_covered_by_keys(array))
        sr_emit_coordinates(out, writer, sr_covered_by_keys(array), 0, tag);
    for (int axis = 0; axis < array->shape.rank; axis++)
        if (find_address(out, writer, marks_of(array, axis), &place) && place == writer->numbers.count)
            add_coordinate(out, writer, marks_of(array, axis), tag);
    for (size_t i = 0; i < array->companion_count; i++)
        if (is_needed(array, &array->companions[i], reduced) &&
            find_address(out, writer, array->companions[i].array, &place) && place == writer->numbers.count)
            add_companion(out, writer, &array->companions[i], tag);
}

static void emit_companion(sr_emitter *out, const sr_companion *companion, uint32_t number) {
    const sr_array *own = companion->array;
    int rank = companion->role == SR_MAPPING ? 0 : own->shape.rank;
    sr_emit_count(out, companion->role);
    sr_emit_string(out, companion->name);
    sr_emit_string(out, companion->of ? companion->of : "");
    sr_emit_count(out, number + (uint64_t)1);
    sr_emit_count(out, (uint64_t)rank);
    for (int axis = 0; axis < rank; axis++) {
        sr_emit_count(out, own->shape.length[axis]);
        sr_emit_string(out, sr_array_axis_name(own, axis) ? own->axes[axis].name : "");
    }
}

static void emit_companions(sr_emitter *out, sr_grid_writer *writer, const sr_array *array, uint32_t reduced) {
    size_t start = 0;
    uint32_t place;
    for (size_t i = 0; i < array->companion_count; i++)
        if (is_needed(array, &array->companions[i], reduced) &&
            find_address(out, writer, array->companions[i].array, &place)) {
            start = start ? start : sr_open_field(out, GRID_COMPANIONS);
            emit_companion(out, &array->companions[i], writer->numbers.at[place]);
        }
    if (start)
        sr_close_field(out, start);
}

/* Those that keys cover come after their shape. */
static void emit_axes(sr_emitter *out, sr_grid_writer *writer, const sr_array *array, uint64_t tag) {
    if (!array || !array->axes || !array->shape.rank)
        return;
    size_t all = sr_open_field(out, tag);
    for (int axis = -1; tag == GRID_COVERED && axis < array->shape.rank; axis++)
        sr_emit_count(out, axis < 0 ? (uint64_t)array->shape.rank : array->shape.length[axis]);
    for (int axis = 0; axis < array->shape.rank; axis++) {
        size_t start = out->bytes.size;
        uint32_t place;
        sr_emit_string_field(out, AXIS_NAME, array->axes[axis].name);
        if (find_address(out, writer, marks_of(array, axis), &place))
            sr_emit_count_field(out, AXIS_COORDINATE, writer->numbers.at[place] + (uint64_t)1);
        sr_emit_count_field(out, AXIS_UNLIMITED, array->axes[axis].is_unlimited);
        sr_close_field(out, start);
    }
    sr_close_field(out, all);
}

void sr_emit_grid(sr_emitter *out, sr_grid_writer *writer, const sr_array *array, uint32_t reduced, uint64_t tag) {
    size_t start = sr_open_field(out, tag);
    emit_attributes(out, array);
    emit_axes(out, writer, array, GRID_AXES);
    emit_companions(out, writer, array, reduced);
    sr_emit_key_names(out, array, GRID_KEY_NAMES);
    sr_emit_key_parts(out, array, GRID_KEY_PARTS);
    emit_axes(out, writer, sr_covered_by_keys(array), GRID_COVERED);
    sr_close_field(out, start);
}

void sr_grid_writer_free(sr_grid_writer *writer) {
    sr_string_table_free(&writer->encoded);
    sr_string_table_free(&writer->addresses);
    SR_FREE(&writer->numbers);
}

typedef struct {
    sr_grids *grids;
    sr_array *array;
    int axis;         /* of a grid, the one that is being read */
    sr_spool *values; /* of a coordinate, where its elements go; NULL while it is only checked */
    uint64_t found;   /* how many it had */
} reading;

static bool read_attribute(sr_wire_reader *in, uint64_t tag, uint64_t end, const reading *self) {
    if (tag == UNITS || tag == CALENDAR)
        *(tag == UNITS ? &self->array->units : &self->array->calendar) = sr_get_name(in);
    else if (tag == NOTES)
        sr_get_notes(in, end, &self->grids->store, self->array);
    return tag == UNITS || tag == CALENDAR || tag == NOTES;
}

static void spool_run(sr_wire_reader *in, const reading *self, run *next) {
    uint32_t size = sr_dtype_size(self->array->dtype);
    uint8_t piece[(PIECE + 1) * sizeof(uint64_t)];
    for (uint64_t part; !in->failed && next->count > 0; next->count -= part) {
        part = sr_min(next->count, PIECE);
        for (uint64_t i = 0; i < part; i++) {
            next->last += next->step;
            memcpy(piece + i * size, &next->last, sizeof next->last);
        }
        in->failed = !sr_spool_write(self->values, piece, part * size, in->error);
    }
}

static void get_label(sr_wire_reader *in, const reading *self, run *next) {
    const char *text = sr_get_text(in);
    uint32_t number = 0;
    in->failed = in->failed || !sr_string_table_intern(&self->grids->labels, text, in->text.size, &number, in->error);
    *next = (run){.last = number, .count = 1};
}

static void get_values(sr_wire_reader *in, uint64_t end, reading *self) {
    for (run next = {0}; !in->failed && sr_wire_offset(in) < end;) {
        if (self->array->labels) {
            get_label(in, self, &next);
        } else {
            next.step = (uint64_t)sr_get_signed(in);
            next.count = sr_get_count(in, self->array->shape.length[0] - self->found);
        }
        self->found += next.count;
        if (self->values)
            spool_run(in, self, &next);
    }
}

static bool read_coordinate_field(sr_wire_reader *in, uint64_t tag, uint64_t end, void *context) {
    reading *self = context;
    sr_array *array = self->array;
    if (tag == COORDINATE_VALUES) {
        get_values(in, end, self);
    } else if (self->values) {
        sr_skip_to(in, end);
    } else if (tag == COORDINATE_DTYPE) {
        array->labels = NULL;
        array->dtype = sr_get_dtype(in);
        sr_wire_require(in, array->dtype, "a coordinate has no dtype");
    } else if (tag == COORDINATE_LENGTH) {
        array->shape.length[0] = sr_get_count(in, INT64_MAX / sizeof(uint64_t));
    } else if (tag == COORDINATE_FILL) {
        array->has_missing = true;
        const uint32_t bits = 8 * sr_dtype_size(array->dtype);
        array->missing_bits = sr_get_count(in, bits < 64 ? ((uint64_t)1 << bits) - 1 : UINT64_MAX);
    } else {
        return read_attribute(in, tag, end, self);
    }
    return true;
}

/* Reads the copy of a coordinate's bytes, which lay at `origin` in their file. */
static bool get_copy(reading *self, uint32_t number, uint64_t origin, sr_error *error) {
    size_t size;
    const char *bytes = sr_string_at(&self->grids->encoded, number, &size);
    sr_wire_reader in = {.name = self->array->title, .held = (const uint8_t *)bytes, .origin = origin, .error = error};
    sr_wire_seek(&in, (sr_mark){0}, size);
    sr_get_fields(&in, size, read_coordinate_field, self);
    sr_bytes_free(&in.text);
    return sr_wire_require(&in, self->found == self->array->shape.length[0], "a coordinate has the wrong length");
}

/* One with no dtype is of text. */
static bool new_coordinate(sr_wire_reader *in, sr_grids *grids) {
    sr_array *array = sr_store_new_array(&grids->store, NULL, in->name, NULL, in->error);
    if (!array || !SR_PUSH(&grids->coordinates, array, in->error))
        return false;
    array->dtype = SR_U32;
    array->labels = &grids->labels;
    array->shape.rank = 1;
    array->is_coordinate = true;
    return get_copy(&(reading){grids, .array = array}, grids->encoded.count - 1, sr_wire_offset(in) - in->text.size,
                    in->error);
}

void sr_get_coordinate(sr_wire_reader *in, sr_grids *grids) {
    const char *bytes = sr_get_text(in);
    uint32_t number;
    in->failed = in->failed || !sr_string_table_intern(&grids->encoded, bytes, in->text.size, &number, in->error) ||
                 (number == grids->coordinates.count && !new_coordinate(in, grids)) ||
                 !SR_PUSH(&grids->listed, grids->coordinates.at[number], in->error);
}

static void get_axis_coordinate(sr_wire_reader *in, const reading *self, sr_axis *axis) {
    const sr_arrays *listed = &self->grids->listed;
    uint64_t number = sr_get_count(in, listed->count);
    sr_array *marks = number ? listed->at[number - 1] : NULL;
    bool fits = axis->name && marks && marks->shape.length[0] == self->array->shape.length[self->axis];
    if (fits)
        *(marks->labels ? &axis->names : &axis->coordinate) = marks;
    sr_wire_require(in, fits, "a coordinate does not fit its axis");
}

static bool read_axis_field(sr_wire_reader *in, uint64_t tag, uint64_t end, void *context) {
    const reading *self = context;
    sr_axis *axis = &self->array->axes[self->axis];
    (void)end;
    if (tag == AXIS_NAME)
        axis->name = sr_get_name(in);
    else if (tag == AXIS_COORDINATE)
        get_axis_coordinate(in, self, axis);
    else if (tag == AXIS_UNLIMITED)
        axis->is_unlimited = sr_get_count(in, 1);
    else
        return false;
    return true;
}

/* The elements of a coordinate, in the shape and with the axes that follow. */
static sr_array *get_shaped(sr_wire_reader *in, sr_store *store, sr_array *flat) {
    sr_shape shape = {.rank = (int)sr_get_count(in, SR_MOST_AXES)};
    const char *names[SR_MOST_AXES];
    for (int axis = 0; axis < shape.rank; axis++) {
        shape.length[axis] = sr_get_count(in, INT64_MAX);
        names[axis] = sr_get_kept_text(in, store);
    }
    uint64_t elements = 1;
    for (int axis = 0; axis < shape.rank; axis++)
        elements = sr_times(elements, shape.length[axis]);
    if (!sr_wire_require(in, elements == flat->shape.length[0], "a coordinate has the wrong length"))
        return NULL;
    const int rank = shape.rank;
    sr_array *array = sr_array_reshaped(store, flat, &shape, in->error);
    for (int axis = 0; array && axis < rank; axis++)
        array = !*names[axis] || sr_array_name_axis(array, axis, names[axis], in->error) ? array : NULL;
    in->failed = !array;
    return array;
}

static void get_companion(sr_wire_reader *in, const reading *self) {
    enum { MOST_COMPANIONS = 256 };
    sr_store *store = &self->grids->store;
    const sr_arrays *listed = &self->grids->listed;
    sr_companion companion = {.role = (sr_role)sr_get_count(in, SR_ROLES - 1)};
    companion.name = sr_get_kept_text(in, store);
    companion.of = sr_get_kept_text(in, store);
    companion.of = companion.role == SR_CELL_BOUNDS ? companion.of : NULL;
    uint64_t number = sr_get_count(in, listed->count);
    if (!sr_wire_require(in, number && self->array->companion_count < MOST_COMPANIONS, "a coordinate is not there"))
        return;
    companion.array = listed->at[number - 1];
    if (companion.role == SR_MAPPING)
        sr_get_count(in, 0);
    else
        companion.array = get_shaped(in, store, companion.array);
    if (!in->failed &&
        sr_wire_require(in, sr_companion_fits(self->array, &companion), "a coordinate does not fit its axes"))
        in->failed = !sr_add_companion(store, self->array, companion, in->error);
}

static void get_axes(sr_wire_reader *in, reading *self) {
    sr_array *array = self->array;
    in->failed = !(array->axes = sr_new((size_t)array->shape.rank, sizeof *array->axes, in->error));
    for (self->axis = 0; !in->failed && self->axis < array->shape.rank; self->axis++)
        sr_get_fields(in, sr_get_size(in), read_axis_field, self);
}

static void get_covered(sr_wire_reader *in, const reading *self) {
    sr_store *store = &self->grids->store;
    sr_shape shape = {.rank = (int)sr_get_count(in, SR_MOST_AXES)};
    uint64_t elements = 1;
    for (int axis = 0; axis < shape.rank; axis++)
        elements = sr_times(elements, shape.length[axis] = sr_get_count(in, INT64_MAX));
    const sr_shape *whole = &self->array->shape;
    if (!sr_wire_require(in, shape.rank && whole->rank && elements == whole->length[0], "the keys' axes do not fit"))
        return;
    sr_cut *cut = sr_new_cut(in, store, self->array);
    in->failed = !cut || !(cut->covered = sr_store_new_array(store, NULL, in->name, self->array->name, in->error));
    if (in->failed)
        return;
    cut->covered->dtype = SR_BOOL;
    cut->covered->shape = shape;
    get_axes(in, &(reading){self->grids, .array = cut->covered});
}

static bool read_grid_field(sr_wire_reader *in, uint64_t tag, uint64_t end, void *context) {
    reading *self = context;
    if (tag == GRID_AXES)
        get_axes(in, self);
    else if (tag == GRID_COVERED)
        get_covered(in, self);
    else if (tag == GRID_KEY_NAMES || tag == GRID_KEY_PARTS)
        (tag == GRID_KEY_NAMES ? sr_get_key_names : sr_get_key_parts)(in, end, &self->grids->store, self->array);
    else if (tag != GRID_COMPANIONS)
        return read_attribute(in, tag, end, self);
    while (tag == GRID_COMPANIONS && !in->failed && sr_wire_offset(in) < end)
        get_companion(in, self);
    return true;
}

sr_array *sr_get_grid(sr_wire_reader *in, uint64_t end, sr_grids *grids, const char *name, sr_dtype dtype,
                      const sr_shape *shape) {
    sr_array *array = sr_store_new_array(&grids->store, NULL, in->name, name, in->error);
    if (!array) {
        in->failed = true;
        return NULL;
    }
    array->dtype = dtype;
    array->shape = *shape;
    return sr_get_fields(in, end, read_grid_field, &(reading){grids, .array = array}) ? array : NULL;
}

bool sr_grids_load(sr_grids *grids, sr_error *error) {
    sr_spool values = {0};
    bool loaded = true;
    for (uint32_t i = 0; loaded && i < grids->coordinates.count; i++) {
        sr_array *array = grids->coordinates.at[i];
        array->offset = values.size;
        loaded =
            sr_store_charge(&grids->store, array->shape.length[0] * sr_dtype_size(array->dtype), array->title, error) &&
            get_copy(&(reading){grids, array, .values = &values}, i, 0, error);
    }
    sr_source *source =
        loaded ? sr_store_keep(&grids->store, sr_source_of_spool("merge", &values, error), error) : NULL;
    for (size_t i = 0; i < grids->coordinates.count; i++)
        grids->coordinates.at[i]->source = source;
    sr_spool_free(&values);
    return source != NULL;
}

void sr_grids_free(sr_grids *grids) {
    sr_store_free(&grids->store);
    sr_string_table_free(&grids->encoded);
    sr_string_table_free(&grids->labels);
    SR_FREE(&grids->coordinates);
    SR_FREE(&grids->listed);
}
