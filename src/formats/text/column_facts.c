#include "formats/text/column_facts.h"

enum { QUOTED_FACTS = SR_FIELDS_UNREAD | SR_FIELD_MISFIT | SR_POINT_GROUPING | SR_COMMAS };

/* Without --decimal. A rule applies to a column's first number with one of the marks `sighted`, if the column has one
 * of `beside` and none of `unless`, and the whole text none of `unless_anywhere`. What is absent shows only at the end.
 */
static const struct mark_rule {
    sr_text_rule rule;
    char separator; /* or 0 for any */
    unsigned sighted, beside, unless, unless_anywhere;
} mark_rules[] = {
    {SR_TEXT_POINT_BESIDE_COMMAS, 0, SR_POINT_GROUPING, .beside = SR_COMMAS},
    {SR_TEXT_COMMA_BESIDE_POINTS, 0, SR_COMMA_GROUPING, .beside = SR_POINTS},
    {SR_TEXT_POINTS_IN_THREES, ';', SR_POINT_GROUPING, SR_POINTS, .unless = SR_POINT | SR_POINT_THREE},
    {SR_TEXT_COMMAS_IN_THREES, '\t', SR_COMMAS, SR_COMMAS, .unless_anywhere = SR_COMMA},
};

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

bool sr_facts_note(sr_column_facts *facts, size_t column, unsigned more, uint64_t line, sr_field field,
                   sr_error *error) {
    if (!add_sighting(facts, (sr_sighting){(uint32_t)column, more, line, sr_field_excerpt(field)}, error))
        return false;
    facts->of.at[column] |= (uint16_t)more;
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

static bool applies(const struct mark_rule *rule, const sr_dialect *dialect, const sr_sighting *sighting,
                    unsigned column, unsigned anywhere) {
    return !dialect->options.decimal && (!rule->separator || rule->separator == dialect->separator) &&
           sighting->facts & rule->sighted && column & rule->beside && !(column & rule->unless) &&
           !(anywhere & rule->unless_anywhere);
}

static bool lists_numbers(const char *missing) {
    size_t numbers = 0;
    for (sr_field entry = {0}; sr_next_missing(missing, &entry);)
        numbers += sr_is_number(entry);
    return numbers > 1;
}

bool sr_facts_judge(const sr_column_facts *facts, const sr_dialect *dialect, bool ended, sr_findings *findings,
                    sr_error *error) {
    unsigned anywhere = ended ? 0 : ~0U;
    for (size_t column = 0; ended && column < facts->of.count; column++)
        anywhere |= facts->of.at[column];
    for (size_t i = 0; !dialect->lenient && i < facts->sightings.count; i++) {
        const sr_sighting *sighting = &facts->sightings.at[i];
        unsigned column = facts->of.at[sighting->column];
        sr_evidence evidence = {sighting->line, sighting->text, .name = dialect->options.missing};
        for (const struct mark_rule *rule = mark_rules; rule < mark_rules + sizeof mark_rules / sizeof *mark_rules;
             rule++)
            if ((ended || !rule->unless) && applies(rule, dialect, sighting, column, anywhere) &&
                !sr_apply_rule(findings, rule->rule, evidence, error))
                return false;
        if (sighting->facts & SR_COMMAS && lists_numbers(dialect->options.missing))
            return sr_apply_rule(findings, SR_TEXT_LIST_BESIDE_COMMAS, evidence, error);
    }
    return true;
}

void sr_facts_free(sr_column_facts *facts) {
    SR_FREE(&facts->of);
    SR_FREE(&facts->sightings);
}
