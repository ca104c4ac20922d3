#include "data/formats/text/table.h"

#include "base/tuning.h"
#include "data/formats/text/table_keys.h"
#include "data/io/source_use.h"

enum { NEAR_THE_TOP = 3 }; /* lines in which a word is more likely a name than a slip */

static void stop_parsing(sr_text_table *table) {
    sr_scanner_close(table->scanner);
    table->scanner = NULL;
    sr_totals_free(&table->totals);
}

static void free_columns(sr_text_table *table) {
    stop_parsing(table);
    for (size_t i = 0; table->columns && i < table->dialect.end; i++)
        free(table->columns[i].name);
    free(table->columns);
    table->columns = NULL;
    free(table->survey);
    table->survey = NULL;
}

static void free_table(sr_source *owner) {
    sr_text_table *table = (sr_text_table *)owner;
    free_columns(table);
    sr_bytes_free(&table->findings.notices);
    sr_chunks_free(&table->chunks);
    SR_FREE(&table->lines);
}

sr_text_table *sr_table_new(sr_store *store, sr_source *text, const sr_dialect *dialect, sr_columns_seen *seen,
                            sr_text_findings *findings, sr_error *error) {
    static const sr_source_kind never_read = {.free = free_table};
    sr_text_table *table = sr_source_new(&never_read, sizeof *table, text->name, error);
    if (!table || !sr_store_keep(store, &table->owner, error))
        return NULL;
    table->text = text;
    table->dialect = *dialect;
    table->dialect.survey = table->survey = seen->survey;
    seen->survey = NULL;
    table->findings = *findings;
    findings->notices = (sr_bytes){0};
    return (table->columns = sr_new(dialect->end, sizeof *table->columns, error)) ? table : NULL;
}

bool sr_table_refuse(sr_text_table *table, const sr_sighting *field, sr_error *error) {
    const sr_text_column *column = &table->columns[field->column];
    sr_evidence evidence = {field->line, field->text, .column = column->name};
    sr_text_rule rule = sr_misfit_rule(&table->dialect, field->facts, column->type, &evidence);
    if (rule == SR_TEXT_WORD_NEAR_TOP && field->line >= table->dialect.line + NEAR_THE_TOP &&
        column->facts & SR_FIELD_NUMBER)
        rule = SR_TEXT_WORD_AMONG_NUMBERS;
    evidence.column = rule == SR_TEXT_TOTALS ? NULL : evidence.column;
    return sr_apply_rule(&table->findings, rule, evidence, error);
}

/* The codes of a column that is being read as numbers. */
static bool check_codes(sr_text_table *table, const sr_column_facts *facts, size_t index, sr_error *error) {
    const sr_text_column *column = &table->columns[index];
    bool is_late = column->awaits_codes && sr_has_codes(column->facts);
    if (!is_late && !(column->checks_codes && sr_codes_may_clash(column->facts)))
        return true;
    if (is_late && !table->text->once) {
        table->starts_over = true;
        return false;
    }
    const sr_sighting *code = sr_first_sighting(facts, index, SR_CODE | (is_late ? SR_FIELDS_TEXT : 0));
    sr_evidence evidence = {code->line, code->text, .column = column->name};
    return sr_apply_rule(&table->findings, is_late ? SR_TEXT_LATE_CODE : SR_TEXT_CODES_AS_NUMBERS, evidence, error);
}

static bool has_more_places(sr_text_table *table, const sr_column_facts *facts) {
    for (size_t i = 0; table->dialect.options.finds_places && i < table->dialect.end; i++) {
        uint8_t *places = &table->survey[i].places, most = sr_most_places(facts->of.at[i], *places);
        table->starts_over |= table->columns[i].is_number && most > *places;
        *places = most;
    }
    return table->starts_over;
}

/* Refuses the earliest field so far that spoils a column of numbers. */
static bool check_columns(sr_text_table *table, const sr_column_facts *facts, sr_error *error) {
    if (has_more_places(table, facts))
        return false;
    for (size_t i = 0; i < table->dialect.end; i++) {
        table->columns[i].facts = facts->of.at[i];
        if (!check_codes(table, facts, i, error))
            return false;
    }
    for (size_t i = 0; i < facts->sightings.count && !table->dialect.lenient; i++) {
        const sr_sighting *field = &facts->sightings.at[i];
        if (field->facts & (SR_FIELDS_UNREAD | SR_FIELD_MISFIT) && facts->of.at[field->column] & SR_FIELD_NUMBER)
            return sr_table_refuse(table, field, error);
    }
    return true;
}

static void parse_rows(const void *context, sr_text_piece *piece) {
    sr_parse_table_rows(&((const sr_text_table *)context)->layout, piece);
}

static sr_summed_table summed_part(sr_text_table *table) {
    return (sr_summed_table){&table->dialect, table->columns, table->survey, table->rows, &table->totals};
}

static bool accept_rows(void *context, sr_text_piece *piece, uint64_t before, const sr_column_facts *facts,
                        sr_error *error) {
    sr_text_table *table = context;
    const sr_table_rows *own = piece->own;
    if (facts && !check_columns(table, facts, error))
        return false;
    if (piece->state || piece->output.size == 0)
        return true;
    for (sr_text_column *column = table->columns; column < table->columns + table->dialect.end; column++)
        if (sr_column_is_kept(column))
            column->whole = sr_min(column->whole + own->of[column->slot].whole, SR_PAST_EXACT);
    sr_summed_table summed = summed_part(table);
    if (!sr_note_totals(&summed, own, before, error))
        return false;
    for (size_t i = 0; table->layout.keys && i < own->lines.count; i++)
        if (!sr_map_line(&table->lines, table->rows + own->lines.at[i].row, before + own->lines.at[i].line, error))
            return false;
    table->rows += sr_chunk_rows(piece->output.data);
    return true;
}

static bool number_keys(void *context, sr_text_piece *pieces, size_t count, sr_error *error) {
    sr_text_table *table = context;
    return !table->layout.keys || sr_number_table_keys(&table->layout, table->labels, pieces, count, error) ||
           SR_FAIL_IN(error, "%s", table->findings.file);
}

static bool parse_piece(sr_text_table *table, sr_error *error) {
    sr_text_piece *piece;
    if (!sr_scanner_next(table->scanner, &piece, error))
        return false;
    if (piece)
        return piece->output.size == 0 || sr_chunks_add(&table->chunks, &piece->output, error);
    table->ended = true;
    sr_source_end_read(table->text, false);
    return true;
}

/* A table of words alone, such as a list of keys, has none. */
static bool seeks_totals(const sr_text_table *table) {
    const sr_text_options *options = &table->dialect.options;
    bool may_have_numbers = false;
    for (size_t i = 0; i < table->dialect.end; i++)
        may_have_numbers |= table->survey[i].facts & SR_FIELDS_NUMERIC || !table->survey[i].first;
    return may_have_numbers && (!options->totals || sr_drops_totals(options)) && !table->dialect.lenient &&
           !(table->dialect.end == 1 && table->columns->is_key);
}

bool sr_table_start(sr_text_table *table, sr_store *store, sr_error *error) {
    sr_chunk_layout *layout = &table->layout;
    const sr_cursor cursor = sr_dialect_cursor(&table->dialect);
    *layout = (sr_chunk_layout){table->columns, table->dialect.end, .marks = sr_marks_of(&cursor),
                                .seeks_totals = seeks_totals(table)};
    for (sr_text_column *column = table->columns; column < table->columns + table->dialect.end; column++)
        if (sr_column_is_kept(column)) {
            layout->marks.tells_codes |= column->awaits_codes || column->checks_codes;
            column->is_number = !column->is_key && !column->is_counted;
            column->slot = (uint32_t)layout->kept++;
            column->before = (uint32_t)layout->row_bytes;
            layout->row_bytes += sr_dtype_size(column->dtype);
            column->key = (uint32_t)layout->keys;
            layout->keys += column->is_key;
        }
    table->chunks = (sr_chunk_queue){layout->kept, .row_bytes = layout->row_bytes};
    table->most_waiting = sr_min(SR_MOST_WAITING_ROWS_BYTES, store->most_bytes ? store->most_bytes / 4 : UINT64_MAX);
    sr_parser parser = {parse_rows, accept_rows, number_keys, sr_free_table_rows, table};
    if (!(table->scanner = sr_scanner_open(table->text, &table->dialect, parser, &table->findings, error)))
        return false;
    if (!table->starts_over) /* else it is still being read */
        sr_source_begin_read(table->text, false, false);
    table->starts_over = false;
    for (int pieces = 0; pieces < 2 && !table->ended; pieces++) /* the second shows the end of a short text */
        if (!parse_piece(table, error))
            return false;
    return true;
}

bool sr_table_start_over(sr_text_table *table) {
    if (!table->starts_over || !table->scanner)
        return false;
    stop_parsing(table);
    sr_chunks_free(&table->chunks);
    table->rows = table->lines.count = 0;
    for (sr_text_column *column = table->columns; column < table->columns + table->dialect.end; column++) {
        if (column->awaits_codes && sr_has_codes(column->facts))
            table->survey[column - table->columns].facts |= column->facts;
        *column = (sr_text_column){column->name, .is_named = column->is_named};
    }
    return true;
}

bool sr_table_spool(sr_text_table *table, sr_error *error) {
    if (!sr_chunks_start_spool(&table->chunks, error))
        return false;
    while (!table->ended)
        if (!parse_piece(table, error))
            return false;
    return sr_chunks_close_spool(&table->chunks, error);
}

static bool finish(sr_text_table *table, sr_error *error) {
    sr_summed_table summed = summed_part(table);
    if (!sr_judge_totals(&summed, &table->findings, error))
        return false;
    for (const sr_text_column *column = table->columns; column < table->columns + table->dialect.end; column++)
        if (column->watch && !(column->facts & SR_FIELDS_UNREAD))
            sr_warn_of_rounding(column->whole, table->findings.file);
    free_columns(table);
    sr_say_notices(&table->findings);
    return true;
}

bool sr_table_listed(sr_text_table *table, sr_error *error) {
    return !table->ended || finish(table, error);
}

bool sr_table_parse_more(sr_text_table *table, sr_error *error) {
    bool spools = sr_table_is_full(table);
    if (!(spools ? sr_table_spool : parse_piece)(table, error))
        return false;
    return !table->ended || finish(table, error);
}
