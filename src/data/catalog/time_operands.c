#include "data/catalog/time_operands.h"

#include "data/array/date_text.h"
#include "data/array/reader.h"
#include "data/array/times.h"
#include "data/catalog/arguments.h"
#include "data/catalog/condition.h"
#include "data/catalog/time_view.h"
#include "data/formats/text/column_source.h"
#include "data/formats/text/value.h"

bool sr_slot_note_part(sr_catalog *catalog, sr_slot *slot, sr_error *error) {
    const char *whole = slot->argument;
    sr_time_part part = whole && !sr_path_exists(whole) ? sr_time_part_in(whole) : SR_NO_PART;
    if (!part)
        return true;
    slot->time = sr_catalog_text(catalog, sr_format(error, "%.*s", (int)(strrchr(whole, '.') - whole), whole), error);
    if (!slot->time)
        return false;
    slot->part = part;
    slot->takes_part = true;
    slot->argument = *whole != ':' && sr_path_exists(slot->time) ? slot->time : whole;
    return true;
}

/* The first text that does not mean a missing one, or NULL. */
static const char *first_text_of(const sr_array *array, const uint32_t *labels, uint64_t count, const char *missing,
                                 size_t *length) {
    for (uint64_t i = 0; i < count; i++) {
        if (array->has_missing && labels[i] == array->missing_bits)
            continue;
        const char *own = sr_string_at(array->labels, labels[i], length);
        if (*length && !sr_means_missing(missing, (sr_field){.text = own, .end = own + *length}))
            return own;
    }
    return NULL;
}

/* A column that streams is only peeked at, if that is enough. */
static bool find_first_text(sr_array *array, const char *missing, const char **text, size_t *length, sr_error *error) {
    enum { PIECE = 256 };
    uint32_t labels[PIECE];
    if (array->source && sr_column_streams(array)) {
        size_t got;
        const void *head = sr_source_peek(array->source, sizeof labels, &got, error);
        if (!head || (*text = first_text_of(array, head, got / sizeof *labels, missing, length)))
            return head != NULL;
    }
    sr_reader *reader = sr_array_hold(array, error) ? sr_reader_open(array, (sr_selection){0}, error) : NULL;
    bool read = reader != NULL;
    *text = NULL;
    for (uint64_t got = PIECE; read && !*text && got == PIECE;)
        if ((read = sr_reader_read(reader, labels, PIECE, &got, error)))
            *text = first_text_of(array, labels, got, missing, length);
    sr_reader_close(reader);
    return read;
}

/* Codes may look like dates, as the season 2011-12 does, so the first text decides. Without one, the input before does.
 */
static bool holds_dates(sr_array *array, const sr_condition *condition, sr_date_options options, bool *holds,
                        sr_error *error) {
    sr_precision precision = sr_date_precision(condition->value);
    const char *text;
    size_t length;
    int64_t second;
    if (!precision || (precision > SR_TO_YEAR && sr_condition_orders(condition))) {
        *holds = precision != SR_NO_DATE;
        return true;
    }
    if (!find_first_text(array, options.missing, &text, &length, error))
        return false;
    if (text)
        *holds = sr_looks_like_date(text, length) || (sr_second_of_text(text, length, options.format, &second) &&
                                                      (options.format || precision != SR_TO_MONTH));
    return true;
}

static bool read_season(const char *value, const char **compared, sr_error *error) {
    static const char *const numbers[] = {"0", "1", "2", "3"};
    for (int season = 0; season < 4; season++)
        if (strcmp(value, sr_time_part_spell(SR_SEASON, season).text) == 0) {
            *compared = numbers[season];
            return true;
        }
    return SR_FAIL(error, "--where: '%s' is no season; they are DJF, MAM, JJA and SON", value);
}

/* Other tools call Monday or Sunday 0. */
static bool check_weekday(const sr_condition *condition, sr_error *error) {
    return sr_condition_orders(condition) || strcmp(condition->value, "0") != 0 ||
           SR_FAIL(error, "--where: no weekday is 0; they run from 1 for Monday to 7 for Sunday");
}

/* Any number but one of four digits counts in the time's own units. */
static bool compares_with_date(sr_array *array, const sr_condition *condition, sr_date_options options, bool *does,
                               sr_error *error) {
    if (array->labels)
        return holds_dates(array, condition, options, does, error);
    *does = sr_array_is_time(array) && (sr_date_precision(condition->value) || !sr_spells_number(condition->value));
    return *does || !sr_array_is_time(array) || sr_condition_is_bare(condition) ||
           sr_check_time_number(array, condition->value, error) || SR_FAIL_IN(error, "%s: --where", array->title);
}

sr_array *sr_time_operand(sr_store *store, const sr_inputs *inputs, sr_slot *slot, const sr_condition *condition,
                          sr_array *array, sr_error *error) {
    sr_date_options options = {inputs->text.date_format, inputs->text.missing};
    sr_time_part part = slot->takes_part ? slot->part : SR_NO_PART;
    bool is_dated = condition && (part ? part >= SR_YEAR_MONTH : slot->compared != NULL);
    if (condition && !part && !compares_with_date(array, condition, options, &is_dated, error))
        return NULL;
    slot->compared = is_dated ? "0" : condition && part ? condition->value : NULL;
    if (is_dated)
        return sr_times_against(store, array, condition->value, options, error);
    if (condition && part == SR_SEASON && !read_season(condition->value, &slot->compared, error))
        return NULL;
    if (condition && part == SR_WEEKDAY && !check_weekday(condition, error))
        return NULL;
    return part ? sr_time_parts(store, array, part, options, error) : array;
}

bool sr_slot_note_units(sr_catalog *catalog, sr_slot *slot, const sr_array *array, bool must_agree, sr_error *error) {
    if (array->labels || !sr_array_is_time(array) || catalog->choices.no_align)
        return true;
    if (!slot->time_units)
        return SR_PUSH(&catalog->time_units, slot->time_units = array->units, error);
    return !must_agree || strcmp(slot->time_units, array->units) == 0 ||
           SR_FAIL(error,
                   "%s: it counts in '%s', but in '%s' in an earlier input; join the inputs with --concat, or give "
                   "--no-align to take the numbers as they are",
                   array->title, array->units, slot->time_units);
}
