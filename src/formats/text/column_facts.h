/* What the fields of each column have been, and the rules on decimal marks, which need a whole column. */
#ifndef SR_FORMATS_TEXT_COLUMN_FACTS_H
#define SR_FORMATS_TEXT_COLUMN_FACTS_H

#include "base/vector.h"
#include "formats/text/dialect.h"
#include "formats/text/value.h"

/* A column's first field with a fact that a message may quote. */
typedef struct {
    uint32_t column, facts;
    uint64_t line;
    sr_excerpt text;
} sr_sighting;

/* Starts zeroed. */
typedef struct {
    SR_VECTOR(uint16_t) of;           /* each column */
    SR_VECTOR(sr_sighting) sightings; /* in the order of the text */
} sr_column_facts;

/* Starts as far as `known` has got, so that only what is new is sighted. */
bool sr_facts_resume(sr_column_facts *facts, const sr_column_facts *known, sr_error *error);
bool sr_facts_note(sr_column_facts *facts, size_t column, unsigned more, uint64_t line, sr_field field,
                   sr_error *error);
/* Adds those of a later stretch of the text, which has `before` lines before it. */
bool sr_facts_merge(sr_column_facts *facts, const sr_column_facts *later, uint64_t before, bool *changed,
                    sr_error *error);
/* Applies the rules on decimal marks that can be applied by now. */
bool sr_facts_judge(const sr_column_facts *facts, const sr_dialect *dialect, bool ended, sr_findings *findings,
                    sr_error *error);
void sr_facts_free(sr_column_facts *facts);

#endif
