#include "data/formats/text/piece.h"

#include "data/formats/text/comments.h"
#include "data/formats/text/totals.h"

bool sr_piece_refuse(sr_text_piece *piece, sr_text_rule rule, sr_evidence evidence) {
    piece->state = SR_PIECE_REFUSED;
    piece->rule = rule;
    piece->evidence = evidence;
    return false;
}

bool sr_piece_fail(sr_text_piece *piece) {
    piece->state = SR_PIECE_FAILED;
    return false;
}

static sr_text_rule marks_rule(const sr_dialect *dialect, sr_evidence *evidence) {
    evidence->name = dialect->options.decimal;
    if (dialect->options.decimal)
        return SR_TEXT_MISPLACED_MARKS;
    evidence->name = dialect->notation.decimal == ',' ? "comma" : "point";
    if (dialect->notation.groups)
        return SR_TEXT_OTHER_MARK;
    return dialect->separator == ',' ? SR_TEXT_QUOTED_COMMAS : SR_TEXT_UNKNOWN_MARKS;
}

sr_text_rule sr_misfit_rule(const sr_dialect *dialect, sr_facts facts, sr_text_type type, sr_evidence *evidence) {
    const char *text = evidence->text.text;
    sr_field field = {.text = text, .end = text + strlen(text)};
    evidence->name = type < SR_DECIMALS ? sr_dtype_name((sr_dtype)type) : sr_decimal_name(sr_text_type_places(type));
    if (facts & SR_FIELD_MISFIT && type >= SR_DECIMALS)
        return facts & SR_FIELDS_ABSENT ? SR_TEXT_NO_DECIMAL_NAN : SR_TEXT_LONG_DECIMAL;
    if (facts & SR_FIELD_MISFIT)
        return facts & SR_FIELDS_ABSENT ? SR_TEXT_NO_NAN : SR_TEXT_NOT_WHOLE;
    if (facts & SR_FIELD_COMMAS || (!(facts & SR_PERCENT) && sr_has_thousands(field, '.')))
        return marks_rule(dialect, evidence);
    return !dialect->options.totals && sr_names_total(sr_label_of(field)) ? SR_TEXT_TOTALS : SR_TEXT_WORD_NEAR_TOP;
}

/* Goes back to the row of only separators that the cursor has just passed. It gets the table's count of fields. */
static void restart_empty_row(sr_text_piece *piece) {
    sr_cursor *cursor = &piece->cursor;
    cursor->at = cursor->row;
    cursor->line = piece->row_line;
    cursor->empty_fields = piece->dialect->flowing ? 0 : piece->dialect->end;
    sr_start_row(cursor);
}

static void keep_first(uint64_t *first, uint64_t line) {
    *first = *first ? *first : line;
}

static bool pass_to_row(sr_text_piece *piece, sr_passed_lines *passed) {
    while (piece->cursor.at < piece->limit) {
        piece->row_line = piece->cursor.line;
        sr_line_kind kind = sr_start_line(&piece->cursor);
        if (kind == SR_LINE_SEPARATORS && piece->dialect->options.keep_empty_rows)
            restart_empty_row(piece);
        if (piece->cursor.in_row && !sr_drop_total(&piece->cursor))
            return true;
        sr_comment_kind comment =
            kind == SR_LINE_COMMENT ? sr_judge_comment(piece->dialect, &piece->cursor) : SR_REMARK;
        if (comment == SR_SOUND_ROW)
            return sr_piece_refuse(piece, SR_TEXT_COMMENT_OR_ROW, (sr_evidence){0});
        if (comment)
            keep_first(comment == SR_TAGGED_ROW ? &passed->tagged : &passed->commented, piece->row_line);
        if (kind == SR_LINE_SEPARATORS)
            keep_first(&passed->empty, piece->row_line);
    }
    return false;
}

bool sr_piece_seek_row(sr_text_piece *piece) {
    bool is_first = piece->cursor.at == piece->start;
    sr_passed_lines passed = {0};
    bool found = pass_to_row(piece, &passed);
    sr_passed_lines *place = !found ? &piece->below : is_first ? &piece->above : &piece->between;
    keep_first(&place->commented, passed.commented);
    keep_first(&place->tagged, passed.tagged);
    keep_first(&place->empty, passed.empty);
    piece->is_rowless = is_first && !found;
    return found;
}

bool sr_piece_check_row(sr_text_piece *piece, size_t count, bool stray) {
    const sr_dialect *dialect = piece->dialect;
    sr_cursor *cursor = &piece->cursor;
    sr_evidence evidence = {.fields = count, .wanted = count < dialect->end ? dialect->end : dialect->most};
    if (cursor->fault == SR_QUOTE_OPEN) {
        cursor->at = cursor->row;
        cursor->line = piece->row_line;
        return false;
    }
    if (cursor->fault)
        return sr_piece_refuse(piece, SR_TEXT_STRAY_QUOTE, evidence);
    if (cursor->line > piece->row_line + 1 && sr_swallows_rows(cursor))
        return sr_piece_refuse(piece, SR_TEXT_SWALLOWED_ROWS, evidence);
    if (count < cursor->least || count > cursor->most)
        return sr_piece_refuse(piece, dialect->is_table ? SR_TEXT_RAGGED_TABLE : SR_TEXT_RAGGED_MATRIX, evidence);
    return !stray ||
           sr_piece_refuse(piece, dialect->is_table ? SR_TEXT_STRAY_IN_TABLE : SR_TEXT_STRAY_IN_MATRIX, evidence);
}
