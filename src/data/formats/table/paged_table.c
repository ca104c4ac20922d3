#include "data/formats/table/paged_table.h"

#include "data/array/chunks.h"
#include "data/array/reader_kind.h"
#include "data/formats/table/column_survey.h"
#include "data/formats/table/device_pages.h"
#include "data/io/file_source.h"
#include "data/io/source_use.h"
#include "data/io/stream_source.h"

enum { LEAST_PAGE_LIMIT = 32 << 20 };

static void free_table(sr_source *owner) {
    sr_paged_table *table = (sr_paged_table *)owner;
    if (table->free)
        table->free(table);
    for (size_t i = 0; i < table->columns.count; i++) {
        sr_paged_column *column = table->columns.at[i];
        if (column->kind->free)
            column->kind->free(column);
        free(column->name);
        free(column);
    }
    SR_FREE(&table->columns);
}

void *sr_paged_table_new(sr_store *store, size_t size, const char *file, const sr_list_request *request,
                         sr_error *error) {
    static const sr_source_kind never_read = {.free = free_table};
    sr_paged_table *table = sr_source_new(&never_read, size, file, error);
    if (!table || !sr_store_keep(store, &table->owner, error))
        return NULL;
    table->store = store;
    table->labels = request->labels;
    table->most_page_bytes = sr_max(LEAST_PAGE_LIMIT, request->inputs->memory / 2);
    table->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    return table;
}

void *sr_paged_add_column(sr_paged_table *table, const sr_paged_kind *kind, size_t size, const char *name,
                          sr_column_type type, sr_error *error) {
    if (!sr_store_charge(table->store, size + strlen(name), table->owner.name, error) ||
        !SR_RESERVE(&table->columns, table->columns.count + 1, error))
        return NULL;
    sr_paged_column *column = sr_new(1, size, error);
    if (!column)
        return NULL;
    *column = (sr_paged_column){kind, table, sr_format(error, "%s", name), .type = type};
    table->columns.at[table->columns.count++] = column;
    return column->name ? column : NULL;
}

static bool is_rectangular(const sr_paged_column *column) {
    return column->type.holds == SR_HOLDS_NUMBERS && !column->is_ragged;
}

static bool only_lists(const sr_inputs *inputs) {
    return inputs->listing && !inputs->describes;
}

/* A column that is only passed over must not be counted on to read a stream. */
static sr_column_reading reading_of(const sr_paged_column *column, const sr_list_request *request) {
    const sr_inputs *inputs = request->inputs;
    const sr_holding holds = column->type.holds;
    if (column->use == SR_COLUMN_UNUSED)
        return SR_READ_NOTHING;
    if (holds == SR_HOLDS_NUMBERS)
        return only_lists(inputs) && !column->type.is_list ? SR_READ_NOTHING : SR_READ_VALUES;
    bool is_counted = holds == SR_HOLDS_TEXT && inputs->text.codes == SR_CODES_ARE_TEXT && request->by_column;
    bool is_operand = column->use != SR_COLUMN_VALUES ||
                      (request->is_tested && request->is_tested(request->context, column->name, false));
    if (inputs->describes && !is_operand)
        return SR_READ_NULLS;
    return column->type.dtype && (is_operand || is_counted || inputs->text.keeps_text) ? SR_READ_VALUES
                                                                                       : SR_READ_NOTHING;
}

static bool show_header(const sr_paged_table *table, const sr_list_request *request, sr_error *error) {
    const char **names = sr_new(table->columns.count, sizeof *names, error);
    for (size_t i = 0; names && i < table->columns.count; i++)
        names[i] = table->columns.at[i]->name;
    bool shown = names && request->see_header(request->context, names, table->columns.count, error);
    free(names);
    return shown;
}

bool sr_paged_choose_columns(sr_paged_table *table, const sr_list_request *request, sr_error *error) {
    if (request->see_header && !show_header(table, request, error))
        return false;
    for (size_t i = 0; i < table->columns.count; i++) {
        sr_paged_column *column = table->columns.at[i];
        column->use = request->use(request->context, column->name);
        column->reading = reading_of(column, request);
    }
    return true;
}

typedef struct {
    sr_reader reader;
    sr_device_pages own;
} array_reader;

static bool read_array(sr_reader *reader, void *to, uint64_t count, uint64_t *got, sr_error *error) {
    sr_device_pages *own = &((array_reader *)reader)->own;
    uint32_t size = sr_dtype_size(own->column->dtype);
    bool is_read = sr_read_pages_on_host(own, to, sr_times(count, size), got, error);
    *got /= size;
    return is_read;
}

static bool is_on_device(const sr_reader *reader) {
    return reader->array->device && sr_pages_suit_device(&((const array_reader *)reader)->own);
}

static bool read_on_device(sr_reader *reader, void *to, uint64_t count, uint64_t *got, sr_error *error) {
    sr_device_pages *own = &((array_reader *)reader)->own;
    uint32_t size = sr_dtype_size(own->column->dtype);
    bool is_read = sr_read_pages_on_device(own, reader->array->device, to, sr_times(count, size), got, error);
    *got /= size;
    return is_read;
}

/* What is left in a device's window comes before the next pages. */
static bool expect_array(sr_reader *reader, void *to, uint64_t count, sr_error *error) {
    const sr_device_pages *own = &((array_reader *)reader)->own;
    return own->given < own->size ||
           sr_page_reader_expect(own->pages, to, sr_times(count, sr_dtype_size(own->column->dtype)), error);
}

/* Only the end of the pages shows that the last list has ended. */
static bool finish_array(sr_reader *reader, sr_error *error) {
    uint64_t got;
    return reader->selection.some_rows || sr_shape_elements(&reader->array->shape) == 0 ||
           sr_page_reader_read(((array_reader *)reader)->own.pages, NULL, UINT64_MAX, &got, error);
}

static void close_array(sr_reader *reader) {
    sr_page_reader_close(((array_reader *)reader)->own.pages);
    sr_device_pages_free(&((array_reader *)reader)->own);
}

static sr_reader *open_array(sr_array *array, sr_selection selection, sr_error *error) {
    static const sr_reader_kind kind = {.read = read_array,
                                        .finish = finish_array,
                                        .close = close_array,
                                        .expect = expect_array,
                                        .is_on_device = is_on_device,
                                        .read_on_device = read_on_device};
    array_reader *self = sr_new(1, sizeof *self, error);
    const uint64_t row = sr_shape_product(&array->shape, ~1U); /* not the column's, after --shape */
    const uint64_t first = selection.some_rows ? selection.first_row * row : 0,
                   end = selection.some_rows ? selection.end_row * row : SR_UNKNOWN;
    if (!self || !(self->own.pages = sr_page_reader_open(array->own, first, end, error))) {
        free(self);
        return NULL;
    }
    self->own.column = array->own;
    self->reader = (sr_reader){&kind, array, .selection = selection};
    return &self->reader;
}

typedef struct {
    sr_stream stream;
    sr_page_reader *pages;
} column_stream;

static bool read_stream(sr_stream *stream, void *to, size_t size, size_t *got, sr_error *error) {
    uint64_t bytes;
    bool is_read = sr_page_reader_read(((column_stream *)stream)->pages, to, size, &bytes, error);
    *got = bytes;
    return is_read;
}

static void close_stream(sr_stream *stream) {
    sr_page_reader_close(((column_stream *)stream)->pages);
    free(stream);
}

static sr_stream *open_stream(sr_source *source, void *column, sr_error *error) {
    column_stream *self = sr_new(1, sizeof *self, error);
    (void)source;
    if (!self || !(self->pages = sr_page_reader_open(*(sr_paged_column **)column, 0, SR_UNKNOWN, error))) {
        free(self);
        return NULL;
    }
    self->stream = (sr_stream){read_stream, close_stream};
    return &self->stream;
}

/* Its elements as a stream of bytes, which can be spooled. */
static sr_source *source_of_column(sr_paged_column *column, sr_error *error) {
    sr_paged_column **context = sr_new(1, sizeof(sr_paged_column *), error);
    if (!context)
        return NULL;
    *context = column;
    sr_source *source = sr_source_decoding(&column->table->owner, open_stream, context, error);
    if (source) {
        source->parent = NULL;
        source->once = column->table->streams;
    }
    return sr_store_keep(column->table->store, source, error);
}

static void describe_nulls(sr_array *array, const sr_paged_column *column) {
    array->has_missing = array->missing_is_null = column->has_nulls;
    array->missing_bits = column->has_nulls || column->type.units ? column->mark : 0;
}

static bool give_elements(sr_array *array, sr_paged_column *column, const sr_inputs *inputs, sr_error *error) {
    bool needs_labels_first = array->labels && inputs->text.keeps_text;
    array->table = column->table;
    array->is_encoded = true;
    array->own = column;
    describe_nulls(array, column);
    column->table->store->has_late_labels |= array->labels && !needs_labels_first;
    if (!column->table->streams && !needs_labels_first) {
        array->open_reader = open_array;
        array->heavy_work = sr_device_codec_of(column) != NULL;
        return true;
    }
    array->ends_source = true;
    if (!(array->source = source_of_column(column, error)))
        return false;
    return !needs_labels_first || sr_keep_random(array->source, error);
}

static void describe_numbers(sr_array *array, const sr_paged_column *column) {
    bool is_read = column->reading == SR_READ_VALUES;
    array->dtype = is_read ? column->dtype : column->type.dtype;
    array->widened_from = array->dtype == column->type.dtype ? SR_NO_DTYPE : column->type.dtype;
    array->is_decimal = column->type.digits != 0;
    array->places = column->type.places;
    if (column->type.is_list && is_read)
        array->shape.length[array->shape.rank++] = column->length;
}

static bool describe_other(sr_array *array, const sr_paged_column *column, sr_error *error) {
    const sr_column_type type =
        column->is_ragged ? sr_type_unreadable("list", "its lists are not all of one length") : column->type;
    if (column->reading == SR_READ_VALUES && type.holds == SR_HOLDS_TEXT) {
        array->dtype = SR_U32;
        array->labels = column->table->labels;
        column->table->labels->empty_is_null = true;
        array->spells_integers = column->spells_integers;
        return true;
    }
    array->type_name = type.name;
    if (column->reading == SR_READ_NULLS) {
        array->dtype = SR_U8;
        array->is_stand_in = true;
        return true;
    }
    array->unreadable = type.holds == SR_HOLDS_UNREADABLE;
    array->text_unit = type.holds == SR_HOLDS_TEXT;
    return (!type.why || (array->first_word = sr_format(error, "%s", type.why))) &&
           (!type.units || (array->units = sr_format(error, "%s", type.units)));
}

static bool settle(sr_paged_column *column, const sr_inputs *inputs, sr_error *error) {
    if (column->reading && !sr_settle_column(column, !inputs->tables.doubts_claims, error))
        return false;
    if (column->has_nulls && inputs->tables.takes_no_nulls)
        return SR_FAIL(error, "%s:%s: it has nulls, which have no value to encode; fill them in first",
                       column->table->owner.name, column->name);
    if (!column->is_ragged)
        return true;
    column->reading = inputs->describes ? SR_READ_NULLS : SR_READ_NOTHING;
    return !column->reading || sr_settle_column(column, true, error);
}

static bool add_array(sr_paged_column *column, const sr_inputs *inputs, sr_error *error) {
    const sr_paged_table *table = column->table;
    sr_array *array = sr_store_new_array(table->store, NULL, table->owner.name, column->name, error);
    if (!array || !settle(column, inputs, error))
        return false;
    array->shape = (sr_shape){1, {table->streams ? SR_UNKNOWN : table->rows}};
    if (is_rectangular(column))
        describe_numbers(array, column);
    else if (!describe_other(array, column, error))
        return false;
    return !column->reading || give_elements(array, column, inputs, error);
}

/* Whether its array depends on rows that a stream has not yet shown. */
static bool needs_all_rows(const sr_paged_column *column, const sr_table_options *options) {
    if (column->type.is_list || !column->claims.nulls || column->type.holds == SR_HOLDS_TEXT)
        return column->type.is_list;
    return options->takes_no_nulls || (options->shows_dtypes && sr_wider_dtype(&column->type)) ||
           (options->shows_key_types && column->use == SR_COLUMN_KEYS);
}

static bool must_end_first(const sr_paged_table *table, const sr_inputs *inputs) {
    for (size_t i = 0; i < table->columns.count; i++)
        if (table->columns.at[i]->reading == SR_READ_VALUES && needs_all_rows(table->columns.at[i], &inputs->tables))
            return true;
    return only_lists(inputs) || inputs->text.keeps_text || inputs->layout->storage.has_shape;
}

bool sr_paged_list_arrays(sr_paged_table *table, const sr_list_request *request, sr_error *error) {
    if (table->streams && must_end_first(table, request->inputs) && !table->hold(table, error))
        return false;
    table->is_read_once = table->streams;
    for (size_t i = 0; i < table->columns.count; i++)
        if (!add_array(table->columns.at[i], request->inputs, error))
            return false;
    return true;
}

/* NULL unless the array is just a column of numbers that a wider dtype could hold. */
static sr_paged_column *narrow_column(const sr_array *array) {
    sr_paged_column *column = array->table && !array->base && !sr_chunks_of(array) ? array->own : NULL;
    return column && column->reading == SR_READ_VALUES && sr_wider_dtype(&column->type) ? column : NULL;
}

void sr_unite_marks(sr_array *const *parts, size_t count) {
    bool has_nulls = false;
    for (size_t i = 0; i < count; i++) {
        if (!narrow_column(parts[i]) || narrow_column(parts[i])->type.dtype != narrow_column(*parts)->type.dtype)
            return;
        has_nulls |= parts[i]->has_missing;
    }
    for (size_t i = 0; has_nulls && i < count; i++) {
        sr_paged_column *column = parts[i]->own;
        column->has_nulls = true;
        sr_widen_column(column);
        parts[i]->dtype = column->dtype;
        parts[i]->widened_from = column->type.dtype;
        describe_nulls(parts[i], column);
    }
}

bool sr_keep_random(sr_source *source, sr_error *error) {
    if (sr_source_is_file(source))
        return true;
    sr_source_begin_read(source, false, false);
    return sr_source_map(source, error) != NULL;
}

bool sr_extend_column_path(sr_bytes *path, const void *name, size_t length, sr_error *error) {
    if (!sr_bytes_append(path, ".", path->size > 0, error) || !sr_bytes_append(path, name, length, error) ||
        !sr_bytes_append(path, "", 1, error))
        return false;
    path->size--;
    return true;
}
