/* Some whole rows, which one thread parses. */
#ifndef SR_DATA_FORMATS_TEXT_PIECE_H
#define SR_DATA_FORMATS_TEXT_PIECE_H

#include "data/formats/text/column_facts.h"

/* The first lines that were passed over although they look like rows; 0 if there is none. */
typedef struct {
    uint64_t commented, empty;
    uint64_t tagged; /* a comment that is most likely a row, unless it is above them all */
} sr_passed_lines;

/* Its lines count from 1. */
typedef struct {
    const sr_dialect *dialect;
    bool drops_totals;
    const char *start, *limit; /* its rows start from the one, and before the other */
    sr_cursor cursor;
    uint64_t row_line; /* of the row being read */
    sr_bytes output;   /* what the parser makes of it */
    void *own;         /* the parser's */

    sr_column_facts facts;
    sr_passed_lines above, between, below; /* its rows; all are `below` if it has none */
    bool is_rowless;

    enum { SR_PIECE_FINE, SR_PIECE_REFUSED, SR_PIECE_FAILED } state;
    sr_text_rule rule; /* that refuses it */
    sr_evidence evidence;
    sr_error error; /* of any other failure */
} sr_text_piece;

/* These two give false. */
bool sr_piece_refuse(sr_text_piece *piece, sr_text_rule rule, sr_evidence evidence);
bool sr_piece_fail(sr_text_piece *piece);

/* The rule for a field of these facts that has no element, which completes its evidence. */
sr_text_rule sr_misfit_rule(const sr_dialect *dialect, sr_facts facts, sr_text_type type, sr_evidence *evidence);

bool sr_piece_seek_row(sr_text_piece *piece);
bool sr_piece_check_row(sr_text_piece *piece, size_t count, bool stray);

/* Starts the piece's next row. False at its end, or if it is no longer fine. */
static inline bool sr_piece_next_row(sr_text_piece *piece) {
    sr_cursor *cursor = &piece->cursor;
    if (cursor->at >= piece->limit || !sr_surely_starts_row(*cursor->at) || piece->drops_totals)
        return sr_piece_seek_row(piece);
    piece->row_line = cursor->line;
    sr_start_row(cursor);
    return true;
}

/* After a row of `count` fields, which has a value outside the dialect's columns if `stray`. False if the row is not
 * to be kept: the piece is then refused, unless the row goes on in the next batch. */
static inline bool sr_piece_end_row(sr_text_piece *piece, size_t count, bool stray) {
    return (count == piece->cursor.least && !stray && !piece->cursor.fault &&
            piece->cursor.line == piece->row_line + 1) ||
           sr_piece_check_row(piece, count, stray);
}

/* Notes the facts of a field of the row. */
static inline bool sr_piece_note(sr_text_piece *piece, size_t column, sr_facts facts, const char *text,
                                 const char *end) {
    return !(facts & ~piece->facts.of.at[column]) ||
           sr_facts_note(&piece->facts, column, facts, piece->row_line, (sr_field){.text = text, .end = end},
                         &piece->error) ||
           sr_piece_fail(piece);
}

#endif
