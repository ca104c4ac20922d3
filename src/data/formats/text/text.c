#include "data/formats/text/text.h"

#include "base/encoding.h"
#include "data/formats/text/columns.h"
#include "data/formats/text/decode.h"
#include "data/formats/text/find_dialect.h"
#include "data/formats/text/matrix.h"

typedef struct {
    sr_source *text;
    const sr_list_request *request;
    sr_store *store;
    sr_dialect dialect;
    sr_columns_seen columns;
    sr_text_findings findings;
} reading;

/* Only the end of the text shows the places of decimals, so those are parsed at once, and again if they grow. */
static bool open_matrix(reading *self, sr_array *array, bool watch, sr_error *error) {
    bool finds_places = array->is_decimal && self->dialect.options.finds_places;
    if (finds_places && self->text->once && !sr_source_map(self->text, error))
        return false;
    for (;;) {
        uint8_t places = array->places;
        array->source =
            sr_store_keep(self->store, sr_text_matrix(self->text, &self->dialect, array, watch, error), error);
        if (!array->source || !finds_places)
            return array->source != NULL;
        array->source->use.keeps_spool = true;
        bool mapped = sr_source_map(array->source, error);
        if (mapped || array->places == places)
            return mapped;
    }
}

static bool read_matrix(reading *self, sr_error *error) {
    const sr_dialect *dialect = &self->dialect;
    sr_column_use use = self->request->whole ? self->request->whole : SR_COLUMN_VALUES;
    sr_array *array = sr_text_array(self->store, self->text->name, NULL, error);
    if (!array)
        return false;
    size_t columns = dialect->flowing ? 1 : dialect->end - dialect->first;
    sr_text_give_type(array, sr_choose_text_type(self->request, use, self->columns.survey), &dialect->options);
    array->shape = (sr_shape){columns > 1 ? 2 : 1, {SR_UNKNOWN, columns > 1 ? columns : 0}};
    sr_text_apply_shape(array, self->request->storage);
    if (!open_matrix(self, array, sr_text_is_watched(self->request, use, array->dtype), error))
        return false;
    /* Only the count of all numbers can settle a -1 that is not on the slowest axis. */
    int unknown = sr_shape_unknown_axis(&array->shape), slowest = array->fortran ? array->shape.rank - 1 : 0;
    if ((unknown >= 0 && unknown != slowest && !sr_source_map(array->source, error)) || !sr_array_fit(array, error))
        return false;
    sr_say_notices(&self->findings);
    return true;
}

/* While a table is parsed, a column has its record, its survey, its name twice and a sighting; and in each piece,
 * facts, sums and a word of the one row that a piece of a wide table has. All that is free again before the next
 * table. */
static bool read_table(reading *self, sr_error *error) {
    uint64_t column_bytes = sizeof(sr_text_column) + sizeof(sr_column_survey) + 64 + sizeof(sr_sighting) +
                            SR_WIDE_TABLE_PIECES * (sizeof(sr_facts) + sizeof(sr_column_sums) + 8);
    uint64_t bytes = self->dialect.end * column_bytes + 2 * self->columns.names.size;
    if (!sr_store_charge(self->store, bytes, self->text->name, error))
        return false;
    sr_text_table *table =
        sr_table_new(self->store, self->text, &self->dialect, &self->columns, &self->findings, error);
    bool read = table && sr_list_columns(self->store, table, &self->columns, self->request, error);
    self->store->bytes -= bytes;
    return read;
}

/* Such as "-999;-9999", which was meant as numbers. */
static bool check_missing(reading *self, sr_error *error) {
    for (sr_field entry = {0}; self->request->storage && sr_next_missing(self->request->inputs->text.missing, &entry);)
        if (sr_starts_like_number(entry) && !sr_is_number(entry))
            return sr_add_notice(&self->findings,
                                 sr_format(error,
                                           "%s: --missing %s is no number, so it matches only fields spelt just so",
                                           self->text->name, sr_field_excerpt(entry).text),
                                 error);
    return true;
}

static bool is_one_of(const char *word, const char *first, const char *second) {
    return !word || strcmp(word, first) == 0 || strcmp(word, second) == 0;
}

static bool check_options(const sr_text_options *options, sr_error *error) {
    if (options->comments && options->no_comments)
        return SR_FAIL(error, "--comments and --no-comments contradict each other; give one");
    if (!is_one_of(options->totals, "drop", "keep"))
        return SR_FAIL(error, "--totals takes drop or keep");
    return is_one_of(options->decimal, ",", ".") || SR_FAIL(error, "--decimal takes , or .");
}

static bool check_storage(const sr_storage *storage, const char *file, sr_error *error) {
    if (storage->offset || storage->has_strides)
        return SR_FAIL(error, "%s: offset and strides count bytes, so they do not apply to text; see --skip-lines",
                       file);
    return !storage->dtype || sr_is_float(storage->dtype) || sr_is_integer(storage->dtype) ||
           SR_FAIL(error, "%s: text cannot be read as %s; give a real dtype", file, sr_dtype_name(storage->dtype));
}

bool sr_text_list(sr_store *store, sr_source *text, const sr_list_request *request, sr_error *error) {
    if (!check_options(&request->inputs->text, error) ||
        (request->storage && !check_storage(request->storage, text->name, error)))
        return false;
    reading self = {.request = request, .store = store};
    self.text = sr_text_decoded(text, request->inputs->skip_lines, store, error);
    if (!self.text)
        return false;
    self.findings.file = self.text->name;
    bool read = check_missing(&self, error) &&
                sr_find_dialect(self.text, request, &self.dialect, &self.columns, &self.findings, error) &&
                (self.dialect.is_table ? read_table(&self, error) : read_matrix(&self, error));
    sr_bytes_free(&self.columns.names);
    free(self.columns.survey);
    sr_bytes_free(&self.findings.notices);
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
