#include "data/formats/text/columns.h"

#include <inttypes.h>

#include "data/formats/text/column_source.h"
#include "data/formats/text/matrix.h"

typedef struct {
    sr_store *store;
    sr_text_table *table;
    const sr_columns_seen *seen;
    const sr_list_request *request;
    bool any_numbers; /* among the columns of values */
} lister;

static bool is_reduced(sr_column_use use) {
    return use == SR_COLUMN_VALUES || use == SR_COLUMN_MATCHED_VALUES;
}

static bool takes_given_dtype(const sr_list_request *request, sr_column_use use) {
    return is_reduced(use) && request->storage && request->storage->dtype;
}

sr_text_type sr_choose_text_type(const sr_list_request *request, sr_column_use use, const sr_column_survey *survey) {
    const sr_text_options *options = &request->inputs->text;
    static const sr_dtype fixed[] = {[SR_COLUMN_INTEGERS] = SR_I64, [SR_COLUMN_KEYS] = SR_U32};
    if (use == SR_COLUMN_UNUSED || fixed[use])
        return fixed[use];
    if (options->reads_decimals)
        return SR_DECIMALS + (unsigned)(options->finds_places ? survey->places : options->places);
    if (takes_given_dtype(request, use))
        return request->storage->dtype;
    return !(survey->facts & SR_ROUNDED) ? SR_F64 : !survey->not_i64 ? SR_I64 : !survey->not_u64 ? SR_U64 : SR_F64;
}

void sr_text_give_type(sr_array *array, sr_text_type type, const sr_text_options *options) {
    array->dtype = sr_text_type_dtype(type);
    array->is_decimal = type >= SR_DECIMALS;
    array->places = sr_text_type_places(type);
    array->has_missing = array->is_decimal && options->skips_nan;
    array->missing_bits = array->has_missing ? SR_NO_DECIMAL : 0;
}

bool sr_text_is_watched(const sr_list_request *request, sr_column_use use, sr_dtype dtype) {
    return is_reduced(use) && !takes_given_dtype(request, use) && dtype == SR_F64;
}

sr_array *sr_text_array(sr_store *store, const char *file, const char *name, sr_error *error) {
    sr_array *array = sr_store_new_array(store, NULL, file, name, error);
    if (array)
        array->ends_source = array->is_parsed = true;
    return array;
}

void sr_text_apply_shape(sr_array *array, const sr_storage *storage) {
    if (storage && storage->has_shape) {
        array->shape = storage->shape;
        array->fortran = storage->order == SR_F_ORDER;
    }
}

/* A column with no name goes by its number, and one whose name is taken gets its number after that. */
static bool name_column(sr_text_table *table, size_t index, const char *given, sr_string_table *taken,
                        sr_error *error) {
    char **name = &table->columns[index].name;
    *name = *given ? sr_format(error, "%s", given) : sr_format(error, "%zu", index + 1);
    uint32_t number;
    while (*name && sr_string_table_intern(taken, *name, strlen(*name), &number, error)) {
        if (number == index)
            return true;
        char *longer = sr_format(error, "%s.%zu", *name, index + 1);
        free(*name);
        *name = longer;
        if (longer && *given &&
            !sr_add_notice(&table->findings,
                           sr_format(error, "%s: the name of column %zu is taken; it goes by '%s'",
                                     table->findings.file, index + 1, sr_name_excerpt(longer).text),
                           error))
            return false;
    }
    return false;
}

static bool name_columns(const lister *self, sr_error *error) {
    sr_text_table *table = self->table;
    const char *given = table->dialect.has_header ? self->seen->names.data : "";
    sr_string_table taken = {0};
    size_t index = 0;
    for (; index < table->dialect.end && name_column(table, index, given, &taken, error); index++) {
        table->columns[index].is_named = *given;
        given += table->dialect.has_header ? strlen(given) + 1 : 0;
    }
    sr_string_table_free(&taken);
    return index == table->dialect.end;
}

static bool show_header(const lister *self, sr_error *error) {
    const sr_text_table *table = self->table;
    if (!table->dialect.has_header || !self->request->see_header)
        return true;
    const char **names = sr_new(table->dialect.end, sizeof *names, error);
    for (size_t i = 0; names && i < table->dialect.end; i++)
        names[i] = table->columns[i].name;
    bool shown = names && self->request->see_header(self->request->context, names, table->dialect.end, error);
    free(names);
    return shown;
}

/* One column with no header is one array, unless it is picked. */
static bool is_list(const lister *self) {
    const sr_text_table *table = self->table;
    return !self->request->by_column && table->dialect.end == 1 && !table->dialect.has_header &&
           (self->request->whole == SR_COLUMN_KEYS || sr_has_codes(table->survey->facts));
}

static bool is_index(const sr_text_table *table, size_t column) {
    return column == 0 && table->dialect.has_index;
}

static sr_column_use use_of(const lister *self, size_t index) {
    const sr_list_request *request = self->request;
    if (is_list(self))
        return request->whole ? request->whole : SR_COLUMN_VALUES;
    sr_column_use use = request->use(request->context, self->table->columns[index].name);
    bool has_words = self->table->survey[index].facts & SR_FIELDS_TEXT;
    if (request->inputs->text.keeps_text && use == SR_COLUMN_VALUES && (is_index(self->table, index) || has_words))
        return SR_COLUMN_KEYS;
    bool may_be_dates =
        request->inputs->text.date_format || (has_words && !(self->table->survey[index].facts & SR_FIELD_NUMBER));
    if (may_be_dates && request->is_tested &&
        request->is_tested(request->context, self->table->columns[index].name, true))
        return SR_COLUMN_KEYS;
    return is_index(self->table, index) && use != SR_COLUMN_KEYS && !request->inputs->describes ? SR_COLUMN_UNUSED
                                                                                                : use;
}

/* A month is 01 in one input and 12 in the next, so whole numbers that will be joined may prove to be codes. */
static void choose_column(const lister *self, sr_text_column *column, sr_column_use use,
                          const sr_column_survey *survey) {
    const sr_text_options *options = &self->table->dialect.options;
    const sr_storage *storage = self->request->storage;
    bool is_matched = use == SR_COLUMN_MATCHED || use == SR_COLUMN_MATCHED_VALUES;
    bool tells_apart = is_reduced(use) && options->codes && !options->has_dtype;
    bool takes_codes =
        is_matched || (tells_apart && options->codes == SR_CODES_ARE_TEXT && storage && !storage->has_shape);
    bool may_join_codes = is_matched && options->joins && survey->facts & SR_WHOLE &&
                          !(survey->facts & (SR_POINT | SR_POINT_DOUBT | SR_COMMA | SR_COMMA_DOUBT | SR_CURRENCIES));
    use = takes_codes && (sr_has_codes(survey->facts) || may_join_codes) ? SR_COLUMN_KEYS : use;
    column->type = sr_choose_text_type(self->request, use, survey);
    column->dtype = sr_text_type_dtype(column->type);
    column->is_key = use == SR_COLUMN_KEYS;
    column->watch = sr_text_is_watched(self->request, use, column->dtype);
    column->is_values = is_reduced(use);
    column->is_text = !column->is_key && survey->facts & SR_FIELDS_TEXT;
    column->awaits_codes = takes_codes && !column->is_key;
    column->checks_codes = tells_apart && !takes_codes;
}

/* Some jobs also reduce the text of an operand, and some options give a meaning to all of it. */
static sr_time_grain grain_of(const lister *self, const sr_text_column *column) {
    const sr_list_request *request = self->request;
    const sr_text_options *options = &request->inputs->text;
    bool needs_text = options->codes || options->keeps_text || request->inputs->describes || options->date_format ||
                      (options->missing && strchr(options->missing, ':'));
    return column->is_key && request->grain && !needs_text ? request->grain(request->context, column->name)
                                                           : SR_BY_TEXT;
}

static void choose_columns(const lister *self) {
    const sr_text_table *table = self->table;
    for (size_t i = 0; i < table->dialect.end; i++) {
        sr_text_column *column = &table->columns[i];
        choose_column(self, column, use_of(self, i), &table->survey[i]);
        column->grain = grain_of(self, column);
        if (self->request->inputs->describes && column->is_values && (column->is_text || is_index(table, i)))
            *column = (sr_text_column){column->name,      SR_U8, SR_U8, .is_values = true, .is_named = column->is_named,
                                       .is_counted = true};
    }
}

/* A column that is blank in the head may prove to be text, which takes a second parse to keep. So do decimals
 * that prove to have more places. */
static bool may_parse_again(const lister *self) {
    const sr_text_table *table = self->table;
    for (size_t i = 0; table->dialect.options.keeps_text && i < table->dialect.end; i++)
        if (table->columns[i].is_values && !(table->survey[i].facts & SR_FIELDS_NUMERIC))
            return true;
    return table->dialect.options.finds_places;
}

/* Whether the first rows have shown what every column is, and those that are reduced are read together. A file can be
 * parsed again for codes that come late, but only before any of it is reduced. */
static bool can_stream(const lister *self) {
    const sr_text_table *table = self->table;
    const sr_storage *storage = self->request->storage;
    size_t reduced = 0;
    for (const sr_text_column *column = table->columns; column < table->columns + table->dialect.end; column++) {
        if ((column->is_number && !(column->facts & SR_FIELD_NUMBER)) || (column->awaits_codes && !table->text->once))
            return false;
        reduced += sr_column_is_kept(column) && column->is_values;
    }
    return table->dialect.options.may_stream && !table->dialect.options.finds_places &&
           table->dialect.options.codes != SR_CODES_ARE_TEXT && storage && !storage->has_shape && !table->ended &&
           (reduced ? reduced == 1 || table->dialect.options.side_by_side : table->layout.keys > 0);
}

/* A column of empty fields and NAs has no number, so it is text. It is NaNs if it may be wanted all the same. */
static bool is_text(const lister *self, const sr_text_column *column) {
    const sr_inputs *inputs = self->request->inputs;
    bool wanted =
        !self->any_numbers || !column->is_values || inputs->pattern_count || inputs->concat || inputs->text.keeps_text;
    return !sr_column_is_kept(column) || column->facts & SR_FIELDS_UNREAD ||
           (column->facts && !(column->facts & (SR_FIELD_NUMBER | SR_FIELD_NAN)) && !wanted);
}

/* A column's first field that is no number, and the first other that its dtype cannot hold; or NULL. */
typedef struct {
    const sr_sighting *word, *misfit;
} faults;

/* Keys whose points may group thousands count as codes, so that no condition takes 1.500 for 1.5. */
static bool describe_keys(sr_array *array, const sr_dialect *dialect, sr_facts facts, sr_error *error) {
    bool may_group =
        facts & SR_POINT_DOUBT && !dialect->notation.decimal && (dialect->separator == ';' || facts & SR_WHOLE);
    array->is_codes = sr_has_codes(facts) || may_group || (facts & SR_COMMA_LIKELY && facts & SR_FIELD_NUMBER);
    return !(array->is_codes && facts & SR_FIELDS_TEXT) ||
           (array->first_word = sr_format(error, "it has words among its numbers"));
}

/* For one that was read as numbers, but had none. Its words were read as 0. */
static bool can_stand_in(const lister *self, const sr_text_column *column) {
    return self->request->inputs->describes && column->is_number && !(column->facts & SR_FIELD_MISFIT);
}

static bool make_stand_in(const lister *self, sr_array *array, const sr_text_column *column, sr_error *error) {
    sr_text_table *table = self->table;
    array->is_stand_in = true;
    array->type_name = "text";
    if (!column->is_counted)
        return true;
    array->has_missing = true;
    array->missing_bits = 1;
    const sr_column_survey *survey = &table->survey[column - table->columns];
    return !(survey->facts & SR_FIELD_NUMBER && survey->facts & SR_FIELDS_TEXT) ||
           sr_add_notice(&table->findings,
                         sr_format(error,
                                   "%s: only counted, as it has words among its numbers; if those stand for none, "
                                   "give them to --missing",
                                   array->title),
                         error);
}

static bool add_column(const lister *self, const sr_text_column *column, faults first, sr_error *error) {
    sr_text_table *table = self->table;
    if (table->dialect.has_header && !column->is_named && column->is_values &&
        (column->facts & ~(sr_facts)SR_FIELD_MISFIT) == SR_FIELD_EMPTY)
        return true; /* a margin, or trailing separators */
    sr_array *array = sr_text_array(self->store, table->text->name, is_list(self) ? NULL : column->name, error);
    if (!array)
        return false;
    array->shape = (sr_shape){1, {table->ended ? table->rows : SR_UNKNOWN}};
    if (!table->dialect.lenient && first.word && (!column->is_values || !(column->facts & SR_FIELDS_TEXT)))
        return sr_table_refuse(table, first.word, error);
    bool stands_in = column->is_counted || (is_text(self, column) && can_stand_in(self, column));
    if (is_text(self, column) && !stands_in) {
        array->text_unit = 1;
        return !first.word || (array->first_word = sr_format(error, "line %" PRIu64 " has '%s'", first.word->line,
                                                             first.word->text.text));
    }
    if (first.misfit)
        return sr_table_refuse(table, first.misfit, error);
    array->table = table;
    sr_text_give_type(array, column->type, &table->dialect.options);
    if (stands_in && !make_stand_in(self, array, column, error))
        return false;
    array->labels = column->is_key ? table->labels : NULL;
    if (column->is_key && !describe_keys(array, &table->dialect, table->survey[column - table->columns].facts, error))
        return false;
    if (column->is_values)
        sr_text_apply_shape(array, self->request->storage);
    array->source = sr_store_keep(self->store, sr_column_source(table, column, error), error);
    return array->source && (!table->ended || sr_text_fills(array->title, &array->shape, table->rows, error)) &&
           sr_array_fit(array, error);
}

static bool add_columns(lister *self, sr_error *error) {
    const sr_text_table *table = self->table;
    const sr_column_facts *facts = sr_scanner_facts(table->scanner);
    faults *first = sr_new(table->dialect.end, sizeof *first, error);
    for (size_t i = facts->sightings.count; first && i-- > 0;) {
        const sr_sighting *field = &facts->sightings.at[i];
        if (field->facts & SR_FIELDS_UNREAD)
            first[field->column].word = field;
        else if (field->facts & SR_FIELD_MISFIT)
            first[field->column].misfit = field;
    }
    for (size_t i = 0; i < table->dialect.end; i++)
        self->any_numbers |= table->columns[i].is_values && table->columns[i].facts & SR_FIELD_NUMBER;
    bool added = first != NULL;
    for (size_t i = 0; added && i < table->dialect.end; i++)
        added = add_column(self, &table->columns[i], first[i], error);
    free(first);
    return added;
}

bool sr_list_columns(sr_store *store, sr_text_table *table, const sr_columns_seen *seen, const sr_list_request *request,
                     sr_error *error) {
    lister self = {store, table, seen, request, false};
    table->labels = request->labels;
    if (!name_columns(&self, error) || !show_header(&self, error))
        return false;
    bool parsed;
    do {
        choose_columns(&self);
        parsed = (!table->text->once || !may_parse_again(&self) || sr_source_map(table->text, error)) &&
                 sr_table_start(table, store, error) && (can_stream(&self) || sr_table_spool(table, error));
    } while (!parsed && sr_table_start_over(table));
    store->has_late_labels |= parsed && !table->ended && table->layout.keys;
    return parsed && add_columns(&self, error) && sr_table_listed(table, error);
}
