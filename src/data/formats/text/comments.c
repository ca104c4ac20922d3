#include "data/formats/text/comments.h"

#include "data/formats/text/sample.h"

/* Whether it has the values of a row, after a first field of words. */
static bool could_follow_words(const sr_dialect *dialect, sr_cursor line, bool spaced) {
    if (dialect->most == 1 || (spaced && dialect->separator == SR_BLANKS))
        return !spaced;
    sr_row row = sr_survey_row(&line);
    unsigned values = SR_FIELDS_NUMERIC | SR_FIELD_MISSING | SR_FIELD_NAN | (spaced ? 0 : SR_FIELD_EMPTY);
    return row.count >= dialect->end && row.count <= dialect->most && row.kinds & values;
}

static bool holds_numbers(const sr_dialect *dialect, size_t column) {
    sr_facts facts = dialect->survey ? dialect->survey[column].facts : SR_FIELD_NUMBER;
    return facts & SR_FIELD_NUMBER && !(facts & SR_FIELDS_TEXT);
}

/* Of a line with a row's count of fields. Its first is judged without the #, as that of a row that was commented out.
 */
static sr_comment_kind judge_fields(const sr_dialect *dialect, sr_cursor line, bool spaced) {
    bool first_fits = true, has_number = false, needs_number = false;
    sr_field field;
    line.at += strspn(line.at, "#");
    for (size_t k = 0; k < dialect->end && sr_next_field(&line, &field); k++) {
        unsigned kind = sr_field_value(&line, field, SR_F64).kind;
        bool fits = !(kind & SR_FIELDS_TEXT && holds_numbers(dialect, k));
        if (k && !fits)
            return SR_ROW_SHAPED;
        first_fits &= fits;
        has_number |= kind & SR_FIELDS_NUMERIC;
        needs_number |= holds_numbers(dialect, k);
    }
    if (first_fits && has_number)
        return SR_SOUND_ROW;
    return !spaced && (has_number || !needs_number) ? SR_TAGGED_ROW : SR_ROW_SHAPED;
}

sr_comment_kind sr_judge_comment(const sr_dialect *dialect, const sr_cursor *cursor) {
    if (dialect->options.comments)
        return SR_REMARK;
    sr_cursor line = *cursor;
    line.end = line.at;
    line.at = line.row + strspn(line.row, " \t");
    sr_start_row(&line);
    bool spaced = sr_is_blank(line.at[1]) || sr_is_line_end(line.at[1]);
    if (dialect->text_first && could_follow_words(dialect, line, spaced))
        return SR_SOUND_ROW;
    size_t count = sr_is_delimiter(dialect->separator) && !dialect->flowing ? sr_count_fields(cursor) : 0;
    if (count >= 2 && count >= dialect->end && count <= dialect->most)
        return judge_fields(dialect, line, spaced);
    return sr_starts_with_failed_cell(cursor) ? SR_ROW_SHAPED : SR_REMARK;
}
