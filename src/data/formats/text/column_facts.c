#include "data/formats/text/column_facts.h"

static const sr_facts QUOTED_FACTS = SR_FIELDS_UNREAD | SR_FIELD_MISFIT | SR_POINT_DOUBT | SR_COMMA | SR_COMMA_DOUBT |
                                     SR_ROUNDED | SR_CODE | SR_CURRENCIES;

bool sr_facts_resume(sr_column_facts *facts, const sr_column_facts *known, sr_error *error) {
    if (!SR_RESERVE(&facts->of, known->of.count, error))
        return false;
    facts->of.count = known->of.count;
    facts->sightings.count = 0;
    memcpy(facts->of.at, known->of.at, SR_BYTES_OF(&known->of));
    return true;
}

static bool add_sighting(sr_column_facts *facts, sr_sighting sighting, sr_error *error) {
    return !(sighting.facts & QUOTED_FACTS & ~facts->of.at[sighting.column]) ||
           SR_PUSH(&facts->sightings, sighting, error);
}

bool sr_facts_note(sr_column_facts *facts, size_t column, sr_facts more, uint64_t line, sr_field field,
                   sr_error *error) {
    if (!add_sighting(facts, (sr_sighting){column, more, line, sr_field_excerpt(field)}, error))
        return false;
    facts->of.at[column] |= more;
    return true;
}

bool sr_facts_merge(sr_column_facts *facts, const sr_column_facts *later, uint64_t before, bool *changed,
                    sr_error *error) {
    for (size_t i = 0; i < later->sightings.count; i++) {
        sr_sighting sighting = later->sightings.at[i];
        sighting.line += before;
        if (!add_sighting(facts, sighting, error))
            return false;
    }
    *changed = false;
    for (size_t column = 0; column < later->of.count; column++) {
        *changed |= (later->of.at[column] & ~facts->of.at[column]) != 0;
        facts->of.at[column] |= later->of.at[column];
    }
    return true;
}

const sr_sighting *sr_first_sighting(const sr_column_facts *facts, size_t column, sr_facts wanted) {
    for (size_t i = 0; i < facts->sightings.count; i++) {
        const sr_sighting *sighting = &facts->sightings.at[i];
        if ((column == SIZE_MAX || sighting->column == column) && sighting->facts & wanted)
            return sighting;
    }
    return NULL;
}

sr_facts sr_all_facts(const sr_column_facts *facts) {
    sr_facts all = 0;
    for (size_t column = 0; column < facts->of.count; column++)
        all |= facts->of.at[column];
    return all;
}

static bool lists_numbers(const char *missing) {
    size_t numbers = 0;
    for (sr_field entry = {0}; sr_next_missing(missing, &entry);)
        numbers += sr_is_number(entry);
    return numbers > 1;
}

/* For 1.500 or 1,200 where the head has settled no mark, so that it was read as a fraction. Semicolons go with decimal
 * commas, and tabs mostly with points. That a mark is never shown is known only at the end. */
static sr_text_rule judge_doubt(const sr_dialect *dialect, sr_facts field, sr_facts column, sr_facts all, bool ended) {
    bool is_point = field & SR_POINT_DOUBT;
    sr_facts shown = all | dialect->shown;
    if (shown & (is_point ? SR_COMMA : SR_POINT))
        return is_point ? SR_TEXT_POINT_BESIDE_COMMAS : SR_TEXT_COMMA_BESIDE_POINTS;
    bool is_shown = shown & (is_point ? SR_POINT : SR_COMMA), is_usual = is_point != (dialect->separator == ';');
    return !ended || is_shown || (is_usual && !(column & SR_WHOLE)) ? SR_TEXT_RULES : SR_TEXT_MARK_NOT_SHOWN;
}

/* The rule that refuses a field, or SR_TEXT_RULES. */
static sr_text_rule judge(const sr_dialect *dialect, sr_facts field, sr_facts column, sr_facts all, bool ended) {
    if (field & (SR_COMMA | SR_COMMA_DOUBT) && field & SR_FIELD_NUMBER && lists_numbers(dialect->options.missing))
        return SR_TEXT_LIST_BESIDE_COMMAS;
    if (field & SR_CURRENCIES && sr_numbers_differ(dialect->is_table ? column : all, SR_CURRENCY_AT))
        return SR_TEXT_SEVERAL_CURRENCIES;
    if (field & SR_ROUNDED && !dialect->options.has_dtype)
        return SR_TEXT_ROUNDED;
    bool is_doubtful = field & (SR_POINT_DOUBT | SR_COMMA_DOUBT) && !dialect->notation.decimal;
    return is_doubtful ? judge_doubt(dialect, field, column, all, ended) : SR_TEXT_RULES;
}

bool sr_facts_judge(const sr_column_facts *facts, const sr_dialect *dialect, bool ended, sr_text_findings *findings,
                    sr_error *error) {
    sr_facts all = sr_all_facts(facts);
    for (size_t i = 0; !dialect->lenient && i < facts->sightings.count; i++) {
        const sr_sighting *field = &facts->sightings.at[i];
        sr_text_rule rule = judge(dialect, field->facts, facts->of.at[field->column], all, ended);
        sr_evidence evidence = {field->line, field->text, .name = dialect->options.missing};
        if (rule != SR_TEXT_RULES)
            return sr_apply_rule(findings, rule, evidence, error);
    }
    return true;
}

void sr_facts_free(sr_column_facts *facts) {
    SR_FREE(&facts->of);
    SR_FREE(&facts->sightings);
}
