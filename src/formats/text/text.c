#include "formats/text/text.h"

#include <inttypes.h>

#include "base/encoding.h"
#include "formats/text/decode.h"
#include "formats/text/find_dialect.h"
#include "formats/text/matrix.h"
#include "formats/text/table.h"

typedef struct {
    sr_source *text;
    const sr_list_request *request;
    sr_store *store;
    sr_findings found;
    sr_text_table table;
} reading;

static sr_dtype dtype_for(const sr_list_request *request, sr_column_use use) {
    static const sr_dtype dtypes[] = {[SR_COLUMN_UNUSED] = SR_NO_DTYPE,
                                      [SR_COLUMN_VALUES] = SR_F64,
                                      [SR_COLUMN_FLOATS] = SR_F64,
                                      [SR_COLUMN_INTEGERS] = SR_I64,
                                      [SR_COLUMN_KEYS] = SR_U32};
    bool given = use == SR_COLUMN_VALUES && request->storage && request->storage->dtype;
    return given ? request->storage->dtype : dtypes[use];
}

/* Whether f64 is only the default, so that a warning can offer another dtype. */
static bool is_watched(const sr_list_request *request, sr_column_use use) {
    return use == SR_COLUMN_VALUES && !(request->storage && request->storage->dtype);
}

static sr_array *new_array(const reading *self, const char *name, sr_error *error) {
    sr_array *array = sr_store_new_array(self->store, NULL, self->text->name, name, error);
    if (array)
        array->ends_source = true;
    return array;
}

static void apply_shape(sr_array *array, const sr_storage *storage) {
    if (storage && storage->has_shape) {
        array->shape = storage->shape;
        array->fortran = storage->order == SR_F_ORDER;
    }
}

static bool read_matrix(const reading *self, sr_error *error) {
    const sr_dialect *dialect = &self->table.dialect;
    sr_column_use use = self->request->whole ? self->request->whole : SR_COLUMN_VALUES;
    sr_array *array = new_array(self, NULL, error);
    if (!array)
        return false;
    size_t columns = dialect->flowing ? 1 : dialect->end - dialect->first;
    array->dtype = dtype_for(self->request, use);
    array->shape = (sr_shape){columns > 1 ? 2 : 1, {SR_UNKNOWN, columns > 1 ? columns : 0}};
    apply_shape(array, self->request->storage);
    sr_source *numbers = sr_text_matrix(self->text, dialect, array, is_watched(self->request, use), error);
    if (!(array->source = sr_store_keep(self->store, numbers, error)))
        return false;
    /* Only the count of all numbers can settle a -1 that is not on the slowest axis. */
    int unknown = sr_shape_unknown_axis(&array->shape), slowest = array->fortran ? array->shape.rank - 1 : 0;
    return (unknown < 0 || unknown == slowest || sr_source_map(numbers, error)) && sr_array_fit(array, error);
}

/* A column with no name goes by its number, and one whose name is taken gets its number after that. */
static bool name_column(reading *self, size_t index, const char *given, sr_string_table *taken, sr_error *error) {
    char **name = &self->table.columns[index].name;
    *name = *given ? sr_format(error, "%s", given) : sr_format(error, "%zu", index + 1);
    uint32_t number;
    while (*name && sr_string_table_intern(taken, *name, strlen(*name), &number, error)) {
        if (number == index)
            return true;
        char *longer = sr_format(error, "%s.%zu", *name, index + 1);
        free(*name);
        *name = longer;
        if (longer && *given &&
            !sr_add_notice(&self->found,
                           sr_format(error, "%s: the name of column %zu is taken; it goes by '%s'", self->text->name,
                                     index + 1, sr_name_excerpt(longer).text),
                           error))
            return false;
    }
    return false;
}

/* One column of keys with no header is one array, as one of numbers is. */
static bool is_list_of_keys(const reading *self) {
    const sr_list_request *request = self->request;
    return request->whole == SR_COLUMN_KEYS && !request->by_column && self->table.dialect.end == 1 &&
           self->found.names.size == 0;
}

static bool choose_columns(reading *self, sr_error *error) {
    const sr_list_request *request = self->request;
    const char *given = self->found.names.size ? self->found.names.data : "";
    sr_string_table taken = {0};
    size_t index = 0;
    for (; index < self->table.dialect.end && name_column(self, index, given, &taken, error); index++) {
        sr_text_column *column = &self->table.columns[index];
        sr_column_use use = is_list_of_keys(self) ? SR_COLUMN_KEYS : request->use(request->context, column->name);
        column->dtype = dtype_for(request, use);
        column->is_key = use == SR_COLUMN_KEYS;
        column->watch = is_watched(request, use);
        column->is_values = use == SR_COLUMN_VALUES;
        column->is_named = *given;
        given += self->found.names.size ? strlen(given) + 1 : 0;
    }
    sr_string_table_free(&taken);
    return index == self->table.dialect.end;
}

/* A column of empty fields and NAs has no number, so it is text. It is NaNs if it may be wanted all the same. */
static bool is_text(const reading *self, const sr_text_column *column, bool any_numbers) {
    const sr_inputs *inputs = self->request->inputs;
    bool wanted = !any_numbers || !column->is_values || inputs->pattern_count || inputs->concat;
    return column->word.line || (column->kinds && !(column->kinds & (SR_FIELD_NUMBER | SR_FIELD_NAN)) && !wanted);
}

static bool add_column(const reading *self, const sr_text_column *column, bool any_numbers, sr_error *error) {
    const sr_text_table *table = &self->table;
    if (self->found.names.size && !column->is_named && column->is_values && column->kinds == SR_FIELD_EMPTY)
        return true; /* a margin, or trailing separators */
    sr_array *array = new_array(self, is_list_of_keys(self) ? NULL : column->name, error);
    if (!array)
        return false;
    array->shape = (sr_shape){1, {table->rows}};
    if (!table->lenient && column->word.line && (!column->is_values || !(column->kinds & SR_FIELDS_TEXT)))
        return sr_column_misfit(table, column, &column->word, error);
    if (!column->dtype || is_text(self, column, any_numbers)) {
        array->text_unit = 1;
        return !column->word.line || (array->first_word = sr_format(error, "line %" PRIu64 " has '%s'",
                                                                    column->word.line, column->word.excerpt.text));
    }
    if (column->misfit.line)
        return sr_column_misfit(table, column, &column->misfit, error);
    if (column->watch)
        sr_warn_of_rounding(column->whole, table->file);
    array->dtype = column->dtype;
    array->labels = column->is_key ? table->labels : NULL;
    if (column->is_values)
        apply_shape(array, self->request->storage);
    array->source = sr_store_keep(self->store, sr_column_source(table, column, self->text, error), error);
    return array->source && sr_text_fills(array->title, &array->shape, table->rows, error) &&
           sr_array_fit(array, error);
}

static bool read_table(reading *self, sr_error *error) {
    sr_text_table *table = &self->table;
    size_t count = table->dialect.end;
    table->labels = self->request->labels;
    table->lenient = self->request->inputs->listing;
    if (!(table->columns = sr_new(count, sizeof *table->columns, error)))
        return false;
    bool read = choose_columns(self, error) && sr_text_table_parse(table, self->text, self->store, error);
    bool any_numbers = false;
    for (size_t i = 0; i < count; i++)
        any_numbers |= table->columns[i].is_values && table->columns[i].kinds & SR_FIELD_NUMBER;
    for (size_t i = 0; i < count; i++) {
        read = read && add_column(self, &table->columns[i], any_numbers, error);
        free(table->columns[i].name);
    }
    free(table->columns);
    if (!read || !table->total_line || table->rows < 2 || !any_numbers)
        return read;
    return sr_add_notice(&self->found,
                         sr_format(error,
                                   "%s: line %" PRIu64 " looks like a row of totals, and is taken as data; to leave it "
                                   "out, pipe the text through head -n %" PRIu64,
                                   table->file, table->total_line, table->total_line - 1),
                         error);
}

static bool check_storage(const sr_storage *storage, const char *file, sr_error *error) {
    if (storage->offset || storage->has_strides)
        return SR_FAIL(error, "%s: offset and strides count bytes, so they do not apply to text; see --skip-lines",
                       file);
    return !storage->dtype || sr_is_float(storage->dtype) || sr_is_integer(storage->dtype) ||
           SR_FAIL(error, "%s: text cannot be read as %s; give a real dtype", file, sr_dtype_name(storage->dtype));
}

bool sr_text_list(sr_store *store, sr_source *text, const sr_list_request *request, sr_error *error) {
    if (request->storage && !check_storage(request->storage, text->name, error))
        return false;
    reading self = {.request = request, .store = store};
    self.text = sr_text_decoded(text, request->inputs->skip_lines, store, error);
    bool read = self.text && sr_find_dialect(self.text, request, &self.table.dialect, &self.found, error) &&
                (self.table.dialect.is_table ? read_table(&self, error) : read_matrix(&self, error));
    for (size_t at = 0; read && at < self.found.notices.size; at += strlen(self.found.notices.data + at) + 1)
        sr_say(SR_NOTICE, "%s", self.found.notices.data + at);
    sr_bytes_free(&self.found.names);
    sr_bytes_free(&self.found.notices);
    return read;
}

/* Bytes of binary data can all be printable too, as in a grey image. Text also has a number that stands apart, and it
 * is mostly numbers or has several lines. */
bool sr_looks_like_text(const uint8_t *head, size_t size) {
    const char *encoding = sr_wide_encoding(head, size);
    size_t step = !encoding                ? 1
                  : strstr(encoding, "16") ? 2
                                           : 4,
           low = encoding && strstr(encoding, "BE") ? step - 1 : 0;
    size_t characters = 0, foreign = 0, lines = 0, numbers = 0, words = 0, run = 0;
    bool digit = false, other = false;
    for (size_t at = encoding ? step : 0; at + step <= size; at += step, characters++) {
        char c = (char)(step > 1 && head[at + (low ? low - 1 : 1)] ? 0xff : head[at + low]);
        if (sr_is_binary(&c, 1))
            return false;
        foreign += (uint8_t)c >= 0x7f;
        lines += sr_is_line_end(c);
        if (!strchr(" \t\r\n,;\"", c)) {
            digit |= sr_is_digit(c);
            other |= (!sr_is_digit(c) && !strchr("+-.eEdD", c)) || ++run > SR_DOUBLE_TEXT;
            continue;
        }
        numbers += digit && !other;
        words += other;
        digit = other = false;
        run = 0;
    }
    return numbers && 4 * foreign <= characters && (words + other == 0 || (lines >= 2 && 32 * numbers >= words));
}
