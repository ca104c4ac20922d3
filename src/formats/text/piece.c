#include "formats/text/piece.h"

#include "formats/text/sample.h"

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

/* Whether the comment that the cursor has just passed has the values of a row, after a first field of words. */
static bool could_be_row(const sr_text_piece *piece) {
    const sr_dialect *dialect = piece->dialect;
    sr_cursor cursor = piece->cursor;
    cursor.end = cursor.at;
    cursor.at = cursor.row + strspn(cursor.row, " \t");
    bool spaced = sr_is_blank(cursor.at[1]) || sr_is_line_end(cursor.at[1]);
    if (dialect->most == 1 || (spaced && dialect->separator == SR_BLANKS))
        return !spaced;
    sr_start_row(&cursor);
    sr_row row = sr_survey_row(&cursor);
    unsigned values = SR_FIELDS_NUMERIC | SR_FIELD_MISSING | SR_FIELD_NAN | (spaced ? 0 : SR_FIELD_EMPTY);
    return row.count >= dialect->end && row.count <= dialect->most && row.kinds & values;
}

/* The same comment starts with a spreadsheet's error, or has the fields of a row. */
static bool looks_like_row(const sr_text_piece *piece) {
    const sr_dialect *dialect = piece->dialect;
    if (sr_starts_with_failed_cell(&piece->cursor))
        return true;
    size_t count = sr_is_delimiter(dialect->separator) && !dialect->flowing ? sr_count_fields(&piece->cursor) : 0;
    return count >= 2 && count >= dialect->end && count <= dialect->most;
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
        if (piece->cursor.in_row)
            return true;
        if (kind == SR_LINE_SEPARATORS)
            keep_first(&passed->empty, piece->row_line);
        else if (kind == SR_LINE_COMMENT && piece->dialect->text_first && could_be_row(piece))
            return sr_piece_refuse(piece, SR_TEXT_COMMENT_OR_ROW, (sr_evidence){0});
        else if (kind == SR_LINE_COMMENT && looks_like_row(piece))
            keep_first(&passed->commented, piece->row_line);
    }
    return false;
}

bool sr_piece_seek_row(sr_text_piece *piece) {
    bool is_first = piece->cursor.at == piece->start;
    sr_passed_lines passed = {0};
    bool found = pass_to_row(piece, &passed);
    sr_passed_lines *place = !found ? &piece->below : is_first ? &piece->above : &piece->between;
    keep_first(&place->commented, passed.commented);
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

static inline void pack(char *to, const uint64_t *words, size_t step, uint64_t count, size_t size) {
    for (uint64_t i = 0; i < count; i++)
        memmove(to + i * size, &words[i * step], size);
}

void sr_pack_words(void *to, const uint64_t *words, size_t step, uint64_t count, uint32_t size) {
    if (size == sizeof(uint64_t) && to != words)
        pack(to, words, step, count, sizeof(uint64_t));
    else if (size == sizeof(uint32_t))
        pack(to, words, step, count, sizeof(uint32_t));
    else if (size < sizeof(uint32_t))
        pack(to, words, step, count, size);
}
