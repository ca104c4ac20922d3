/* What the fields of each column have been, and the rules on numbers that need a whole column. */
#ifndef SR_DATA_FORMATS_TEXT_COLUMN_FACTS_H
#define SR_DATA_FORMATS_TEXT_COLUMN_FACTS_H

#include "base/vector.h"
#include "data/formats/text/dialect.h"
#include "data/formats/text/rules.h"

/* A column's first field with a fact that a message may quote. */
typedef struct {
    size_t column;
    sr_facts facts;
    uint64_t line;
    sr_excerpt text;
} sr_sighting;

/* Starts zeroed. */
typedef struct {
    SR_VECTOR(sr_facts) of;           /* each column */
    SR_VECTOR(sr_sighting) sightings; /* in the order of the text */
} sr_column_facts;

/* Starts as far as `known` has got, so that only what is new is sighted. */
bool sr_facts_resume(sr_column_facts *facts, const sr_column_facts *known, sr_error *error);
bool sr_facts_note(sr_column_facts *facts, size_t column, sr_facts more, uint64_t line, sr_field field,
                   sr_error *error);
/* Adds those of a later stretch of the text, which has `before` lines before it. */
bool sr_facts_merge(sr_column_facts *facts, const sr_column_facts *later, uint64_t before, bool *changed,
                    sr_error *error);
/* The first sighting in a column, or in any if that is SIZE_MAX, that has one of these facts; or NULL. */
const sr_sighting *sr_first_sighting(const sr_column_facts *facts, size_t column, sr_facts wanted);
/* Those of all columns. */
sr_facts sr_all_facts(const sr_column_facts *facts);
/* Applies the rules on numbers that can be applied by now. */
bool sr_facts_judge(const sr_column_facts *facts, const sr_dialect *dialect, bool ended, sr_text_findings *findings,
                    sr_error *error);
void sr_facts_free(sr_column_facts *facts);

#endif
